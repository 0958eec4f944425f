//! The runtime crate's source, which this program carries and unpacks once for each version of it.

use crate::util::error::Result;
use crate::util::files::{self, File, Files};
use include_dir::{Dir, include_dir};
use std::path::PathBuf;
use toml_edit::DocumentMut;

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runtime");
const CARGO_TOML: &str = include_str!("../../../Cargo.toml");

/// The folder of the unpacked crate. It is named by its contents, so its files never change under cargo.
pub fn unpack() -> Result<PathBuf> {
    let mut sources = files::all_files(&SOURCE);
    sources.sort_by_key(|file| file.path());
    let contents: Vec<&[u8]> = sources.iter().map(|file| file.contents()).chain([CARGO_TOML.as_bytes()]).collect();
    let folder = files::cache_dir()?.join(format!("runtime-{}", files::short_hash(contents.concat())));
    if folder.join("Cargo.toml").exists() {
        return Ok(folder);
    }
    let _lock = files::lock(&folder)?;
    for file in sources {
        files::write(&folder.join("src/runtime").join(file.path()), file.contents())?;
    }
    // Last, because it marks the folder as complete.
    files::write(&folder.join("Cargo.toml"), library_manifest())?;
    Ok(folder)
}

pub fn node_worker() -> Result<PathBuf> {
    Ok(unpack()?.join("src/runtime/worker/node.cjs"))
}

/// `node.cjs` and the files that it loads.
pub fn node_worker_files() -> Files {
    let worker = SOURCE.get_dir("worker").expect("it is embedded").files();
    let scripts = worker.filter(|file| file.path().extension().is_some_and(|extension| extension != "rs"));
    let entry = |file: &include_dir::File| {
        let name = file.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        (name, File { bytes: file.contents().into(), is_executable: false })
    };
    scripts.map(entry).collect()
}

/// Our own `Cargo.toml`, without the parts that name files which are not unpacked.
fn library_manifest() -> String {
    let mut manifest: DocumentMut = CARGO_TOML.parse().expect("cargo has read it");
    manifest.retain(|key, _| ["package", "lib", "features", "dependencies", "target"].contains(&key));
    if let Some(package) = manifest["package"].as_table_mut() {
        // Without `rust-version`: a worker builds on older toolchains than the rest.
        package.retain(|key, _| ["name", "version", "edition", "license"].contains(&key));
    }
    manifest["workspace"] = toml_edit::table();
    manifest.to_string()
}
