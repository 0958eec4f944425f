//! A tool in front of an HTTP API: `GET {base}/services/{service}/status?region={region}`.

pub mod mcp;

use anyhow::{Context, Result, ensure};
use mcp::GetServiceStatusArgs;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use std::time::Duration;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The bridge has checked that the required variable is set, and masks the token in errors.
pub fn get_service_status(args: GetServiceStatusArgs) -> Result<Value> {
    let api = Api {
        base_url: std::env::var("STATUS_API_URL").context("STATUS_API_URL is not set")?,
        token: std::env::var("STATUS_API_TOKEN").ok(),
        timeout: Duration::from_secs(10),
    };
    api.status(&args.service, args.region.as_deref())
}

struct Api {
    base_url: String,
    token: Option<String>,
    timeout: Duration,
}

impl Api {
    fn status(&self, service: &str, region: Option<&str>) -> Result<Value> {
        // Servers take these two for a way up the path, encoded or not.
        ensure!(
            service != "." && service != "..",
            "`{service}` is not a service"
        );
        let base = self.base_url.trim_end_matches('/');
        let url = format!(
            "{base}/services/{}/status",
            utf8_percent_encode(service, IN_PATH)
        );
        let mut request = ureq::get(url).query_pairs(region.map(|region| ("region", region)));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let request = request
            .config()
            .timeout_global(Some(self.timeout))
            .http_status_as_error(false)
            .build();
        let mut response = request.call().context("cannot reach the status API")?;
        let status = response.status();
        let body = response
            .body_mut()
            .read_to_string()
            .context("cannot read the status API's answer")?;
        ensure!(
            status.is_success(),
            "the status API answered {status}: {body:.500}"
        );
        serde_json::from_str(&body).context("the status API's answer is not JSON")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread::{self, JoinHandle};

    fn api(listener: &TcpListener, timeout: Duration) -> Api {
        let base_url = format!("http://{}/v1/", listener.local_addr().unwrap());
        Api {
            base_url,
            token: Some("test-token".into()),
            timeout,
        }
    }

    /// Answers one request on loopback, and gives back its head.
    fn answering(status: &'static str, body: &'static str) -> (Api, JoinHandle<Vec<String>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = api(&listener, Duration::from_secs(30));
        let server = thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head = lines.take_while(|line| !line.is_empty()).collect();
            let length = body.len();
            write!(
                stream,
                "HTTP/1.1 {status}\r\ncontent-length: {length}\r\n\r\n{body}"
            )
            .unwrap();
            head
        });
        (api, server)
    }

    #[test]
    fn encodes_arguments_and_sends_the_token() {
        let (api, server) = answering("200 OK", r#"{"state":"up"}"#);
        assert_eq!(api.status("a/b?c", Some("x&y")).unwrap()["state"], "up");
        let head = server.join().unwrap();
        assert_eq!(
            head[0],
            "GET /v1/services/a%2Fb%3Fc/status?region=x%26y HTTP/1.1"
        );
        assert!(head.iter().any(|line| line.ends_with("Bearer test-token")));
    }

    #[test]
    fn passes_on_an_upstream_error() {
        let (api, _server) = answering("503 Service Unavailable", "maintenance");
        let error = api.status("billing", None).unwrap_err().to_string();
        assert!(error.contains("503") && error.contains("maintenance"));
    }

    #[test]
    fn gives_up_on_a_silent_server() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let error = api(&listener, Duration::from_millis(50)).status("billing", None);
        assert!(format!("{:#}", error.unwrap_err()).contains("timeout"));
    }
}
