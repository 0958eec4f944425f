//! A server as npm packages, so that `npx NAME` starts it.

mod tarballs;

pub use tarballs::{Family, KEY, Platform, Tarball};

use super::contents::{Bundle, Contents};
use super::stamp::Stamp;
use crate::host::launch;
use crate::lint::check::Checked;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::server::{self, inside};
use crate::ops::shipping::{node_modules, npm_name};
use crate::package::project::MANIFEST;
use crate::util::error::{Error, Result};
use crate::util::files::{self, File, Files};
use serde_json::{Value, json};

pub fn family(package: &Checked, metadata: &Metadata) -> Result<Family> {
    let repository = metadata.repository_url().map(|url| json!({ "type": "git", "url": url }));
    let mut shared =
        json!({ "description": metadata.description, "license": metadata.license, "repository": repository });
    // It says which registry takes the package, and whether the package is public.
    shared["publishConfig"] = own_package_file(package)["publishConfig"].clone();
    let family = Family { name: metadata.npm_name().into(), version: metadata.npm_version(), shared };
    family.check_name().map(|()| family)
}

fn own_package_file(package: &Checked) -> &Value {
    package.package_file().filter(|_| !package.is_rust()).unwrap_or(&Value::Null)
}

/// Whether a JavaScript package has uses other than as a server.
pub fn is_library(package: &Checked) -> bool {
    ["main", "exports", "bin"].iter().any(|key| own_package_file(package).get(key).is_some())
}

pub(super) fn platform_package(contents: &Contents, family: &Family, platform: &Platform, stamp: &Stamp) -> Bundle {
    let mut files = contents.notices.clone();
    files.extend(inside("server", contents.server.files.clone()));
    let launch = json!({
        "program": format!("server/{}", contents.server.program),
        "args": contents.arguments,
        "needsNode": launch::needs_node(contents.package),
        "stamp": stamp,
    });
    family.platform_package(platform, files, launch)
}

/// The launcher for the platforms that have been packaged. It has the manifest, so that later releases can be compared
/// with it.
pub(super) fn launcher(package: &Checked, metadata: &Metadata, notices: Files) -> Result<Bundle> {
    let family = family(package, metadata)?;
    let command = npm_name::command(&family.name);
    let mut contents = notices;
    let mut about = json!({});
    if !package.is_rust() {
        // Without any code there is nothing for npm to pack.
        if launch::needs_node(package) || is_library(package) {
            contents.extend(node_modules::published_files(&package.root)?);
            server::drop_unread_files(package, &mut contents);
        }
        about = javascript_package_file(package, command)?;
    }
    for path in package.manifest.files().chain([MANIFEST]) {
        contents.insert(files::normalized(path).unwrap_or_default(), File::read(&package.root.join(path))?);
    }
    // The MCP Registry takes this as proof that the package is the listed server's.
    if let Some(name) = metadata.registry_name() {
        about["mcpName"] = name.into();
    }
    Ok(family.launcher(command, about, contents, &family.platforms_in(&metadata.dist)?))
}

/// The server has its own copy of its dependencies, so the launcher lists them only if it is a library too.
fn javascript_package_file(package: &Checked, command: &str) -> Result<Value> {
    let own = own_package_file(package);
    if own["bin"].is_string() || own["bin"].get(command).is_some() {
        return Err(Error::package(format!("`npx` would start the package's own command `{command}`, not the server"))
            .help("give that command another name under `bin` in package.json"));
    }
    let mut about = own.as_object().cloned().unwrap_or_default();
    if !is_library(package) {
        about.retain(|key, _| !key.to_lowercase().contains("dependencies") && key != "scripts");
    }
    Ok(about.into())
}
