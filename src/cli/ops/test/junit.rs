//! Test results as JUnit XML.

use super::Case;
use crate::util::error::Error;

/// The results of one package.
pub struct Suite {
    pub name: String,
    pub cases: Vec<Case>,
    /// Why the package could not be tested.
    pub error: Option<String>,
}

impl Suite {
    pub fn not_run(name: &str, error: &Error) -> Self {
        Self {
            name: name.into(),
            cases: Vec::new(),
            error: Some(anstream::adapter::strip_str(&error.to_string()).to_string()),
        }
    }
}

pub fn report(suites: &[Suite]) -> String {
    let all: String = suites.iter().map(suite).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{all}</testsuites>\n", counts(suites))
}

fn suite(suite: &Suite) -> String {
    let name = escape(&suite.name);
    // Readers show only cases, so the error needs one.
    let error = suite.error.iter().map(|text| {
        format!(
            "    <testcase classname=\"{name}\" name=\"start\" time=\"0.000\">{}</testcase>\n",
            problem("error", text)
        )
    });
    let cases: String = suite.cases.iter().map(case).chain(error).collect();
    format!("  <testsuite name=\"{name}\" {}>\n{cases}  </testsuite>\n", counts(std::slice::from_ref(suite)))
}

fn case(case: &Case) -> String {
    let outcome = match (&case.failure, &case.skipped) {
        (Some(text), _) => problem("failure", text),
        (None, Some(reason)) => format!("<skipped message=\"{}\"/>", escape(reason)),
        (None, None) => String::new(),
    };
    let (tool, name, seconds) = (escape(&case.tool), escape(&case.name), case.time.as_secs_f64());
    format!("    <testcase classname=\"{tool}\" name=\"{name}\" time=\"{seconds:.3}\">{outcome}</testcase>\n")
}

fn problem(element: &str, text: &str) -> String {
    format!("<{element} message=\"{}\">{}</{element}>", escape(text.lines().next().unwrap_or_default()), escape(text))
}

fn counts(suites: &[Suite]) -> String {
    let cases = || suites.iter().flat_map(|suite| &suite.cases);
    let errors = suites.iter().filter(|suite| suite.error.is_some()).count();
    let failures = cases().filter(|case| case.failure.is_some()).count();
    let skipped = cases().filter(|case| case.skipped.is_some()).count();
    let optional = [("errors", errors), ("skipped", skipped)].into_iter().filter(|(_, number)| *number > 0);
    let optional: String = optional.map(|(name, number)| format!(" {name}=\"{number}\"")).collect();
    format!("tests=\"{}\" failures=\"{failures}\"{optional}", cases().count() + errors)
}

/// XML has no way at all to write most control characters.
fn escape(text: &str) -> String {
    let text = text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
