//! The files of a server that runs without cargo, `cargo mcp` or the folder that it was made in.

use super::node_modules::{self, OwnFiles};
use super::secrets::Scanner;
use super::tsconfig;
use crate::host::{self, BuildOptions, Flavor, launch, runtime_source};
use crate::lint::check::Checked;
use crate::openapi;
use crate::ops::sync;
use crate::package::project::{MANIFEST, is_typescript};
use crate::util::error::{Cannot, Result};
use crate::util::files::{self, File, Files};
use crate::util::progress::Progress;
use mcp_tools_runtime::shipped::{self, NODE_FOLDER, PACKAGE_FOLDER, Shipped, ShippedWorker};
use std::collections::BTreeSet;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::Path;

/// How the name of the folder beside a bridge starts. A hash of its contents follows, so that a running server keeps
/// its own files when a newer one is put beside it.
pub const FOLDER_PREFIX: &str = "files-";

pub struct ServerFiles {
    /// The name of the file that starts the server.
    pub program: String,
    pub files: Files,
}

/// The target that this program, and so the bridge in it, was built for.
pub fn this_target() -> String {
    let system = match OS {
        "macos" => "apple-darwin".into(),
        "windows" if cfg!(target_env = "gnu") => "pc-windows-gnu".into(),
        "windows" => "pc-windows-msvc".into(),
        "linux" if cfg!(target_env = "musl") => "unknown-linux-musl".into(),
        "linux" => "unknown-linux-gnu".into(),
        other => format!("unknown-{other}"),
    };
    format!("{}-{system}", if ARCH == "x86" { "i686" } else { ARCH })
}

/// A Rust package linked with the bridge into one executable, which compiles everything.
pub fn linked(
    package: &Checked,
    build: &BuildOptions,
    scanner: &mut Scanner,
    progress: &dyn Progress,
) -> Result<ServerFiles> {
    scan_sources(package, scanner)?;
    let built = host::build(package, Flavor::Executable, build, progress)?.program;
    let program = built.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let file = File::read(&built)?;
    scanner.scan_for_values(&format!("the executable {program}"), &file.bytes);
    scanner.check()?;
    Ok(ServerFiles { files: Files::from([(program.clone(), file)]), program })
}

/// A copy of this program as the bridge, called `name`, with the package's worker. Only a Rust worker is compiled.
pub fn with_bridge(
    package: &Checked,
    name: &str,
    build: &BuildOptions,
    scanner: &mut Scanner,
    progress: &dyn Progress,
) -> Result<ServerFiles> {
    assemble(package, name, build, OwnFiles::Published, scanner, progress)
}

/// As `with_bridge`, for a copy that stays on this machine. It gives no secret away, so it may hold any of the
/// package's files.
pub fn for_this_machine(
    package: &Checked,
    name: &str,
    build: &BuildOptions,
    progress: &dyn Progress,
) -> Result<ServerFiles> {
    assemble(package, name, build, OwnFiles::Visible, &mut Scanner::for_this_machine(), progress)
}

fn assemble(
    package: &Checked,
    name: &str,
    build: &BuildOptions,
    own_files: OwnFiles,
    scanner: &mut Scanner,
    progress: &dyn Progress,
) -> Result<ServerFiles> {
    scan_sources(package, scanner)?;
    let mut version = package.version().map_or("0.0.0".into(), |version| version.to_string());
    let (mut own, mut contents) = (Files::new(), Files::new());
    for path in package.manifest.files() {
        own.insert(files::normalized(path).unwrap_or_default(), File::read(&package.root.join(path))?);
    }
    let worker = if launch::needs_node(package) {
        own.extend(javascript_package(package, own_files, scanner)?);
        contents.extend(inside(NODE_FOLDER, runtime_source::node_worker_files()));
        Some(ShippedWorker::Node)
    } else if package.manifest.functions().is_empty() {
        None
    } else {
        let built = host::build(package, Flavor::Worker, build, progress)?;
        // The version may be inherited from the workspace.
        version = built.cargo.package.version.to_string();
        let file = File::read(&built.program)?;
        let worker = format!("worker{EXE_SUFFIX}");
        scanner.scan_for_values(&format!("the executable {name}"), &file.bytes);
        contents.insert(worker.clone(), file);
        Some(ShippedWorker::Program(worker))
    };
    scanner.check()?;
    contents.extend(inside(PACKAGE_FOLDER, own));

    let folder = format!("{FOLDER_PREFIX}{}", files::short_hash(files::checksums(&contents)));
    let programs = contents.iter().filter(|(_, file)| file.is_executable).map(|(path, _)| path.clone()).collect();
    let mut files: Files = inside(&folder, contents).collect();
    let description = Shipped { manifest: package.manifest.clone(), version, folder, worker, programs };
    let program = format!("{name}{EXE_SUFFIX}");
    files.insert(
        shipped::description_of(Path::new(&program)).display().to_string(),
        serde_json::to_string(&description).cannot("describe the server")?.into(),
    );
    files.insert(program.clone(), File::read(&std::env::current_exe().cannot("find this program")?)?);
    Ok(ServerFiles { program, files })
}

/// `files` with their paths moved below `folder`.
pub fn inside(folder: &str, files: Files) -> impl Iterator<Item = (String, File)> {
    files.into_iter().map(move |(path, file)| (format!("{folder}/{path}"), file))
}

/// Looks at the files that the manifest names, before the slow build.
fn scan_sources(package: &Checked, scanner: &mut Scanner) -> Result {
    for path in named_files(package) {
        scanner.scan(&path, &files::read(&package.root.join(&path))?);
    }
    scanner.check()
}

/// The manifest, and the files that it names.
pub fn named_files(package: &Checked) -> BTreeSet<String> {
    let named = package.implementations().chain(package.manifest.files()).chain([MANIFEST]);
    named.filter_map(files::normalized).collect()
}

/// Takes out what npm packs and a server never reads: `.env`, and the documents that tools were imported from.
pub fn drop_unread_files(package: &Checked, own: &mut Files) {
    own.remove(".env");
    for first in sync::documents::paths(package) {
        let mut paths = match openapi::Source::read(&first) {
            Ok(source) => source.texts.keys().map(|name| source.folder.join(name)).collect(),
            // The tools stand in the manifest, so a document that cannot be read stops nothing.
            Err(_) => Vec::new(),
        };
        paths.push(first);
        for name in paths.iter().filter_map(|path| files::normalized(path.strip_prefix(&package.root).ok()?)) {
            own.remove(&name);
        }
    }
}

/// The package with its production dependencies.
pub fn javascript_package(package: &Checked, own_files: OwnFiles, scanner: &mut Scanner) -> Result<Files> {
    let has_typescript = package.implementations().any(is_typescript);
    // The worker loads TypeScript with the package's tsx, which is often listed only for development.
    let tools = if has_typescript { &["tsx"][..] } else { &[] };
    let node_modules::Tree { mut authored, downloaded } = node_modules::collect(&package.root, tools, own_files)?;
    drop_unread_files(package, &mut authored);
    // `files` in package.json lists what a library's users need, which may be less than the server does.
    for path in named_files(package) {
        let file = File::read(&package.root.join(&path))?;
        authored.insert(path, file);
    }
    if let Some(text) = tsconfig::to_ship(package)? {
        authored.insert(tsconfig::NAME.into(), text.into());
    }
    for (path, file) in &authored {
        scanner.scan(path, &file.bytes);
    }
    authored.extend(downloaded);
    Ok(authored)
}
