//! The tools that a client is offered: those that are switched on, that the flags choose, and that it may use.

use crate::model::caller::Identity;
use crate::model::manifest::Tool;
use crate::state::catalog::{Catalog, Entry};
use crate::state::server::ServerState;
use crate::support::suggest;
use serde_json::Value;
use std::sync::Arc;

pub(crate) fn all<'a>(
    server: &'a ServerState,
    catalog: &'a Catalog,
    caller: &'a Identity,
) -> impl Iterator<Item = &'a Arc<Entry<Tool>>> {
    catalog
        .tools
        .enabled()
        .filter(|tool| server.settings.choice.offers(&tool.spec) && caller.may_use(&tool.spec.common))
}

/// The tool of this name, unless the flags leave it out. Permissions are checked with the call.
pub(crate) fn named(server: &ServerState, name: &str) -> Option<Arc<Entry<Tool>>> {
    server.catalog().tools.get(name).filter(|tool| server.settings.choice.offers(&tool.spec)).cloned()
}

/// Why `caller` gets no tool of this name. It names nothing that the caller may not use.
pub(super) fn refusal(server: &ServerState, caller: &Identity, name: &str) -> String {
    let (catalog, choice) = (server.catalog(), &server.settings.choice);
    let usable = catalog.tools.get(name).filter(|tool| caller.may_use(&tool.spec.common));
    let names = all(server, &catalog, caller).map(|tool| tool.name());
    let hint = match usable.and_then(|tool| choice.excluding_flag(&tool.spec)) {
        Some(flag) => format!("this server was started with `{flag}`, which leaves it out"),
        None if choice.search => suggest::closest(name, names)
            .map_or_else(|| "look for one with `search_tools`".into(), |closest| format!("did you mean `{closest}`?")),
        None => suggest::hint(name, names),
    };
    format!("unknown tool `{name:.200}`; {hint}")
}

/// An object, or a list of objects, without the `x-` keys that are the author's own.
pub(crate) fn without_own_keys(value: &Option<Value>) -> Option<Value> {
    let mut value = value.clone()?;
    let objects = match &mut value {
        Value::Array(items) => items,
        single => std::slice::from_mut(single),
    };
    for object in objects.iter_mut().filter_map(Value::as_object_mut) {
        object.retain(|key, _| !key.starts_with("x-"));
    }
    Some(value)
}
