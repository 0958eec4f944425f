use crate::lint::{Level, Report, Rule, Subject};
use crate::package::project::Language;
use mcp_tools_runtime::suggest;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

pub const RULE: Rule = Rule { name: "missing-export", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A JavaScript file plainly does not export the function.

The file is only read, not run. Where its exports are all spelt out, this finds a name that appears nowhere in it, or
only in a declaration without `export`. Any other missing export is reported when the worker starts.";

/// Suggestions are limited, because each one is compared with every word of the file.
const MAX_SUGGESTIONS: usize = 20;

fn check(subject: &Subject, report: &mut Report) {
    let Some(project) = subject.project else { return };
    let mut files = HashMap::new();
    for (entry, file, function) in
        subject.functions_and_start().filter(|(_, file, _)| Language::of_file(file) == Some(Language::JavaScript))
    {
        let read = || {
            super::missing_file::problem(project, file)
                .is_none()
                .then(|| std::fs::read_to_string(project.root.join(file)).ok())?
        };
        let Some(words) = files.entry(file).or_insert_with(|| read().map(SourceWords::new)) else { continue };
        let mentions = words.mentions.get(function).copied().unwrap_or(0);
        if mentions > 1 || (mentions == 1 && !words.unexported.contains(function)) || !words.has_only_literal_exports()
        {
            continue;
        }
        let help = if mentions == 1 {
            Some("write `export` before it, or add it to `module.exports`".into())
        } else {
            let candidates = words.mentions.keys().map(String::as_str);
            let close = (report.found.len() < MAX_SUGGESTIONS).then(|| suggest::closest(function, candidates));
            close.flatten().map(|close| format!("did you mean `{close}`?"))
        };
        report.at(entry.at("function"), format!("`{file}` does not export a function named `{function}`")).help = help;
    }
}

struct SourceWords {
    text: String,
    mentions: BTreeMap<String, usize>,
    /// Names declared at the start of a line, with no `export` before them.
    unexported: HashSet<String>,
    has_only_literal_exports: OnceCell<bool>,
}

impl SourceWords {
    fn new(text: String) -> Self {
        let is_separator = |character: char| !character.is_alphanumeric() && !"_$".contains(character);
        let mut mentions = BTreeMap::new();
        for word in text.split(is_separator).filter(|word| !word.is_empty()) {
            *mentions.entry(word.into()).or_default() += 1;
        }
        let (mut unexported, mut before) = (HashSet::new(), "");
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let mut openings = ["function ", "async function ", "const ", "let "].iter();
            let rest = openings.find_map(|opening| line.strip_prefix(opening));
            let name = rest
                .filter(|_| !before.trim_end().ends_with("export"))
                .and_then(|rest| rest.split(is_separator).next());
            unexported.extend(name.map(String::from));
            before = line;
        }
        Self { text, mentions, unexported, has_only_literal_exports: OnceCell::new() }
    }

    /// False wherever names could come from another file, or be computed.
    fn has_only_literal_exports(&self) -> bool {
        let indirect = crate::util::regex!(concat!(
            // Everything from another file, or `exports` indexed or passed to a function.
            r"export\s*\*|exports\s*[\[,)]",
            // An exported value that is not an object literal, or that has a spread or a computed key.
            r"|(?:exports\s*=|export\s+default|export\s*=)\s*(?:[^\s{]|\{(?s:.)*(?:\.\.\.|\]\s*[:(]))",
        ));
        *self.has_only_literal_exports.get_or_init(|| !indirect.is_match(&self.text))
    }
}
