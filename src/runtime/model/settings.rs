//! How a server is run: the flags that `cargo mcp run`, `dev` and built executables share.

use super::choice::ToolChoice;
use clap::{Args, FromArgMatches, ValueEnum};
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

/// Everything about serving that is not in the manifest.
#[derive(Debug, Clone, Args)]
pub struct ServeOptions {
    /// How clients connect [default: stdio] [env: MCP_TRANSPORT]
    #[arg(long, value_enum, help_heading = "Serving")]
    pub transport: Option<Transport>,
    /// Log one line for each call [default: text over HTTP, off on stdio]
    #[arg(long, value_enum, value_name = "FORMAT", help_heading = "Serving")]
    pub log: Option<LogFormat>,
    /// What holds on every transport.
    #[command(flatten)]
    pub settings: Settings,
    /// What holds over HTTP.
    #[command(flatten)]
    pub http: HttpOptions,
}

/// How clients connect.
#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Transport {
    /// Standard input and output
    Stdio,
    /// Streamable HTTP at /mcp, and the older /sse and /messages
    #[value(alias = "sse")]
    Http,
}

/// The form of the line logged for each call.
#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    /// key=value pairs
    Text,
    /// One JSON object a line
    Json,
    /// No line
    Off,
}

/// What holds on every transport.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Serving")]
pub struct Settings {
    /// Grant a permission to every caller; `notes:*` and `*` grant several
    #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
    pub grant: Vec<String>,
    /// Serve only the tools whose names match
    #[arg(long, value_name = "GLOB", value_parser = globset::Glob::new)]
    pub tools: Vec<globset::Glob>,
    /// Log every message to stderr, with secrets masked, and put stacks in error replies
    #[arg(long)]
    pub debug: bool,
    /// Which tools clients are offered.
    #[command(flatten)]
    pub choice: ToolChoice,
    /// The limits.
    #[command(flatten)]
    pub limits: Limits,
}

/// What a client may ask of the server.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The largest message or result
    #[arg(long, value_name = "BYTES", default_value_t = 16 << 20)]
    pub max_message_bytes: usize,
    /// Refuse a message nested this deep
    #[arg(long, value_name = "LEVELS", default_value_t = 128, value_parser = clap::value_parser!(u8).range(8..=128))]
    pub max_depth: u8,
    /// Calls in flight; more wait on stdio, and get 503 over HTTP
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub max_calls: u32,
}

/// What holds over HTTP.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpOptions {
    /// The address to listen on; any but loopback needs authentication
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_host)]
    pub host: IpAddr,
    /// The port to listen on; 0 picks a free one [default: 3000] [env: PORT]
    #[arg(long)]
    pub port: Option<u16>,
    /// A JSON file that gives each bearer token a name and permissions; MCP_TOKEN sets a single token
    #[arg(long, value_name = "FILE")]
    pub tokens_file: Option<PathBuf>,
    /// Accept JWTs from this OAuth issuer; their scopes are permissions
    #[arg(long, value_name = "URL", requires = "oauth_audience")]
    pub oauth_issuer: Option<String>,
    /// This server's public URL, which tokens must name as their audience
    #[arg(long, value_name = "URL", requires = "oauth_issuer")]
    pub oauth_audience: Option<String>,
    /// Also accept tokens for this audience, such as the application's client ID in Entra ID
    #[arg(long, value_name = "AUDIENCE", requires = "oauth_issuer")]
    pub oauth_extra_audience: Vec<String>,
    /// The issuer's keys [default: found through its metadata]
    #[arg(long, value_name = "URL", requires = "oauth_issuer")]
    pub oauth_jwks: Option<String>,
    /// Serve an address other than loopback without authentication
    #[arg(long)]
    pub allow_anonymous: bool,
    /// Accept this Host header, such as a proxy's public name; `*` accepts any
    #[arg(long, value_name = "HOST")]
    pub allowed_host: Vec<String>,
    /// Accept this Origin header, such as https://app.example.com
    #[arg(long, value_name = "ORIGIN")]
    pub allowed_origin: Vec<String>,
    /// Keep no sessions for older clients, so that any replica can answer them
    #[arg(long)]
    pub stateless: bool,
    /// Open sessions and listening streams; more get 503
    #[arg(long, value_name = "N", default_value_t = 1000)]
    pub max_sessions: usize,
    /// End a session or connection that is idle this long
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = humantime::parse_duration)]
    pub idle_timeout: Duration,
    /// Requests a second for each caller; more get 429 [default: no limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub rate_limit: Option<u32>,
    /// How long running calls get to finish after SIGTERM
    #[arg(long, value_name = "TIME", default_value = "25s", value_parser = humantime::parse_duration)]
    pub drain_timeout: Duration,
}

fn parse_host(text: &str) -> Result<IpAddr, std::net::AddrParseError> {
    if text == "localhost" { "127.0.0.1" } else { text }.parse()
}

/// The flags' defaults are the only ones.
fn defaults<T: Args + FromArgMatches>() -> T {
    let matches = T::augment_args(clap::Command::new("")).get_matches_from([""]);
    T::from_arg_matches(&matches).expect("no flag is required")
}

impl Default for Settings {
    fn default() -> Self {
        defaults()
    }
}

impl Default for HttpOptions {
    fn default() -> Self {
        defaults()
    }
}
