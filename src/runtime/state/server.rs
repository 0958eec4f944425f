//! The state that all of a server's connections share.

use crate::call::tasks::Tasks;
use crate::model::environment;
use crate::model::settings::{HttpOptions, LogFormat, ServeOptions, Settings, Transport};
use crate::state::catalog::{Catalog, Kind, Package};
use crate::state::metrics::{self, Metrics};
use crate::support::stderr;
use crate::worker::scheduler::{self, Job};
use clap::ValueEnum;
use rmcp::model::RequestStateCodec;
use std::io;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, broadcast, mpsc, watch};

/// An MCP server. Clones share everything, so one can change what is offered while another serves.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

#[doc(hidden)]
pub struct Shared {
    pub(crate) settings: Settings,
    served_tools: Vec<globset::GlobMatcher>,
    catalog: RwLock<Catalog>,
    pub(crate) changes: broadcast::Sender<Change>,
    pub(crate) call_permits: Arc<Semaphore>,
    pub(crate) tasks: Tasks,
    pub(crate) state_codec: OnceLock<RequestStateCodec>,
    pub(crate) metrics: OnceLock<Metrics>,
    /// Where quick functions go, if the protocol's thread takes them.
    pub(crate) quick_jobs: OnceLock<mpsc::UnboundedSender<Job>>,
    holds: watch::Sender<usize>,
}

impl std::ops::Deref for Server {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

#[derive(Clone)]
pub(crate) struct WeakServer(Weak<Shared>);

impl WeakServer {
    pub fn upgrade(&self) -> Option<Server> {
        self.0.upgrade().map(Server)
    }
}

/// Something that connected clients are told.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    List(Kind),
    Resource(String),
    Problem(String),
}

/// While one of these lives, new calls wait.
pub struct Hold(Server);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.holds.send_modify(|holds| *holds -= 1);
    }
}

impl Server {
    pub(crate) fn empty(settings: Settings) -> Self {
        Self(Arc::new(Shared {
            call_permits: Arc::new(Semaphore::new(settings.limits.max_calls as usize)),
            served_tools: settings.tools.iter().map(globset::Glob::compile_matcher).collect(),
            settings,
            catalog: RwLock::default(),
            changes: broadcast::Sender::new(256),
            tasks: Tasks::default(),
            state_codec: OnceLock::new(),
            metrics: OnceLock::new(),
            quick_jobs: OnceLock::new(),
            holds: watch::Sender::new(0),
        }))
    }

    /// A server for a package. Its worker, if it has one, starts when serving does.
    pub fn for_package(package: Package, settings: Settings) -> Self {
        let server = Self::empty(settings);
        *server.catalog_mut() = Catalog::new(&server, package);
        server
    }

    /// Starts the package's worker and waits until it has loaded every function.
    pub async fn ready(&self) -> Result<(), String> {
        let supervisor = self.catalog().supervisor.clone();
        match supervisor {
            Some(supervisor) => supervisor.ready().await,
            None => Ok(()),
        }
    }

    /// Serves `package` from now on, once its worker is up; if that fails, nothing changes.
    ///
    /// Running calls finish on the old worker, and changed lists are announced.
    pub async fn replace(&self, package: Package) -> Result<(), String> {
        let new = Catalog::new(self, package);
        if let Some(supervisor) = &new.supervisor {
            supervisor.ready().await?;
        }
        let old = std::mem::replace(&mut *self.catalog_mut(), new);
        let new = self.catalog();
        let unchanged = [
            (Kind::Tool, old.tools.lists_the_same_as(&new.tools)),
            (Kind::Resource, old.resources.lists_the_same_as(&new.resources)),
            (Kind::Prompt, old.prompts.lists_the_same_as(&new.prompts)),
        ];
        unchanged.into_iter().filter(|(_, same)| !same).for_each(|(kind, _)| self.announce(Change::List(kind)));
        Ok(())
    }

    /// Makes new calls wait until the result is dropped.
    pub fn hold(&self) -> Hold {
        self.holds.send_modify(|holds| *holds += 1);
        Hold(self.clone())
    }

    /// Tells the resource's subscribers that it has changed.
    pub fn resource_changed(&self, uri: &str) {
        self.announce(Change::Resource(uri.into()));
    }

    /// Tells clients why the server is not what its sources say. That holds until the next [`Server::replace`].
    pub fn report_stale(&self, problem: &str) {
        let problem = environment::mask(problem).into_owned();
        self.catalog_mut().stale = Some(problem.clone());
        self.announce(Change::Problem(problem));
    }

    /// Serves one client on standard input and output until input ends.
    ///
    /// From then on, what this process prints goes to standard error, and its standard input is empty.
    pub async fn serve_stdio(&self) -> io::Result<()> {
        stderr::never_block();
        let (input, output) = crate::transport::standard_streams::claim()?;
        self.serve_files(input, output).await
    }

    /// Serves one client on a pair of pipes or sockets until input ends.
    pub async fn serve_files(&self, input: std::fs::File, output: std::fs::File) -> io::Result<()> {
        self.start_worker();
        crate::transport::stdio::serve(self, input, output).await
    }

    /// Serves over HTTP until SIGTERM or Ctrl-C, then lets running calls finish.
    pub async fn serve_http(&self, options: &HttpOptions) -> io::Result<()> {
        stderr::never_block();
        crate::transport::http::serve(self, options).await
    }

    /// Serves as `options` say, with the protocol on one thread, and returns when that ends.
    ///
    /// An error of kind `InvalidInput` means that the options were wrong.
    pub fn run(&self, runtime: Runtime, options: &ServeOptions) -> io::Result<()> {
        let from_variable = |name: String| {
            Transport::from_str(&name, true)
                .map_err(|_| invalid(format!("MCP_TRANSPORT is `{name}`; use stdio, http or sse")))
        };
        let transport = options.transport.map(Ok).or_else(|| environment::value_of("MCP_TRANSPORT").map(from_variable));
        let is_http = transport.transpose()? == Some(Transport::Http);
        metrics::log_calls(options.log.unwrap_or(if is_http { LogFormat::Text } else { LogFormat::Off }));

        let (quick_jobs, mut jobs) = mpsc::unbounded_channel();
        let _ = self.quick_jobs.set(quick_jobs);
        let (server, http) = (self.clone(), options.http.clone());
        let mut serving = runtime
            .spawn(async move { if is_http { server.serve_http(&http).await } else { server.serve_stdio().await } });
        let (finished, result) = std::sync::mpsc::channel();
        // Leaked because dropping it would wait for reads that never end.
        let runtime = &*Box::leak(Box::new(runtime));
        // Quick functions run between turns of the runtime, never inside one, so another thread can take it over.
        scheduler::relay(move || {
            jobs.try_recv().ok().or_else(|| {
                runtime.block_on(async {
                    tokio::select! {
                        biased;
                        job = jobs.recv() => job,
                        served = &mut serving => finished.send(served).ok().and(None),
                    }
                })
            })
        })?;
        self.stop_worker();
        stderr::flush();
        result.recv().map_err(io::Error::other)??
    }

    /// The runtime for [`Server::run`].
    pub fn runtime() -> io::Result<Runtime> {
        tokio::runtime::Builder::new_current_thread().enable_all().event_interval(256).build()
    }

    /// Ends the worker and whatever it started, once what it printed has been passed on.
    pub fn stop_worker(&self) {
        if let Some(supervisor) = &self.catalog().supervisor {
            supervisor.stop();
        }
    }

    pub(crate) fn start_worker(&self) {
        let server = self.clone();
        tokio::spawn(async move { server.ready().await.map_err(|why| stderr::line(format_args!("error: {why}"))) });
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.catalog().supervisor.as_ref().is_some_and(|supervisor| supervisor.is_loading())
    }

    pub(crate) fn serves_tool(&self, name: &str) -> bool {
        self.served_tools.is_empty() || self.served_tools.iter().any(|glob| glob.is_match(name))
    }

    pub(crate) fn catalog(&self) -> RwLockReadGuard<'_, Catalog> {
        self.catalog.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn catalog_mut(&self) -> RwLockWriteGuard<'_, Catalog> {
        self.catalog.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn announce(&self, change: Change) {
        // Failing only means that nobody is listening.
        let _ = self.changes.send(change);
    }

    pub(crate) fn downgrade(&self) -> WeakServer {
        WeakServer(Arc::downgrade(&self.0))
    }

    pub(crate) async fn until_not_held(&self) {
        if *self.holds.borrow() > 0 {
            let _ = self.holds.subscribe().wait_for(|holds| *holds == 0).await;
        }
    }

    /// Under `--debug`, logs a message that arrived (`<-`) or left (`->`).
    pub(crate) fn trace(&self, arrow: &str, message: &[u8]) {
        if self.settings.debug {
            stderr::line(format_args!("{arrow} {}", String::from_utf8_lossy(message).trim()));
        }
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}
