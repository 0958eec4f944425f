//! Bringing a server's functions up: loading them, and running the package's `start`.

use super::server::ServerState;
use crate::executor::STOPPING;
use crate::support::stderr;
use std::sync::Arc;
use std::time::Duration;

/// How often a server that gets no calls looks whether `start` is due again.
const START_CHECK: Duration = Duration::from_millis(250);

impl ServerState {
    /// Starts the package's worker, and waits until it has loaded every function and `start` has succeeded.
    pub async fn ready(&self) -> Result<(), String> {
        let (supervisor, starter) = {
            let catalog = self.catalog();
            (catalog.supervisor.clone(), catalog.starter.clone())
        };
        match (supervisor, starter) {
            (Some(supervisor), _) => supervisor.ready().await,
            (_, Some(starter)) => starter.ready().await.map_err(|why| self.secrets.mask(&why).into()),
            (None, None) => Ok(()),
        }
    }

    /// Starts the worker in the background, and warns of the variables that its functions will lack.
    pub fn start_worker(self: &Arc<Self>) {
        for name in self.catalog().missing_variables() {
            stderr::line(format_args!(
                "warning: the required variable {name} is not set; calls that need it will fail"
            ));
        }
        let server = self.clone();
        tokio::spawn(async move {
            if let Err(why) = server.ready().await {
                show(&why);
            }
        });
    }

    /// Runs `start` again after it has failed or its worker has ended. No call would do that, since a load balancer
    /// sends none to a server that is not healthy. Never returns.
    pub async fn keep_started(&self) {
        if !self.has_start() {
            return std::future::pending().await;
        }
        // `start_worker` shows the first failure.
        let mut last = self.ready().await;
        loop {
            tokio::time::sleep(START_CHECK).await;
            let outcome = self.ready().await;
            match &outcome {
                _ if outcome == last => {}
                Ok(()) => stderr::line("     Started after an earlier failure"),
                Err(why) => show(why),
            }
            last = outcome;
        }
    }

    pub fn has_start(&self) -> bool {
        let catalog = self.catalog();
        catalog.starter.is_some() || catalog.supervisor.as_ref().is_some_and(|supervisor| supervisor.has_start())
    }

    /// Whether the package has a `start` that has yet to succeed where the next call would run.
    pub fn awaits_start(&self) -> bool {
        let catalog = self.catalog();
        catalog.starter.as_ref().is_some_and(|starter| !starter.is_up())
            || catalog.supervisor.as_ref().is_some_and(|supervisor| supervisor.has_start() && !supervisor.is_up())
    }

    pub fn is_loading(&self) -> bool {
        self.catalog().supervisor.as_ref().is_some_and(|supervisor| supervisor.is_loading())
    }
}

fn show(failure: &str) {
    // A client that leaves while the worker is starting is no failure.
    if !failure.starts_with(STOPPING) {
        stderr::line(format_args!("error: {failure}"));
    }
}
