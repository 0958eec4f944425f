//! Tools that are HTTP requests: arguments become a request, and its reply becomes a result.

mod api;
mod body;
mod credentials;
mod error;
mod fields;
mod file;
mod json_text;
mod media;
mod multipart;
mod oauth;
mod path;
mod reply;
mod request;
mod send;
mod shorten;
mod style;
mod tool;

pub(crate) use error::HttpError;
pub(crate) use reply::{Content, Received};
pub(crate) use shorten::{shorten_json, shorten_text};
pub(crate) use tool::{HttpTool, HttpTools};
