//! A server that runs on a thread of this process, for one client.

use super::incoming::Incoming;
use mcp_tools_runtime::Server;
use std::fs::File;
use std::io;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use tokio::sync::oneshot;

pub(super) struct LocalServer {
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl LocalServer {
    /// If the package does not load, the client gets the reason through `failed`.
    pub fn start(server: Server, input: File, output: File, failed: Sender<Incoming>) -> io::Result<Self> {
        let (runtime, (stop, stopped)) = (Server::runtime()?, oneshot::channel());
        server.excuse_start();
        let thread = std::thread::spawn(move || {
            let serving = async {
                if let Err(why) = server.loaded().await {
                    // `InvalidData` tells the CLI that the package is at fault.
                    let _ = failed.send(Incoming::Failure(None, io::Error::new(io::ErrorKind::InvalidData, why)));
                    return std::future::pending().await;
                }
                let _ = server.serve_files(input, output).await;
            };
            runtime.block_on(async {
                tokio::select! {
                    () = serving => {}
                    _ = stopped => {}
                }
                server.shut_down_worker().await;
            });
            server.stop_worker();
            runtime.shutdown_background();
        });
        Ok(Self { stop, thread })
    }

    /// Returns once the worker has run its exit handlers and gone.
    pub fn stop(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}
