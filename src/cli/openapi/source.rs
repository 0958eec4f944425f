//! A document and the files that it refers to. Nothing is fetched, and nothing outside its folder is read.

use crate::document::{is_named_yaml, yaml};
use crate::util::error::{Cannot, Error, Result};
use crate::util::{files, regex};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

/// For all files together. A parsed document takes about ten times its size.
const MAX_BYTES: u64 = 64 << 20;
const MAX_REFERENCE_CHAIN: usize = 32;

pub struct Source {
    pub folder: PathBuf,
    /// The name of the file in `folder` at which the document starts.
    pub root_name: String,
    /// The text of each file that was read, by its path from `folder`.
    pub texts: BTreeMap<String, String>,
    pub(super) root: Value,
    /// The other files, or why each cannot be used. Every `$ref` has been rewritten to start from `folder`.
    others: HashMap<String, std::result::Result<Value, String>>,
    /// Those of the others that are there and cannot be read.
    pub broken: BTreeMap<String, BrokenFile>,
}

pub struct BrokenFile {
    pub reason: String,
    /// Whether an import has followed a reference into it. One that only describes replies is never needed.
    pub is_needed: Cell<bool>,
}

impl Source {
    /// Reads the document at `path`. A file of another kind gives `None`.
    pub fn read_if_openapi(path: &Path) -> Result<Option<Self>> {
        let text = read_text(path, MAX_BYTES)?;
        let declares_version =
            || regex!(r#"(?m)(?:^|[{,\u{feff}])\s*["']?(?:openapi|swagger)["']?\s*:"#).is_match(&text);
        let root = match parse(path, &text) {
            Ok(root) if ["openapi", "swagger", "paths"].iter().any(|key| root.get(key).is_some()) => root,
            Err(why) if declares_version() => return Err(Error::package(format!("{}: {why}", files::shown(path)))),
            _ => return Ok(None),
        };
        let path = files::canonical(path)?;
        let folder = path.parent().unwrap_or(&path).to_owned();
        let root_name = files::name_below(&folder, &path)?;
        let texts = BTreeMap::from([(root_name.clone(), text)]);
        let mut source = Self { folder, root_name, texts, root, others: HashMap::new(), broken: BTreeMap::new() };
        source.read_referenced_files();
        Ok(Some(source))
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_if_openapi(path)?.ok_or_else(|| {
            Error::package(format!("{} is not an OpenAPI document", files::shown(path)))
                .help("one is JSON or YAML, and has the key `openapi` or `swagger`")
        })
    }

    /// Every file that it is made of, with those that are missing or broken, since mending one changes it too.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let others = self.others.keys().filter(|name| !is_url(name)).filter_map(files::normalized);
        others.chain([self.root_name.clone()]).map(|name| self.folder.join(name))
    }

    pub fn title(&self) -> Option<String> {
        Some(super::prose::shortened(self.root["info"]["title"].as_str()?, 200)).filter(|title| !title.is_empty())
    }

    fn read_referenced_files(&mut self) {
        let mut unread = Vec::new();
        rebase_references(&mut self.root, &self.root_name, &self.root_name, &mut unread);
        let mut bytes_left = MAX_BYTES - self.texts[&self.root_name].len() as u64;
        while let Some(name) = unread.pop() {
            if self.others.contains_key(&name) {
                continue;
            }
            let parsed = self.locate(&name).and_then(|path| match read_other(&path, &mut bytes_left) {
                Ok((text, mut value)) => {
                    rebase_references(&mut value, &name, &self.root_name, &mut unread);
                    self.texts.insert(name.clone(), text);
                    Ok(value)
                }
                Err(reason) => {
                    self.broken.insert(name.clone(), BrokenFile { reason: reason.clone(), is_needed: false.into() });
                    Err(reason)
                }
            });
            self.others.insert(name, parsed);
        }
    }

    /// Where the file that a reference names really is, if it may be read.
    fn locate(&self, name: &str) -> std::result::Result<PathBuf, String> {
        if is_url(name) {
            return Err("it is a URL, and nothing is fetched".into());
        }
        let outside = || "it is outside the document's folder".to_owned();
        let path = self.folder.join(files::normalized(name).ok_or_else(outside)?);
        let real = files::canonical(&path).map_err(|_| "there is no such file")?;
        let real_name = files::name_below(&self.folder, &real).map_err(|_| outside())?;
        // The files are copied into a package, which must not gain the `.env` that lay beside the document.
        if !real.is_file() || real_name.split('/').any(|step| step.starts_with('.')) {
            return Err("it is hidden, or is not an ordinary file".into());
        }
        Ok(real)
    }

    /// What one `$ref` points at.
    pub(super) fn target(&self, reference: &str) -> std::result::Result<&Value, String> {
        let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let failure = |why: &str| format!("cannot follow `{}`: {why}", super::prose::printable(reference));
        if let Some(file) = self.broken.get(name) {
            file.is_needed.set(true);
        }
        let file = match self.others.get(name) {
            Some(other) => other.as_ref().map_err(|why| failure(why))?,
            None => &self.root,
        };
        let found = file.pointer(&percent_decode_str(pointer).decode_utf8_lossy()).or_else(|| file.pointer(pointer));
        found.ok_or_else(|| failure("nothing is there"))
    }

    /// `value`, or what it refers to in the end.
    pub(super) fn resolved<'a>(&'a self, mut value: &'a Value) -> std::result::Result<&'a Value, String> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err("its references go round in a circle".into())
    }

    pub(super) fn is_swagger(&self) -> bool {
        self.root.get("swagger").is_some()
    }

    /// Before 3.1, the keys beside a schema's `$ref` are ignored.
    pub(super) fn reads_beside_references(&self) -> bool {
        !self.is_swagger() && !regex!(r"^3(?:\.0|$)").is_match(&crate::util::plain_text(&self.root["openapi"]))
    }
}

fn read_other(path: &Path, bytes_left: &mut u64) -> std::result::Result<(String, Value), String> {
    let text = read_text(path, *bytes_left).map_err(|error| error.message)?;
    *bytes_left -= text.len() as u64;
    match parse(path, &text)? {
        value @ (Value::Object(_) | Value::Array(_)) => Ok((text, value)),
        _ => Err("it holds no mapping".into()),
    }
}

fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes));
    read.cannot(format_args!("read {}", path.display()))?;
    if bytes.len() as u64 > max_bytes {
        let limit = MAX_BYTES >> 20;
        return Err(Error::package(format!("{} takes the document over {limit} MiB", files::shown(path))));
    }
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        Error::package(format!("{} is not UTF-8", files::shown(path))).help("save it again with the encoding UTF-8")
    })
}

fn parse(path: &Path, text: &str) -> std::result::Result<Value, String> {
    let text = files::without_bom(text);
    let as_yaml = || {
        yaml::parse_leniently(text)
            .map_err(|error| format!("{} (line {})", error.message, text[..error.offset].matches('\n').count() + 1))
    };
    if !text.trim_start().starts_with('{') {
        return as_yaml();
    }
    serde_json::from_str(text).or_else(|error| {
        // YAML also reads JSON that has a comma too many.
        as_yaml().map_err(|why| if is_named_yaml(path) { why } else { format!("the file is not valid JSON: {error}") })
    })
}

fn is_url(reference: &str) -> bool {
    regex!(r"^(?:[A-Za-z][A-Za-z0-9+.-]+:|//)").is_match(reference)
}

/// Makes each `$ref` in the file `holder` start from the document's folder, and adds the files named to `named`.
fn rebase_references(value: &mut Value, holder: &str, root_name: &str, named: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for item in items {
                rebase_references(item, holder, root_name, named);
            }
        }
        Value::Object(map) => {
            for (key, child) in map {
                match child {
                    Value::String(reference) if key == "$ref" => {
                        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
                        let name = path_from_folder(file, holder);
                        if name == root_name {
                            *reference = format!("#{pointer}");
                        } else {
                            *reference = if pointer.is_empty() { name.clone() } else { format!("{name}#{pointer}") };
                            named.push(name);
                        }
                    }
                    _ => rebase_references(child, holder, root_name, named),
                }
            }
        }
        _ => {}
    }
}

/// A URL, or a path that leaves the folder, stays so, and is refused when it is read.
fn path_from_folder(file: &str, holder: &str) -> String {
    if file.is_empty() {
        return holder.into();
    } else if is_url(file) {
        return file.into();
    }
    let path = Path::new(holder).with_file_name("").join(&*percent_decode_str(file).decode_utf8_lossy());
    files::normalized(&path).unwrap_or_else(|| path.to_string_lossy().into())
}
