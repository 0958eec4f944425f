//! The flags and the report that `new`, `init` and `add` share for an OpenAPI document.

use super::shell;
use crate::openapi::Source;
use crate::ops::scaffold::import::{Imported, Wanted};
use crate::util::error::{Error, Result};
use crate::util::{count, files};
use clap::Args;
use mcp_tools_runtime::manifest::{Credentials, OpenApiImport};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

const LISTED_TAGS: usize = 5;

#[derive(Args)]
pub struct ImportFlags {
    /// Import only the operations whose name, id or path matches, or with `!` first does not; may be repeated
    #[arg(long = "operation", value_name = "GLOB", requires = "from")]
    operations: Vec<String>,
    /// Import only the operations that change nothing
    #[arg(long, requires = "from")]
    read_only: bool,
}

impl ImportFlags {
    /// `None` if `from` is absent, or is a file of another kind and no flag here asks for a document.
    pub fn wanted(&self, from: Option<&Path>, tags: &[String]) -> Result<Option<Wanted>> {
        let Some(path) = from else { return Ok(None) };
        let filter = self.filter(tags);
        if filter != OpenApiImport::default() || is_url(path) {
            return self.required(path, tags).map(Some);
        }
        // A pipe can be read only once, and may hold a `tools/list` result.
        let source = if path.is_file() { Source::read_if_openapi(path)? } else { None };
        Ok(source.map(|source| Wanted { source, filter }))
    }

    pub fn required(&self, path: &Path, tags: &[String]) -> Result<Wanted> {
        if is_url(path) || (path.exists() && !path.is_file()) {
            return Err(Error::usage(format!("{} is not a file, and nothing is fetched", path.display()))
                .help("save the document first, and name its file"));
        }
        Ok(Wanted { source: Source::read(path)?, filter: self.filter(tags) })
    }

    fn filter(&self, tags: &[String]) -> OpenApiImport {
        let (tags, operations) = (tags.to_vec(), self.operations.clone());
        OpenApiImport { tags, operations, read_only: self.read_only, ..OpenApiImport::default() }
    }
}

fn is_url(path: &Path) -> bool {
    path.to_string_lossy().contains("://")
}

pub fn show_imported(Imported { root, document, import, tokens, git_error }: &Imported) {
    let (tools, all) = (count(import.tools.len(), "tool"), count(import.operations, "operation"));
    shell::status("Imported", format_args!("{tools} of {all} into {}; `sync` follows {document}", files::shown(root)));
    if let Some(error) = git_error {
        shell::warn(format_args!("the package has no git repository: {}", error.message));
    }
    for (index, server) in import.servers.iter().enumerate() {
        let variable = server.variable();
        if !server.is_complete() {
            let known = if server.url.is_empty() { "none".into() } else { format!("only `{}`", server.url) };
            shell::note(format_args!("set {variable} to the whole base URL; the document gives {known}"));
        } else if index > 0 {
            shell::note(format_args!("some tools use another server, {}, which {variable} replaces", server.url));
        }
    }
    let names = |credentials: &Credentials| {
        Vec::from_iter(credentials.variables("").into_iter().map(|variable| variable.name)).join(" and ")
    };
    let of_tools = import.tools.iter().filter_map(|tool| tool.http.auth.as_ref());
    let mut alternatives: Vec<_> =
        [&import.auth].into_iter().chain(of_tools).flat_map(|auth| &auth.0).map(names).collect();
    let mut seen = HashSet::new();
    alternatives.retain(|names| !names.is_empty() && seen.insert(names.clone()));
    if !alternatives.is_empty() {
        shell::note(format_args!("to sign in, set {}, in the environment or in .env", alternatives.join(", or ")));
    }
    shell::note(format_args!(
        "the list of tools costs about {tokens} tokens. To cut that, import with --tag, --operation or --read-only, \
         or serve with --tag, --read-only or --search"
    ));
    let mut sizes = BTreeMap::<&str, usize>::new();
    for tag in import.tools.iter().flat_map(|tool| &tool.tags) {
        *sizes.entry(tag).or_default() += 1;
    }
    if sizes.len() > 1 {
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
        let largest: Vec<_> = sizes.iter().take(LISTED_TAGS).map(|(tag, size)| format!("{tag} ({size})")).collect();
        shell::note(format_args!("of its {} tags, the largest are {}", sizes.len(), largest.join(", ")));
    }
}
