//! Writes definitions as Rust source.

use super::model::{Body, Definition, Fallback, Field, Id, Presence, Type, Variant};
use super::names::{self, Scope};
use super::sharing::Shared;

const DERIVES: &str = "Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize";
const MACROS: [&str; 6] = ["Clone", "Copy", "Debug", "Eq", "Hash", "PartialEq"];
const DOC_WIDTH: usize = 100;

/// Every item, each after a blank line.
pub fn items(definitions: &[Definition], shared: &Shared) -> String {
    let mut writer = Writer { names: &shared.names, function_names: Scope::default(), functions: String::new() };
    let mut text = String::new();
    for (id, definition) in definitions.iter().enumerate() {
        let name = &shared.names[id];
        let docs = docs_or(&definition.summary, "A value that the manifest describes.", "");
        if shared.first_equal[id] == id {
            text += &format!("\n{docs}{}", writer.definition(id, &definition.body));
            text += &std::mem::take(&mut writer.functions);
        }
        match (&shared.aliases[id], &definition.body) {
            (None, _) => {}
            // Variants cannot be imported through a `type`. But an import cannot have the name of a derive macro.
            (Some(alias), Body::Strings(_) | Body::Union { .. }) if !MACROS.contains(&alias.as_str()) => {
                text += &format!("\n{docs}pub use self::{name} as {alias};\n");
            }
            (Some(alias), _) => text += &format!("\n{docs}pub type {alias} = {name};\n"),
        }
    }
    text
}

struct Writer<'a> {
    names: &'a [String],
    function_names: Scope,
    /// The functions that give the defaults of the current definition.
    functions: String,
}

impl Writer<'_> {
    fn definition(&mut self, id: Id, body: &Body) -> String {
        let name = &self.names[id];
        match body {
            Body::Alias(aliased) => format!("pub type {name} = {};\n", self.written(aliased)),
            Body::Struct(fields) => {
                let fields: String = fields.iter().map(|field| self.field(name, field, "    ", "pub ")).collect();
                format!("#[derive({DERIVES})]\npub struct {name} {{\n{fields}}}\n")
            }
            Body::Union { tag, variants } => {
                let variants = self.variants(name, variants);
                format!("#[derive({DERIVES})]\n#[serde(tag = {tag:?})]\npub enum {name} {{\n{variants}}}\n")
            }
            Body::Strings(variants) => {
                let (listed, methods) = (self.variants(name, variants), string_methods(name, variants));
                format!("#[derive({DERIVES}, Copy, Eq, Hash)]\npub enum {name} {{\n{listed}}}\n{methods}")
            }
        }
    }

    fn variants(&mut self, owner: &str, variants: &[Variant]) -> String {
        let mut text = String::new();
        for Variant { name, value, summary, fields } in variants {
            text += &docs_or(summary, &code_span(&format!("{value:?}")), "    ");
            text += &format!("    #[serde(rename = {value:?})]\n    {name}");
            let owner = format!("{owner}{name}");
            let fields: String = fields.iter().map(|field| self.field(&owner, field, "        ", "")).collect();
            text += &if fields.is_empty() { ",\n".into() } else { format!(" {{\n{fields}    }},\n") };
        }
        text
    }

    fn field(&mut self, owner: &str, field: &Field, indent: &str, visibility: &str) -> String {
        let Field { name, key, summary, rust_type, presence } = field;
        let mut attributes = Vec::from_iter((name != key).then(|| format!("rename = {key:?}")));
        match presence {
            Presence::Required => {}
            Presence::Optional => attributes.push(r#"skip_serializing_if = "Option::is_none""#.into()),
            Presence::Defaulted(fallback) => attributes.push(self.default_attribute(owner, field, fallback)),
            Presence::OtherKeys => attributes.push("flatten".into()),
        }
        let mut text = docs_or(summary, &format!("The property {}.", code_span(key)), indent);
        if !attributes.is_empty() {
            text += &format!("{indent}#[serde({})]\n", attributes.join(", "));
        }
        text + &format!("{indent}{visibility}{name}: {},\n", self.written(rust_type))
    }

    fn default_attribute(&mut self, owner: &str, field: &Field, fallback: &Fallback) -> String {
        let written = self.written(&field.rust_type);
        let owned = |text: &String| if text.is_empty() { "String::new()".into() } else { format!("{text:?}.into()") };
        let (is_const, expression) = match fallback {
            Fallback::EmptyList => return "default".into(),
            Fallback::Literal(literal) => (true, literal.clone()),
            Fallback::Variant(variant) => (true, format!("{written}::{variant}")),
            Fallback::Text(text) => (text.is_empty(), owned(text)),
            Fallback::Texts(texts) => (false, format!("vec![{}]", Vec::from_iter(texts.iter().map(owned)).join(", "))),
        };
        let function = self.function_names.claim(&names::snake_case(&format!("default {owner} {}", field.name)));
        let keywords = if is_const { "const fn" } else { "fn" };
        self.functions += &format!("\n/// The default of `{}`.\n", field.name);
        self.functions += &format!("{keywords} {function}() -> {written} {{\n    {expression}\n}}\n");
        format!("default = {function:?}")
    }

    fn written(&self, used: &Type) -> String {
        match used {
            Type::Any => "serde_json::Value".into(),
            Type::Scalar(written) => (*written).into(),
            Type::Defined(id) => self.names[*id].clone(),
            Type::Boxed(id) => format!("Box<{}>", self.names[*id]),
            Type::Optional(inner) => format!("Option<{}>", self.written(inner)),
            Type::List(items) => format!("Vec<{}>", self.written(items)),
            Type::Map(values) => format!("::std::collections::BTreeMap<String, {}>", self.written(values)),
        }
    }
}

fn string_methods(name: &str, variants: &[Variant]) -> String {
    let arm = |Variant { name, value, .. }: &Variant| format!("            Self::{name} => {value:?},\n");
    let arms: String = variants.iter().map(arm).collect();
    format!(
        "
impl {name} {{
    /// The value as it is in JSON, without quotes.
    #[must_use]
    pub const fn as_str(self) -> &'static str {{
        match self {{
{arms}        }}
    }}
}}

impl ::std::fmt::Display for {name} {{
    fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {{
        f.pad(Self::as_str(*self))
    }}
}}
"
    )
}

fn code_span(text: &str) -> String {
    format!("`{}`", if text.is_empty() { "\"\"".into() } else { text.replace('`', "'") })
}

/// Every item has docs, so that the file passes `missing_docs` even where that is forbidden.
fn docs_or(summary: &str, fallback: &str, indent: &str) -> String {
    let docs = doc_comment(summary, indent);
    if docs.is_empty() { doc_comment(fallback, indent) } else { docs }
}

/// One paragraph, with nothing in it that rustdoc would run as a test or rustc would refuse.
pub fn doc_comment(text: &str, indent: &str) -> String {
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), " ");
    let text = crate::util::regex!("(`)``+|(~)~~+").replace_all(&text, "$1$2");
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < DOC_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{indent}/// {word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
