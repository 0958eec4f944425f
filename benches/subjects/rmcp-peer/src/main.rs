//! The same three tools on the official Rust SDK, in its quickest set-ups: `pipes`, `http PORT`, `sessions PORT`,
//! or plain stdio.

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::{Json, Parameters};
#[cfg(feature = "http")]
use rmcp::transport::streamable_http_server::session;
use rmcp::{ServiceExt, schemars};

macro_rules! data {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name { $($field: $type),* }
    )*};
}

data! {
    Addends { a: f64, b: f64 }
    Total { result: f64 }
    Numbers { numbers: Vec<f64> }
    Summary { count: usize, sum: f64, mean: f64 }
    Echo { text: String }
}

struct Peer(ToolRouter<Self>);

#[rmcp::tool_router]
impl Peer {
    #[rmcp::tool]
    async fn add_numbers(&self, Parameters(Addends { a, b }): Parameters<Addends>) -> Json<Total> {
        Json(Total { result: a + b })
    }

    #[rmcp::tool]
    async fn calculate_statistics(&self, Parameters(Numbers { numbers }): Parameters<Numbers>) -> Json<Summary> {
        let sum: f64 = numbers.iter().sum();
        Json(Summary { count: numbers.len(), sum, mean: sum / numbers.len() as f64 })
    }

    #[rmcp::tool]
    async fn echo_text(&self, Parameters(Echo { text }): Parameters<Echo>) -> String {
        text
    }
}

#[rmcp::tool_handler(router = self.0)]
impl rmcp::ServerHandler for Peer {}

#[tokio::main]
async fn main() {
    let peer = Peer(Peer::tool_router());
    let running = match std::env::args().nth(1).as_deref() {
        #[cfg(feature = "http")]
        Some("http") => return http::<session::never::NeverSessionManager>(peer, false).await,
        #[cfg(feature = "http")]
        Some("sessions") => return http::<session::local::LocalSessionManager>(peer, true).await,
        Some("pipes") => peer.serve(rmcp::transport::io::stdio_pipes()).await,
        _ => peer.serve(rmcp::transport::stdio()).await,
    };
    running.unwrap().waiting().await.unwrap();
}

#[cfg(feature = "http")]
async fn http<Sessions: session::SessionManager + Default>(peer: Peer, has_sessions: bool) {
    use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(has_sessions).with_json_response(true);
    let peer = std::sync::Arc::new(peer);
    let service = StreamableHttpService::new(move || Ok(peer.clone()), Sessions::default().into(), config);
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{}", std::env::args().nth(2).unwrap())).await.unwrap();
    let listener = axum::serve::ListenerExt::tap_io(listener, |stream| stream.set_nodelay(true).unwrap());
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await.unwrap();
}
