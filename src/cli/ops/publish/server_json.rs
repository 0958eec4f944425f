//! `server.json` for the MCP Registry, whose service is stricter than its schema.
//!
//! It lists what a client can start: the package for `npx`, bundles, images and remotes, but never a library.

use crate::lint::check::Checked;
use crate::ops::bundle::{self, BundleFormat, BundleOptions};
use crate::ops::shipping::metadata::Metadata;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use crate::util::{files, git};
use mcp_tools_runtime::loopback;
use serde_json::{Value, json};

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
const SETTINGS: &str = "set it in [package.metadata.mcp] in Cargo.toml, or in \"mcp\" in package.json";

fn has_bundles(metadata: &Metadata) -> bool {
    metadata.forge().is_some()
}

pub(super) fn check(metadata: &Metadata, has_npx: bool) -> Result {
    let refused = |why: String| Error::package(format!("the MCP Registry would refuse this server: {why}"));
    let name = metadata.registry_name().ok_or_else(|| {
        refused("it has neither a `registry-name` nor a `repository` on GitHub".into()).help(SETTINGS)
    })?;
    let is_name = crate::util::regex!("^[a-zA-Z0-9][a-zA-Z0-9.-]*[a-zA-Z0-9]/[a-zA-Z0-9][a-zA-Z0-9._-]*[a-zA-Z0-9]$")
        .is_match(&name);
    let is_image = |image: &str| {
        crate::util::regex!(concat!(
            r"^(?:docker\.io|ghcr\.io|quay\.io|mcr\.microsoft\.com|[a-z0-9-]+\.pkg\.dev|[a-z0-9]+\.azurecr\.io)",
            r"(?:/[a-z0-9._-]+)+$",
        ))
        .is_match(image)
    };
    let is_public = |url: &str| {
        // Names below `localhost` are reserved for this machine, although not every resolver treats them so.
        let is_reserved = crate::util::regex!(r"^https://[^/]*\.localhost(?:[:/]|$)").is_match(url);
        url.starts_with("https://") && !url.contains(' ') && !loopback::is_url(url) && !is_reserved
    };
    let version = &metadata.version;
    let length = metadata.description.as_deref().unwrap_or_default().trim().chars().count();
    Err(if !is_name || name.len() > 200 {
        refused(format!("`{name}` is not of the form namespace/server, such as io.github.acme/tools")).help(SETTINGS)
    } else if !(1..=100).contains(&length) {
        refused(format!("its description has {length} characters, and must have 1 to 100"))
    } else if version.build.is_empty() && version.pre.contains(['x', 'X']) {
        refused(format!("it takes the version {version} for a range, because of the `x` in it"))
            .help("name the pre-release without that letter, as in `-beta.1`")
    } else if let Some(image) = metadata.mcp.image.as_deref().filter(|image| !is_image(image)) {
        refused(format!(
            "the `image` {image} must be on docker.io, ghcr.io, quay.io or another host that it knows, \
             and have no tag"
        ))
    } else if let Some(remote) = metadata.mcp.remote.as_deref().filter(|remote| !is_public(remote)) {
        refused(format!("the `remote` {remote} must be a public https URL"))
    } else if !has_npx && !has_bundles(metadata) && metadata.mcp.image.is_none() && metadata.mcp.remote.is_none() {
        let why = "there is nothing to list: bundles need a `repository` on GitHub or GitLab, \
                   or else pass --npx, or name an `image` or a `remote`";
        refused(why.into()).help(SETTINGS)
    } else {
        return Ok(());
    })
}

/// Lists the `.mcpb` bundles of this version that were made before, or makes this platform's if nothing else is listed.
pub(super) fn write(package: &Checked, metadata: &Metadata, has_npx: bool, progress: &dyn Progress) -> Result<Value> {
    let version = metadata.version.to_string();
    let describe = |variable: mcp_tools_runtime::manifest::Variable| {
        let description = variable.description.unwrap_or_else(|| variable.name.clone());
        let mut described = json!({
            "name": variable.name,
            "description": description,
            "isRequired": variable.required,
            "isSecret": variable.secret,
        });
        if let Some(default) = variable.default {
            described["default"] = default.into();
        }
        described
    };
    let variables: Value = package.manifest.variables().into_iter().map(describe).collect();
    let entry = |kind: &str, identifier: String| {
        json!({
            "registryType": kind,
            "identifier": identifier,
            "transport": { "type": "stdio" },
            "environmentVariables": variables,
        })
    };
    let mut listing = json!({
        "$schema": SCHEMA,
        "name": metadata.registry_name(),
        "description": metadata.description.as_deref().map(str::trim),
        "version": version,
    });
    let mut packages = Vec::new();
    if has_npx {
        let mut launcher = entry("npm", metadata.npm_name().into());
        (launcher["version"], launcher["runtimeHint"]) = (metadata.npm_version().into(), "npx".into());
        packages.push(launcher);
    }
    if let Some((forge, owner, repository)) = metadata.forge() {
        let url = format!("https://{forge}.com/{owner}/{repository}");
        listing["repository"] = json!({ "url": url, "source": forge });
        if !has_npx
            && bundle::mcpb::in_dist(metadata).is_empty()
            && metadata.mcp.image.is_none()
            && metadata.mcp.remote.is_none()
        {
            bundle::make(package, metadata, BundleFormat::Mcpb, &BundleOptions::default(), progress)?;
        }
        // A member of a workspace may have tags of its own.
        let own_tag = format!("{}-v{version}", metadata.name);
        let tag =
            git::commit(&package.root, &format!("refs/tags/{own_tag}")).map_or(format!("v{version}"), |_| own_tag);
        for file in bundle::mcpb::in_dist(metadata) {
            bundle::mcpb::check_current(&metadata.dist.join(&file), package)?;
            let in_url = tag.replace('/', "%2F");
            let release = if forge == "github" {
                format!("releases/download/{in_url}")
            } else {
                format!("-/releases/{in_url}/downloads")
            };
            let mut bundle = entry("mcpb", format!("{url}/{release}/{file}"));
            bundle["fileSha256"] = files::sha256(files::read(&metadata.dist.join(&file))?).into();
            progress
                .note(&format!("{} must be attached to the release {tag}", files::shown(&metadata.dist.join(&file))));
            packages.push(bundle);
        }
    }
    if let Some(image) = &metadata.mcp.image {
        let mut image = entry("oci", format!("{image}:{}", metadata.image_tag()));
        image["packageArguments"] = json!([{ "type": "named", "name": "--transport", "value": "stdio" }]);
        packages.push(image);
    }
    if !packages.is_empty() {
        listing["packages"] = packages.into();
    }
    if let Some(url) = &metadata.mcp.remote {
        listing["remotes"] = json!([{ "type": "streamable-http", "url": url }]);
    }
    let path = metadata.dist.join("server.json");
    files::write(&path, format!("{listing:#}\n"))?;
    progress.produced(&path).map(|()| listing)
}
