//! The listening socket, and closing it without losing a request.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

const BACKLOG: u32 = 4096;
/// How long connections that are already on their way get to arrive, and then to send their request.
const LINGER: Duration = Duration::from_millis(200);

pub(super) struct Listener {
    socket: Option<TcpListener>,
    address: SocketAddr,
    draining: CancellationToken,
    closing_at: Option<Instant>,
    /// Fires when every request that will arrive has.
    pub closed: CancellationToken,
}

impl Listener {
    pub fn bind(host: IpAddr, port: u16, draining: CancellationToken) -> io::Result<(Self, SocketAddr)> {
        let socket = if host.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this option would let another program take the port.
        socket.set_reuseaddr(cfg!(unix))?;
        let wanted = SocketAddr::new(host, port);
        let socket = socket.bind(wanted).and_then(|()| socket.listen(BACKLOG));
        let socket = socket
            .map_err(|error| io::Error::other(format!("cannot listen on {wanted}: {error}; try another --port")))?;
        let address = socket.local_addr()?;
        Ok((
            Self { socket: Some(socket), address, draining, closing_at: None, closed: CancellationToken::new() },
            address,
        ))
    }
}

impl axum::serve::Listener for Listener {
    type Io = TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (TcpStream, SocketAddr) {
        while let Some(socket) = &mut self.socket {
            let closing_at = self.closing_at;
            tokio::select! {
                biased;
                () = self.draining.cancelled(), if closing_at.is_none() => {
                    if let Some(socket) = &self.socket {
                        ignore_new_connections(socket);
                    }
                    self.closing_at = Some(Instant::now() + LINGER);
                }
                () = async { sleep_until(closing_at.unwrap_or_else(Instant::now)).await }, if closing_at.is_some() => self.socket = None,
                (stream, address) = axum::serve::Listener::accept(socket) => {
                    let _ = stream.set_nodelay(true);
                    return (stream, address);
                }
            }
        }
        tokio::time::sleep(LINGER).await;
        self.closed.cancel();
        std::future::pending().await
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

/// Closing a socket resets the connections in its queue, whose requests a proxy has sent and will not send again.
/// Dropping new SYNs first lets the queue run empty; their retries are refused, which a proxy does pass on.
#[cfg(target_os = "linux")]
fn ignore_new_connections(socket: &TcpListener) {
    use libc::{BPF_ABS, BPF_B, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET};
    const TCP_FLAGS_OFFSET: u32 = 13;
    const SYN: u32 = 2;
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_B | BPF_ABS, 0, TCP_FLAGS_OFFSET),
        step(BPF_JMP | BPF_JSET | BPF_K, 1, SYN),
        step(BPF_RET | BPF_K, 0, 0),
        step(BPF_RET | BPF_K, 0, u32::MAX),
    ];
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let (descriptor, size) = (std::os::fd::AsRawFd::as_raw_fd(socket), size_of_val(&program) as u32);
    // SAFETY: `program` outlives the call, which copies it. If it fails, closing is merely less gentle.
    unsafe {
        libc::setsockopt(descriptor, libc::SOL_SOCKET, libc::SO_ATTACH_FILTER, (&raw const program).cast(), size)
    };
}

#[cfg(not(target_os = "linux"))]
fn ignore_new_connections(_: &TcpListener) {}

/// Completes on SIGTERM or Ctrl-C.
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send> {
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
