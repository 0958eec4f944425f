//! What syn can tell about a library's functions without building it.

use mcp_tools_runtime::suggest;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::{FnArg, Item, ReturnType, Type, Visibility};

const EXPECTED: &str = "expected `pub [async] fn name([args: Args[, context: Context]]) -> Result<T, E>`";

pub struct Library {
    pub root_file: PathBuf,
    /// False if `crate-type` gives nothing that another crate can use.
    pub is_linkable: bool,
    modules: OnceCell<HashMap<PathBuf, Module>>,
    files: RefCell<HashMap<PathBuf, Rc<Parsed>>>,
}

#[derive(Clone, Default)]
struct Module {
    path: Vec<String>,
    /// The first module in `path` that is not `pub`.
    private: Option<String>,
}

/// The items of a source file that we need, or why it could not be parsed.
type Parsed = Result<Source, String>;

struct Source {
    functions: BTreeMap<String, Result<Shape, Problem>>,
    modules: Vec<syn::ItemMod>,
    sets_allocator: bool,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub is_async: bool,
    /// 0, 1 for the arguments, or 2 for the arguments and a context.
    pub parameters: usize,
}

pub struct Callable {
    /// From the crate's root, such as `math::add`.
    pub path: String,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Module,
    Missing,
    Signature,
}

#[derive(Clone)]
pub struct Problem {
    pub fault: Fault,
    pub message: String,
    pub help: String,
}

fn problem(fault: Fault, message: impl Into<String>, help: impl Into<String>) -> Problem {
    Problem { fault, message: message.into(), help: help.into() }
}

/// `name` as it must be written in source.
pub fn identifier(name: &str) -> String {
    if is_keyword(name) { format!("r#{name}") } else { name.into() }
}

pub fn is_keyword(name: &str) -> bool {
    name == "gen"
        || (syn::parse_str::<syn::Ident>(name).is_err()
            && syn::parse::Parser::parse_str(syn::Ident::parse_any, name).is_ok())
}

/// Whether `source` has `mod name;`. This is for a crate root that is not on disk yet.
pub fn declares_module(source: &str, name: &str) -> bool {
    let items = syn::parse_file(source).map(|file| file.items).unwrap_or_default();
    items.iter().any(|item| matches!(item, Item::Mod(module) if is_file_module(module, name)))
}

fn is_file_module(module: &syn::ItemMod, name: &str) -> bool {
    module.ident.unraw() == name && module.content.is_none()
}

impl Library {
    pub fn new(root_file: PathBuf) -> Self {
        Self { root_file, is_linkable: true, modules: OnceCell::new(), files: RefCell::default() }
    }

    fn source(&self, file: &Path) -> Rc<Parsed> {
        let parse = || {
            let text = std::fs::read_to_string(file).map_err(|error| error.to_string())?;
            let syntax =
                syn::parse_file(&text).map_err(|error| format!("{error}, at line {}", error.span().start().line))?;
            let (mut functions, mut modules) = (BTreeMap::new(), Vec::new());
            let own_types = syntax.items.iter().filter_map(|item| match item {
                Item::Struct(item) => Some(item.ident.to_string()),
                Item::Enum(item) => Some(item.ident.to_string()),
                _ => None,
            });
            let own_types: HashSet<_> = own_types.collect();
            for item in syntax.items {
                match item {
                    Item::Fn(function) => {
                        // `#[cfg]` can give a name several functions, and rustc judges the one that is built.
                        let name = function.sig.ident.unraw().to_string();
                        if !functions.get(&name).is_some_and(Result::is_ok) {
                            functions.insert(name, shape(&function, &own_types));
                        }
                    }
                    Item::Mod(module) => modules.push(module),
                    _ => {}
                }
            }
            Ok(Source { functions, modules, sets_allocator: text.contains("#[global_allocator]") })
        };
        self.files.borrow_mut().entry(file.into()).or_insert_with(|| Rc::new(parse())).clone()
    }

    /// Whether the crate's root has `mod name;`.
    pub fn declares(&self, name: &str) -> bool {
        let root = self.source(&self.root_file);
        root.iter().flat_map(|root| &root.modules).any(|module| is_file_module(module, name))
    }

    /// Whether the library picks its own allocator, of which a program can have only one.
    pub fn sets_allocator(&self) -> bool {
        self.files.borrow().values().any(|parsed| parsed.iter().any(|source| source.sets_allocator))
    }

    /// The first file that could not be parsed among those that were looked at, and why.
    fn unparsed(&self) -> Option<String> {
        let files = self.files.borrow();
        let broken = files.iter().filter_map(|(file, parsed)| Some((file, parsed.as_ref().as_ref().err()?)));
        broken.min().map(|(file, why)| format!("{} does not compile: {why}", crate::util::files::shown(file)))
    }

    fn add_file(&self, file: &Path, children: &Path, module: Module, found: &mut HashMap<PathBuf, Module>) {
        let Ok(file) = dunce::canonicalize(file) else { return };
        if found.get(&file).is_some_and(|known| known.private.is_none() || module.private.is_some()) {
            return;
        }
        found.insert(file.clone(), module.clone());
        // The generated file is large, and has no modules.
        if module.path != ["mcp"]
            && let Ok(source) = &*self.source(&file)
        {
            self.add_modules(source.modules.iter(), file.parent().unwrap_or(children), children, &module, found);
        }
    }

    /// `#[path]` is relative to `beside`, and other modules are found in `children`.
    fn add_modules<'a>(
        &self,
        declared: impl Iterator<Item = &'a syn::ItemMod>,
        beside: &Path,
        children: &Path,
        parent: &Module,
        found: &mut HashMap<PathBuf, Module>,
    ) {
        for declaration in declared {
            let name = declaration.ident.unraw().to_string();
            let mut module = parent.clone();
            module.path.push(name.clone());
            module.private =
                module.private.or_else(|| (!matches!(declaration.vis, Visibility::Public(_))).then(|| name.clone()));
            let folder = children.join(&name);
            if let Some((_, items)) = &declaration.content {
                let inner: Vec<_> = items
                    .iter()
                    .filter_map(|item| if let Item::Mod(inner) = item { Some(inner) } else { None })
                    .collect();
                self.add_modules(inner.into_iter(), &folder, &folder, &module, found);
            } else if let Some(file) = path_attribute(declaration).map(|path| beside.join(path)) {
                self.add_file(&file, file.parent().unwrap_or(beside), module, found);
            } else {
                let flat = children.join(format!("{name}.rs"));
                self.add_file(&if flat.exists() { flat } else { folder.join("mod.rs") }, &folder, module, found);
            }
        }
    }

    /// How to call the function `name` of `file`, from another crate.
    pub fn callable(&self, file: &Path, name: &str) -> Result<Callable, Problem> {
        if !self.is_linkable {
            return Err(problem(
                Fault::Module,
                "the library's `crate-type` lets no Rust program call it",
                "add \"rlib\" to `crate-type` in Cargo.toml",
            ));
        }
        let modules = self.modules.get_or_init(|| {
            let mut found = HashMap::new();
            self.add_file(
                &self.root_file,
                self.root_file.parent().unwrap_or(Path::new("")),
                Module::default(),
                &mut found,
            );
            found
        });
        let file = dunce::canonicalize(file).unwrap_or_else(|_| file.into());
        let (source, shown) = (self.source(&file), || crate::util::files::shown(&file));
        let (Some(module), Ok(source)) = (modules.get(&file), &*source) else {
            let named = file.parent().filter(|_| file.ends_with("mod.rs")).unwrap_or(&file);
            let stem = named.file_stem().unwrap_or_default().to_string_lossy();
            return Err(match self.unparsed() {
                _ if !self.root_file.exists() => problem(
                    Fault::Module,
                    "the package has no library",
                    format!("create {}", crate::util::files::shown(&self.root_file)),
                ),
                Some(why) => problem(Fault::Module, why, "`cargo check` shows more"),
                None => problem(
                    Fault::Module,
                    format!("{} is not a module of the library", shown()),
                    match &*stem {
                        "main" => "move the function from the program into the library".into(),
                        _ => format!("declare it with `pub mod {stem};`"),
                    },
                ),
            });
        };
        if let Some(private) = &module.private {
            return Err(problem(
                Fault::Module,
                format!("the module `{private}` is not public"),
                format!("declare it with `pub mod {private};`"),
            ));
        }
        let name = name.strip_prefix("r#").unwrap_or(name);
        let shape = source.functions.get(name).ok_or_else(|| {
            problem(
                Fault::Missing,
                format!("{} has no function `{name}`", shown()),
                suggest::hint(name, source.functions.keys().map(String::as_str)),
            )
        })?;
        let path: Vec<_> = module.path.iter().map(String::as_str).chain([name]).map(identifier).collect();
        Ok(Callable { path: path.join("::"), shape: shape.clone()? })
    }
}

fn path_attribute(module: &syn::ItemMod) -> Option<String> {
    let attribute = module.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

fn type_name(written: &Type) -> Option<String> {
    if let Type::Path(path) = written { Some(path.path.segments.last()?.ident.to_string()) } else { None }
}

fn shape(function: &syn::ItemFn, own_types: &HashSet<String>) -> Result<Shape, Problem> {
    let is_plainly_no_result = |name: String| {
        let standard =
            "String Vec Option HashMap BTreeMap Value bool f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize";
        own_types.contains(&name) || standard.split(' ').any(|other| other == name)
    };
    let (signature, name) = (&function.sig, &function.sig.ident);
    let line = name.span().start().line;
    let wrong = |why: &str| Err(problem(Fault::Signature, format!("`{name}` (line {line}) {why}"), EXPECTED));
    let types: Vec<&Type> = signature
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(input) = input { Some(&*input.ty) } else { None })
        .collect();
    let returned = if let ReturnType::Type(_, returned) = &signature.output { Some(&**returned) } else { None };
    let returns_future = match returned {
        Some(Type::ImplTrait(opaque)) => opaque.bounds.iter().any(|bound| {
            let syn::TypeParamBound::Trait(bound) = bound else { return false };
            bound.path.segments.last().is_some_and(|last| last.ident.to_string().ends_with("Future"))
        }),
        other => other.and_then(type_name).is_some_and(|name| name == "Pin" || name.ends_with("BoxFuture")),
    };
    if !matches!(function.vis, Visibility::Public(_)) {
        return Err(problem(
            Fault::Signature,
            format!("`{name}` (line {line}) is not public"),
            "declare it with plain `pub`",
        ));
    }
    if matches!(signature.safety, syn::Safety::Unsafe(_)) {
        return wrong("is unsafe");
    }
    if signature.generics.type_params().next().is_some()
        || signature.generics.const_params().next().is_some()
        || types.iter().any(|input| matches!(input, Type::ImplTrait(_)))
    {
        return wrong("is generic");
    }
    if types.iter().any(|input| matches!(input, Type::Reference(_))) {
        return wrong("takes a reference, where it must own its parameters");
    }
    let is_context = |input: &Type| type_name(input).is_some_and(|name| name.ends_with("Context") || name == "Ctx");
    match types[..] {
        [_, _, _, ..] => return wrong("has more than two parameters; put the arguments in one struct"),
        [_, second] if !is_context(second) => {
            return wrong("has a second parameter that is not a `Context`; put the arguments in one struct");
        }
        [only] if type_name(only).is_some_and(|name| name == "Context") => {
            return wrong("takes a `Context` without arguments before it");
        }
        _ => {}
    }
    if !returns_future && returned.and_then(type_name).is_none_or(is_plainly_no_result) {
        return wrong("does not return a `Result`");
    }
    Ok(Shape { is_async: signature.asyncness.is_some() || returns_future, parameters: types.len() })
}
