//! A response's body, decompressed as it is read.

use flate2::write::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::{Response, header};
use std::io::{self, Write};

/// gzip expands about a thousand times at most, so this bounds what one step can allocate.
const COMPRESSED_STEP: usize = 1024;

/// A response's body.
pub struct Body {
    incoming: Incoming,
    gzip: Option<Box<Gzip>>,
}

struct Gzip {
    decoder: MultiGzDecoder<Vec<u8>>,
    unread: Bytes,
    /// The answer to a HEAD request names an encoding, and has no bytes.
    has_begun: bool,
}

pub(super) fn decoded(mut response: Response<Incoming>) -> Response<Body> {
    let encoding = response.headers().get(header::CONTENT_ENCODING).map(|value| value.as_bytes());
    let is_gzip = encoding.is_some_and(|it| it.eq_ignore_ascii_case(b"gzip") || it.eq_ignore_ascii_case(b"x-gzip"));
    if is_gzip {
        response.headers_mut().remove(header::CONTENT_ENCODING);
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    let gzip = || Box::new(Gzip { decoder: MultiGzDecoder::new(Vec::new()), unread: Bytes::new(), has_begun: false });
    response.map(|incoming| Body { incoming, gzip: is_gzip.then(gzip) })
}

async fn next_data(incoming: &mut Incoming) -> io::Result<Option<Bytes>> {
    while let Some(frame) = incoming.frame().await {
        let frame = frame.map_err(|error| io::Error::other(format!("the response broke off: {error}")))?;
        if let Ok(data) = frame.into_data() {
            return Ok(Some(data));
        }
    }
    Ok(None)
}

impl Body {
    /// The next piece, or `None` at the end.
    pub async fn chunk(&mut self) -> io::Result<Option<Bytes>> {
        let Some(gzip) = &mut self.gzip else { return next_data(&mut self.incoming).await };
        while gzip.decoder.get_ref().is_empty() {
            if gzip.unread.is_empty() {
                match next_data(&mut self.incoming).await? {
                    Some(data) => gzip.unread = data,
                    None if gzip.has_begun => return gzip.decoder.try_finish().map(|()| None),
                    None => return Ok(None),
                }
            }
            gzip.has_begun = true;
            gzip.decoder.write_all(&gzip.unread.split_to(COMPRESSED_STEP.min(gzip.unread.len())))?;
            gzip.decoder.flush()?;
        }
        Ok(Some(std::mem::take(gzip.decoder.get_mut()).into()))
    }

    /// All of it. Past `limit` decompressed bytes it stops reading, with an error of kind `FileTooLarge`.
    pub async fn bytes(mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut all = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if all.len() + chunk.len() > limit {
                let why = format!("the response is larger than {limit} bytes");
                return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
            }
            all.extend_from_slice(&chunk);
        }
        Ok(all)
    }
}
