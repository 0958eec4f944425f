//! The handle through which a server is made and changed.

use crate::model::settings::Settings;
use crate::state::catalog::EntryKind;
use crate::state::package::Package;
use crate::state::server::{Change, ServerState};
use crate::support::invalid;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// An MCP server. Clones share everything, so one can change what is offered while another serves.
#[derive(Clone)]
pub struct Server {
    pub(super) state: Arc<ServerState>,
}

/// While one of these lives, new calls wait.
pub struct Hold(Arc<ServerState>);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.holds.send_modify(|holds| *holds -= 1);
    }
}

impl Server {
    /// A server for a package. Its worker, if it has one, starts when serving does.
    pub fn for_package(package: Package, settings: Settings) -> Self {
        let state = ServerState::new(settings);
        *state.catalog_mut() = state.catalog_of(package);
        Self { state }
    }

    /// As [`Server::for_package`], where the package's variables choose its tools too. An unknown tag is an error.
    pub fn configured(package: Package, settings: Settings) -> io::Result<Self> {
        let choice = settings.choice.completed(&package.manifest, &package.environment).map_err(invalid)?;
        Ok(Self::for_package(package, Settings { choice, ..settings }))
    }

    /// Starts the package's worker and waits until it has loaded every function, but not for its `start`.
    pub async fn loaded(&self) -> Result<(), String> {
        let supervisor = self.state.catalog().supervisor.clone();
        match supervisor {
            Some(supervisor) => supervisor.loaded().await,
            None => Ok(()),
        }
    }

    /// Whether `start` succeeded in the latest worker, once it has ended there.
    pub async fn has_started(&self) -> bool {
        let supervisor = self.state.catalog().supervisor.clone();
        match supervisor {
            Some(supervisor) => supervisor.has_started().await,
            None => !self.state.awaits_start(),
        }
    }

    /// Keeps up to a minute of waiting for `start` out of a call's time limit, for a server that lives for a few calls.
    pub fn excuse_start(&self) {
        self.state.excuses_start.store(true, Relaxed);
    }

    /// Waits until every function has been loaded and the package's `start` has succeeded.
    pub async fn ready(&self) -> Result<(), String> {
        self.state.ready().await
    }

    /// Serves `package` from now on, once its worker is up. If that fails, or loading takes a minute, the old one stays.
    ///
    /// Running calls finish on the old worker, and changed lists are announced.
    pub async fn replace(&self, package: Package) -> Result<(), String> {
        self.state.settings.choice.check_tags(&package.manifest)?;
        let new = self.state.catalog_of(package);
        if let Some(supervisor) = &new.supervisor {
            let old = self.state.catalog().supervisor.clone();
            supervisor.ready_to_replace(old.as_deref()).await?;
        }
        let old = std::mem::replace(&mut *self.state.catalog_mut(), new);
        let new = self.state.catalog();
        let unchanged = [
            (EntryKind::Tool, old.tools.lists_the_same_as(&new.tools)),
            (EntryKind::Resource, old.resources.lists_the_same_as(&new.resources)),
            (EntryKind::Prompt, old.prompts.lists_the_same_as(&new.prompts)),
        ];
        for (kind, _) in unchanged.into_iter().filter(|(_, same)| !same) {
            self.state.announce(Change::List(kind));
        }
        Ok(())
    }

    /// Makes new calls wait until the result is dropped.
    pub fn hold(&self) -> Hold {
        self.state.holds.send_modify(|holds| *holds += 1);
        Hold(self.state.clone())
    }

    /// Tells the resource's subscribers that it has changed.
    pub fn resource_changed(&self, uri: &str) {
        self.state.announce(Change::Resource(uri.into()));
    }

    /// Tells clients why the server is not what its sources say. That holds until the next [`Server::replace`].
    pub fn report_stale(&self, problem: &str) {
        let problem = self.state.secrets.mask(problem).into_owned();
        self.state.catalog_mut().stale = Some(problem.clone());
        self.state.announce(Change::Problem(problem));
    }

    /// Drops the state and lets the worker run its exit handlers, within a few seconds, and waits until it has gone.
    pub async fn shut_down_worker(&self) {
        let starter = self.state.catalog().starter.clone();
        if let Some(starter) = starter {
            starter.shut_down().await;
        }
        let supervisor = self.state.catalog().supervisor.clone();
        if let Some(supervisor) = supervisor {
            supervisor.shut_down().await;
        }
    }

    /// Kills the worker and whatever it started, once what it printed has been passed on.
    pub fn stop_worker(&self) {
        if let Some(supervisor) = &self.state.catalog().supervisor {
            supervisor.stop();
        }
    }
}
