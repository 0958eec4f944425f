//! Finds the paths that a source file names, and the file that each one leads to.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeMap;
use syn::UseTree;

/// One leaf of a `use` tree, a path written inline, or the name of a macro with its `!`.
#[derive(Clone, Default)]
pub struct Import {
    pub line: usize,
    /// The module in which it is written, from the crate's root.
    pub module: Vec<String>,
    pub path: Vec<String>,
    /// The name that a `use` binds.
    pub binds: Option<String>,
    pub is_reexport: bool,
}

pub struct File {
    pub name: String,
    pub imports: Vec<Import>,
}

/// The files of a crate, by module path.
pub struct Crate(pub BTreeMap<Vec<String>, File>);

impl Crate {
    /// Each source is a file's name from the crate's folder, and its text.
    pub fn parse(sources: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let mut files = BTreeMap::new();
        for (name, text) in sources {
            let (name, mut imports) = (name.as_ref(), Vec::new());
            let module: Vec<String> = match name {
                "lib.rs" | "main.rs" => Vec::new(),
                _ => name.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(Into::into).collect(),
            };
            scan(text.as_ref().parse().unwrap_or_else(|error| panic!("{name}: {error}")), &module, &mut imports);
            files.insert(module, File { name: name.into(), imports });
        }
        Self(files)
    }

    /// The file that defines what `import` names, behind any re-exports. Paths into other crates have none.
    pub fn target(&self, import: &Import) -> Option<&str> {
        let mut module = import.module.clone();
        for (index, segment) in import.path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => module.truncate(module.len().saturating_sub(1)),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if index == 0 => return None,
                _ => {
                    let mut imports = self.0.get(&module).into_iter().flat_map(|file| &file.imports);
                    let binds_it = |other: &&Import| other.module == module && other.binds.as_ref() == Some(segment);
                    let Some(binding) = imports.find(binds_it).filter(|binding| binding.path.len() > 1) else { break };
                    let path = [&binding.path[..], &import.path[index + 1..]].concat();
                    return self.target(&Import { path, ..binding.clone() });
                }
            }
        }
        // An inline module belongs to the file around it.
        (0..=module.len()).rev().find_map(|length| self.0.get(&module[..length])).map(|file| file.name.as_str())
    }
}

/// Works on tokens, so that paths in macros and attributes are found too.
fn scan(stream: TokenStream, module: &[String], found: &mut Vec<Import>) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let text = |index: usize| match tokens.get(index) {
        Some(TokenTree::Ident(word)) => word.to_string(),
        Some(TokenTree::Punct(mark)) => mark.to_string(),
        _ => String::new(),
    };
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let before = |distance: usize| index.checked_sub(distance).map(text).unwrap_or_default();
        let mut import = Import { line: token.span().start().line, module: module.to_vec(), ..Import::default() };
        match token {
            TokenTree::Group(group) if before(2) == "mod" && group.delimiter() == Delimiter::Brace => {
                scan(group.stream(), &[module, &[before(1)]].concat(), found);
            }
            // The path in `pub(in crate::a)` imports nothing.
            TokenTree::Group(group) if before(1) != "pub" => scan(group.stream(), module, found),
            TokenTree::Ident(word) if word == "use" => {
                let end = (index..tokens.len()).find(|&end| text(end) == ";").unwrap_or(tokens.len());
                if let Ok(tree) = syn::parse2(tokens[index + 1..end].iter().cloned().collect()) {
                    import.is_reexport = before(1) == "pub" || before(2) == "pub";
                    flatten(&tree, import, found);
                    index = end;
                }
            }
            TokenTree::Ident(word) => {
                import.path.push(word.to_string());
                while text(index + 1) == ":"
                    && text(index + 2) == ":"
                    && matches!(tokens.get(index + 3), Some(TokenTree::Ident(_)))
                {
                    index += 3;
                    import.path.push(text(index));
                }
                if text(index + 1) == "!" && matches!(tokens.get(index + 2), Some(TokenTree::Group(_))) {
                    found.push(Import { path: vec![text(index) + "!"], ..import.clone() });
                }
                if import.path.len() > 1 {
                    found.push(import);
                }
            }
            _ => {}
        }
        index += 1;
    }
}

fn flatten(tree: &UseTree, mut import: Import, found: &mut Vec<Import>) {
    let (name, binds) = match tree {
        UseTree::Path(path) => {
            import.path.push(path.ident.to_string());
            return flatten(&path.tree, import, found);
        }
        UseTree::Group(group) => return group.items.iter().for_each(|item| flatten(item, import.clone(), found)),
        UseTree::Glob(_) => return found.push(import),
        UseTree::Name(leaf) => (&leaf.ident, &leaf.ident),
        UseTree::Rename(leaf) => (&leaf.ident, &leaf.rename),
    };
    if name != "self" {
        import.path.push(name.to_string());
    }
    import.binds = if binds == "self" { import.path.last().cloned() } else { Some(binds.to_string()) };
    found.push(Import { line: name.span().start().line, ..import });
}
