//! A stdio client that times calls, and checks every reply against what its own request must give.

use crate::{median, timed};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const META: &str =
    r#"{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;
const SAMPLE_TIME: Duration = Duration::from_millis(500);

/// Whether a text is the right reply to request number `n`.
type Check = dyn Fn(u64, &str) -> bool;

pub struct Call {
    pub tool: &'static str,
    /// The arguments of request number `n`, as JSON.
    pub arguments: Box<dyn Fn(u64) -> String>,
    pub is_right: Box<Check>,
}

fn field(text: &str, key: &str) -> Option<f64> {
    serde_json::from_str::<Value>(text).ok()?[key].as_f64()
}

impl Call {
    pub fn small() -> Self {
        let is_right = Box::new(|n, text: &str| field(text, "result") == Some(n as f64 + 0.25));
        Self { tool: "add_numbers", arguments: Box::new(|n| format!(r#"{{"a":{n},"b":0.25}}"#)), is_right }
    }

    pub fn numbers(count: u32) -> Self {
        let rest: String = (1..count).map(|index| format!(",{index}.25")).collect();
        let rest_sum: f64 = (1..count).map(|index| f64::from(index) + 0.25).sum();
        let is_right = Box::new(move |n, text: &str| field(text, "sum") == Some(n as f64 + rest_sum));
        Self {
            tool: "calculate_statistics",
            arguments: Box::new(move |n| format!(r#"{{"numbers":[{n}{rest}]}}"#)),
            is_right,
        }
    }

    pub fn echo(bytes: usize) -> Self {
        let line = "Text as people write it: \"quoted\", naïve.\n";
        let text = line.repeat(bytes / line.len());
        let arguments = json!({ "text": text }).to_string();
        Self {
            tool: "echo_text",
            arguments: Box::new(move |_| arguments.clone()),
            is_right: Box::new(move |_, echoed| echoed == text),
        }
    }
}

pub struct Server {
    child: Child,
    input: Box<dyn Write>,
    output: BufReader<Box<dyn Read>>,
    sent: u64,
}

impl Server {
    pub fn on_pipes(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        Self::new(child, input, output)
    }

    /// As clients written in Node connect their servers.
    #[cfg(unix)]
    pub fn on_sockets(command: &mut Command) -> Self {
        use std::os::{fd::OwnedFd, unix::net::UnixStream};
        let ((input, its_input), (output, its_output)) = (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
        let child = command
            .stdin(OwnedFd::from(its_input))
            .stdout(OwnedFd::from(its_output))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self::new(child, input, output)
    }

    #[cfg(not(unix))]
    pub fn on_sockets(_: &mut Command) -> Self {
        panic!("this benchmark needs Linux")
    }

    fn new(child: Child, input: impl Write + 'static, output: impl Read + 'static) -> Self {
        Self { child, input: Box::new(input), output: BufReader::with_capacity(1 << 16, Box::new(output)), sent: 0 }
    }

    /// Sends any request, and returns its result and how long that took. It is `None` if the server fails or ends.
    pub fn request(&mut self, method: &str, mut params: Value) -> Option<(Value, Duration)> {
        self.sent += 1;
        let meta: serde_json::Map<_, _> = serde_json::from_str(META).unwrap();
        for (key, value) in meta {
            params["_meta"][key] = value;
        }
        let request = format!("{}\n", json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }));
        let start = Instant::now();
        self.input.write_all(request.as_bytes()).ok()?;
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).ok()?;
            let took = start.elapsed();
            let mut message: Value = serde_json::from_str(&line).ok()?;
            if message["id"] == self.sent {
                return Some((message.get_mut("result")?.take(), took));
            }
        }
    }

    /// The tools of every page of `tools/list`, and how long the pages took.
    pub fn tools(&mut self) -> Option<(Vec<Value>, Duration)> {
        let (mut tools, mut total, mut params) = (Vec::new(), Duration::ZERO, json!({}));
        loop {
            let (mut page, took) = self.request("tools/list", params)?;
            tools.append(page["tools"].as_array_mut()?);
            total += took;
            match page["nextCursor"].as_str() {
                Some(cursor) => params = json!({ "cursor": cursor }),
                None => return Some((tools, total)),
            }
        }
    }

    /// Sends `depth` calls at once, and returns how long their replies took.
    pub fn burst(&mut self, call: &Call, depth: u64) -> Duration {
        let ids = self.sent + 1..=self.sent + depth;
        self.sent += depth;
        let request = |id| {
            let params = format!(r#"{{"name":"{}","arguments":{},"_meta":{META}}}"#, call.tool, (call.arguments)(id));
            format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"tools/call\",\"params\":{params}}}\n")
        };
        let (requests, mut replies) = (ids.clone().map(request).collect::<String>(), Vec::new());
        let took = timed(|| {
            self.input.write_all(requests.as_bytes()).unwrap();
            (0..depth)
                .for_each(|_| assert!(self.output.read_until(b'\n', &mut replies).unwrap() > 0, "the server has gone"));
        });
        let checked_id = |reply: serde_json::Result<Value>| {
            let reply = reply.unwrap();
            let found = reply["id"].as_u64().zip(reply["result"]["content"][0]["text"].as_str());
            found
                .filter(|&(id, text)| (call.is_right)(id, text))
                .unwrap_or_else(|| panic!("wrong reply: {:.300}", reply.to_string()))
                .0
        };
        let mut answered: Vec<_> = serde_json::Deserializer::from_slice(&replies).into_iter().map(checked_id).collect();
        answered.sort_unstable();
        assert!(answered.into_iter().eq(ids), "a call was not answered exactly once");
        took
    }

    /// The median microseconds a call. The first third of the samples only warms the server up.
    pub fn time(&mut self, call: &Call, depth: u64) -> f64 {
        let (start, mut samples) = (Instant::now(), Vec::new());
        while start.elapsed() < SAMPLE_TIME || samples.len() < 5 {
            samples.push(self.burst(call, depth).as_secs_f64() * 1e6 / depth as f64);
        }
        median(samples.split_off(samples.len() / 3))
    }

    /// The resident memory of the server and all that it started.
    pub fn mebibytes(&self) -> f64 {
        fn kibibytes(process: &str) -> f64 {
            let read = |path| std::fs::read_to_string(path).unwrap_or_default();
            let status = read(format!("/proc/{process}/status"));
            let own =
                status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
            let all =
                std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
            let children =
                all.filter(|other| read(format!("/proc/{other}/status")).contains(&format!("\nPPid:\t{process}\n")));
            own.unwrap_or(0.0) + children.map(|child| kibibytes(&child)).sum::<f64>()
        }
        kibibytes(&self.child.id().to_string()) / 1024.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
