//! Serving on each transport.

use super::server::Server;
use crate::model::settings::{HttpOptions, LogFormat, ServeOptions, Transport};
use crate::support::{invalid, stderr};
use crate::transport::signals::stop_signal;
use crate::worker::scheduler;
use clap::ValueEnum;
use std::io;
use std::time::Duration;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;

/// How long running calls get after a signal. A client on stdio that sends one will soon kill the server.
const STDIO_DRAIN_TIME: Duration = Duration::from_secs(5);

impl Server {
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
        self.state.start_worker();
        crate::transport::stdio::serve(&self.state, input, output).await
    }

    /// Serves over HTTP until SIGTERM or Ctrl-C, then lets running calls finish.
    pub async fn serve_http(&self, options: &HttpOptions) -> io::Result<()> {
        stderr::never_block();
        crate::transport::http::serve(&self.state, options).await
    }

    /// Serves as `options` say, with the protocol on one thread, and returns when that ends.
    ///
    /// An error of kind `InvalidInput` means that the options were wrong.
    pub fn run(&self, runtime: Runtime, options: &ServeOptions) -> io::Result<()> {
        let from_variable = |name: String| {
            Transport::from_str(&name, true)
                .map_err(|_| invalid(format!("MCP_TRANSPORT is `{name}`; use stdio, http or sse")))
        };
        let transport = options.transport.map(Ok).or_else(|| self.state.variable("MCP_TRANSPORT").map(from_variable));
        let is_http = transport.transpose()? == Some(Transport::Http);
        if !is_http && options.http.port.is_some() {
            stderr::line("warning: serving on stdio, so --port has no effect; add `--transport http` to listen on it");
        }
        self.state
            .log_format
            .get_or_init(|| options.log.unwrap_or(if is_http { LogFormat::Text } else { LogFormat::Off }));

        let (quick_jobs, mut jobs) = mpsc::unbounded_channel();
        let _ = self.state.hooks.quick_jobs.set(quick_jobs);
        let (server, http) = (self.clone(), options.http.clone());
        let mut serving = runtime.spawn(async move {
            let served = if is_http { server.serve_http(&http).await } else { server.serve_stdio_until_signal().await };
            server.shut_down_worker().await;
            served
        });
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

    /// A state must be dropped on SIGTERM too. Without one, the signal just ends the process.
    async fn serve_stdio_until_signal(&self) -> io::Result<()> {
        if !self.state.has_start() {
            return self.serve_stdio().await;
        }
        let signal = stop_signal()?;
        let drained = async {
            signal.await;
            let _ = tokio::time::timeout(STDIO_DRAIN_TIME, self.state.until_idle()).await;
        };
        tokio::select! {
            served = self.serve_stdio() => served,
            () = drained => Ok(()),
        }
    }

    /// The runtime for [`Server::run`].
    pub fn runtime() -> io::Result<Runtime> {
        tokio::runtime::Builder::new_current_thread().enable_all().event_interval(256).build()
    }
}
