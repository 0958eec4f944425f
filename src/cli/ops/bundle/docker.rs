//! The Dockerfile and the Kubernetes manifests of `package --format docker`.

use super::contents::{Bundle, Contents, Packing};
use crate::document::yaml;
use crate::host::launch::{self, LaunchOptions};
use crate::ops::shipping::metadata::Metadata;
use crate::util::error::{Error, Kind, Result};
use crate::util::programs;
use heck::ToKebabCase;
use serde_json::{Value, json};
use std::process::Command;

const PORT: u16 = 3000;
/// The user `nonroot` of the distroless images, by number so that Kubernetes can tell that it is not root.
const USER: u32 = 65532;

pub(super) fn check_target(target: &str) -> Result {
    if target.contains("-linux-") {
        return Ok(());
    }
    Err(Error::usage(format!("an image needs a Linux executable, and the target is {target}"))
        .help("pass --target x86_64-unknown-linux-musl"))
}

pub(super) fn bundle(contents: &Contents) -> Result<Bundle> {
    let mut bundle = contents.bundle("-docker", Packing::Folder);
    bundle.add("Dockerfile", dockerfile(contents, &base(contents)?));
    bundle.add("kubernetes.yaml", kubernetes(contents));
    Ok(bundle)
}

/// The instructions that choose the base image.
fn base(Contents { package, target, .. }: &Contents) -> Result<String> {
    let is_musl = target.ends_with("musl");
    if !launch::needs_node(package) {
        return Ok(format!("FROM gcr.io/distroless/{}-debian13:nonroot", if is_musl { "static" } else { "cc" }));
    }
    // Native addons load only in the major version of Node that they were built for.
    let mut node = Command::new(launch::find_node(&LaunchOptions::default())?);
    node.args(["-p", "process.versions.node.split('.')[0]"]).current_dir(&package.root);
    let major = programs::output(&mut node, Kind::Environment)?;
    let system = if is_musl { "alpine" } else { "trixie-slim" };
    // tsx would keep its cache in /tmp, which is read-only under Kubernetes.
    Ok(format!("FROM node:{}-{system}\nENV TSX_DISABLE_CACHE=1", major.trim()))
}

fn dockerfile(contents: &Contents, base: &str) -> String {
    let Contents { server, metadata, target, .. } = contents;
    let program_name = &server.program;
    // The base image must be for the executable's processor, which need not be the builder's.
    let platform = match target.split('-').next() {
        Some("x86_64") => " --platform linux/amd64",
        Some("aarch64") => " --platform linux/arm64",
        _ => "",
    };
    let entry_point: Value =
        [format!("/server/{program_name}")].into_iter().chain(contents.arguments.iter().cloned()).collect();
    // The MCP Registry takes this label as proof that the image is the listed server's.
    let label =
        metadata.registry_name().map(|name| format!("LABEL io.modelcontextprotocol.server.name={}\n", json!(name)));
    format!(
        r#"# docker build{platform} -t {image} .
# docker run -p {PORT}:{PORT} -e MCP_TOKEN {image}
{base}
{label}COPY --chmod=0755 server/ /server/
USER {USER}:{USER}
EXPOSE {PORT}
ENTRYPOINT {entry_point}
CMD ["--transport", "http", "--host", "0.0.0.0", "--port", "{PORT}"]
"#,
        image = image(metadata),
        label = label.unwrap_or_default(),
    )
}

fn image(metadata: &Metadata) -> String {
    format!("{}:{}", metadata.mcp.image.clone().unwrap_or_else(|| metadata.name.to_kebab_case()), metadata.image_tag())
}

fn kubernetes(Contents { package, metadata, .. }: &Contents) -> String {
    let name = format!("{:.63}", metadata.name.to_kebab_case());
    let name = name.trim_end_matches('-');
    let labels = json!({ "app.kubernetes.io/name": name });
    let declared = package.manifest.variables().into_iter().map(|variable| (variable.name, variable.required));
    let variables: Vec<_> =
        [("MCP_TOKEN".to_owned(), true), ("MCP_STATE_KEY".into(), true)].into_iter().chain(declared).collect();
    let from_secret = |(key, is_required): &(String, bool)| {
        json!({
            "name": key,
            "valueFrom": { "secretKeyRef": { "name": name, "key": key, "optional": !is_required } },
        })
    };
    let probe = json!({ "httpGet": { "path": "/healthz", "port": "http" }, "periodSeconds": 5 });
    // /healthz is 503 while `start` is slow or being retried, and a restart would only begin that again.
    let open_port = json!({ "tcpSocket": { "port": "http" }, "periodSeconds": 5 });
    let container = json!({
        "name": "server",
        "image": image(metadata),
        "ports": [{ "name": "http", "containerPort": PORT }],
        "env": variables.iter().map(from_secret).collect::<Value>(),
        "readinessProbe": probe,
        "livenessProbe": if package.manifest.start.is_some() { &open_port } else { &probe },
        "resources": { "requests": { "cpu": "50m", "memory": "32Mi" } },
        "securityContext": {
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": { "drop": ["ALL"] },
        },
        // Services go on sending to a pod for a moment after it is told to stop.
        "lifecycle": { "preStop": { "sleep": { "seconds": 3 } } },
    });
    let pod = json!({
        "metadata": { "labels": labels },
        "spec": { "automountServiceAccountToken": false, "containers": [container] },
    });
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": { "name": name },
        "spec": { "replicas": 1, "selector": { "matchLabels": labels }, "template": pod },
    });
    let service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": { "name": name },
        "spec": {
            "selector": labels,
            "sessionAffinity": "ClientIP",
            "ports": [{ "name": "http", "port": 80, "targetPort": "http" }],
        },
    });
    let needed: String = variables
        .iter()
        .filter(|(_, is_required)| *is_required)
        .map(|(key, _)| format!(" --from-literal={key}=..."))
        .collect();
    format!(
        "# First: kubectl create secret generic {name}{needed}\n\
         # MCP_STATE_KEY needs 32 characters or more: openssl rand -hex 32\n{}\n---\n{}\n",
        yaml::to_block(&deployment),
        yaml::to_block(&service)
    )
}
