//! An HTTP API on a free loopback port, which records its requests and answers as a test says.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    /// The method and the target, as in `GET /issues?page=2`.
    pub line: String,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Which connection it came on, counted from 0.
    pub connection: usize,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error} in {}", self.text()))
    }
}

#[derive(Clone)]
pub enum Reply {
    Whole {
        status: u16,
        headers: String,
        body: Vec<u8>,
    },
    /// Closes the connection without an answer.
    HangUp,
    /// Says nothing until the client closes the connection.
    Never,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self::Whole { status, headers: String::new(), body: Vec::new() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::status(status).body("application/json", body.to_string())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }

    pub fn body(mut self, content_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        if let Self::Whole { body, .. } = &mut self {
            *body = bytes.into();
        }
        self.header("content-type", content_type)
    }
}

#[derive(Default)]
struct Record {
    requests: Vec<Request>,
    abandoned: usize,
}

pub struct Api {
    /// Such as `http://127.0.0.1:41234`.
    pub url: String,
    record: Arc<Mutex<Record>>,
}

impl Api {
    /// Each connection has a thread, so `answer` may wait.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self { url: format!("http://{}", listener.local_addr().unwrap()), record: Arc::default() };
        let (record, answer) = (api.record.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let (record, answer) = (record.clone(), answer.clone());
                std::thread::spawn(move || serve(stream, connection, &record, &*answer));
            }
        });
        api
    }

    /// Answers everything with `{"ok":true}`.
    pub fn ok() -> Self {
        Self::replying([Reply::json(200, json!({ "ok": true }))])
    }

    /// Gives these replies in order, and the last one from then on.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = Mutex::new(replies.into());
        Self::start(move |_| {
            let mut replies = replies.lock().unwrap();
            if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() }
        })
    }

    /// A request is recorded before it is answered.
    pub fn requests(&self) -> Vec<Request> {
        self.record.lock().unwrap().requests.clone()
    }

    pub fn lines(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.line).collect()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("the API has had a request")
    }

    /// How many connections the client has closed while it waited for [`Reply::Never`].
    pub fn abandoned(&self) -> usize {
        self.record.lock().unwrap().abandoned
    }
}

fn serve(stream: TcpStream, connection: usize, record: &Mutex<Record>, answer: &dyn Fn(&Request) -> Reply) {
    let mut stream = BufReader::new(stream);
    while let Some(request) = read_request(&mut stream, connection) {
        record.lock().unwrap().requests.push(request.clone());
        match answer(&request) {
            Reply::Whole { status, headers, body } => {
                let head = format!("HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n", body.len());
                let body = if request.line.starts_with("HEAD ") { &[] } else { body.as_slice() };
                let _ = stream.get_mut().write_all(&[head.as_bytes(), body].concat());
            }
            Reply::HangUp => return,
            Reply::Never => {
                let _ = stream.read_to_end(&mut Vec::new());
                record.lock().unwrap().abandoned += 1;
            }
        }
    }
}

fn read_request(stream: &mut BufReader<TcpStream>, connection: usize) -> Option<Request> {
    let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let line = lines.next()?.strip_suffix(" HTTP/1.1")?.into();
    let header = |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let mut request = Request { line, headers: lines.filter_map(header).collect(), body: Vec::new(), connection };
    request.body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut request.body).ok()?;
    Some(request)
}
