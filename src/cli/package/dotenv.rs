//! Reads a `.env`. Nothing is substituted, since a shell's rules would silently turn the password `pa$word` into `pa`.

use crate::util::error::{Error, Result};
use crate::util::files;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

type Variables = Vec<(String, String)>;

/// The files of `--env-file`, which hold for every package that the command works on.
static EXTRA_FILES: OnceLock<Vec<ExtraFile>> = OnceLock::new();

enum ExtraFile {
    /// Read each time, so that `dev` sees edits.
    OnDisk(PathBuf),
    /// A pipe can be read only once.
    Piped(Variables),
}

/// Fails if one of the files is missing or cannot be read.
pub fn set_extra_files(paths: &[PathBuf]) -> Result {
    let open = |path: &PathBuf| {
        if !path.exists() || path.is_dir() {
            return Err(Error::usage(format!("--env-file names {}, which is no file", path.display())));
        }
        let variables = parse(path)?;
        Ok(if path.is_file() { ExtraFile::OnDisk(files::canonical(path)?) } else { ExtraFile::Piped(variables) })
    };
    let opened = paths.iter().map(open).collect::<Result<_>>()?;
    EXTRA_FILES.get_or_init(|| opened);
    Ok(())
}

/// The variables of all the files of `--env-file`, in order.
pub fn extra_variables() -> Result<Variables> {
    let mut all = Vec::new();
    for file in EXTRA_FILES.get().into_iter().flatten() {
        all.extend(match file {
            ExtraFile::OnDisk(path) => parse(path)?,
            ExtraFile::Piped(variables) => variables.clone(),
        });
    }
    Ok(all)
}

/// The file's variables in order, or none if there is no such file.
pub fn read(path: &Path) -> Result<Variables> {
    if path.is_file() { parse(path) } else { Ok(Vec::new()) }
}

fn parse(path: &Path) -> Result<Variables> {
    let text = files::without_bom(&files::read_text(path)?).replace("\r\n", "\n").replace('\r', "\n");
    let entry = crate::util::regex!(
        r#"(?x)\A[\ \t]*(?:
            (?:export[\ \t]+)? (?<name>[A-Za-z_][A-Za-z0-9_.-]*) [\ \t]*=
            (?: [\ \t]* (?: '(?<single>[^']*)' | "(?<double>(?:[^"\\]|\\(?s:.))*)" | (?<bare>[^\s'"\#].*?) )
              | (?<hash>\#.*?) )?
            (?:[\ \t]+\#.*)? [\ \t]*
            | \#.*
        )? (?:\n|\z)"#
    );
    let (mut rest, mut variables) = (text.as_str(), Vec::new());
    while !rest.is_empty() {
        // No variable can hold a NUL, and setting one would panic.
        let Some(found) = entry.captures(rest).filter(|found| !found[0].contains('\0')) else {
            // The message does not show the line, since it may hold a secret.
            let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
            return Err(Error::package(format!("cannot read line {line} of {}", files::shown(path)))
                .help("write each line as NAME=value or NAME='value', in UTF-8"));
        };
        if let Some(name) = found.name("name") {
            let literal = ["single", "bare", "hash"].into_iter().find_map(|group| found.name(group));
            let value = literal.map(|value| value.as_str().to_owned());
            let value = value.or_else(|| Some(unescaped(found.name("double")?.as_str())));
            variables.push((name.as_str().to_owned(), value.unwrap_or_default()));
        }
        rest = &rest[found[0].len()..];
    }
    Ok(variables)
}

fn unescaped(quoted: &str) -> String {
    let character = |escape: &regex::Captures| escape[1].replace('n', "\n");
    crate::util::regex!(r#"\\([n"\\])"#).replace_all(quoted, character).into_owned()
}
