//! Finds the definitions behind a type that lacks `JsonSchema`, so that one report can name them all.
//!
//! rustc says which parameter or result lacks it. Only the report depends on the source being read correctly here.

use crate::package::project::Project;
use crate::util::{files, regex};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use syn::spanned::Spanned;

const ADVICE_FOR_OWN_SERDE: &str = "its serde code is written by hand, so a plain derive may not match it. If it is a \
    string in JSON, add `#[derive(schemars::JsonSchema)] #[schemars(with = \"String\")]` with schemars 1; otherwise \
    implement `JsonSchema`";

/// A struct, enum or type alias of the package.
struct Definition {
    name: String,
    module: String,
    file: PathBuf,
    line: usize,
    /// The names in its fields' types.
    mentions: Vec<String>,
    derive: Derive,
}

enum Derive {
    Missing,
    BehindFeature(String),
    /// It is there, or this is an alias, which needs none.
    Present,
}

/// The types that a package defines.
pub struct Definitions {
    crate_name: String,
    features: Vec<String>,
    all: Vec<Definition>,
    /// The names of types that implement `Serialize` or `Deserialize` by hand, so that their JSON is not their fields.
    with_own_serde: HashSet<String>,
}

impl Definitions {
    pub fn read(project: &Project, features: &[String]) -> Self {
        let declared = project.package_file().and_then(|file| file["lib"]["name"].as_str());
        let crate_name = declared.or(project.package_name()).unwrap_or_default().replace('-', "_");
        let mut definitions =
            Self { crate_name, features: features.into(), all: Vec::new(), with_own_serde: HashSet::new() };
        let folder = project.library().root_file.parent().unwrap_or(&project.root);
        let walk = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "target");
        for file in walk.flatten().map(walkdir::DirEntry::into_path).filter(|it| it.extension() == Some("rs".as_ref()))
        {
            let Some(parsed) = files::read_text(&file).ok().and_then(|text| syn::parse_file(&text).ok()) else {
                continue;
            };
            let named = if file.ends_with("mod.rs") { file.parent().unwrap_or(&file) } else { &file };
            definitions.collect(&parsed.items, &file, &named.file_stem().unwrap_or_default().to_string_lossy());
        }
        definitions
    }

    fn collect(&mut self, items: &[syn::Item], file: &Path, module: &str) {
        let implemented: Vec<_> = items.iter().filter_map(|item| implements_by_hand(item, &["JsonSchema"])).collect();
        self.with_own_serde
            .extend(items.iter().filter_map(|item| implements_by_hand(item, &["Serialize", "Deserialize"])));
        for item in items {
            let (name, derive, types): (_, _, Vec<_>) = match item {
                syn::Item::Struct(it) => (&it.ident, derive_in(&it.attrs), described_types(&it.fields).collect()),
                syn::Item::Enum(it) => {
                    let variants = it.variants.iter().filter(|variant| !is_left_out(&variant.attrs));
                    (&it.ident, derive_in(&it.attrs), variants.flat_map(|it| described_types(&it.fields)).collect())
                }
                syn::Item::Type(it) => (&it.ident, Derive::Present, vec![&*it.ty]),
                syn::Item::Mod(syn::ItemMod { ident, content: Some((_, items)), .. }) => {
                    self.collect(items, file, &ident.to_string());
                    continue;
                }
                _ => continue,
            };
            if !implemented.contains(&name.to_string()) {
                let written = types.into_iter().map(source_text).collect::<Vec<_>>().join(" ");
                let mentions = regex!(r"\w+").find_iter(&written).map(|name| name.as_str().to_owned()).collect();
                let line = name.span().start().line;
                let (name, module, file) = (name.to_string(), module.into(), file.into());
                self.all.push(Definition { name, module, file, line, mentions, derive });
            }
        }
    }

    /// What to do about each of the package's types that lacks the derive and is part of `type_name`, by its place.
    ///
    /// `type_name` is as rustc prints it, such as `alloc::vec::Vec<shop::items::Item>`.
    pub fn advice(&self, type_name: &str) -> BTreeMap<(PathBuf, usize), String> {
        let paths = regex!(r"\w+(?:::\w+)+").find_iter(type_name).map(|path| path.as_str().rsplit("::").collect());
        let own = paths.filter(|steps: &Vec<_>| steps.last() == Some(&self.crate_name.as_str()));
        let mut unvisited: Vec<_> =
            own.filter_map(|steps| self.find(steps[0], if steps.len() == 2 { "lib" } else { steps[1] })).collect();
        let (mut advice, mut seen) = (BTreeMap::new(), HashSet::new());
        while let Some(Definition { name, module, file, line, mentions, derive }) = unvisited.pop() {
            if !seen.insert((file, line, name)) {
                continue;
            }
            let has_own_serde = self.with_own_serde.contains(name);
            if !has_own_serde {
                unvisited.extend(mentions.iter().filter_map(|name| self.find(name, module)));
            }
            let step = match derive {
                Derive::Missing if has_own_serde => ADVICE_FOR_OWN_SERDE.into(),
                Derive::Missing => "add `#[derive(schemars::JsonSchema)]` above it".into(),
                Derive::BehindFeature(feature) if !self.features.contains(feature) => format!(
                    "it needs the feature `{feature}`: list that under `features`, or pass `--features {feature}`"
                ),
                Derive::BehindFeature(_) | Derive::Present => continue,
            };
            advice.insert((file.clone(), *line), format!("`{name}`, at {}:{line}: {step}", files::shown(file)));
        }
        advice
    }

    /// Of several types with one name, that in `module` is preferred.
    fn find(&self, name: &str, module: &str) -> Option<&Definition> {
        self.all.iter().filter(|it| it.name == name).min_by_key(|it| it.module != module)
    }
}

fn source_text(syntax: &impl Spanned) -> String {
    syntax.span().source_text().unwrap_or_default()
}

fn derive_in(attributes: &[syn::Attribute]) -> Derive {
    let mut written = attributes.iter().filter(|it| !it.path().is_ident("doc")).map(source_text);
    let Some(derive) = written.find(|text| text.contains("JsonSchema")) else { return Derive::Missing };
    let feature = regex!(r#"feature\s*=\s*"([^"]+)""#).captures(&derive);
    feature.map_or(Derive::Present, |feature| Derive::BehindFeature(feature[1].into()))
}

/// The name of the type for which `item` implements one of `traits`.
fn implements_by_hand(item: &syn::Item, traits: &[&str]) -> Option<String> {
    let syn::Item::Impl(block) = item else { return None };
    let syn::Type::Path(own) = &*block.self_ty else { return None };
    let (implemented, own) = (block.trait_.as_ref()?.0.segments.last()?, own.path.segments.last()?);
    traits.iter().any(|name| implemented.ident == name).then(|| own.ident.to_string())
}

fn described_types(fields: &syn::Fields) -> impl Iterator<Item = &syn::Type> {
    fields.iter().filter(|field| !is_left_out(&field.attrs)).map(|field| &field.ty)
}

/// Whether schemars skips the field or variant, or takes its schema from elsewhere.
fn is_left_out(attributes: &[syn::Attribute]) -> bool {
    let pattern = regex!(r"\b(?:serde|schemars)\s*\((?s:.*)\b(?:skip|with|schema_with)\b");
    attributes.iter().any(|attribute| pattern.is_match(&source_text(attribute)))
}
