//! Cuts one member out of JSON or TOML text. The parsers' own removal also takes the comments next to the member,
//! which may be a neighbour's.

use crate::util::files;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};
use std::ops::Range;
use toml_edit::{Document, Item, Table, TomlError};

pub fn from_json(text: &str, keys: &[&str], syntax: &ParseOptions) -> Result<String, ParseError> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::Off, tokens: true };
    let parsed = jsonc_parser::parse_to_ast(text, &collect, syntax)?;
    let (mut value, mut member) = (parsed.value.as_ref(), None);
    for key in keys {
        member = value.and_then(|value| value.as_object()?.get(key));
        value = member.map(|member| &member.value);
    }
    let (Some(member), Some(tokens)) = (member, &parsed.tokens) else { return Ok(text.into()) };
    let before = tokens.iter().rfind(|token| token.end() <= member.start());
    let after = tokens.iter().find(|token| token.start() >= member.end());
    let comma = [after, before].into_iter().flatten().find(|token| token.token == Token::Comma);

    let (mut text, mut cut) = (text.to_owned(), member.start()..member.end());
    if let Some(comma) = comma {
        text.remove(comma.start());
        if comma.start() < cut.start {
            cut = cut.start - 1..cut.end - 1;
        }
    }
    let lines = whole_lines(&text, &cut);
    if text[lines.start..cut.start].trim().is_empty() && text[cut.end..lines.end].trim().is_empty() {
        cut = lines;
    }
    let (head, tail) = (text[..cut.start].trim_end(), text[cut.end..].trim_start());
    let is_left_empty = before.is_some_and(|before| before.token == Token::OpenBrace && before.end() == head.len())
        && tail.starts_with('}');
    Ok(if is_left_empty { [head, tail] } else { [&text[..cut.start], &text[cut.end..]] }.concat())
}

pub fn from_toml(text: &str, keys: &[&str]) -> Result<String, TomlError> {
    let document = Document::parse(text)?;
    let Some((last, parents)) = keys.split_last() else { return Ok(text.into()) };
    let parent = parents.iter().try_fold(document.as_item(), |item, key| item.get(key));
    let Some(member) = parent.and_then(|parent| parent.get(last)) else { return Ok(text.into()) };
    if parent.is_some_and(Item::is_inline_table) {
        // A member of an inline table has no lines of its own.
        let mut document = document.into_mut();
        let parent = parents.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key));
        if let Some(parent) = parent.and_then(Item::as_table_like_mut) {
            parent.remove(last);
        }
        return Ok(files::with_line_ends_of(text, &document.to_string()));
    }
    let mut cuts = lines_of_item(text, member);
    cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
    let mut text = text.to_owned();
    for cut in cuts {
        text.replace_range(cut, "");
    }
    Ok(text)
}

fn lines_of_item(text: &str, item: &Item) -> Vec<Range<usize>> {
    match item {
        Item::Table(table) => lines_of_table(text, table),
        Item::ArrayOfTables(tables) => tables.iter().flat_map(|table| lines_of_table(text, table)).collect(),
        value => value.span().map(|span| whole_lines(text, &span)).into_iter().collect(),
    }
}

/// The header with one blank line above it, and the lines of each member.
fn lines_of_table(text: &str, table: &Table) -> Vec<Range<usize>> {
    let mut lines: Vec<_> = table.iter().flat_map(|(_, item)| lines_of_item(text, item)).collect();
    if let Some(span) = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()) {
        let header = whole_lines(text, &(span.start..span.start));
        let above = text[..header.start].split_inclusive('\n').next_back().filter(|line| line.trim().is_empty());
        lines.push(header.start - above.map_or(0, str::len)..header.end);
    }
    lines
}

/// `span`, widened to the start of its first line and past the end of its last.
fn whole_lines(text: &str, span: &Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline + 1)
}
