//! The generated code that calls one function. It names none of the package's types, and leaves those to rustc.

use super::mistakes::marked;
use crate::package::rust_source::{Callable, Parameter, Role, Start};
use std::collections::BTreeSet;

/// What the code below needs in scope.
pub(super) const PRELUDE: &str = "
use runtime::worker::{Call, Failure, Function, Outcome, Start, describe::*, returned::*};

fn named(name: &'static str, run: Box<dyn Fn(&mut Call) -> Outcome + Send + Sync>) -> Function {
    Function::new(run).named(name)
}

fn state_reader<T: Send + Sync + 'static>(
    _start: &impl Fn(&mut Call) -> Result<T, Failure>,
) -> fn(&Call) -> Result<std::sync::Arc<T>, Failure> {
    Call::state
}
";

/// Statements that define `start`, and `read_state` for the functions that take the state.
pub(super) fn start(Start { callable, shared }: &Start) -> String {
    let body = finishing(&callable.call(|_, _| String::new()), &format!("Ok({shared})"));
    let code = format!(
        "let start = |call: &mut Call| -> Result<_, Failure> {{
{body}
}};
let read_state = state_reader(&start);
let start = Some(Start::new(start));"
    );
    marked(&code, callable)
}

/// Defines `name`, which takes a call and gives its outcome. No argument that is `offered` may be dropped.
pub(super) fn function(name: &str, callable: &Callable, offered: Option<BTreeSet<String>>) -> String {
    let is_filled = |(_, it): &(usize, &Parameter)| matches!(it.role, Role::Arguments | Role::Named);
    let filled: Vec<_> = callable.parameters.iter().enumerate().filter(is_filled).collect();
    let offered = offered.map_or("None".into(), |names| format!("Some(&{:?})", Vec::from_iter(names)));
    let mut lines = vec![format!("let parameters = call.parameters({offered})?;")];
    if let [(index, only)] = filled[..] {
        lines.push(format!("let value_{index} = parameters.lone({:?});", only.name));
    } else {
        lines.push(format!("parameters.only(&{:?});", Vec::from_iter(filled.iter().map(|(_, it)| &it.name))));
        lines.extend(filled.iter().map(|(index, it)| format!("let value_{index} = parameters.named({:?});", it.name)));
    }
    // A dropped argument comes before other failures, since it is often their cause.
    lines.push("parameters.finish()?;".into());
    let takes_state = callable.parameters.iter().any(|parameter| parameter.role == Role::State);
    lines.extend(takes_state.then(|| "let state = read_state(call)?;".into()));
    let expression = callable.call(|index, parameter| match parameter.role {
        Role::Arguments | Role::Named => format!("value_{index}?"),
        Role::State => "std::sync::Arc::clone(&*state)".into(),
        Role::Context => "call.context().into()".into(),
    });
    lines.push(format!("let outcome = {};\noutcome", finishing(&expression, "call.output(&value)")));
    let body = lines.join("\n");
    // Only a closure can know the state's type. The others are items, which rustc checks and caches one by one.
    let code = match takes_state {
        true => format!("let {name} = move |call: &mut Call| -> Outcome {{\n{body}\n}};"),
        false => format!("fn {name}(call: &mut Call) -> Outcome {{\n{body}\n}}"),
    };
    marked(&code, callable)
}

/// Waits for what `call` returns, and evaluates `success` with its `value`. The `match` keeps alive what is borrowed.
fn finishing(call: &str, success: &str) -> String {
    format!(
        "match {call} {{ returned => {{
    let returned = (&TypeOf::new(&returned)).future_kind().wait(call, returned)?;
    match (&TypeOf::new(&returned)).result_kind().into_result(returned) {{
        Ok(value) => {success},
        Err(error) => Err((&&&&&Described(&error)).describe()),
    }}
}} }}"
    )
}
