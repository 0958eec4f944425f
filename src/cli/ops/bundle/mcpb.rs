//! An MCP Bundle: a zip file with a `manifest.json`.

use super::contents::{Bundle, Contents, Packing, stem};
use super::stamp::{self, Stamp};
use crate::host::launch;
use crate::lint::check::Checked;
use crate::ops::shipping::metadata::Metadata;
use crate::util::error::Result;
use crate::util::files;
use serde_json::{Value, json};
use std::path::Path;

/// Our key under `_meta` in `manifest.json`.
const STAMP: &str = "cargo-mcp";

pub(super) fn bundle(contents: &Contents, stamp: &Stamp) -> Bundle {
    let mut bundle = contents.bundle(".mcpb", Packing::Zip);
    let mut manifest = manifest(contents, &bundle.program);
    manifest["_meta"] = json!({ STAMP: stamp });
    bundle.add("manifest.json", format!("{manifest:#}\n"));
    bundle
}

/// Fails unless `bundle` is an optimized build of `package` as it is now.
pub fn check_current(bundle: &Path, package: &Checked) -> Result {
    stamp::check_current(bundle, read_stamp(bundle), package)
}

fn read_stamp(bundle: &Path) -> Option<Stamp> {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(bundle).ok()?).ok()?;
    let manifest: Value = serde_json::from_reader(archive.by_name("manifest.json").ok()?).ok()?;
    serde_json::from_value(manifest["_meta"][STAMP].clone()).ok()
}

/// The names of the bundles of this version that are in the `dist` folder.
pub fn in_dist(metadata: &Metadata) -> Vec<String> {
    let is_target = |target: &str| {
        crate::util::regex!(r"^(?:x86|i\d86|aarch64|arm|riscv|powerpc|s390|loongarch|universal)\w*-.*\.mcpb$")
            .is_match(target)
    };
    let made = files::below(&metadata.dist).unwrap_or_default().into_iter();
    made.filter(|file| file.strip_prefix(&stem(metadata, "")).is_some_and(is_target)).collect()
}

fn manifest(contents: &Contents, program: &str) -> Value {
    let Contents { package, metadata, target, .. } = contents;
    let (mut environment, mut settings) = (json!({}), json!({}));
    let mut keys = crate::codegen::names::Scope::default();
    for variable in package.manifest.variables() {
        let key = keys.claim(&variable.name.to_lowercase());
        let description = variable.description.as_ref().unwrap_or(&variable.name);
        environment[&variable.name] = format!("${{user_config.{key}}}").into();
        settings[&key] = json!({
            "type": "string",
            "title": variable.name,
            "description": description,
            "required": variable.required,
            "sensitive": variable.secret,
        });
        if !variable.required {
            // Without a default, hosts pass on the placeholder itself.
            settings[&key]["default"] = variable.default.unwrap_or_default().into();
        }
    }
    let tools = package.manifest.tools.iter().map(|tool| {
        json!({
            "name": tool.common.name,
            "description": tool.common.description.as_deref().unwrap_or_default(),
        })
    });
    let platform = [("windows", "win32"), ("apple", "darwin")]
        .into_iter()
        .find(|(word, _)| target.contains(word))
        .map_or("linux", |(_, platform)| platform);
    let mut manifest = json!({
        "manifest_version": "0.3",
        "name": metadata.name,
        "version": metadata.version,
        "description": contents.description(),
        "author": { "name": metadata.publisher() },
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {
                "command": format!("${{__dirname}}/{program}"),
                "args": contents.arguments,
                "env": environment,
            },
        },
        "tools": tools.collect::<Value>(),
        "user_config": settings,
        "compatibility": { "platforms": [platform] },
    });
    if launch::needs_node(package) {
        manifest["compatibility"]["runtimes"] = json!({ "node": ">=20" });
    }
    if let Some(license) = &metadata.license {
        manifest["license"] = json!(license);
    }
    if let Some(url) = metadata.repository_url() {
        manifest["repository"] = json!({ "type": "git", "url": url });
    }
    manifest
}
