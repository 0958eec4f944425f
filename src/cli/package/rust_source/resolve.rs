//! Follows paths through modules and `use`, and finds the paths by which another crate reaches an item.

use super::features::Gate;
use super::items::{Binding, Crate, Definition, Found, Module, ROOT, Target};
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

/// A path from the crate's root that another crate may use.
#[derive(Clone, Default)]
pub struct Export {
    pub path: Vec<String>,
    pub gate: Gate,
}

/// The lookups that are under way, since imports may form cycles.
type Trail = Vec<(usize, String)>;

impl Crate {
    /// What `path` means in `module`. A function and a module may share a name, and `#[cfg]` can give it several items.
    pub fn resolve(&self, module: usize, path: &[String]) -> Vec<Found> {
        let mut found = self.follow(module, path, &mut Trail::new());
        found.sort_by_key(|found| found.gate.distance());
        found
    }

    fn follow(&self, module: usize, path: &[String], trail: &mut Trail) -> Vec<Found> {
        let here = |definition| Found { definition, is_public: true, gate: Gate::Open };
        let mut found = vec![here(Definition::Module(module))];
        for name in path {
            let mut next = Vec::new();
            for Found { definition, gate, .. } in found {
                let inside = match (definition, name.as_str()) {
                    (Definition::Module(_), "crate") => vec![here(Definition::Module(ROOT))],
                    (Definition::Module(outer), "self") => vec![here(Definition::Module(outer))],
                    (Definition::Module(outer), "super") => {
                        self.modules[outer].parent.map(Definition::Module).map(here).into_iter().collect()
                    }
                    (Definition::Module(outer), _) => self.look_up(outer, name, trail),
                    (Definition::Unseen(outer), _) => {
                        vec![here(Definition::Unseen([outer, vec![name.clone()]].concat()))]
                    }
                    _ => Vec::new(),
                };
                next.extend(inside.into_iter().map(|inner| Found { gate: gate.and(&inner.gate), ..inner }));
            }
            found = next;
        }
        found
    }

    fn look_up(&self, module: usize, name: &str, trail: &mut Trail) -> Vec<Found> {
        if trail.iter().any(|(open, open_name)| *open == module && open_name == name) {
            return Vec::new();
        }
        let depth = trail.len();
        let found = self.look_up_through_globs(module, name, trail);
        trail.truncate(depth);
        found
    }

    /// Leaves its modules on the trail, so that each is searched once however the globs are tangled.
    fn look_up_through_globs(&self, module: usize, name: &str, trail: &mut Trail) -> Vec<Found> {
        // `pub use search::search` looks up its own name, so only that import is barred while it is followed.
        let mut found = Vec::new();
        for (index, binding) in self.modules[module].names.get(name).into_iter().flatten().enumerate() {
            let key = (module, format!("{name} {index}"));
            if !trail.contains(&key) {
                trail.push(key);
                found.extend(self.bound(module, binding, trail));
                trail.pop();
            }
        }
        // A module does not hide the function of its own name that a glob brings.
        let hides = |own: &Found| own.gate.is_open() && !matches!(own.definition, Definition::Module(_));
        if found.iter().any(hides) {
            return found;
        }
        let has_module = found.iter().any(|own| own.gate.is_open());
        trail.push((module, name.into()));
        for source in self.glob_sources(module) {
            let Definition::Module(inner) = source.definition else { continue };
            if trail.iter().any(|(open, open_name)| *open == inner && open_name == name) {
                continue;
            }
            let brought = self.look_up_through_globs(inner, name, trail).into_iter();
            let visible = brought.filter(|item| !has_module || matches!(item.definition, Definition::Function(_)));
            found.extend(visible.map(|item| Found {
                is_public: item.is_public && source.is_public,
                gate: item.gate.and(&source.gate),
                definition: item.definition,
            }));
        }
        found
    }

    /// What the globs of `module` import from. Public ones come first.
    pub fn glob_sources(&self, module: usize) -> Vec<Found> {
        let Module { globs, glob_sources, .. } = &self.modules[module];
        if let Some(known) = &*glob_sources.borrow() {
            return known.clone();
        }
        // A glob's own path is looked up without this module's globs.
        glob_sources.replace(Some(Vec::new()));
        let mut sources: Vec<_> = globs.iter().flat_map(|glob| self.bound(module, glob, &mut Trail::new())).collect();
        sources.sort_by_key(|source| (!source.is_public, source.gate.distance()));
        glob_sources.replace(Some(sources.clone()));
        sources
    }

    fn bound(&self, module: usize, binding: &Binding, trail: &mut Trail) -> Vec<Found> {
        let own = |definition| Found { definition, is_public: binding.is_public, gate: binding.gate.clone() };
        let path = match &binding.target {
            Target::Item(definition) => return vec![own(definition.clone())],
            Target::Import(path) => path,
        };
        let mut found = self.follow(module, path, trail);
        if found.is_empty() && matches!(path[..], [ref first, ..] if self.modules[ROOT].names.contains_key(first)) {
            // In the 2015 edition, imports start at the root.
            found = self.follow(ROOT, path, trail);
        }
        if found.is_empty() {
            return vec![own(Definition::Unseen(path.clone()))];
        }
        let imported = |item: Found| Found { gate: item.gate.and(&binding.gate), ..own(item.definition) };
        found.into_iter().map(imported).collect()
    }

    /// Every name in `module`, with those that its globs bring.
    pub fn names_in(&self, module: usize) -> BTreeSet<&str> {
        let (mut names, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), vec![module]);
        while let Some(module) = pending.pop() {
            if seen.insert(module) {
                names.extend(self.modules[module].names.keys().map(String::as_str));
                pending.extend(self.glob_sources(module).into_iter().filter_map(|source| match source.definition {
                    Definition::Module(inner) => Some(inner),
                    _ => None,
                }));
            }
        }
        names
    }

    /// For each item that another crate can reach, the shortest of the paths that need the fewest further features.
    pub fn exports(&self) -> HashMap<Definition, Export> {
        let mut exports = HashMap::from([(Definition::Module(ROOT), Export::default())]);
        let mut pending = VecDeque::from([(ROOT, Export::default())]);
        while let Some((module, outer)) = pending.pop_front() {
            for name in self.names_in(module).into_iter().filter(|name| *name != "_") {
                for found in self.look_up(module, name, &mut Trail::new()).into_iter().filter(|found| found.is_public) {
                    let export =
                        Export { path: [&outer.path[..], &[name.into()]].concat(), gate: outer.gate.and(&found.gate) };
                    if exports
                        .get(&found.definition)
                        .is_some_and(|known| known.gate.distance() <= export.gate.distance())
                    {
                        continue;
                    }
                    if let Definition::Module(inner) = found.definition {
                        pending.push_back((inner, export.clone()));
                    }
                    exports.insert(found.definition, export);
                }
            }
        }
        exports
    }
}
