//! The library's HTTP client: pooling, cancelling, gzip, limits and redirects.

use crate::server::SOON;
use flate2::{Compression, write::GzEncoder};
use mcp_tools_runtime::outgoing::{Bytes, Client, Request};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

const ZEROS: usize = 1 << 20;

#[derive(Debug, PartialEq)]
enum Event {
    LeftUnanswered,
    ConnectionEnded,
}

/// Answers the requests of one connection until the client closes it.
fn serve(mut stream: &TcpStream, events: &Sender<Event>) {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    loop {
        let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
        let (status, body) = match path.split_once('?').unwrap_or((path, "")) {
            ("/silent", _) => {
                events.send(Event::LeftUnanswered).unwrap();
                continue;
            }
            ("/port", _) => ("200 OK".into(), stream.peer_addr().unwrap().port().to_string().into()),
            ("/to", target) => (format!("303 See Other\r\nlocation: {target}"), Vec::new()),
            ("/loop", _) => ("307 Moved\r\nlocation: loop".into(), Vec::new()),
            ("/gzip", cut) => {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
                encoder.write_all(&vec![0; ZEROS]).unwrap();
                let mut body = encoder.finish().unwrap();
                body.truncate(body.len() - cut.parse().unwrap_or(0));
                ("200 OK\r\ncontent-encoding: gzip".into(), body)
            }
            _ => ("200 OK".into(), head.join("\n").into()),
        };
        let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", body.len());
        let _ = stream.write_all(&[head.into_bytes(), body].concat());
    }
}

/// A server's origin, and what happens there.
fn start() -> (String, Receiver<Event>) {
    let (listener, (sender, events)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let sender = sender.clone();
            std::thread::spawn(move || {
                serve(&stream, &sender);
                sender.send(Event::ConnectionEnded)
            });
        }
    });
    (origin, events)
}

async fn get(client: &Client, url: String, limit: usize) -> std::io::Result<Vec<u8>> {
    let request = Request::get(url).header("x-api-key", "secret").body(Bytes::new()).unwrap();
    client.follow(request, |to| to.path() != "/forbidden").await?.into_body().bytes(limit).await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn connections_are_reused_and_closed_when_a_request_is_dropped() {
    let ((origin, events), client) = (start(), Client::default());
    let mut ports = Vec::new();
    for _ in 0..20 {
        ports.push(get(&client, format!("{origin}/port"), 10).await.unwrap());
    }
    ports.sort();
    ports.dedup();
    assert!(ports.len() <= 10, "{} connections", ports.len());
    let arrived = async {
        while events.try_recv() != Ok(Event::LeftUnanswered) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        reply = get(&client, format!("{origin}/silent"), 10) => panic!("the request ended with {reply:?}"),
        arrived = tokio::time::timeout(SOON, arrived) => arrived.unwrap(),
    }
    assert_eq!(events.recv_timeout(SOON), Ok(Event::ConnectionEnded));
}

#[tokio::test]
async fn the_limit_counts_decompressed_bytes_and_a_cut_body_is_an_error() {
    let ((origin, _events), client) = (start(), Client::default());
    assert!(get(&client, format!("{origin}/gzip"), ZEROS).await.unwrap() == vec![0; ZEROS]);
    assert_eq!(get(&client, format!("{origin}/gzip"), ZEROS - 1).await.unwrap_err().kind(), ErrorKind::FileTooLarge);
    assert!(get(&client, format!("{origin}/gzip?20"), ZEROS).await.is_err());
}

#[tokio::test]
async fn redirects_are_the_callers_choice_and_keep_headers_within_the_origin() {
    let ((origin, _events), (other, _other_events), client) = (start(), start(), Client::default());
    let head_at = async |target: &str| {
        String::from_utf8(get(&client, format!("{origin}/to?{target}"), 1000).await.unwrap()).unwrap()
    };
    assert!(head_at("a/../echo").await.contains("x-api-key: secret"));
    let elsewhere = head_at(&format!("{other}/echo")).await;
    assert!(elsewhere.starts_with("GET /echo ") && !elsewhere.contains("secret"), "{elsewhere}");
    assert_eq!(head_at("/forbidden").await, "");
    assert!(get(&client, format!("{origin}/loop"), 10).await.unwrap_err().to_string().contains("more than 10 times"));
}
