//! Registering tools, resources and prompts from closures.

use super::context::Context;
use super::server::Server;
use crate::executor::Target;
use crate::model::manifest::{Prompt, Resource, Tool};
use crate::model::settings::Settings;
use crate::state::catalog::{Entry, EntryKind, Spec};
use crate::state::server::{Change, ServerState};
use crate::support::invalid;
use crate::worker::{Failure, Function};
use serde::{Serialize, de::DeserializeOwned};
use std::fmt::Display;
use std::io;
use std::sync::Arc;

type Registration = Box<dyn FnOnce(&Server) -> io::Result<()> + Send>;

/// Collects what a [`Server`] starts with.
pub struct Builder {
    info: serde_json::Value,
    instructions: Option<String>,
    settings: Settings,
    registrations: Vec<Registration>,
}

impl Builder {
    /// Sets what the model is told about the server.
    pub fn instructions(self, instructions: &str) -> Self {
        Self { instructions: Some(instructions.into()), ..self }
    }

    /// Sets permissions, limits and debugging.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Makes the server, or names the first entry whose schema or template is not valid.
    pub fn build(self) -> io::Result<Server> {
        let server = Server { state: ServerState::new(self.settings) };
        server.state.catalog_mut().info = self.info;
        server.state.catalog_mut().instructions = self.instructions;
        self.registrations.into_iter().try_for_each(|register| register(&server))?;
        Ok(server)
    }
}

macro_rules! registration {
    ($spec:ident, $register:ident, $add:ident, $remove:ident, $takes:literal) => {
        impl Builder {
            #[doc = concat!("Registers a ", stringify!($register), ". The closure takes ", $takes, ".")]
            pub fn $register<A: DeserializeOwned, T: Serialize, E: Display>(
                mut self,
                spec: $spec,
                function: impl AsyncFn(A, Context) -> Result<T, E> + Send + Sync + 'static,
            ) -> Self {
                let function = wrap(function);
                self.registrations.push(Box::new(move |server| server.add(spec, function)));
                self
            }
        }

        impl Server {
            #[doc = concat!("Adds or replaces a ", stringify!($register), ", and tells connected clients.")]
            pub fn $add<A: DeserializeOwned, T: Serialize, E: Display>(
                &self,
                spec: $spec,
                function: impl AsyncFn(A, Context) -> Result<T, E> + Send + Sync + 'static,
            ) -> io::Result<()> {
                self.add(spec, wrap(function))
            }

            #[doc = concat!("Removes a ", stringify!($register), " by name, and returns whether there was one.")]
            pub fn $remove(&self, name: &str) -> bool {
                let removed = $spec::entries(&mut self.state.catalog_mut()).remove(name);
                if removed {
                    self.state.announce(Change::List(EntryKind::$spec));
                }
                removed
            }
        }
    };
}

registration!(Tool, tool, add_tool, remove_tool, "the checked arguments");
registration!(Resource, resource, add_resource, remove_resource, "the URI template's variables");
registration!(Prompt, prompt, add_prompt, remove_prompt, "the prompt's arguments");

fn wrap<A: DeserializeOwned, T: Serialize, E: Display>(
    function: impl AsyncFn(A, Context) -> Result<T, E> + Send + Sync + 'static,
) -> Function {
    Function::new(move |call| {
        let future = function(call.arguments()?, call.context().into());
        let value = call.block_on(future)?.map_err(|error| Failure::new(format!("{error:#}")))?;
        call.output(&value)
    })
}

impl Server {
    /// Starts describing a server whose functions are closures.
    pub fn builder(name: &str, version: &str) -> Builder {
        let info = serde_json::json!({ "name": name, "version": version });
        Builder { info, instructions: None, settings: Settings::default(), registrations: Vec::new() }
    }

    fn add<T: Spec>(&self, spec: T, function: Function) -> io::Result<()> {
        self.state.catalog().environment.add_secrets(&spec.common().environment, &self.state.secrets);
        let entry = Entry::new(spec, Some(Target::InProcess(Arc::new(function), None)), None);
        entry.compiled().map_err(invalid)?;
        if T::KIND != EntryKind::Tool || self.state.serves_tool(entry.name()) {
            T::entries(&mut self.state.catalog_mut()).put(entry);
            self.state.announce(Change::List(T::KIND));
        }
        Ok(())
    }
}
