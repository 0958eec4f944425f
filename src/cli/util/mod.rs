//! Plumbing that knows nothing of MCP packages.

pub mod archive;
pub mod credentials;
pub mod error;
pub mod files;
pub mod git;
pub mod interrupts;
pub mod programs;
pub mod progress;
pub mod secret_rule;

/// A regular expression that is compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| ::regex::Regex::new($pattern).expect("it is valid"));
        &*REGEX
    }};
}
pub(crate) use regex;

/// A thread with room to read the deepest manifest that is allowed. Windows gives its main thread only 1 MiB.
pub fn deep_stack() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(16 << 20)
}

pub fn spawn_with_deep_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::thread::JoinHandle<T> {
    deep_stack().spawn(work).expect("a thread can be started")
}

/// A string without its quotes, and any other value as JSON.
pub fn plain_text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// "1 tool", "2 tools".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
