//! One call, on every transport and executor: permissions, arguments, required environment, the function or request
//! under its time limit, the output check, the reply.

mod answers;
mod checks;
mod context;
mod error;
mod frame;
mod http;
pub(crate) mod input;
mod masking;
mod nested;
pub(crate) mod offer;
pub(crate) mod peer;
pub(crate) mod prompts;
pub(crate) mod record;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod resources;
mod results;
mod run;
pub(crate) mod search;
pub(crate) mod tools;
