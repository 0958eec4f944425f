use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "impossible-bounds", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A lower bound is above its upper bound.

No value of that type can pass.";

const PAIRS: [(&str, &str); 8] = [
    ("minimum", "maximum"),
    ("minimum", "exclusiveMaximum"),
    ("exclusiveMinimum", "maximum"),
    ("exclusiveMinimum", "exclusiveMaximum"),
    ("minLength", "maxLength"),
    ("minItems", "maxItems"),
    ("minProperties", "maxProperties"),
    ("minContains", "maxContains"),
];

fn check(subject: &Subject, report: &mut Report) {
    for (_, node) in subject.nodes() {
        for (lower, upper) in PAIRS {
            let (Some(low), Some(high)) = (node.value[lower].as_f64(), node.value[upper].as_f64()) else { continue };
            let (low_is_open, high_is_open) = (lower.starts_with("exclusive"), upper.starts_with("exclusive"));
            let first_integer = if low_is_open { low.floor() + 1.0 } else { low.ceil() };
            let (least, is_open) = if node.value["type"] == "integer" {
                (first_integer, high_is_open)
            } else {
                (low, low_is_open || high_is_open)
            };
            if least > high || (least == high && is_open) {
                report.at(node.at(lower), format!("no value fits `{lower}: {low}` and `{upper}: {high}`")).related =
                    Some((node.at(upper), "the upper bound"));
            }
        }
    }
}
