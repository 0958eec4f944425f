//! The listening socket, and closing it without losing a request.

use super::app::App;
use super::connections::{Connections, Tracked};
use axum::body::Body;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::task::TaskTracker;

const BACKLOG: u32 = 4096;
/// How long connections that are already on their way get to arrive, and then to send their request.
const LINGER: Duration = Duration::from_millis(200);

pub(super) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    let listener = socket.bind(address).and_then(|()| socket.listen(BACKLOG));
    listener.map_err(|error| io::Error::other(format!("cannot listen on {address}: {error}; try another --port")))
}

/// Takes connections until draining begins, and returns them once every request that will arrive has.
pub(super) async fn accept_until_draining(mut socket: TcpListener, app: &Arc<App>) -> TaskTracker {
    let (connections, open) = (TaskTracker::new(), Arc::new(Connections::new()));
    app.draining.run_until_cancelled(accept(&mut socket, app, &connections, &open)).await;
    ignore_new_connections(&socket);
    let _ = tokio::time::timeout(LINGER, accept(&mut socket, app, &connections, &open)).await;
    drop(socket);
    tokio::time::sleep(LINGER).await;
    connections.close();
    connections
}

async fn accept(socket: &mut TcpListener, app: &Arc<App>, connections: &TaskTracker, open: &Arc<Connections>) {
    loop {
        // axum's version waits out errors, such as having no descriptor left.
        let (stream, _) = axum::serve::Listener::accept(socket).await;
        let (connection, app, own_open) = (open.add(), app.clone(), open.clone());
        connections.spawn(async move {
            connection.evicted.run_until_cancelled(serve_connection(stream, app, &connection)).await;
            own_open.remove(&connection);
        });
        if open.is_full() {
            // Lets the connection that was evicted close its socket before another is opened.
            tokio::task::yield_now().await;
        }
    }
}

/// `axum::serve` would keep a silent connection for ever.
async fn serve_connection(stream: TcpStream, app: Arc<App>, tracked: &Arc<Tracked>) {
    let _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(|request: hyper::Request<_>| async {
        io::Result::Ok(super::routes::handle(&app, tracked, request.map(Body::new)).await)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(app.sessions.idle_timeout);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if app.ending.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// Closing a socket resets the connections in its queue, whose requests a proxy has sent and will not send again.
/// Dropping new SYNs first lets the queue run empty; their retries are refused, which a proxy does pass on.
#[cfg(target_os = "linux")]
fn ignore_new_connections(socket: &TcpListener) {
    use libc::{BPF_ABS, BPF_B, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET};
    const TCP_FLAGS_OFFSET: u32 = 13;
    const SYN: u32 = 2;
    let step = |code: u32, jf, k| socket2::SockFilter::new(code as u16, 0, jf, k);
    let steps = [
        step(BPF_LD | BPF_B | BPF_ABS, 0, TCP_FLAGS_OFFSET),
        step(BPF_JMP | BPF_JSET | BPF_K, 1, SYN),
        step(BPF_RET | BPF_K, 0, 0),
        step(BPF_RET | BPF_K, 0, u32::MAX),
    ];
    // If this fails, queued connections are reset, as on other systems.
    let _ = socket2::SockRef::from(socket).attach_filter(&steps);
}

#[cfg(not(target_os = "linux"))]
fn ignore_new_connections(_: &TcpListener) {}
