use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "panic-abort", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A profile in `Cargo.toml` sets `panic = \"abort\"`.

One panicking tool would end the whole server, so `cargo mcp` builds with `panic = \"unwind\"` whatever the profile
says.";

fn check(subject: &Subject, report: &mut Report) {
    let profiles = subject.project.and_then(|project| project.package_file()?["profile"].as_object());
    for (name, _) in profiles.into_iter().flatten().filter(|(_, profile)| profile["panic"] == "abort") {
        report
            .at("/name", format!("`panic = \"abort\"` in `[profile.{name}]` does not hold for the server"))
            .help("remove it from Cargo.toml");
    }
}
