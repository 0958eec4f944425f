//! Finds the function that a manifest or a user names.

use super::callable::{Callable, LIBRARY, Parameter, Role, Start};
use super::features::{Features, Gate};
use super::items::{Crate, Definition, Found, Function, ROOT, TypeItem};
use super::names::{join, name_of, segments, split};
use super::passing::Passing;
use super::problem::{Fault, Problem};
use super::resolve::Export;
use super::signature::Signature;
use super::types::Written;
use crate::util::files::shown;
use mcp_tools_runtime::suggest;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Library {
    pub root_file: PathBuf,
    /// False if `crate-type` gives nothing that another crate can use.
    pub is_linkable: bool,
    pub features: Features,
    /// The file and the name of the function that returns the state.
    pub start: Option<(PathBuf, String)>,
    source: OnceCell<Crate>,
    exports: OnceCell<HashMap<Definition, Export>>,
}

/// Whether `source` has `mod name;`.
pub fn declares_module(source: &str, name: &str) -> bool {
    let items = syn::parse_file(source).map(|file| file.items).unwrap_or_default();
    items.iter().any(|item| matches!(item, syn::Item::Mod(it) if name_of(&it.ident) == name && it.content.is_none()))
}

impl Library {
    pub fn new(root_file: PathBuf) -> Self {
        Self { root_file, is_linkable: true, ..Self::default() }
    }

    pub(super) fn source(&self) -> &Crate {
        self.source.get_or_init(|| Crate::read(&self.root_file, &self.features))
    }

    fn export(&self, definition: &Definition) -> Option<&Export> {
        self.exports.get_or_init(|| self.source().exports()).get(definition)
    }

    /// Whether the crate's root has `mod name;`.
    pub fn declares(&self, name: &str) -> bool {
        std::fs::read_to_string(&self.root_file).is_ok_and(|root| declares_module(&root, name))
    }

    /// Whether the library picks its own allocator, of which a program can have only one.
    pub fn sets_allocator(&self) -> bool {
        self.source().sets_allocator
    }

    /// The function at `path` from the crate's root, such as `pricing::quote` or `Store::get`.
    pub fn find(&self, path: &str) -> Result<Callable, Problem> {
        self.callable(&self.root_file, path)
    }

    /// How another crate calls the function that `file` knows as `name`.
    pub fn callable(&self, file: &Path, name: &str) -> Result<Callable, Problem> {
        let (module, path) = (self.module_of(file)?, split(name));
        let state = self.state();
        // `#[cfg]` can give a name several functions, and rustc judges the one that is built.
        let mut found = self.functions(module, &path).into_iter().map(|index| self.check(index, state.as_ref()));
        match found.next() {
            Some(Err(problem)) => found.find(Result::is_ok).unwrap_or(Err(problem)),
            Some(callable) => callable,
            None => self.unseen(module, &path),
        }
    }

    /// How to call `start`, if there is one.
    pub fn start(&self) -> Option<Result<Start, Problem>> {
        let (file, name) = self.start.as_ref()?;
        Some(self.callable(file, name).and_then(|mut callable| {
            if callable.is_seen && !callable.parameters.is_empty() {
                let message = format!("`{name}` ({}) has parameters, but `start` is given nothing", callable.place());
                let help = "call it from a function that has none, which can read its settings from the environment";
                return Err(Problem::new(Fault::Signature, message, help));
            }
            callable.parameters.clear();
            let shared = match self.start_signature().map(|start| start.value()) {
                Some(value) if value.inside("Arc").is_some() => "value",
                Some(value) if value.inside("Box").is_some() => "unbox(value)",
                _ => "std::sync::Arc::new(value)",
            };
            Ok(Start { callable, shared })
        }))
    }

    fn start_signature(&self) -> Option<Signature<'_>> {
        let (file, name) = self.start.as_ref()?;
        Some(self.signature(*self.functions(self.module_of(file).ok()?, &split(name)).first()?))
    }

    /// The type that `start` returns. It is unknown if there is something wrong with that function.
    fn state(&self) -> Option<Written> {
        self.start.is_some().then(|| self.start_signature().map_or(Written::Unknown, |start| start.state()))
    }

    /// Where the type that rustc calls `path` is defined, and whether it derives `derived`.
    pub fn find_type(&self, path: &str, derived: &str) -> Option<(String, Gate)> {
        let (source, path) = (self.source(), split(path));
        let (name, outer) = path.split_last()?;
        let is_in_module = |item: &TypeItem| outer.last() == Some(&source.modules[item.module].name);
        let gate = |item: &TypeItem| self.features.derives(&item.attributes, derived);
        let named = source.types.iter().filter(|item| item.name == *name && !item.is_alias);
        let item = named.min_by_key(|item| (!is_in_module(item), gate(item).is_open()))?;
        Some((format!("{}:{}", shown(&source.modules[item.module].file), item.line), gate(item)))
    }

    fn signature(&self, function: usize) -> Signature<'_> {
        Signature::of(self.source(), &self.source().functions[function])
    }

    fn module_of(&self, file: &Path) -> Result<usize, Problem> {
        let problem = |message: String, help: String| Err(Problem::new(Fault::Module, message, help));
        if !self.is_linkable {
            let message = "the library's `crate-type` lets no Rust program call it";
            return problem(message.into(), "add \"rlib\" to `crate-type` in Cargo.toml".into());
        }
        if !self.root_file.exists() {
            return problem("the package has no library".into(), format!("create {}", shown(&self.root_file)));
        }
        let (source, file) = (self.source(), dunce::canonicalize(file).unwrap_or_else(|_| file.into()));
        let modules = source.modules.iter().enumerate().filter(|(_, it)| it.file == file && it.inline_path.is_empty());
        match modules.min_by_key(|(_, module)| module.gate.distance()) {
            Some((module, _)) if !source.unparsed.contains_key(&file) => return Ok(module),
            _ => self.require_parsed()?,
        }
        let named = file.parent().filter(|_| file.ends_with("mod.rs")).unwrap_or(&file);
        let help = match &*named.file_stem().unwrap_or_default().to_string_lossy() {
            "main" => "move the function from the program into the library".into(),
            stem => format!("declare it with `pub mod {stem};`"),
        };
        problem(format!("{} is not a module of the library", shown(&file)), help)
    }

    fn require_parsed(&self) -> Result<(), Problem> {
        let Some((file, why)) = self.source().unparsed.first_key_value() else { return Ok(()) };
        Err(Problem::new(Fault::Module, format!("{} does not compile: {why}", shown(file)), "`cargo check` shows more"))
    }

    /// A function's name within its file.
    fn local_path(&self, index: usize) -> Vec<String> {
        let (function, signature) = (&self.source().functions[index], self.signature(index));
        let owner = signature.self_type().map(|owner| signature.name(&owner).to_owned());
        let outer = self.source().modules[function.module].inline_path.iter().cloned();
        outer.chain(owner).chain([function.name.clone()]).collect()
    }

    /// The functions that `path` may mean in the file of `module`, the likeliest first.
    fn functions(&self, module: usize, path: &[String]) -> Vec<usize> {
        let source = self.source();
        let Some((name, outer)) = path.split_last() else { return Vec::new() };
        let definitions = |path| source.resolve(module, path).into_iter().map(|found| found.definition);
        let meant: Vec<_> = definitions(path).collect();
        let owners: Vec<_> = definitions(outer).filter_map(|owner| source.written(&owner)).collect();
        let is_meant = |index: usize, function: &Function| {
            let is_here = || source.modules[function.module].file == source.modules[module].file;
            meant.contains(&Definition::Function(index))
                || (function.name == *name
                    && (self.signature(index).self_type().is_some_and(|owner| owners.contains(&owner))
                        || (is_here() && self.local_path(index) == path)))
        };
        let mut found: Vec<_> =
            source.functions.iter().enumerate().filter(|(index, it)| is_meant(*index, it)).collect();
        let is_of_trait = |it: &Function| it.owner.as_ref().is_some_and(|owner| owner.implemented_trait.is_some());
        found.sort_by_key(|(_, function)| (function.gate.distance(), is_of_trait(function)));
        found.into_iter().map(|(index, _)| index).collect()
    }

    fn check(&self, index: usize, state: Option<&Written>) -> Result<Callable, Problem> {
        let (function, signature) = (&self.source().functions[index], self.signature(index));
        let mut callable = Callable {
            file: self.source().modules[function.module].file.clone(),
            function: self.local_path(index).join("::"),
            path: String::new(),
            line: function.signature.ident.span().start().line,
            docs: signature.docs(),
            is_async: signature.is_async(),
            is_seen: true,
            parameters: Vec::new(),
        };
        let subject = format!("`{}` ({})", callable.function, callable.place());
        if !function.is_public {
            return Err(Problem::new(
                Fault::Signature,
                format!("{subject} is not public"),
                "declare it with plain `pub`",
            ));
        }
        require_compiled(&function.gate, &subject)?;
        callable.path = self.public_path(index, &subject)?;
        callable.parameters = signature
            .parameters(state, &self.features)
            .map_err(|(why, help)| Problem::new(Fault::Signature, format!("{subject} {why}"), help))?;
        Ok(callable)
    }

    fn public_path(&self, index: usize, subject: &str) -> Result<String, Problem> {
        let (source, function) = (self.source(), &self.source().functions[index]);
        let name = function.name.clone();
        let Some(owner) = &function.owner else {
            return self.reach(&Definition::Function(index), function.module, &name, subject);
        };
        let reach_type = |index: usize| {
            let item = &source.types[index];
            self.reach(&Definition::Type(index), item.module, &item.name, subject)
        };
        let unreachable = |what: &str| {
            let message = format!("{subject} belongs to a {what} of another crate");
            Problem::new(Fault::Signature, message, "call it from a plain function, and name that one")
        };
        let Some(Written::Own(own)) = self.signature(index).self_type() else { return Err(unreachable("type")) };
        let (own, name) = (reach_type(own)?, join(&[name]));
        let Some(written) = owner.implemented_trait.as_ref().map(segments) else { return Ok(format!("{own}::{name}")) };
        let found = source.resolve(function.module, &written).into_iter().next().map(|found| found.definition);
        let implemented = match found.unwrap_or(Definition::Unseen(written)) {
            Definition::Type(index) => reach_type(index)?,
            Definition::Unseen(path) if path.len() == 1 || matches!(path[0].as_str(), "std" | "core") => join(&path),
            _ => return Err(unreachable("trait")),
        };
        Ok(format!("<{own} as {implemented}>::{name}"))
    }

    /// The public path of the item `name` of `module`, on which the function `subject` depends.
    fn reach(&self, item: &Definition, module: usize, name: &str, subject: &str) -> Result<String, Problem> {
        if let Some(export) = self.export(item) {
            require_compiled(&export.gate, subject)?;
            return Ok(join(&[&[LIBRARY.into()], &export.path[..]].concat()));
        }
        let mut around: Vec<_> = self.source().ancestors(module).filter(|module| module.parent.is_some()).collect();
        around.reverse();
        let Some(private) = around.iter().find(|module| !module.is_public) else {
            let message = format!("{subject} belongs to `{name}`, which is not public");
            return Err(Problem::new(Fault::Signature, message, format!("declare `{name}` with plain `pub`")));
        };
        let path: Vec<_> = around.iter().map(|module| module.name.clone()).chain([name.into()]).collect();
        Err(Problem::new(
            Fault::Module,
            format!("the module `{}` is not public, so {subject} cannot be reached", private.name),
            format!(
                "declare it with `pub mod {};`, or add `pub use {};` to {}",
                private.name,
                join(&path),
                shown(&self.root_file)
            ),
        ))
    }

    /// A function that a macro or another crate may provide is left to rustc. Any other is missing.
    fn unseen(&self, module: usize, path: &[String]) -> Result<Callable, Problem> {
        let (source, written) = (self.source(), path.join("::"));
        let file = &source.modules[module].file;
        let is_path =
            path.iter().all(|segment| syn::parse_str::<syn::Ident>(&join(std::slice::from_ref(segment))).is_ok());
        let known = self.known_names(module, &path[..path.len() - 1]);
        let has_similar = suggest::closest(&written, known.iter().map(String::as_str)).is_some();
        if let Some(export) = self.unseen_export(module, path, has_similar).filter(|_| is_path) {
            require_compiled(&export.gate, &format!("`{written}`"))?;
            let text = std::fs::read_to_string(file).unwrap_or_default();
            let line = text.lines().position(|line| mentions(line, &path[path.len() - 1])).unwrap_or_default() + 1;
            return Ok(Callable {
                file: file.clone(),
                function: written,
                path: join(&[&[LIBRARY.into()], &export.path[..]].concat()),
                line,
                docs: String::new(),
                is_async: false,
                is_seen: false,
                parameters: vec![Parameter {
                    name: String::new(),
                    role: Role::Arguments,
                    passing: Passing::by_value(),
                }],
            });
        }
        self.require_parsed()?;
        let help = suggest::hint(&written, known.iter().map(String::as_str));
        Err(Problem::new(Fault::Missing, format!("{} has no function `{written}`", shown(file)), help))
    }

    fn unseen_export(&self, module: usize, path: &[String], has_similar: bool) -> Option<Export> {
        let source = self.source();
        let name = path.last()?;
        let may_make_it = |module: usize| {
            let is_foreign = |it: &Found| it.is_public && matches!(it.definition, Definition::Unseen(_));
            let calls = &source.modules[module].macro_calls;
            calls.iter().any(|call| mentions(call, name))
                || (!has_similar && (!calls.is_empty() || source.glob_sources(module).iter().any(is_foreign)))
        };
        // The longest part of the path that we can follow decides.
        (0..=path.len()).rev().find_map(|length| {
            let found = source.resolve(module, &path[..length]).into_iter().next()?;
            let is_possible = match found.definition {
                Definition::Unseen(_) => true,
                Definition::Module(inner) => length < path.len() && may_make_it(inner),
                Definition::Type(index) => length < path.len() && may_make_it(source.types[index].module),
                Definition::Function(_) => false,
            };
            let export = self.export(&found.definition).filter(|_| is_possible)?;
            Some(Export { path: [&export.path[..], &path[length..]].concat(), gate: export.gate.clone() })
        })
    }

    /// The functions of the file of `module`, those under `outer` there, and from the root every public one.
    fn known_names(&self, module: usize, outer: &[String]) -> Vec<String> {
        let source = self.source();
        let mut names = std::collections::BTreeSet::new();
        let owners: Vec<_> =
            source.resolve(module, outer).iter().filter_map(|it| source.written(&it.definition)).collect();
        for (index, function) in source.functions.iter().enumerate().filter(|(_, it)| it.gate != Gate::Closed) {
            if self.signature(index).self_type().is_some_and(|owner| owners.contains(&owner)) {
                names.insert(format!("{}::{}", outer.join("::"), function.name));
            } else if source.modules[function.module].file == source.modules[module].file {
                names.insert(self.local_path(index).join("::"));
            } else if let Some(export) = self.export(&Definition::Function(index)).filter(|_| module == ROOT) {
                names.insert(export.path.join("::"));
            }
        }
        names.into_iter().collect()
    }
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
}

fn require_compiled(gate: &Gate, subject: &str) -> Result<(), Problem> {
    let (why, help) = match gate {
        Gate::Open => return Ok(()),
        Gate::Needs(features) => (
            format!("needs the cargo feature `{}`, which is off", features.join("` and `")),
            format!(
                "add `features: [{}]` to mcp-tools.yaml, or pass `--features {}` to `init`",
                features.join(", "),
                features.join(",")
            ),
        ),
        Gate::Closed => ("is left out by its `#[cfg]`".into(), "name a function that a normal build has".into()),
    };
    Err(Problem::new(Fault::Missing, format!("{subject} {why}"), help))
}
