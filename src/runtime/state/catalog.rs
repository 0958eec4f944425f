//! What a server offers at one moment.

use super::package::{Files, Functions, Package};
use crate::executor::http::HttpTools;
use crate::executor::{Hooks, Starter, Supervisor, Target};
use crate::model::environment::Environment;
use crate::model::headers::HeaderArgument;
use crate::model::manifest::{Common, FunctionRef, Prompt, Resource, Tool};
use crate::model::ranking::Keywords;
use crate::model::schema::Schema;
use crate::model::uri_template::UriTemplate;
use crate::worker::Function;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, PartialEq, Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EntryKind {
    Tool,
    Resource,
    Prompt,
}

pub(crate) trait Spec: Sized {
    const KIND: EntryKind;
    /// What is costly to derive from the entry, and so is derived on first use.
    type Compiled;
    fn common(&self) -> &Common;
    fn completer(&self) -> Option<&FunctionRef>;
    fn compile(&self) -> Result<Self::Compiled, String>;
    fn entries(catalog: &mut Catalog) -> &mut Entries<Self>;
}

pub(crate) struct ToolSchemas {
    pub input: Schema,
    pub output: Option<Schema>,
    pub header_arguments: Vec<HeaderArgument>,
}

impl Spec for Tool {
    const KIND: EntryKind = EntryKind::Tool;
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
            header_arguments: HeaderArgument::all_of(&self.input_schema),
        })
    }

    fn entries(catalog: &mut Catalog) -> &mut Entries<Self> {
        &mut catalog.tools
    }
}

impl Spec for Resource {
    const KIND: EntryKind = EntryKind::Resource;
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

    fn entries(catalog: &mut Catalog) -> &mut Entries<Self> {
        &mut catalog.resources
    }
}

impl Spec for Prompt {
    const KIND: EntryKind = EntryKind::Prompt;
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

    fn entries(catalog: &mut Catalog) -> &mut Entries<Self> {
        &mut catalog.prompts
    }
}

pub(crate) struct Entry<T: Spec> {
    pub spec: T,
    pub target: Option<Target>,
    pub completer: Option<Target>,
    /// What a search finds it by, from the first search on.
    pub keywords: OnceLock<Keywords>,
    enabled: AtomicBool,
    compiled: OnceLock<Result<T::Compiled, String>>,
}

impl<T: Spec> Entry<T> {
    pub fn new(spec: T, target: Option<Target>, completer: Option<Target>) -> Self {
        let enabled = AtomicBool::new(spec.common().enabled != Some(false));
        Self { spec, target, completer, enabled, keywords: OnceLock::new(), compiled: OnceLock::new() }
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
pub(crate) struct Entries<T: Spec> {
    entries: Vec<Arc<Entry<T>>>,
    index_by_name: HashMap<String, usize>,
}

impl<T: Spec> Default for Entries<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), index_by_name: HashMap::new() }
    }
}

impl<T: Spec> Entries<T> {
    fn of(specs: impl IntoIterator<Item = T>, target: &impl Fn(&FunctionRef) -> Option<Target>) -> Self {
        let mut entries = Self::default();
        for spec in specs {
            let function = spec.common().function_ref().and_then(|function| target(&function));
            let completer = spec.completer().and_then(target);
            entries.put(Entry::new(spec, function, completer));
        }
        entries
    }

    /// Adds an entry, or reindex_by_name the one of its name.
    pub fn put(&mut self, entry: Entry<T>) {
        let index = *self.index_by_name.entry(entry.name().into()).or_insert(self.entries.len());
        self.entries.splice(index..(index + 1).min(self.entries.len()), [Arc::new(entry)]);
    }

    pub fn remove(&mut self, name: &str) -> bool {
        let Some(index) = self.index_by_name.remove(name) else { return false };
        self.entries.remove(index);
        self.index_by_name.values_mut().filter(|later| **later > index).for_each(|later| *later -= 1);
        true
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Entry<T>>> {
        self.index_by_name.get(name).map(|&index| &self.entries[index]).filter(|entry| entry.enabled.load(Relaxed))
    }

    pub fn enabled(&self) -> impl Iterator<Item = &Arc<Entry<T>>> {
        self.entries.iter().filter(|entry| entry.enabled.load(Relaxed))
    }

    /// Returns whether that changed anything, or `None` if there is no such entry.
    pub fn switch(&self, name: &str, enabled: bool) -> Option<bool> {
        Some(self.entries[*self.index_by_name.get(name)?].enabled.swap(enabled, Relaxed) != enabled)
    }
}

impl<T: Spec + serde::Serialize> Entries<T> {
    pub fn lists_the_same_as(&self, other: &Self) -> bool {
        self.enabled().map(|entry| json!(entry.spec)).eq(other.enabled().map(|entry| json!(entry.spec)))
    }
}

#[derive(Default)]
pub(crate) struct Catalog {
    /// The server's name and version, as in MCP.
    pub info: Value,
    pub instructions: Option<String>,
    pub tools: Entries<Tool>,
    pub resources: Entries<Resource>,
    pub prompts: Entries<Prompt>,
    pub files: Option<Files>,
    pub environment: Environment,
    pub supervisor: Option<Arc<Supervisor>>,
    pub starter: Option<Arc<Starter>>,
    /// Why a newer version of the package is not being served.
    pub stale: Option<String>,
}

impl Catalog {
    /// The unset variables that an enabled entry requires, except those that are withheld on purpose.
    pub fn missing_variables(&self) -> BTreeSet<&str> {
        let tools = self.tools.enabled().map(|tool| &tool.spec.common);
        let resources = self.resources.enabled().map(|resource| &resource.spec.common);
        let entries = tools.chain(resources).chain(self.prompts.enabled().map(|prompt| &prompt.spec.common));
        let missing = entries.flat_map(|entry| self.environment.missing(&entry.environment));
        missing.filter(|name| !self.environment.withholds(name)).collect()
    }

    pub fn new(package: Package, hooks: &Arc<Hooks>, serves_tool: impl Fn(&str) -> bool) -> Self {
        let Package { mut manifest, version, files, functions, environment } = package;
        manifest.share_environment();
        let variables = manifest.variables();
        environment.add_secrets(&variables, &hooks.secrets);
        let wanted = manifest.functions();
        let unset: Vec<_> = environment.missing(&manifest.environment).collect();
        let refusal = (manifest.start.is_some() && !unset.is_empty())
            .then(|| format!("`start` needs these environment variables set for the server: {}", unset.join(", ")));
        let in_process = |functions: Vec<Function>, starter: Option<Arc<Starter>>| {
            functions.into_iter().map(|function| Target::InProcess(Arc::new(function), starter.clone())).collect()
        };
        let mut starter = None;
        let (supervisor, targets): (_, Vec<_>) = match functions {
            Functions::InProcess(functions) => (None, in_process(functions, None)),
            Functions::AfterStart(start, functions) => {
                starter = Some(Arc::new(Starter::new(start, refusal)));
                (None, in_process(functions, starter.clone()))
            }
            Functions::Worker(command) => {
                let overrides = environment.overrides(&variables);
                let supervisor = Arc::new(Supervisor::new(command, overrides, hooks.clone(), &manifest, refusal));
                (
                    Some(supervisor.clone()),
                    (0..wanted.len()).map(|index| Target::Worker(supervisor.clone(), index)).collect(),
                )
            }
        };
        let supervisor = supervisor.filter(|_| !wanted.is_empty());
        let targets: HashMap<_, _> = wanted.into_iter().zip(targets).collect();
        let target = |function: &FunctionRef| targets.get(function).cloned();
        let is_served = |tool: &Tool| serves_tool(&tool.common.name);
        let served = std::mem::take(&mut manifest.tools).into_iter().filter(is_served);
        let mut requests = HttpTools::new(&manifest, &environment, &variables, &hooks.secrets);
        let mut tools = Entries::default();
        for mut tool in served {
            let request = requests.prepare(&mut tool).map(|request| Target::Http(Arc::new(request)));
            let target = request.or_else(|| target(&tool.common.function_ref()?));
            tools.put(Entry::new(tool, target, None));
        }
        Self {
            info: json!({ "name": manifest.name, "version": version }),
            instructions: manifest.instructions,
            tools,
            resources: Entries::of(manifest.resources, &target),
            prompts: Entries::of(manifest.prompts, &target),
            files: Some(files),
            environment,
            supervisor,
            starter,
            stale: None,
        }
    }
}
