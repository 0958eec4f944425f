//! What keeps two schemas from being compared at all.

use super::annotations::without_annotations;
use super::conjunction::reachable;
use jsonschema::Draft;
use mcp_tools_runtime::schema::Node;
use serde_json::Value;

/// The keyword for whose sake no change from `old` to `new` can be proved safe.
pub(super) fn obstacle(old: &Value, new: &Value) -> Option<&'static str> {
    if Node::root(old).dialect() != Node::root(new).dialect() {
        return Some("$schema");
    }
    let (bare_old, bare_new) = (without_annotations(old), without_annotations(new));
    if refers_to_annotations(old, &bare_old) || refers_to_annotations(new, &bare_new) {
        return Some("$ref");
    }
    if bare_old == bare_new {
        return None;
    }
    unusual_keyword(&bare_old).or_else(|| unusual_keyword(&bare_new))
}

/// Whether a reference leads to something that is lost with the annotations, such as an item of `examples`.
fn refers_to_annotations(schema: &Value, bare: &Value) -> bool {
    let is_lost = |target: Node| bare.pointer(&target.pointer) != Some(&without_annotations(target.value));
    reachable(&[Node::root(schema)]).iter().filter_map(Node::target).any(is_lost)
}

fn unusual_keyword(schema: &Value) -> Option<&'static str> {
    let root = Node::root(schema);
    reachable(std::slice::from_ref(&root)).iter().find_map(|node| {
        if node.dialect() != root.dialect() || node.dialect() == Draft::Unknown {
            return Some("$schema");
        }
        // Where these lead depends on the way that a value took to them.
        let dynamic = ["$dynamicRef", "$recursiveRef"].into_iter();
        // The proof relies on these, and draft 4 ignores them.
        let ignored = ["const", "propertyNames"].into_iter().filter(|_| node.dialect() == Draft::Draft4);
        dynamic.chain(ignored).find(|keyword| node.get(keyword).is_some())
    })
}
