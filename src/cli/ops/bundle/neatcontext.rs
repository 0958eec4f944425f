//! A NeatContext extension folder.

use super::contents::{Bundle, Contents, Packing};
use crate::util::error::{Error, Result};
use mcp_tools_runtime::manifest::Manifest;
use serde_json::{Value, json};

pub(super) fn check_tool_names(manifest: &Manifest) -> Result {
    let mut names = manifest.tools.iter().map(|tool| &tool.common.name);
    let Some(name) = names.find(|name| name.starts_with("neatcontext_")) else { return Ok(()) };
    Err(Error::package(format!("NeatContext reserves the names that start `neatcontext_`, such as `{name}`"))
        .help("rename the tool"))
}

pub(super) fn bundle(contents: &Contents) -> Bundle {
    let mut bundle = contents.bundle("-neatcontext", Packing::Folder);
    bundle.add("neatcontext-extension.json", format!("{:#}\n", manifest(contents, &bundle.program)));
    bundle
}

fn manifest(contents: &Contents, program: &str) -> Value {
    json!({
        "id": contents.metadata.file_name(),
        "name": contents.package.manifest.name,
        "version": contents.metadata.version,
        "description": contents.description(),
        "publisher": contents.metadata.publisher(),
        "connection": { "kind": "none" },
        "mcpServer": {
            "transport": "stdio",
            "command": format!("./{program}"),
            "args": contents.arguments,
            "requiresConnection": false,
        },
        "allowed_profiles": [],
    })
}
