use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "too-many-tools", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The server has more tools than clients take.

OpenAI and VS Code refuse requests with over 128 tools, counted over all servers. With `--client`, the limit is 100
for Windsurf and 40 for Cursor, which warn or drop the rest. Split the server, serve a part with `--tag` or
`--read-only`, or serve it with `--search`.";

fn check(subject: &Subject, report: &mut Report) {
    let count = subject.tools.iter().filter(|tool| tool.value["enabled"] != false).count();
    let (limit, effect) = if subject.targets(Client::Cursor) {
        (40, "Cursor warns or drops tools")
    } else if subject.targets(Client::Windsurf) {
        (100, "Windsurf drops tools")
    } else {
        (128, "OpenAI and VS Code refuse every request")
    };
    if count > limit {
        report.at(
            crate::document::tools_pointer(subject.value),
            format!("there are {count} tools, and past {limit} {effect}"),
        );
    }
}
