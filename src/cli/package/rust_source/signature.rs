//! Gives each parameter of a function its role, or says why no server can call it.

use super::callable::{Parameter, Role};
use super::features::{Features, Gate, text_value};
use super::items::{Crate, Function};
use super::names::name_of;
use super::passing::Passing;
use super::types::{Scope, Written};
use syn::{FnArg, Pat, ReceiverKind, ReturnType};

/// What is wrong with a function, as the end of a sentence about it, and the way out.
pub type Objection = (String, String);

pub struct Signature<'a> {
    function: &'a Function,
    scope: Scope<'a>,
}

impl<'a> Signature<'a> {
    pub fn of(source: &'a Crate, function: &'a Function) -> Self {
        let self_type = function.owner.as_ref().map(|owner| &owner.self_type);
        let generics = Some(&function.signature.generics);
        Self { function, scope: Scope { source, module: function.module, self_type, generics } }
    }

    pub fn self_type(&self) -> Option<Written> {
        self.scope.self_type.map(|written| self.scope.read(written))
    }

    pub fn docs(&self) -> String {
        let comments = self.function.attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let text = comments.filter_map(|comment| text_value(&comment.meta)).collect::<Vec<_>>().join("\n");
        let lines: Vec<_> = text.lines().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()).collect();
        lines.join("\n").trim().into()
    }

    fn returned(&self) -> Written {
        match &self.function.signature.output {
            ReturnType::Type(_, returned) => self.scope.read(returned),
            ReturnType::Default => Written::Unknown,
        }
    }

    pub fn is_async(&self) -> bool {
        self.function.signature.asyncness.is_some() || future_output(&self.returned()).is_some()
    }

    /// What it gives when it has finished and succeeded.
    pub fn value(&self) -> Written {
        let returned = self.returned();
        let mut given = future_output(&returned).unwrap_or(&returned);
        if let Some((name, [value, ..])) = given.other()
            && (name.ends_with("Result") || name == "Fallible")
        {
            given = value;
        }
        given.clone()
    }

    /// The type of the state, if this function is `start`.
    pub fn state(&self) -> Written {
        let value = self.value();
        value.inside("Arc").or(value.inside("Box")).unwrap_or(&value).clone()
    }

    pub fn parameters(&self, state: Option<&Written>, features: &Features) -> Result<Vec<Parameter>, Objection> {
        let signature = &self.function.signature;
        if matches!(signature.safety, syn::Safety::Unsafe(_)) {
            return Err(("is unsafe".into(), "call it from a safe function, and name that one".into()));
        }
        let mut inputs = Vec::new();
        for input in &signature.inputs {
            match input {
                FnArg::Receiver(receiver) => inputs.push(("self".into(), self.receiver(receiver, state)?)),
                FnArg::Typed(input) if features.gate(&input.attrs).is_open() => {
                    let name =
                        if let Pat::Ident(pattern) = &*input.pat { name_of(&pattern.ident) } else { String::new() };
                    inputs.push((name, self.scope.read(&input.ty)));
                }
                FnArg::Typed(_) => {}
            }
        }
        let has_type_parameters = signature.generics.type_params().next().is_some();
        if self.function.owner.as_ref().is_some_and(|owner| owner.is_generic)
            || signature.generics.const_params().next().is_some()
            || (has_type_parameters && inputs.is_empty())
        {
            return Err(generic());
        }
        let mut parameters = Vec::new();
        for (index, (name, written)) in inputs.iter().enumerate() {
            let (role, passing) = if let Some(passing) = self.as_state(written, state)? {
                (Role::State, passing)
            } else {
                let is_context = self.is_context(written, index > 0 && index + 1 == inputs.len(), features);
                (if is_context { Role::Context } else { Role::Named }, Passing::of(written).ok_or_else(generic)?)
            };
            parameters.push(Parameter { name: name.trim_start_matches('_').into(), role, passing });
        }
        let mut filled: Vec<_> = parameters.iter_mut().zip(&inputs).filter(|(it, _)| it.role == Role::Named).collect();
        match &mut filled[..] {
            [(only, (_, written))] if !written.is_plain() => only.role = Role::Arguments,
            several if several.iter().any(|(parameter, _)| parameter.name.is_empty()) => {
                let help = "give each parameter the name of its argument, or put the arguments in one struct";
                return Err(("has a parameter without a name".into(), help.into()));
            }
            _ => {}
        }
        Ok(parameters)
    }

    /// The type of `self`, which must be the state.
    fn receiver(&self, receiver: &syn::Receiver, state: Option<&Written>) -> Result<Written, Objection> {
        let own = self.self_type().unwrap_or(Written::Unknown);
        let written = match &receiver.kind {
            ReceiverKind::Reference(_, _, mutable) => {
                Written::Reference { is_mutable: mutable.is_some(), to: own.clone().into() }
            }
            ReceiverKind::Typed(_, written) => self.scope.read(written),
            _ => own.clone(),
        };
        let name = self.name(&own);
        if matches!(written, Written::Reference { is_mutable: true, .. }) {
            return Err(("takes `&mut self`, but calls share the state and run at the same time".into(), SHARE.into()));
        }
        if written == own || written.inside("Box").is_some() {
            return Err(("takes `self` by value, which would use up the state".into(), "take `&self`".into()));
        }
        match state {
            // A type that we cannot see into may be an alias of this one.
            Some(state) if *state == own || !matches!(state, Written::Own(_)) => Ok(written),
            Some(state) => Err((
                format!("is a method of `{name}`, but `start` returns `{}`", self.name(state)),
                format!("call it from a function that takes `&{}`, and name that one", self.name(state)),
            )),
            None => Err((
                "is a method, but the manifest has no `start` to make its `self`".into(),
                format!(
                    "name a function that returns a `{name}`: pass `--start {name}::new` to `init`, or add \
                     `start: {{ implementation: FILE, function: \"{name}::new\" }}` to the manifest"
                ),
            )),
        }
    }

    /// How the state is passed, if that is what a parameter takes.
    fn as_state(&self, written: &Written, state: Option<&Written>) -> Result<Option<Passing>, Objection> {
        const SHARED: &str = "std::sync::Arc<_>";
        let has_receiver = matches!(self.function.signature.inputs.first(), Some(FnArg::Receiver(_)));
        let own = self.self_type().filter(|_| has_receiver);
        let Some(state) = own.as_ref().or(state).filter(|state| **state != Written::Unknown) else { return Ok(None) };
        let is_shared = |written: &Written| written.inside("Arc") == Some(state);
        Ok(match written {
            Written::Reference { is_mutable: true, to } if **to == *state => {
                return Err((
                    "takes the state by `&mut`, but calls share it and run at the same time".into(),
                    SHARE.into(),
                ));
            }
            Written::Reference { to, .. } if **to == *state => Some(Passing::new("&*", SHARED, "")),
            Written::Reference { to, .. } if is_shared(to) => Some(Passing::new("&", SHARED, "")),
            shared if is_shared(shared) => Some(Passing::new("", SHARED, "")),
            Written::Own(_) if written == state => {
                return Err((
                    "takes the state by value, which would use it up".into(),
                    "take a reference to it".into(),
                ));
            }
            _ => None,
        })
    }

    /// `Context` is one anywhere. Similar names are one only in the last place, after other parameters.
    fn is_context(&self, written: &Written, is_in_last_place: bool, features: &Features) -> bool {
        let written = written.without_reference();
        if let Written::Own(index) = written
            && features.derives(&self.scope.source.types[*index].attributes, "Deserialize") != Gate::Closed
        {
            return false;
        }
        let name = self.name(written);
        name == "Context" || (is_in_last_place && (name.ends_with("Context") || name == "Ctx"))
    }

    pub fn name<'b>(&'b self, written: &'b Written) -> &'b str {
        match written {
            Written::Own(index) => &self.scope.source.types[*index].name,
            other => other.other().map_or("_", |(name, _)| name),
        }
    }
}

const SHARE: &str = "take a shared reference, and keep what changes in a `Mutex` or an `RwLock`";

fn generic() -> Objection {
    ("is generic".into(), "call it from a function with concrete types, and name that one".into())
}

/// What a future gives, if `written` is plainly one.
fn future_output(written: &Written) -> Option<&Written> {
    match written {
        Written::Opaque(traits) => traits.iter().find_map(future_output),
        Written::Other(name, inner) if matches!(name.as_str(), "Pin" | "Box" | "dyn") => future_output(inner.first()?),
        Written::Other(name, inner) if name.ends_with("Future") => Some(inner.first().unwrap_or(&Written::Unknown)),
        _ => None,
    }
}
