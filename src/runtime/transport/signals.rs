//! The signals that ask a server to stop.

use std::io;

/// Completes on SIGTERM or Ctrl-C.
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        // Someone who presses Ctrl-C again does not want to wait.
        tokio::spawn(async { tokio::signal::ctrl_c().await.map(|()| std::process::exit(130)) });
    })
}
