use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule = Rule {
    name: "prefixed-name-length",
    level: Level::Allow,
    clients: &[Client::Cursor, Client::ClaudeCode, Client::Gemini, Client::Cline, Client::Vscode],
    docs: DOCS,
    check,
};

const DOCS: &str = "\
A tool's name is too long once a client has put the server's name before it.

Cursor refuses a tool when the two names reach 60 characters. Claude Code, Gemini CLI, Cline and VS Code cut, hash
or refuse names that pass about 64 with their prefix. Keep a tool's name to 46 characters, and the two together to
57.";

fn check(subject: &Subject, report: &mut Report) {
    let server = subject.value["name"].as_str().map_or(0, str::len);
    for tool in subject.tools.iter().filter(|tool| tool.name().len() > 46 || server + tool.name().len() > 57) {
        let clients = "Cursor, Claude Code, Gemini CLI, Cline or VS Code";
        let message = format!("with the server's name before it, {clients} cut or refuse `{}`", tool.name());
        report.at(tool.at("name"), message);
    }
}
