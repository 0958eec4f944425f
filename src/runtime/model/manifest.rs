//! The manifest as data. The CLI reads and checks the YAML; this crate only ever sees the result.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::time::Duration;

/// How long a call may run when its entry does not say.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Everything that a package offers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// The server's name.
    pub name: String,
    /// What the server is for.
    pub description: Option<String>,
    /// Told to the model.
    pub instructions: Option<String>,
    /// The tools.
    pub tools: Vec<Tool>,
    /// The resources and resource templates.
    pub resources: Vec<Resource>,
    /// The prompts.
    pub prompts: Vec<Prompt>,
}

/// The keys that tools, resources and prompts share.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Common {
    /// The name that clients use.
    pub name: String,
    /// A name for people.
    pub title: Option<String>,
    /// What it does, for the model.
    pub description: Option<String>,
    /// The file that holds the function.
    pub implementation: Option<String>,
    /// The function's name.
    pub function: Option<String>,
    /// How the function's value is read.
    pub returns: Returns,
    /// Variables that it reads.
    pub environment: Vec<Variable>,
    /// All of these must be granted to the caller.
    pub permissions: Vec<String>,
    /// The time limit.
    pub timeout: Option<Timeout>,
    /// `false` starts it switched off.
    pub enabled: Option<bool>,
    /// As in MCP.
    pub annotations: Option<Value>,
    /// As in MCP.
    pub icons: Option<Value>,
    /// As in MCP.
    #[serde(rename = "_meta")]
    pub meta: Option<Value>,
}

/// A tool.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tool {
    /// Its name, description, function and guards.
    #[serde(flatten)]
    pub common: Common,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// The JSON Schema of its result.
    pub output_schema: Option<Value>,
    /// Whether it runs as a task.
    pub task: TaskMode,
    /// Calls that `cargo mcp test` makes.
    #[serde(skip_serializing)]
    pub examples: Vec<Map<String, Value>>,
}

/// A resource, or a family of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource {
    /// Its name, description, function and guards.
    #[serde(flatten)]
    pub common: Common,
    /// The address of a single resource.
    pub uri: Option<String>,
    /// The addresses of a family, such as `notes://{id}`.
    pub uri_template: Option<String>,
    /// The type of its contents.
    pub mime_type: Option<String>,
    /// A file of the package, served in place of a function's result.
    pub file: Option<String>,
    /// Describes the template's variables.
    pub arguments: Vec<Argument>,
    /// Completes the template's variables.
    pub complete: Option<FunctionRef>,
}

/// A prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompt {
    /// Its name, description, function and guards.
    #[serde(flatten)]
    pub common: Common,
    /// What the user fills in.
    pub arguments: Vec<Argument>,
    /// A handlebars template, rendered in place of calling a function.
    pub template: Option<String>,
    /// Completes the arguments.
    pub complete: Option<FunctionRef>,
}

/// A prompt's argument, or a URI template's variable.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Argument {
    /// Its name.
    pub name: String,
    /// What to fill in.
    pub description: Option<String>,
    /// Whether a prompt is refused without it.
    pub required: bool,
    /// Values offered as completions.
    pub values: Vec<String>,
}

/// A function of the package.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionRef {
    /// The file, relative to the package.
    pub implementation: String,
    /// The function's name.
    pub function: String,
}

/// Where an entry's result comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum Source<'a> {
    /// A function of the package.
    Function(FunctionRef),
    /// A file, relative to the package. Only resources have one.
    File(&'a str),
    /// A handlebars template. Only prompts have one.
    Template(&'a str),
}

/// How a function's value is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Returns {
    /// A string is text, and anything else is JSON.
    #[default]
    Value,
    /// MCP content blocks, resource contents or prompt messages.
    Content,
}

/// Whether a tool runs as a task that the client polls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub enum TaskMode {
    /// `false`
    #[default]
    Never,
    /// `true`: a task for clients that can poll, while others wait.
    Preferred,
    /// `required`: clients that cannot poll are refused.
    Required,
    /// `manual`: a task from the moment the function calls `start_task`.
    Manual,
}

impl From<Value> for TaskMode {
    fn from(value: Value) -> Self {
        [Self::Preferred, Self::Required, Self::Manual]
            .into_iter()
            .find(|&mode| value == Value::from(mode))
            .unwrap_or_default()
    }
}

impl From<TaskMode> for Value {
    fn from(mode: TaskMode) -> Self {
        match mode {
            TaskMode::Never => false.into(),
            TaskMode::Preferred => true.into(),
            TaskMode::Required => "required".into(),
            TaskMode::Manual => "manual".into(),
        }
    }
}

/// A time limit: `500ms`, `2m`, a number of seconds, or `none`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Timeout(pub Option<Duration>);

impl TryFrom<Value> for Timeout {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let limit = match &value {
            Value::String(text) if text == "none" => return Ok(Self(None)),
            Value::String(text) => humantime::parse_duration(text).ok(),
            other => other.as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        };
        let limit = limit.filter(|limit| !limit.is_zero() && *limit <= YEAR);
        limit.map(|limit| Self(Some(limit))).ok_or_else(|| format!("{value} is not a time limit"))
    }
}

impl From<Timeout> for Value {
    fn from(Timeout(limit): Timeout) -> Self {
        limit.map_or("none".into(), |limit| humantime::format_duration(limit).to_string().into())
    }
}

/// An environment variable that a function reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "VariableForm")]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether a call is refused without it.
    pub required: bool,
    /// Whether its value is masked, and kept out of files.
    pub secret: bool,
    /// What to set it to.
    pub description: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum VariableForm {
    Name(String),
    Full { name: String, required: Option<bool>, secret: Option<bool>, description: Option<String> },
}

impl From<VariableForm> for Variable {
    fn from(form: VariableForm) -> Self {
        match form {
            VariableForm::Name(name) => Self { name, required: true, secret: true, description: None },
            VariableForm::Full { name, required, secret, description } => {
                Self { name, required: required.unwrap_or(true), secret: secret.unwrap_or(true), description }
            }
        }
    }
}

impl Common {
    fn described(name: &str, description: &str) -> Self {
        Self { name: name.into(), description: Some(description.into()), ..Self::default() }
    }

    /// The function behind this entry, if it has one.
    pub fn function_ref(&self) -> Option<FunctionRef> {
        Some(FunctionRef { implementation: self.implementation.clone()?, function: self.function.clone()? })
    }

    /// How long a call may run, or `None` for no limit. For a tool, use [`Tool::time_limit`].
    pub fn time_limit(&self) -> Option<Duration> {
        self.timeout.map_or(Some(DEFAULT_TIMEOUT), |Timeout(limit)| limit)
    }
}

impl Tool {
    /// A tool with nothing optional set.
    pub fn new(name: &str, description: &str, input_schema: Value) -> Self {
        Self { common: Common::described(name, description), input_schema, ..Self::default() }
    }

    /// Where its result comes from, or `None` if it is registered in code.
    pub fn source(&self) -> Option<Source<'_>> {
        self.common.function_ref().map(Source::Function)
    }

    /// How long a call may run, or `None` for no limit. A tool that can run as a task has none by default.
    pub fn time_limit(&self) -> Option<Duration> {
        if self.task != TaskMode::Never && self.common.timeout.is_none() { None } else { self.common.time_limit() }
    }
}

impl Resource {
    /// A resource, or a template if `address` has a `{variable}`.
    pub fn new(name: &str, description: &str, address: &str) -> Self {
        let (uri, uri_template) =
            if address.contains('{') { (None, Some(address.into())) } else { (Some(address.into()), None) };
        Self { common: Common::described(name, description), uri, uri_template, ..Self::default() }
    }

    /// Where its contents come from, or `None` if it is registered in code.
    pub fn source(&self) -> Option<Source<'_>> {
        self.file.as_deref().map(Source::File).or_else(|| self.common.function_ref().map(Source::Function))
    }

    /// Its URI or URI template.
    pub fn address(&self) -> &str {
        self.uri.as_deref().or(self.uri_template.as_deref()).unwrap_or_default()
    }
}

impl Prompt {
    /// A prompt with these arguments.
    pub fn new(name: &str, description: &str, arguments: Vec<Argument>) -> Self {
        Self { common: Common::described(name, description), arguments, ..Self::default() }
    }

    /// Where its messages come from, or `None` if it is registered in code.
    pub fn source(&self) -> Option<Source<'_>> {
        self.template.as_deref().map(Source::Template).or_else(|| self.common.function_ref().map(Source::Function))
    }
}

impl Manifest {
    /// The shared keys of every tool, resource and prompt.
    pub fn entries(&self) -> impl Iterator<Item = &Common> {
        let tools = self.tools.iter().map(|tool| &tool.common);
        let resources = self.resources.iter().map(|resource| &resource.common);
        tools.chain(resources).chain(self.prompts.iter().map(|prompt| &prompt.common))
    }

    /// Every function, once. A worker's functions are numbered in this order.
    pub fn functions(&self) -> Vec<FunctionRef> {
        let completers = self.resources.iter().map(|resource| &resource.complete);
        let completers = completers.chain(self.prompts.iter().map(|prompt| &prompt.complete)).flatten().cloned();
        let mut seen = std::collections::HashSet::new();
        let all = self.entries().filter_map(Common::function_ref).chain(completers);
        all.filter(|function| seen.insert(function.clone())).collect()
    }

    /// The files that resources serve, relative to the package.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().filter_map(|resource| match resource.source()? {
            Source::File(file) => Some(file),
            Source::Function(_) | Source::Template(_) => None,
        })
    }

    /// Every variable, once: required or secret if any entry says so.
    pub fn variables(&self) -> Vec<Variable> {
        let (mut merged, mut places) = (Vec::<Variable>::new(), HashMap::new());
        for variable in self.entries().flat_map(|entry| &entry.environment) {
            let place = *places.entry(&variable.name).or_insert_with(|| {
                merged.push(variable.clone());
                merged.len() - 1
            });
            let known = &mut merged[place];
            known.required |= variable.required;
            known.secret |= variable.secret;
            known.description = known.description.take().or_else(|| variable.description.clone());
        }
        merged
    }
}
