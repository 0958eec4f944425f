//! The state that all of a server's connections share.

use super::admission::Admission;
use super::catalog::{Catalog, EntryKind};
use super::metrics::Metrics;
use super::package::Package;
use super::tasks::Tasks;
use crate::executor::Hooks;
use crate::model::settings::{LogFormat, Settings};
use crate::support::secrets::Secrets;
use crate::support::stderr;
use rmcp::model::RequestStateCodec;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;
use tokio::sync::{broadcast, watch};

pub(crate) struct ServerState {
    pub settings: Settings,
    pub secrets: Secrets,
    pub hooks: Arc<Hooks>,
    pub changes: broadcast::Sender<Change>,
    pub admission: Admission,
    pub tasks: Arc<Tasks>,
    pub state_codec: OnceLock<RequestStateCodec>,
    pub metrics: OnceLock<Metrics>,
    pub log_format: OnceLock<LogFormat>,
    /// New calls wait while this is above zero, as during a reload.
    pub holds: watch::Sender<usize>,
    /// Whether a call's time limit begins only once `start` has ended.
    pub excuses_start: AtomicBool,
    served_tools: Vec<globset::GlobMatcher>,
    catalog: RwLock<Catalog>,
}

/// Something that connected clients are told.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    List(EntryKind),
    Resource(String),
    Problem(String),
}

impl ServerState {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (secrets, changes) = (Secrets::default(), broadcast::Sender::new(256));
        let subscribers = changes.clone();
        let resource_changed = Box::new(move |uri: &str| {
            let _ = subscribers.send(Change::Resource(uri.into()));
        });
        Arc::new(Self {
            admission: Admission::new(settings.limits.max_calls.max(1) as usize),
            served_tools: settings.tools.iter().map(globset::Glob::compile_matcher).collect(),
            hooks: Arc::new(Hooks {
                resource_changed,
                secrets: secrets.clone(),
                size_limit: settings.limits.max_message_bytes,
                quick_jobs: OnceLock::new(),
            }),
            settings,
            secrets,
            changes,
            catalog: RwLock::default(),
            tasks: Tasks::new(),
            state_codec: OnceLock::new(),
            metrics: OnceLock::new(),
            log_format: OnceLock::new(),
            holds: watch::Sender::new(0),
            excuses_start: AtomicBool::new(false),
        })
    }

    /// The catalog that this server would offer for `package`.
    pub fn catalog_of(&self, package: Package) -> Catalog {
        Catalog::new(package, &self.hooks, |name| self.serves_tool(name))
    }

    pub fn serves_tool(&self, name: &str) -> bool {
        self.served_tools.is_empty() || self.served_tools.iter().any(|glob| glob.is_match(name))
    }

    /// A variable of the package's environment, if it is set.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.catalog().environment.get(name)
    }

    /// One of the bridge's own credentials, which is masked from now on.
    pub fn credential(&self, name: &str) -> Option<String> {
        self.variable(name).inspect(|value| self.secrets.add(value))
    }

    pub fn catalog(&self) -> RwLockReadGuard<'_, Catalog> {
        self.catalog.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn catalog_mut(&self) -> RwLockWriteGuard<'_, Catalog> {
        self.catalog.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn announce(&self, change: Change) {
        // Failing only means that nobody is listening.
        let _ = self.changes.send(change);
    }

    /// Waits until no call is in flight.
    pub async fn until_idle(&self) {
        while !self.admission.is_idle() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub async fn until_not_held(&self) {
        if *self.holds.borrow() > 0 {
            let _ = self.holds.subscribe().wait_for(|holds| *holds == 0).await;
        }
    }

    /// Under `--debug`, logs a message that arrived (`<-`) or left (`->`).
    pub fn trace(&self, arrow: &str, message: &[u8]) {
        if self.settings.debug {
            stderr::line(format_args!("{arrow} {}", self.secrets.mask(String::from_utf8_lossy(message).trim())));
        }
    }
}
