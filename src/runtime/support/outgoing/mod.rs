//! The HTTP/1.1 client behind every request that the server or the CLI sends.
//!
//! Dropping a future or a body cancels its request. Only connecting has a time limit here; callers set the others.

mod address;
mod body;
mod client;
mod connector;
mod tls;

pub use address::{is_same_origin, redirect_target, resolve};
pub use body::Body;
pub use client::Client;
pub(crate) use client::{MAX_REDIRECTS, redirect};
pub use hyper::body::Bytes;
pub use hyper::{Method, Request, Response, StatusCode, Uri, header};
