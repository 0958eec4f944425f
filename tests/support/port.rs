//! A loopback port for a program that cannot pick one itself.

use std::net::SocketAddr;
use tokio::net::TcpSocket;

/// While this lives, Linux gives the port to nobody who asks for a free one. A server that names it can still listen.
pub struct ReservedPort {
    pub address: SocketAddr,
    _socket: Option<TcpSocket>,
}

impl ReservedPort {
    pub fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        // Other systems would keep the server out too.
        Self { address: socket.local_addr().unwrap(), _socket: cfg!(target_os = "linux").then_some(socket) }
    }
}
