//! The stdio transport: serves one client on a pair of streams.

use super::connection::Connection;
use super::framing::{Frames, Framing};
use super::standard_streams::{into_async, until_reader_is_gone};
use crate::model::caller::Identity;
use crate::protocol::message;
use crate::state::server::ServerState;
use std::fs::File;
use std::io;
use std::sync::Arc;

pub(crate) async fn serve(server: &Arc<ServerState>, input: File, output: File) -> io::Result<()> {
    let connection = Connection::new(
        server,
        Identity::new(&server.settings, "stdio", "local", []),
        Framing::Line,
        Default::default(),
    );
    let watched_output = output.try_clone()?;
    let (input, output) = (into_async(input)?, into_async(output)?);
    let replies = connection.replies.clone();
    let mut writing = tokio::spawn(async move { replies.outbox.write_to(output, || replies.load().0 > 0).await });
    let reading = async {
        let limits = &server.settings.limits;
        let mut frames = Frames::new(input, limits.max_message_bytes);
        // A socket that is reset has ended like any other.
        while let Ok(Some(frame)) = frames.next().await {
            if frame.too_large {
                connection.replies.send_value(frame.framing, &message::too_large(frame.bytes, limits));
            } else {
                connection.receive(frame.bytes, frame.framing).await;
            }
            connection.has_room().await;
        }
        tokio::select! {
            () = connection.finish() => {}
            // The client itself has gone, so a call without a time limit would keep the server for nobody.
            () = until_reader_is_gone(&watched_output) => connection.replies.outbox.close(),
        }
    };
    tokio::select! {
        () = reading => Ok(writing.await?),
        written = &mut writing => Ok(written?),
    }
}
