//! The host crate's `Cargo.toml`.

use super::options::Flavor;
use super::runtime_source;
use crate::package::cargo::CargoPackage;
use crate::package::features::FeatureChoice;
use crate::util::error::{Cannot, Result};
use crate::util::files;
use serde_json::{Value, json};

/// Large dependencies of the bridge in which calls spend little time. They build sooner when optimized for size.
const SELDOM_RUN: [&str; 8] =
    ["clap_builder", "fancy-regex", "handlebars", "jsonschema", "referencing", "rmcp", "rustls", "rustls-webpki"];

pub(super) fn write(
    name: &str,
    cargo: &CargoPackage,
    features: &[String],
    flavor: Flavor,
    uses_tokio: bool,
) -> Result<String> {
    let runtime_features = match flavor {
        Flavor::Executable => &["bridge"][..],
        Flavor::Worker if uses_tokio => &["reactor"],
        Flavor::Worker => &[],
    };
    let mut manifest = json!({
        "package": { "name": name, "version": "0.0.0", "edition": "2024", "publish": false },
        "dependencies": {
            "tools": {
                "package": cargo.package.name,
                "path": cargo.package.manifest_path.parent(),
                "default-features": !FeatureChoice::current().without_defaults,
                "features": features,
            },
            "runtime": {
                "package": env!("CARGO_PKG_NAME"),
                "path": runtime_source::unpack()?,
                "default-features": false,
                "features": runtime_features,
            },
        },
        // Without this, cargo would take it for a stray member of the workspace around the target directory.
        "workspace": {},
        "profile": {},
    });
    // Cargo reads these only from the root of the workspace being built, which is now the host.
    let root_file = cargo.workspace_root.join("Cargo.toml");
    let mut root: Value = toml_edit::de::from_document(files::read_toml(&root_file)?)
        .cannot(format_args!("read {}", root_file.display()))?;
    for key in ["patch", "replace", "profile"] {
        if let Some(table) = root.get_mut(key) {
            anchor_paths(table, cargo);
            manifest[key] = table.take();
        }
    }
    let dev = &mut manifest["profile"]["dev"];
    if dev["debug"].is_null() {
        // Enough for a stack trace through the package's own lines, and quick to build.
        dev["debug"] = "line-tables-only".into();
        dev["package"][name]["debug"] = false.into();
        let dependencies = &mut dev["package"]["*"]["debug"];
        *dependencies = Some(dependencies.take()).filter(|chosen| !chosen.is_null()).unwrap_or(false.into());
    }
    for dependency in SELDOM_RUN.into_iter().filter(|_| flavor == Flavor::Executable) {
        let settings = &mut manifest["profile"]["release"]["package"][dependency];
        if settings.is_null() {
            *settings = json!({ "opt-level": "s", "codegen-units": 1 });
        }
    }
    toml_edit::ser::to_string_pretty(&manifest).cannot("write the host crate's Cargo.toml")
}

fn anchor_paths(table: &mut Value, cargo: &CargoPackage) {
    for (key, value) in table.as_object_mut().into_iter().flatten() {
        match value.as_str() {
            Some(path) if key == "path" => *value = json!(cargo.workspace_root.join(path)),
            _ => anchor_paths(value, cargo),
        }
    }
}
