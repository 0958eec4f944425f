//! Restates rustc's errors about generated code as mistakes in the user's own function or type.

use crate::package::cargo::CargoPackage;
use crate::package::rust_source::{Callable, Gate, Library};
use crate::util::{files, regex};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use std::path::PathBuf;

const ORIGIN: &str = " // for ";

/// Ends each line of generated `code` with a comment that names the function it is for.
pub(super) fn marked(code: &str, callable: &Callable) -> String {
    let origin = serde_json::json!([callable.function, callable.file.to_string_lossy(), callable.line]);
    code.lines().map(|line| format!("{line}{ORIGIN}{origin}\n")).collect()
}

/// What to show for a diagnostic: rustc's own text, unless it is about a marked line.
pub(super) fn render(diagnostic: &Diagnostic, cargo: &CargoPackage) -> String {
    let origin = diagnostic.spans.iter().filter(|span| span.is_primary).find_map(|span| {
        serde_json::from_str::<(String, PathBuf, usize)>(span.text.first()?.text.rsplit_once(ORIGIN)?.1).ok()
    });
    match origin {
        Some((function, file, line)) => {
            let function = Function { name: function, place: format!("{}:{line}", files::shown(&file)) };
            let Mistake { message, place, help } = function.explain(diagnostic, cargo);
            format!("error: {message}\n  --> {place}\n   = help: {help}\n\n")
        }
        // These point to explanations of errors that may not have been shown.
        None if diagnostic.level == DiagnosticLevel::FailureNote => String::new(),
        None => diagnostic.rendered.clone().unwrap_or_default(),
    }
}

struct Function {
    name: String,
    place: String,
}

struct Mistake {
    message: String,
    place: String,
    help: String,
}

impl Function {
    fn mistake(&self, message: String, help: impl Into<String>) -> Mistake {
        Mistake { message, place: self.place.clone(), help: help.into() }
    }

    fn explain(&self, diagnostic: &Diagnostic, cargo: &CargoPackage) -> Mistake {
        let (name, said) = (&self.name, diagnostic.message.replace("tools::", ""));
        if let Some(found) = regex!(r"`(.+): (?:\w+::)*(Deserialize|Serialize|JsonSchema)\b[^`]*`").captures(&said) {
            return self.missing_derive(&found[1], &found[2], cargo);
        }
        if let Some(found) = regex!("^`(.+)` cannot be (?:shared|sent) between threads").captures(&said) {
            return self.mistake(
                format!("the state of `{name}` holds a `{}`, which threads cannot share", &found[1]),
                "calls run at the same time, so the state must be `Send` and `Sync`: use `Arc` for `Rc`, and `Mutex` \
                 for `RefCell` or around a connection",
            );
        }
        if said.contains("`describe`") {
            let message = format!("the error that `{name}` returns cannot be put into words");
            return self.mistake(message, "implement `Display` for its type, or add `#[derive(Debug)]`");
        }
        if regex!(r"`(\w+::)*\w*(Context|Ctx): (\w+::)*From<").is_match(&said) {
            let message = format!("the context that `{name}` takes is not the `Context` of src/mcp.rs");
            return self.mistake(message, "take `crate::mcp::Context`, or derive `Deserialize` if it is an argument");
        }
        let (why, help) = match diagnostic.code.as_ref().map(|code| code.code.as_str()) {
            Some("E0282" | "E0283" | "E0284") => {
                ("is generic", "call it from a function with concrete types, and name that one")
            }
            Some("E0425" | "E0433" | "E0599") => {
                ("is not in the library as it is built", "check its name, and any `#[cfg]` or macro that it depends on")
            }
            Some("E0603" | "E0624") => ("is not public", "declare it with plain `pub`"),
            Some("E0061") => (
                "comes from a macro or another crate, so the names of its parameters are not known",
                "such a function can take only one struct; call it from a plain function, and name that one",
            ),
            Some("E0597" | "E0716" | "E0521") => (
                "takes a reference that must outlive the call",
                "take an owned value in place of a `'static` reference",
            ),
            _ => {
                let labels = diagnostic.spans.iter().filter(|span| span.is_primary).filter_map(|it| it.label.as_ref());
                let detail: String = labels.map(|label| format!(": {}", label.replace("tools::", ""))).collect();
                let message = format!("the server cannot call `{name}`: {said}{detail}");
                return self.mistake(message, "`cargo mcp explain function-signature` says what a function may take");
            }
        };
        self.mistake(format!("`{name}` {why}"), help)
    }

    fn missing_derive(&self, lacking: &str, derived: &str, cargo: &CargoPackage) -> Mistake {
        let path = lacking.split('<').next().unwrap_or(lacking).trim_start_matches('&');
        let (dependency, flags) =
            if derived == "JsonSchema" { ("schemars", "") } else { ("serde", " --features derive") };
        let message =
            format!("`{lacking}` does not implement `{derived}`, which `{}` ({}) needs", self.name, self.place);
        let is_library = |target: &&cargo_metadata::Target| target.is_lib() || target.is_rlib() || target.is_dylib();
        let library = cargo.package.targets.iter().find(is_library).map(|it| Library::new(it.src_path.clone().into()));
        let is_standard = regex!("^(std|core|alloc)::").is_match(path);
        let Some((place, gate)) = library.filter(|_| !is_standard).and_then(|library| library.find_type(path, derived))
        else {
            let help = format!(
                "enable the `{dependency}` feature of the crate that it is from, or use a type that has `{derived}`"
            );
            return self.mistake(message, help);
        };
        let derive = format!("add `#[derive({dependency}::{derived})]` above it");
        let help = match gate {
            Gate::Needs(features) => format!("add `features: [{}]` to mcp-tools.yaml", features.join(", ")),
            _ if cargo.package.dependencies.iter().any(|it| it.name == dependency) => derive,
            _ => format!("{derive}, and run `cargo add {dependency}{flags}`"),
        };
        Mistake { message, place, help }
    }
}
