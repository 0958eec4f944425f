//! Keeps the tools that were imported from OpenAPI documents in step with them.

use crate::document::Document;
use crate::openapi::{self, Change, Import, Source};
use crate::package::project::{MANIFEST, Project};
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use crate::util::{count, files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// More lines than these about one thing are summed up.
const MAX_LINES: usize = 20;

pub struct Followed {
    /// The manifest as it should be.
    pub document: Document,
    pub changes: Vec<Change>,
    /// The files of all documents.
    files: Vec<PathBuf>,
}

/// The first file of each document that the manifest names.
pub fn paths(project: &Project) -> impl Iterator<Item = PathBuf> {
    let apis = project.document.value["apis"].as_object().into_iter().flatten();
    apis.filter_map(|(_, api)| Some(project.root.join(api["openapi"]["document"].as_str()?)))
}

/// Imports every document again, and writes nothing. A manifest that cannot be read is left for the linter to explain.
pub fn compare(project: &Project, progress: &dyn Progress) -> Result<Followed> {
    let mut followed = Followed { document: project.document.clone(), changes: Vec::new(), files: Vec::new() };
    let Some(mut manifest) = project.manifest() else { return Ok(followed) };
    for (name, api) in manifest.apis.clone() {
        let Some(record) = api.openapi else { continue };
        let path = project.root.join(&record.document);
        if !path.is_file() {
            return Err(Error::package(format!("the document {} of the API `{name}` is missing", record.document))
                .help(format!("put it back, or remove `apis.{name}.openapi` to keep the tools as they are")));
        }
        let source = Source::read(&path)?;
        let mut import = openapi::import(&source, &name, &record)?;
        refuse_broken_files(&source)?;
        for error in &import.unmatched {
            progress.warn(&error.to_string());
        }
        report_gaps(&import, progress);
        require_tools(&import, &source)?;
        let (document, changes) = openapi::follow(&followed.document, &manifest, &mut import, json!(record))?;
        if !changes.is_empty() {
            manifest = serde::Deserialize::deserialize(&document.value).map_err(Error::package)?;
        }
        followed.document = document;
        followed.changes.extend(changes);
        followed.files.extend(source.paths());
    }
    Ok(followed)
}

/// Without a file that they need, tools would lose their arguments or credentials, or would seem to be up to date.
fn refuse_broken_files(source: &Source) -> Result {
    let Some((name, file)) = source.broken.iter().find(|(_, file)| file.is_needed.get()) else { return Ok(()) };
    Err(Error::package(format!("{}: {}", files::shown(&source.folder.join(name)), file.reason))
        .help(format!("{} needs this file, so mend it or remove the reference to it", source.root_name)))
}

/// Writes what is out of date, and says whether anything was.
pub fn sync(project: &mut Project, progress: &dyn Progress) -> Result<bool> {
    if paths(project).next().is_none() {
        return Ok(false);
    }
    loop {
        let Followed { document, changes, files } = compare(project, progress)?;
        let has_changed = document.text != project.document.text;
        if has_changed {
            // An editor takes no lock, so the manifest may have been saved meanwhile. Then this starts again.
            let (current, _lock) = Project::new(project.root.clone(), project.document.clone()).locked()?;
            if current.document.text != project.document.text {
                *project = current;
                continue;
            }
            files::write(&document.path, document.contents())?;
            *project = Project::new(current.root, document);
        }
        for line in summed_up(&changes) {
            progress.status("Synced", &line);
        }
        remember(&project.root, &project.document.text, &files);
        return Ok(has_changed);
    }
}

/// As [`sync`], for a command that has other work. It costs little if nothing has changed since the last time, and
/// the manifest is used as it is if a document is missing or broken.
pub fn refresh(project: &mut Project, progress: &dyn Progress) -> bool {
    let documents: Vec<_> = paths(project).collect();
    if documents.is_empty() || !documents.iter().all(|path| path.is_file()) || is_as_remembered(project) {
        return false;
    }
    sync(project, progress).unwrap_or_else(|error| {
        progress.warn(&format!("the imported tools stay as {MANIFEST} has them, because {error}"));
        false
    })
}

pub fn summed_up(changes: &[Change]) -> Vec<String> {
    let rest = (changes.len() > MAX_LINES).then(|| format!("and {}", count(changes.len() - MAX_LINES, "more change")));
    changes.iter().take(MAX_LINES).map(Change::to_string).chain(rest).collect()
}

/// Names each operation that gave no tool, and what else was not imported as the document has it.
pub fn report_gaps(import: &Import, progress: &dyn Progress) {
    for skipped in &import.skipped {
        progress.warn(&format!("skipped {}: {}", skipped.request, skipped.reason));
    }
    for warning in import.warnings.iter().take(MAX_LINES) {
        progress.warn(warning);
    }
    if import.warnings.len() > MAX_LINES {
        progress.warn(&format!("and {} like these", count(import.warnings.len() - MAX_LINES, "more warning")));
    }
}

pub fn require_tools(import: &Import, source: &Source) -> Result {
    let document = files::shown(&source.folder.join(&source.root_name));
    if !import.tools.is_empty() {
        Ok(())
    } else if import.operations == 0 || !import.skipped.is_empty() {
        Err(Error::package(format!("{document} has no operation that can be imported")))
    } else {
        Err(Error::usage(format!("no operation of {document} passes all of the filters"))
            .help("an operation must pass each of --tag, --operation and --read-only that is given"))
    }
}

/// Notes in the user's cache that this manifest matches these files. Without the note, the next start imports again.
pub fn remember(root: &Path, manifest_text: &str, files: &[PathBuf]) {
    if let (Some(path), Ok(names)) = (note_path(root), serde_json::to_value(files))
        && !files.is_empty()
    {
        let note = json!({ "files": names, "state": state(manifest_text, files) });
        let _ = files::write(&path, note.to_string());
    }
}

/// The files and the state that were last noted.
fn remembered(project: &Project) -> (Vec<PathBuf>, Value) {
    let note = note_path(&project.root).and_then(|path| std::fs::read(path).ok());
    let note: Value = note.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    (serde::Deserialize::deserialize(&note["files"]).unwrap_or_default(), note["state"].clone())
}

fn is_as_remembered(project: &Project) -> bool {
    let (files, noted_state) = remembered(project);
    noted_state == state(&project.document.text, &files)
}

/// Each document's first file, and the others as of the last import. It reads none of them.
pub fn known_files(project: &Project) -> Vec<PathBuf> {
    paths(project).chain(remembered(project).0).collect()
}

fn note_path(root: &Path) -> Option<PathBuf> {
    Some(files::cache_dir().ok()?.join("imports").join(files::short_hash(root.as_os_str().as_encoded_bytes())))
}

fn state(manifest_text: &str, files: &[PathBuf]) -> String {
    let stamp = |file: &PathBuf| file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    let stamps: Vec<_> = files.iter().map(stamp).collect();
    files::sha256(format!("{} {stamps:?} {manifest_text}", env!("CARGO_PKG_VERSION")))
}
