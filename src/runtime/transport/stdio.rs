//! The stdio transport, and keeping functions away from its two streams.

use super::connection::Connection;
use super::framing::{Frames, Framing};
use crate::call::Identity;
use crate::protocol::message;
use crate::state::server::Server;
use crate::support::stderr;
use crate::worker::lock;
use std::fs::File;
use std::io;
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};

/// The protocol's streams, once they have been taken from the process and until they are served.
static CLAIMED: Mutex<Option<(File, File)>> = Mutex::new(None);
static PRINTING_ENDED: Mutex<Option<mpsc::Receiver<String>>> = Mutex::new(None);

#[derive(Clone, Copy)]
enum Stream {
    Input = 0,
    Output = 1,
    Error = 2,
}

/// Takes standard input and output for the protocol. Others then read nothing, and print to standard error.
pub(crate) fn claim() -> io::Result<(File, File)> {
    if let Some(claimed) = lock(&CLAIMED).take() {
        return Ok(claimed);
    }
    let claimed = (platform::copy(io::stdin())?, platform::copy(io::stdout())?);
    platform::replace(Stream::Input, File::open(if cfg!(windows) { "NUL" } else { "/dev/null" })?)?;
    platform::replace(Stream::Output, platform::copy(io::stderr())?)?;
    Ok(claimed)
}

/// Sends what functions in this process print through [`stderr`], so that it is masked and never blocks them.
pub(crate) fn capture_printing() -> io::Result<()> {
    *lock(&CLAIMED) = Some(claim()?);
    stderr::redirect(platform::copy(io::stderr())?);
    let (printed, printing) = io::pipe()?;
    platform::replace(Stream::Output, platform::copy(&printing)?)?;
    platform::replace(Stream::Error, platform::copy(&printing)?)?;
    let (ended, printing_ended) = mpsc::channel();
    std::thread::Builder::new().spawn(move || ended.send(stderr::forward(printed)))?;
    *lock(&PRINTING_ENDED) = Some(printing_ended);
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> i32;
    }
    // Also when a function calls `exit`, whose last words say why.
    atexit(pass_on_last_words);
    Ok(())
}

extern "C" fn pass_on_last_words() {
    for stream in [Stream::Output, Stream::Error] {
        let _ = platform::copy(io::stdin()).and_then(|nothing| platform::replace(stream, nothing));
    }
    // The pipe ends now, unless a function's child still holds it.
    let _ = lock(&PRINTING_ENDED).take().map(|ended| ended.recv_timeout(Duration::from_millis(100)));
    stderr::flush();
}

pub(crate) async fn serve(server: &Server, input: File, output: File) -> io::Result<()> {
    let connection =
        Connection::new(server, Identity::new(server, "stdio", "local", []), Framing::Line, Default::default());
    let watched_output = output.try_clone()?;
    let (input, output) = (platform::open(input)?, platform::open(output)?);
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
            () = until_abandoned(&watched_output) => connection.replies.outbox.close(),
        }
    };
    tokio::select! {
        () = reading => Ok(writing.await?),
        written = &mut writing => Ok(written?),
    }
}

async fn until_abandoned(output: &File) {
    while !platform::is_abandoned(output) {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

#[cfg(unix)]
mod platform {
    use super::*;
    use std::os::fd::{AsFd, AsRawFd, OwnedFd};
    use std::os::unix::fs::FileTypeExt;
    use tokio::net::unix::pipe;

    pub fn copy(stream: impl AsFd) -> io::Result<File> {
        Ok(stream.as_fd().try_clone_to_owned()?.into())
    }

    pub fn replace(stream: Stream, file: File) -> io::Result<()> {
        // SAFETY: both descriptors are open.
        if unsafe { libc::dup2(file.as_raw_fd(), stream as i32) } < 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(())
        }
    }

    pub fn is_abandoned(output: &File) -> bool {
        let mut watched = libc::pollfd { fd: output.as_raw_fd(), events: libc::POLLOUT, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`.
        unsafe { libc::poll(&mut watched, 1, 0) };
        watched.revents & (libc::POLLERR | libc::POLLHUP) != 0
    }

    /// Pipes and sockets are polled. Terminals and files go through a thread, and stay blocking for the shell's sake.
    pub fn open(file: File) -> io::Result<Box<dyn Duplex>> {
        let kind = file.metadata()?.file_type();
        if kind.is_socket() {
            let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
            socket.set_nonblocking(true)?;
            return Ok(Box::new(tokio::net::UnixStream::from_std(socket)?));
        }
        if !kind.is_fifo() {
            return Ok(Box::new(tokio::fs::File::from_std(file)));
        }
        // SAFETY: the descriptor is open.
        Ok(if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFL) } & libc::O_ACCMODE == libc::O_WRONLY {
            Box::new(tokio::io::join(tokio::io::empty(), pipe::Sender::from_file(file)?))
        } else {
            Box::new(tokio::io::join(pipe::Receiver::from_file(file)?, tokio::io::sink()))
        })
    }
}

#[cfg(windows)]
mod platform {
    use super::*;
    use std::os::windows::io::{AsHandle, IntoRawHandle};

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetStdHandle(which: u32, handle: isize) -> i32;
    }

    unsafe extern "C" {
        fn _open_osfhandle(handle: isize, flags: i32) -> i32;
        fn _get_osfhandle(descriptor: i32) -> isize;
        fn _dup2(from: i32, to: i32) -> i32;
        fn _close(descriptor: i32) -> i32;
    }

    pub fn copy(stream: impl AsHandle) -> io::Result<File> {
        Ok(stream.as_handle().try_clone_to_owned()?.into())
    }

    /// Through the C runtime, which owns the old handle and would otherwise go on writing to it.
    pub fn replace(stream: Stream, file: File) -> io::Result<()> {
        let which = (-10 - stream as i32) as u32;
        // SAFETY: the C runtime takes the handle over, and the standard library looks its own up on every use.
        let is_replaced = unsafe {
            let descriptor = _open_osfhandle(file.into_raw_handle() as isize, 0);
            descriptor >= 0
                && _dup2(descriptor, stream as i32) == 0
                // Without a console, the stream's own descriptor may have been the free one.
                && (descriptor == stream as i32 || _close(descriptor) == 0)
                && SetStdHandle(which, _get_osfhandle(stream as i32)) != 0
        };
        if is_replaced { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// Only a failed write tells.
    pub fn is_abandoned(_: &File) -> bool {
        false
    }

    pub fn open(file: File) -> io::Result<Box<dyn Duplex>> {
        Ok(Box::new(tokio::fs::File::from_std(file)))
    }
}
