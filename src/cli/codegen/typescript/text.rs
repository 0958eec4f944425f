//! Quotes users' text for TypeScript source.

use serde_json::Value;

/// Text that neither ends a JSDoc comment nor starts a tag or a compiler directive in it.
pub fn comment_text(text: &str) -> String {
    let text = text.replace("*/", "*\\/").replace(|c: char| c.is_control() && c != '\n', " ");
    crate::util::regex!(r"(^|[^\w])@").replace_all(&text, "$1\\@").replace(['\u{2028}', '\u{2029}'], "\n")
}

/// A JSDoc comment with its line end, or nothing for a blank text.
pub fn doc_comment(text: &str, indent: &str) -> String {
    let text = comment_text(text);
    let lines: Vec<_> = text.trim().lines().map(str::trim_end).collect();
    match lines[..] {
        [] => String::new(),
        [only] => format!("{indent}/** {only} */\n"),
        _ => {
            let lines: String =
                lines.iter().map(|line| format!("{indent} * {line}").trim_end().to_owned() + "\n").collect();
            format!("{indent}/**\n{lines}{indent} */\n")
        }
    }
}

/// The type that has only this value.
pub fn literal(value: &Value) -> String {
    value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

pub fn property_name(name: &str) -> String {
    if crate::util::regex!("^[A-Za-z_$][A-Za-z0-9_$]*$").is_match(name) { name.into() } else { literal(&name.into()) }
}
