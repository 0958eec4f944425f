//! Turns a Rust doc comment into text for a model.

use crate::util::regex;

/// Sections that only a Rust programmer can use.
const DROPPED_SECTIONS: [&str; 5] = ["example", "examples", "errors", "panics", "safety"];
const ARGUMENT_SECTIONS: [&str; 3] = ["arguments", "parameters", "args"];
/// The words after a code fence with which rustdoc still takes the code for Rust.
const DOCTEST_WORDS: [&str; 6] = ["", "rust", "ignore", "no_run", "should_panic", "compile_fail"];

#[derive(Default, Debug, PartialEq)]
pub struct DocComment {
    pub description: Option<String>,
    /// The items of an `# Arguments` list: each name with its description.
    pub arguments: Vec<(String, String)>,
}

impl DocComment {
    pub fn parse(text: &str) -> Self {
        let (mut kept, mut arguments, mut section) = (Vec::new(), Vec::new(), String::new());
        for block in blocks(text) {
            if let Some(heading) = regex!(r"^#+ +(.*?):?$").captures(&block) {
                section = heading[1].to_lowercase();
            }
            if ARGUMENT_SECTIONS.contains(&section.as_str()) {
                let item = regex!(r"^(?:[-*+] +)?[`*]*(?:r#)?(\w+)[`*]* *(?:[-:–—] *|` +)(.+)$").captures(&block);
                arguments.extend(item.map(|item| (item[1].to_owned(), item[2].to_owned())));
            } else if !DROPPED_SECTIONS.contains(&section.as_str()) {
                kept.push(block);
            }
        }
        let joined = kept.join("\n");
        let description = regex!(r"\n{3,}").replace_all(joined.trim(), "\n\n").into_owned();
        Self { description: Some(description).filter(|text| !text.is_empty()), arguments }
    }
}

/// Each paragraph, list item and heading on one line, with an empty one for a blank line. Doctests are left out.
fn blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut lines) = (Vec::<String>::new(), text.lines());
    let mut is_in_paragraph = false;
    while let Some(line) = lines.next().map(str::trim) {
        if let Some(fence) = regex!(r"^(`{3,}|~{3,}) *(\w*)").captures(line) {
            let code: Vec<_> = lines.by_ref().take_while(|line| !line.trim().starts_with(&fence[1])).collect();
            if !DOCTEST_WORDS.contains(&&fence[2]) && !fence[2].starts_with("edition") {
                blocks.push(format!("{line}\n{}\n{}", code.join("\n"), &fence[1]));
            }
            is_in_paragraph = false;
        } else if !regex!(r"^\[[^\]]+\]: *\S+$").is_match(line) {
            let starts_block = line.is_empty() || regex!(r"^(?:[-*+] |#+ |\d+[.)] |\|)").is_match(line);
            match blocks.last_mut().filter(|_| is_in_paragraph && !starts_block) {
                Some(paragraph) => *paragraph += &format!(" {}", without_links(line)),
                None => blocks.push(without_links(line)),
            }
            is_in_paragraph = !line.is_empty() && !line.starts_with('#');
        }
    }
    blocks
}

/// Keeps only the text of each link to a Rust item. Links to the web stay, as do brackets in code and in prose.
fn without_links(line: &str) -> String {
    let code_or_link = regex!(r"`[^`]*`|\[(`[^`]+`|[^\[\]`]+)\](\([\w:@!]+(?:\(\))?\)|\[[\w:`]*\])?");
    let replace = |found: &regex::Captures| {
        let Some(text) = found.get(1).map(|text| text.as_str()) else { return found[0].to_owned() };
        let has_target = found.get(2).is_some();
        let is_web_link = !has_target && line[found.get_match().end()..].starts_with('(');
        let names_item = regex!(r"^(?:`.*`|\w+(?:::\w+)+(?:\(\))?|[A-Z][a-z]\w*)$").is_match(text);
        if !is_web_link && (has_target || names_item) { text.to_owned() } else { found[0].to_owned() }
    };
    code_or_link.replace_all(line, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::DocComment;

    #[test]
    fn only_what_a_model_can_use_is_kept() {
        let parsed = DocComment::parse(
            "Finds an [`Item`] in the\n[store](crate::Store), as [Store::get] does.\n\n\
             ```\n# use shop::*;\nfind();\n```\n\n\
             Scores are in [0, 1]; see `a[Index]` and [Docs](https://example.com).\n- one\n- two\n\n\
             # Arguments\n\n* `id` - The item's\n  number\n- country: Where to\n\n\
             # Errors\n\nIf it is gone.\n\n# Format\n```json\n{\n  \"a\": 1\n}\n```\n\n[`Item`]: crate::Item",
        );
        let description = "Finds an `Item` in the store, as Store::get does.\n\n\
            Scores are in [0, 1]; see `a[Index]` and [Docs](https://example.com).\n- one\n- two\n\n\
            # Format\n```json\n{\n  \"a\": 1\n}\n```";
        assert_eq!(parsed.description.as_deref(), Some(description));
        let arguments = [("id", "The item's number"), ("country", "Where to")];
        assert_eq!(parsed.arguments, arguments.map(|(name, text)| (name.to_owned(), text.to_owned())));
        assert_eq!(DocComment::parse("# Examples\n```\nfind();\n```"), DocComment::default());
    }
}
