use crate::document::child_pointer;
use crate::lint::{Level, Report, Rule, Subject};
use crate::package::offered;
use crate::package::project::Language;
use crate::package::rust_source::Role;
use mcp_tools_runtime::manifest::Derived;
use serde::Deserialize;

pub const RULE: Rule = Rule { name: offered::LINT, level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The manifest offers an argument that its Rust function would drop.

The caller would believe that the argument had an effect. `validate` compares the arguments with the names of the
function's parameters. What a struct drops is known only once it is compiled, so `test` and `publish` check that, at
any depth. A call that carries such an argument is refused. `allow` or `warn` in the manifest turns all of this off.";

fn check(subject: &Subject, report: &mut Report) {
    let Some(project) = subject.project else { return };
    for (entry, file, function) in subject.functions() {
        // `sync` keeps a derived schema in step.
        let is_derived = Derived::deserialize(&entry.value["derived"]).is_ok_and(|keys| keys.has("inputSchema"));
        if is_derived || Language::of_file(file) != Some(Language::Rust) {
            continue;
        }
        let Ok(callable) = project.library().callable(&project.root.join(file), function) else { continue };
        if callable.parameters.iter().any(|parameter| parameter.role == Role::Arguments) {
            continue;
        }
        let named = callable.parameters.iter().filter(|parameter| parameter.role == Role::Named);
        let names: Vec<_> = named.map(|parameter| parameter.name.as_str()).collect();
        let schema = offered::schema(entry.value);
        let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
        for name in properties.filter(|name| !names.contains(&name.as_str())) {
            let pointer = match entry.value.get("inputSchema") {
                Some(_) => child_pointer(&format!("{}/properties", entry.at("inputSchema")), name),
                None => entry.at("function"),
            };
            let help = match mcp_tools_runtime::suggest::closest(name, names.iter().copied()) {
                Some(close) => format!("did you mean `{close}`?"),
                None => "add that parameter, or remove the argument".into(),
            };
            let message = format!("`{function}` ({}) has no parameter `{name}`", callable.place());
            report.at(pointer, message).help(help);
        }
    }
}
