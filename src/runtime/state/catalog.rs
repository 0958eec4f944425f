//! What a server offers at one moment.

use crate::executor::{Supervisor, Target, WorkerCommand};
use crate::model::manifest::{Common, FunctionRef, Manifest, Prompt, Resource, Tool};
use crate::model::schema::Schema;
use crate::model::uri_template::UriTemplate;
use crate::state::server::Server;
use crate::worker::Function;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// A checked manifest, and the code and files behind it.
pub struct Package {
    /// What it offers.
    pub manifest: Manifest,
    /// The package's version.
    pub version: String,
    /// Where its resource files are.
    pub files: Files,
    /// Where its functions run.
    pub functions: Functions,
}

/// Where a package's resource files are.
#[derive(Clone)]
pub enum Files {
    /// In this folder, which they may not lead out of.
    Folder(PathBuf),
    /// In the executable, by the path that the manifest gives.
    Embedded(&'static [(&'static str, &'static [u8])]),
}

/// Where a package's functions run, numbered as in [`Manifest::functions`].
pub enum Functions {
    /// In this process.
    InProcess(Vec<Function>),
    /// In a supervised process.
    Worker(WorkerCommand),
}

impl Files {
    /// Reads up to one byte more than `limit`.
    pub(crate) fn read(&self, file: &str, limit: usize) -> io::Result<Vec<u8>> {
        let source: Box<dyn Read> = match self {
            Self::Embedded(files) => {
                Box::new(files.iter().find(|(name, _)| *name == file).ok_or(io::ErrorKind::NotFound)?.1)
            }
            Self::Folder(root) => {
                // Checked on every read: a link may have changed since the package was validated.
                let path = root.join(file).canonicalize()?;
                if !path.starts_with(root.canonicalize()?) {
                    return Err(io::Error::other("it leads out of the package"));
                }
                Box::new(std::fs::File::open(path)?)
            }
        };
        let mut bytes = Vec::new();
        source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

#[derive(Clone, Copy, PartialEq, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Tool,
    Resource,
    Prompt,
}

pub(crate) trait Spec: Sized {
    const KIND: Kind;
    /// What is costly to derive from the entry, and so is derived on first use.
    type Compiled;
    fn common(&self) -> &Common;
    fn completer(&self) -> Option<&FunctionRef>;
    fn compile(&self) -> Result<Self::Compiled, String>;
    fn shelf(catalog: &mut Catalog) -> &mut Shelf<Self>;
}

pub(crate) struct ToolSchemas {
    pub input: Schema,
    pub output: Option<Schema>,
    pub mirrors_headers: bool,
}

impl Spec for Tool {
    const KIND: Kind = Kind::Tool;
    type Compiled = ToolSchemas;

    fn common(&self) -> &Common {
        &self.common
    }

    fn completer(&self) -> Option<&FunctionRef> {
        None
    }

    fn compile(&self) -> Result<ToolSchemas, String> {
        if self.input_schema["type"] != "object" {
            return Err("the root of its input schema must have `type: object`".into());
        }
        let compile = |schema| Schema::new(schema).map_err(|error| format!("its schema is not valid: {error}"));
        Ok(ToolSchemas {
            input: compile(&self.input_schema)?,
            output: self.output_schema.as_ref().map(compile).transpose()?,
            mirrors_headers: self.input_schema.to_string().contains("x-mcp-header"),
        })
    }

    fn shelf(catalog: &mut Catalog) -> &mut Shelf<Self> {
        &mut catalog.tools
    }
}

impl Spec for Resource {
    const KIND: Kind = Kind::Resource;
    type Compiled = Option<UriTemplate>;

    fn common(&self) -> &Common {
        &self.common
    }

    fn completer(&self) -> Option<&FunctionRef> {
        self.complete.as_ref()
    }

    fn compile(&self) -> Result<Self::Compiled, String> {
        self.uri_template.as_deref().map(UriTemplate::new).transpose()
    }

    fn shelf(catalog: &mut Catalog) -> &mut Shelf<Self> {
        &mut catalog.resources
    }
}

impl Spec for Prompt {
    const KIND: Kind = Kind::Prompt;
    /// Holds the template, if there is one, under the prompt's name.
    type Compiled = handlebars::Handlebars<'static>;

    fn common(&self) -> &Common {
        &self.common
    }

    fn completer(&self) -> Option<&FunctionRef> {
        self.complete.as_ref()
    }

    fn compile(&self) -> Result<Self::Compiled, String> {
        let mut registry = handlebars::Handlebars::new();
        registry.register_escape_fn(handlebars::no_escape);
        if let Some(template) = &self.template {
            registry.register_template_string(&self.common.name, template).map_err(|error| error.to_string())?;
        }
        Ok(registry)
    }

    fn shelf(catalog: &mut Catalog) -> &mut Shelf<Self> {
        &mut catalog.prompts
    }
}

pub(crate) struct Entry<T: Spec> {
    pub spec: T,
    pub target: Option<Target>,
    pub completer: Option<Target>,
    enabled: AtomicBool,
    compiled: OnceLock<Result<T::Compiled, String>>,
}

impl<T: Spec> Entry<T> {
    pub fn new(spec: T, target: Option<Target>, completer: Option<Target>) -> Self {
        let enabled = AtomicBool::new(spec.common().enabled != Some(false));
        Self { spec, target, completer, enabled, compiled: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.spec.common().name
    }

    pub fn compiled(&self) -> Result<&T::Compiled, String> {
        let compiled = self.compiled.get_or_init(|| self.spec.compile());
        compiled.as_ref().map_err(|why| format!("`{}` cannot be used: {why}", self.name()))
    }
}

/// Entries of one kind, in a stable order.
pub(crate) struct Shelf<T: Spec> {
    entries: Vec<Arc<Entry<T>>>,
    places: HashMap<String, usize>,
}

impl<T: Spec> Default for Shelf<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: HashMap::new() }
    }
}

impl<T: Spec> Shelf<T> {
    fn of(specs: impl IntoIterator<Item = T>, target: &impl Fn(&FunctionRef) -> Option<Target>) -> Self {
        let mut shelf = Self::default();
        for spec in specs {
            let function = spec.common().function_ref().and_then(|function| target(&function));
            let completer = spec.completer().and_then(target);
            shelf.put(Entry::new(spec, function, completer));
        }
        shelf
    }

    /// Adds an entry, or replaces the one of its name.
    pub fn put(&mut self, entry: Entry<T>) {
        let place = *self.places.entry(entry.name().into()).or_insert(self.entries.len());
        self.entries.splice(place..(place + 1).min(self.entries.len()), [Arc::new(entry)]);
    }

    pub fn remove(&mut self, name: &str) -> bool {
        let Some(place) = self.places.remove(name) else { return false };
        self.entries.remove(place);
        self.places.values_mut().filter(|later| **later > place).for_each(|later| *later -= 1);
        true
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Entry<T>>> {
        self.places.get(name).map(|&place| &self.entries[place]).filter(|entry| entry.enabled.load(Relaxed))
    }

    pub fn enabled(&self) -> impl Iterator<Item = &Arc<Entry<T>>> {
        self.entries.iter().filter(|entry| entry.enabled.load(Relaxed))
    }

    /// Returns whether that changed anything, or `None` if there is no such entry.
    pub fn switch(&self, name: &str, enabled: bool) -> Option<bool> {
        Some(self.entries[*self.places.get(name)?].enabled.swap(enabled, Relaxed) != enabled)
    }
}

impl<T: Spec + serde::Serialize> Shelf<T> {
    pub fn lists_the_same_as(&self, other: &Self) -> bool {
        self.enabled().map(|entry| json!(entry.spec)).eq(other.enabled().map(|entry| json!(entry.spec)))
    }
}

#[derive(Default)]
pub(crate) struct Catalog {
    /// The server's name and version, as in MCP.
    pub info: Value,
    pub instructions: Option<String>,
    pub tools: Shelf<Tool>,
    pub resources: Shelf<Resource>,
    pub prompts: Shelf<Prompt>,
    pub files: Option<Files>,
    pub supervisor: Option<Arc<Supervisor>>,
    /// Why a newer version of the package is not being served.
    pub stale: Option<String>,
}

impl Catalog {
    pub fn new(server: &Server, Package { manifest, version, files, functions }: Package) -> Self {
        let variables = manifest.variables();
        crate::model::environment::protect_variables(&variables);
        let wanted = manifest.functions();
        let (supervisor, targets): (_, Vec<_>) = match functions {
            Functions::InProcess(functions) => {
                (None, functions.into_iter().map(Arc::new).map(Target::InProcess).collect())
            }
            Functions::Worker(command) => {
                let supervisor =
                    Arc::new(Supervisor::new(command, crate::model::environment::hidden(&variables), server));
                (
                    Some(supervisor.clone()),
                    (0..wanted.len()).map(|index| Target::Worker(supervisor.clone(), index)).collect(),
                )
            }
        };
        let supervisor = supervisor.filter(|_| !wanted.is_empty());
        let targets: HashMap<_, _> = wanted.into_iter().zip(targets).collect();
        let target = |function: &FunctionRef| targets.get(function).cloned();
        let is_served = |tool: &Tool| server.serves_tool(&tool.common.name);
        Self {
            info: json!({ "name": manifest.name, "version": version }),
            instructions: manifest.instructions,
            tools: Shelf::of(manifest.tools.into_iter().filter(is_served), &target),
            resources: Shelf::of(manifest.resources, &target),
            prompts: Shelf::of(manifest.prompts, &target),
            files: Some(files),
            supervisor,
            stale: None,
        }
    }
}
