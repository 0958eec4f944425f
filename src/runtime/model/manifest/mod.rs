//! The one definition of the manifest. The CLI reads the YAML, and checks it against a schema that is generated from
//! these structs. Editors show the comments on their fields.

mod api;
mod derived;
#[cfg(feature = "cli")]
mod example;
mod http;
#[cfg(feature = "cli")]
mod schema;
mod variable;

pub use api::{Api, Auth, Basic, Credentials, DEFAULT_MAX_REPLY_BYTES, OAuth, OpenApiImport, Url, UrlVariable};
pub use derived::Derived;
pub use http::{FIELDS_ARGUMENT, Http, HttpArgument, HttpBody, HttpReply, Place, Style};
pub use variable::Variable;

#[cfg(feature = "cli")]
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

/// How long a call may run when its entry does not say.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The JSON Schema of `mcp-tools.yaml`.
#[cfg(feature = "cli")]
pub fn json_schema() -> Value {
    schema::of::<Manifest>()
}

/// The manifest of an MCP tool package.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(title = "mcp-tools.yaml", extend("required" = ["version", "name"])))]
pub struct Manifest {
    /// The version of this format, not of the package.
    #[serde(skip_serializing)]
    #[cfg_attr(feature = "cli", schemars(extend("enum" = ["1.0", 1])))]
    pub version: Value,
    /// The server's name. It should match Cargo.toml or package.json.
    #[cfg_attr(feature = "cli", schemars(length(min = 1)))]
    pub name: String,
    /// What the server is for.
    pub description: Option<String>,
    /// Told to the model.
    pub instructions: Option<String>,
    /// Lint levels by rule name.
    #[serde(skip_serializing)]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::lint_levels"))]
    pub lints: Value,
    /// The cargo features that the functions need.
    #[serde(skip_serializing)]
    pub features: Vec<String>,
    /// A function that runs once in each worker, and returns the state that the other functions are given.
    #[cfg_attr(feature = "cli", schemars(with = "FunctionRef"))]
    pub start: Option<FunctionRef>,
    /// Variables that `start` and every entry read.
    #[cfg_attr(feature = "cli", schemars(with = "Vec<variable::VariableKeys>"))]
    pub environment: Vec<Variable>,
    /// The HTTP APIs that tools send requests to, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub apis: BTreeMap<String, Api>,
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
#[cfg_attr(feature = "cli", derive(JsonSchema))]
pub struct Common {
    /// The name that clients use, in snake_case.
    #[cfg_attr(feature = "cli", schemars(length(min = 1)))]
    pub name: String,
    /// A name for people.
    pub title: Option<String>,
    /// What it does and when to use it, for the model.
    pub description: Option<String>,
    /// The .rs, .js, .cjs, .mjs, .ts, .cts or .mts file that holds the function.
    pub implementation: Option<String>,
    /// The function: snake_case in Rust, camelCase in JavaScript.
    #[cfg_attr(feature = "cli", schemars(length(min = 1)))]
    pub function: Option<String>,
    /// `content` if the function returns MCP content blocks, contents or messages.
    pub returns: Returns,
    /// Variables that the function reads. A bare name is required, and secret.
    #[cfg_attr(feature = "cli", schemars(with = "Vec<variable::VariableKeys>"))]
    pub environment: Vec<Variable>,
    /// Secret variables whose values its successful results may show.
    pub reveals: Vec<String>,
    /// All of these must be granted to the caller.
    #[cfg_attr(feature = "cli", schemars(inner(pattern(schema::PERMISSION))))]
    pub permissions: Vec<String>,
    /// The time limit, such as 500ms, 2m or none. It is 60s by default, and none for a task.
    pub timeout: Option<Timeout>,
    /// `false` keeps it off until a function switches it on.
    pub enabled: Option<bool>,
    /// Hints for clients, as in MCP.
    #[cfg_attr(feature = "cli", schemars(skip))]
    pub annotations: Option<Value>,
    /// Icons for clients to show.
    #[cfg_attr(feature = "cli", schemars(with = "Vec<schema::Icon>"))]
    pub icons: Option<Value>,
    /// Passed to clients as it is.
    #[serde(rename = "_meta")]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Object"))]
    pub meta: Option<Value>,
    /// Lint levels by rule name.
    #[serde(skip_serializing)]
    #[cfg_attr(feature = "cli", schemars(schema_with = "schema::lint_levels"))]
    pub lints: Value,
}

/// A tool.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(
    rename = "tool",
    extend("required" = ["name", "inputSchema"]),
    extend("if" = { "required": ["http"] }, "else" = { "required": ["implementation", "function"] }),
    transform = schema::move_before("returns", &["http", "derived", "inputSchema", "outputSchema"]),
    transform = schema::move_before("icons", &["task", "tags"]),
    transform = schema::with_annotations::<schema::ToolAnnotations>,
))]
pub struct Tool {
    /// The keys that all entries share.
    #[serde(flatten)]
    pub common: Common,
    /// The request that a call becomes, in place of `implementation` and `function`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "http::deserialize", serialize_with = "http::serialize")]
    #[cfg_attr(feature = "cli", schemars(with = "Http"))]
    pub http: Option<Http>,
    /// The keys that `cargo mcp sync` writes from the function: `true` for description, inputSchema and outputSchema.
    #[serde(skip_serializing_if = "Derived::none")]
    pub derived: Derived,
    /// The JSON Schema of its arguments.
    #[cfg_attr(feature = "cli", schemars(with = "schema::Object"))]
    pub input_schema: Value,
    /// The JSON Schema that results are checked against.
    #[cfg_attr(feature = "cli", schemars(with = "schema::Object"))]
    pub output_schema: Option<Value>,
    /// Whether it runs as a task that clients poll: `true` for those that can, `required` to refuse those that cannot,
    /// `manual` once the function says so.
    pub task: TaskMode,
    /// The groups that it belongs to. `--tag` serves only the tools of some groups.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "cli", schemars(inner(length(min = 1))))]
    pub tags: Vec<String>,
    /// Calls that `cargo mcp test` makes.
    #[serde(skip_serializing)]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<example::ToolExample>"))]
    pub examples: Vec<Map<String, Value>>,
}

/// A resource, or a family of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(
    rename = "resource",
    extend("required" = ["name"]),
    transform = schema::move_before("implementation", &["uri", "uriTemplate", "mimeType", "file"]),
    transform = schema::move_before("returns", &["arguments", "complete"]),
    transform = schema::with_annotations::<schema::ResourceAnnotations>,
))]
pub struct Resource {
    /// The keys that all entries share.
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
    /// A function that completes the template's variables.
    #[cfg_attr(feature = "cli", schemars(with = "FunctionRef"))]
    pub complete: Option<FunctionRef>,
    /// Reads that `cargo mcp test` makes.
    #[serde(skip_serializing)]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<example::ResourceExample>"))]
    pub examples: Vec<Map<String, Value>>,
}

/// A prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(
    rename = "prompt",
    extend("required" = ["name"]),
    transform = schema::move_before("implementation", &["arguments", "template"]),
    transform = schema::move_before("returns", &["complete"]),
))]
pub struct Prompt {
    /// The keys that all entries share.
    #[serde(flatten)]
    pub common: Common,
    /// What the user fills in.
    pub arguments: Vec<Argument>,
    /// A handlebars template, rendered in place of calling a function.
    pub template: Option<String>,
    /// A function that completes the arguments.
    #[cfg_attr(feature = "cli", schemars(with = "FunctionRef"))]
    pub complete: Option<FunctionRef>,
    /// Requests for it that `cargo mcp test` makes.
    #[serde(skip_serializing)]
    #[cfg_attr(feature = "cli", schemars(with = "Vec<example::PromptExample>"))]
    pub examples: Vec<Map<String, Value>>,
}

/// A prompt's argument, or a URI template's variable.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "argument", extend("required" = ["name"])))]
pub struct Argument {
    /// Its name.
    #[cfg_attr(feature = "cli", schemars(length(min = 1)))]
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
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(rename = "function"))]
pub struct FunctionRef {
    /// The file, relative to the package.
    pub implementation: String,
    /// The function's name.
    #[cfg_attr(feature = "cli", schemars(length(min = 1)))]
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
    /// A request to an API. Only tools have one.
    Http(&'a Http),
}

/// How a function's value is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline, with = "Value", extend("enum" = [Self::Value, Self::Content])))]
pub enum Returns {
    /// A string is text, and anything else is JSON.
    #[default]
    Value,
    /// MCP content blocks, resource contents or prompt messages.
    Content,
}

/// Whether a tool runs as a task that the client polls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline, extend("enum" = Self::ALL)))]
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

impl TaskMode {
    const ALL: [Self; 4] = [Self::Preferred, Self::Never, Self::Required, Self::Manual];
}

impl TryFrom<Value> for TaskMode {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let mode = Self::ALL.into_iter().find(|&mode| value == Value::from(mode));
        mode.ok_or_else(|| format!("`task` must be one of {}, not {value}", Value::from_iter(Self::ALL)))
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
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline, extend("type" = ["string", "number"])))]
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

impl Common {
    fn described(name: &str, description: &str) -> Self {
        Self { name: name.into(), description: Some(description.into()), ..Self::default() }
    }

    /// The function behind this entry, if it has one.
    pub fn function_ref(&self) -> Option<FunctionRef> {
        Some(FunctionRef { implementation: self.implementation.clone()?, function: self.function.clone()? })
    }

    /// Adds the variables of the top level. One that the entry lists too is required or secret if either says so.
    pub fn inherit(&mut self, shared: &[Variable]) {
        for variable in shared {
            match self.environment.iter_mut().find(|own| own.name == variable.name) {
                Some(own) => own.merge(variable),
                None => self.environment.push(variable.clone()),
            }
        }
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
        self.http.as_ref().map(Source::Http).or_else(|| self.common.function_ref().map(Source::Function))
    }

    /// Whether it says that it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.common.annotations.as_ref().is_some_and(|hints| hints["readOnlyHint"] == true)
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

    /// The API that a request goes to, with its name: the one that it names, or else the only one.
    pub fn api_of(&self, http: &Http) -> Option<(&str, &Api)> {
        let found = match &http.api {
            Some(name) => self.apis.get_key_value(name),
            None => self.apis.first_key_value().filter(|_| self.apis.len() == 1),
        };
        found.map(|(name, api)| (name.as_str(), api))
    }

    /// The variables that a tool's request needs. They are declared by `apis`, or by the tool's own `auth`.
    pub fn request_variables(&self, tool: &Tool) -> Vec<Variable> {
        let Some(http) = &tool.http else { return Vec::new() };
        self.api_of(http).map(|(name, api)| api.variables(name, http.auth.as_ref())).unwrap_or_default()
    }

    /// Every function, once. A worker's functions are numbered in this order.
    pub fn functions(&self) -> Vec<FunctionRef> {
        let completers = self.resources.iter().map(|resource| &resource.complete);
        let completers = completers.chain(self.prompts.iter().map(|prompt| &prompt.complete)).flatten().cloned();
        let mut seen = std::collections::HashSet::new();
        let all = self.entries().filter_map(Common::function_ref).chain(completers);
        all.filter(|function| seen.insert(function.clone())).collect()
    }

    /// The files that hold its functions and `start`, relative to the package.
    pub fn implementations(&self) -> BTreeSet<String> {
        self.functions().into_iter().chain(self.start.clone()).map(|function| function.implementation).collect()
    }

    /// Gives every entry the variables of the top level and of its API, and every mention of a variable its default.
    pub fn share_environment(&mut self) {
        for index in 0..self.tools.len() {
            let of_request = self.request_variables(&self.tools[index]);
            self.tools[index].common.inherit(&of_request);
        }
        let defaults: HashMap<_, _> =
            self.variables().into_iter().filter_map(|variable| Some((variable.name, variable.default?))).collect();
        // Functions share a process, and so a variable's value.
        let apply_defaults = |variables: &mut [Variable]| {
            for variable in variables {
                variable.default = defaults.get(&variable.name).cloned();
                variable.required &= variable.default.is_none();
            }
        };
        apply_defaults(&mut self.environment);
        let tools = self.tools.iter_mut().map(|tool| &mut tool.common);
        let resources = self.resources.iter_mut().map(|resource| &mut resource.common);
        for entry in tools.chain(resources).chain(self.prompts.iter_mut().map(|prompt| &mut prompt.common)) {
            apply_defaults(&mut entry.environment);
            entry.inherit(&self.environment);
        }
    }

    /// The files that resources serve, relative to the package.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().filter_map(|resource| match resource.source()? {
            Source::File(file) => Some(file),
            Source::Function(_) | Source::Template(_) | Source::Http(_) => None,
        })
    }

    /// Every variable, once: secret if any entry says so, and likewise required unless it has a default.
    pub fn variables(&self) -> Vec<Variable> {
        let (mut merged, mut indices) = (Vec::<Variable>::new(), HashMap::new());
        let of_apis = self.apis.iter().flat_map(|(name, api)| api.variables(name, None));
        let with_own_auth = self.tools.iter().filter(|tool| tool.http.as_ref().is_some_and(|http| http.auth.is_some()));
        let of_requests: Vec<_> = of_apis.chain(with_own_auth.flat_map(|tool| self.request_variables(tool))).collect();
        let listed = self.environment.iter().chain(self.entries().flat_map(|entry| &entry.environment));
        for variable in listed.chain(&of_requests) {
            let index = *indices.entry(&variable.name).or_insert_with(|| {
                merged.push(variable.clone());
                merged.len() - 1
            });
            merged[index].merge(variable);
        }
        merged
    }
}
