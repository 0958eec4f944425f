//! `package`: the executable and an allow-list of other files, in the form that each kind of host takes.

use super::deployment;
use super::metadata::Metadata;
use super::secrets::Scanner;
use crate::client::connect;
use crate::host::launch;
use crate::host::{self, BuildOptions, Flavor};
use crate::lint::check::Checked;
use crate::package::project::{MANIFEST, Project};
use crate::util::archive;
use crate::util::error::{Error, Kind, Result};
use crate::util::files::{File, Files};
use crate::util::{files, programs, shell};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum BundleFormat {
    /// An MCP Bundle, for Claude Desktop and others
    Mcpb,
    /// The executable with its licence and checksums
    Archive,
    /// A Dockerfile with the executable, and Kubernetes manifests
    Docker,
    /// A NeatContext extension folder
    Neatcontext,
}

#[derive(Default, Clone)]
pub struct BundleOptions {
    pub target: Option<String>,
    pub debug: bool,
    /// Permissions that the bundled server is started with.
    pub grant: Vec<String>,
}

/// What every format is made from.
pub(super) struct Contents<'a> {
    pub package: &'a Checked,
    pub metadata: &'a Metadata,
    pub target: String,
    pub program_name: String,
    pub arguments: Vec<String>,
    program: File,
    notices: Files,
}

/// Returns the path of each thing that it wrote.
pub fn package(
    project: Project,
    formats: &[BundleFormat],
    targets: &[String],
    options: &BundleOptions,
) -> Result<Vec<PathBuf>> {
    host::require_rust(&project)?;
    let package = crate::lint::check::strict(project, &shell::Stderr)?;
    let metadata = Metadata::of(&package)?;
    let targets: Vec<_> = if targets.is_empty() { vec![None] } else { targets.iter().cloned().map(Some).collect() };
    let each = targets.iter().flat_map(|target| {
        formats.iter().map(move |&format| (format, BundleOptions { target: target.clone(), ..options.clone() }))
    });
    each.map(|(format, options)| make(&package, &metadata, format, &options)).collect()
}

fn stem(metadata: &Metadata, target: &str) -> String {
    format!("{}-{}-{target}", metadata.name, metadata.version)
}

/// The names of the bundles of this version that are in the `dist` folder.
pub(super) fn made_mcpb(metadata: &Metadata) -> Vec<String> {
    let is_target = |target: &str| {
        crate::util::regex!(r"^(?:x86|i\d86|aarch64|arm|riscv|powerpc|s390|loongarch|universal)\w*-.*\.mcpb$")
            .is_match(target)
    };
    let made = files::below(&metadata.dist).unwrap_or_default().into_iter();
    made.filter(|file| file.strip_prefix(&stem(metadata, "")).is_some_and(is_target)).collect()
}

pub(super) fn make(
    package: &Checked,
    metadata: &Metadata,
    format: BundleFormat,
    options: &BundleOptions,
) -> Result<PathBuf> {
    let about = programs::output(programs::cargo(&package.root).arg("-vV"), Kind::Environment)?;
    let this_machine = about.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default();
    let target = options.target.clone().unwrap_or_else(|| this_machine.into());
    if format == BundleFormat::Docker && !target.contains("-linux-") {
        return Err(Error::usage(format!("an image needs a Linux executable, and the target is {target}"))
            .help("pass --target x86_64-unknown-linux-musl"));
    }
    let reserved = package
        .manifest
        .tools
        .iter()
        .find(|tool| format == BundleFormat::Neatcontext && tool.common.name.starts_with("neatcontext_"));
    if let Some(tool) = reserved {
        return Err(Error::package(format!(
            "NeatContext reserves the names that start `neatcontext_`, such as `{}`",
            tool.common.name
        ))
        .help("rename the tool"));
    }
    let contents = collect(package, metadata, target, options)?;
    let (stem, name) = (stem(metadata, &contents.target), &contents.program_name);
    let (program, file_name) = match format {
        BundleFormat::Mcpb => (format!("server/{name}"), format!("{stem}.mcpb")),
        BundleFormat::Archive => (
            format!("{stem}/{name}"),
            format!("{stem}.{}", if contents.target.contains("windows") { "zip" } else { "tar.gz" }),
        ),
        BundleFormat::Docker => (format!("server/{name}"), format!("{stem}-docker")),
        BundleFormat::Neatcontext => (format!("server/{name}"), format!("{stem}-neatcontext")),
    };
    let mut bundle = contents.notices.clone();
    let mut add = |path: &str, text: String| bundle.insert(path.into(), text.into());
    match format {
        BundleFormat::Mcpb => drop(add("manifest.json", format!("{:#}\n", mcpb_manifest(&contents, &program)))),
        BundleFormat::Neatcontext => {
            drop(add("neatcontext-extension.json", format!("{:#}\n", neatcontext_manifest(&contents, &program))))
        }
        BundleFormat::Docker => {
            add("Dockerfile", deployment::dockerfile(&contents));
            add("kubernetes.yaml", deployment::kubernetes(&contents));
        }
        BundleFormat::Archive => {
            let summed = contents.notices.iter().chain([(name, &contents.program)]);
            add("SHA256SUMS", summed.map(|(path, file)| format!("{}  {path}\n", files::sha256(&file.bytes))).collect());
            bundle = bundle.into_iter().map(|(path, file)| (format!("{stem}/{path}"), file)).collect();
        }
    }
    bundle.insert(program.clone(), contents.program.clone());
    let (path, can_start) =
        (metadata.dist.join(&file_name), contents.target.replace("musl", "gnu") == this_machine.replace("musl", "gnu"));
    if !can_start {
        shell::warn(format_args!("{file_name} is for another platform, so it is not started"));
    }
    let start =
        |unpacked: &Path| connect::check_start(std::process::Command::new(unpacked.join(&program)), &package.manifest);
    write_checked(&path, &bundle, |unpacked| if can_start { start(unpacked) } else { Ok(()) })?;
    shell::status("Packaged", format_args!("{file_name}: {}", bundle.keys().cloned().collect::<Vec<_>>().join(", ")));
    Ok(path)
}

fn collect<'a>(
    package: &'a Checked,
    metadata: &'a Metadata,
    target: String,
    options: &BundleOptions,
) -> Result<Contents<'a>> {
    let read = |path: &Path| files::read(path).map(|bytes| File { bytes, is_executable: false });
    let cargo = metadata.cargo.as_ref();
    let is_license = |path: &PathBuf| {
        path.is_file()
            && path.file_name().is_some_and(|name| {
                crate::util::regex!("^(?i:LICEN[CS]E|COPYING|NOTICE)(?:[.-]|$)").is_match(&name.to_string_lossy())
            })
    };
    let licenses_in = |folder: &Path| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_license)
            .collect::<Vec<_>>()
    };
    let mut paths = licenses_in(&package.root);
    paths
        .extend(cargo.filter(|_| paths.is_empty()).map(|cargo| licenses_in(&cargo.workspace_root)).unwrap_or_default());
    paths.extend(
        cargo
            .into_iter()
            .flat_map(|cargo| [cargo.package.license_file(), cargo.package.readme()])
            .flatten()
            .map(PathBuf::from),
    );
    let notices = paths
        .iter()
        .map(|path| Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), read(path)?)))
        .collect::<Result<Files>>()?;

    let mut scanner = Scanner::new(package)?;
    notices.iter().for_each(|(name, file)| scanner.scan(name, &file.bytes));
    for embedded in package.manifest.resources.iter().filter_map(|resource| resource.file.as_deref()).chain([MANIFEST])
    {
        scanner.scan(&files::normalized(embedded).unwrap_or_default(), &files::read(&package.root.join(embedded))?);
    }
    for source in package
        .manifest
        .functions()
        .into_iter()
        .map(|function| function.implementation)
        .collect::<std::collections::BTreeSet<_>>()
    {
        scanner.scan(&files::normalized(&source).unwrap_or_default(), &files::read(&package.root.join(&source))?);
    }
    scanner.verdict()?;
    let built = host::build(
        package,
        Flavor::Executable,
        &BuildOptions { release: !options.debug, target: options.target.clone(), target_dir: None },
        &shell::Stderr,
    )?;
    let program_name = built.program.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (program, mut scanner) = (File { is_executable: true, ..read(&built.program)? }, Scanner::new(package)?);
    scanner.scan_for_values(&format!("the executable {program_name}"), &program.bytes);
    scanner.verdict()?;
    Ok(Contents {
        package,
        metadata,
        target,
        program_name,
        arguments: launch::grant_flags(&options.grant),
        program,
        notices,
    })
}

/// Unpacks the bundle and has `check` try it. Only then does it get its place.
fn write_checked(path: &Path, bundle: &Files, check: impl FnOnce(&Path) -> Result) -> Result {
    let write_folder = |folder: &Path| {
        let mut changes = files::Changes::default();
        bundle
            .iter()
            .for_each(|(name, file)| changes.write_file(folder.join(name), file.bytes.clone(), file.is_executable));
        changes.apply()
    };
    let (scratch, name) = (files::temporary_dir()?, path.to_string_lossy());
    let packed = if name.ends_with(".tar.gz") {
        Some(archive::tar_gz(bundle).and_then(|bytes| archive::untar(&bytes, scratch.path()).map(|()| bytes))?)
    } else if name.ends_with(".zip") || name.ends_with(".mcpb") {
        Some(archive::zip(bundle).and_then(|bytes| archive::unzip(&bytes, scratch.path()).map(|()| bytes))?)
    } else {
        write_folder(scratch.path()).map(|()| None)?
    };
    check(scratch.path())?;
    packed.map_or_else(|| files::remove_dir(path).and_then(|()| write_folder(path)), |bytes| files::write(path, bytes))
}

impl Contents<'_> {
    fn description(&self) -> &str {
        self.package
            .manifest
            .description
            .as_deref()
            .or(self.metadata.description.as_deref())
            .unwrap_or(&self.metadata.name)
    }
}

fn mcpb_manifest(contents: &Contents, program: &str) -> Value {
    let Contents { package, metadata, target, .. } = contents;
    let (mut environment, mut settings, mut keys) = (json!({}), json!({}), crate::codegen::names::Scope::default());
    for variable in package.manifest.variables() {
        let (key, description) =
            (keys.claim(&variable.name.to_lowercase()), variable.description.as_ref().unwrap_or(&variable.name));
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
            settings[&key]["default"] = "".into();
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
    metadata.license.iter().for_each(|license| manifest["license"] = license.as_str().into());
    metadata.repository.iter().for_each(|url| manifest["repository"] = json!({ "type": "git", "url": url }));
    manifest
}

fn neatcontext_manifest(contents: &Contents, program: &str) -> Value {
    json!({
        "id": contents.metadata.name,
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
