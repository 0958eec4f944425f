use crate::lint::{Level, Report, Rule, Subject};
use crate::project::Language;
use mcp_tools_runtime::suggest;
use std::collections::{BTreeSet, HashMap};

pub const RULE: Rule = Rule { name: "missing-export", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A JavaScript file plainly does not export the function.

The file is only read, not run, so this finds a name that appears nowhere in a file whose exports are all spelt out.
Any other missing export is reported when the worker starts.";

fn check(subject: &Subject, report: &mut Report) {
    let Some(project) = subject.project else { return };
    let mut files = HashMap::new();
    for (place, file, function) in
        subject.functions().filter(|(_, file, _)| Language::of_file(file) == Some(Language::JavaScript))
    {
        let read = || {
            super::missing_file::problem(project, file)
                .is_none()
                .then(|| std::fs::read_to_string(project.root.join(file)).ok())?
        };
        let words = files.entry(file).or_insert_with(|| read().map(|text| (words(&text), text)));
        if let Some((words, _)) =
            words.as_ref().filter(|(words, text)| !words.contains(function) && spells_out_exports(text))
        {
            let close = suggest::closest(function, words.iter().map(String::as_str));
            report.at(place.at("function"), format!("`{file}` does not export a function named `{function}`")).help =
                close.map(|close| format!("did you mean `{close}`?"));
        }
    }
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|character: char| !character.is_alphanumeric() && !"_$".contains(character)).map(Into::into).collect()
}

/// False wherever names could come from another file, or be computed.
fn spells_out_exports(text: &str) -> bool {
    let indirect = crate::regex!(
        r"(?-u)export\s*\*|exports\s*(?:\[|[,)])|(?:exports\s*=|export\s+default|export\s*=)\s*(?:[^\s{]|\{[^;]*(?:\.\.\.|\]\s*[:(]))"
    );
    !indirect.is_match(text)
}
