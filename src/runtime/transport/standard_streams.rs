//! Takes the process's standard streams for the protocol, so that functions cannot read or write them.

use crate::lock::lock;
use crate::support::secrets::Secrets;
use crate::support::stderr;
use std::fs::File;
use std::io;
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};

pub(super) use platform::into_async;

/// The protocol's streams, once they have been taken from the process and until they are served.
static CLAIMED: Mutex<Option<(File, File)>> = Mutex::new(None);
static PRINTING_ENDED: Mutex<Option<mpsc::Receiver<String>>> = Mutex::new(None);

enum Stream {
    Input,
    Output,
    Error,
}

/// Takes standard input and output for the protocol. Other code then reads nothing and prints to stderr.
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
pub(crate) fn capture_printing(secrets: Secrets) -> io::Result<()> {
    *lock(&CLAIMED) = Some(claim()?);
    stderr::redirect(platform::copy(io::stderr())?);
    let (printed, printing) = io::pipe()?;
    platform::replace(Stream::Output, platform::copy(&printing)?)?;
    platform::replace(Stream::Error, platform::copy(&printing)?)?;
    let (ended, printing_ended) = mpsc::channel();
    std::thread::Builder::new().spawn(move || ended.send(stderr::forward(printed, &secrets)))?;
    *lock(&PRINTING_ENDED) = Some(printing_ended);
    // SAFETY: the callback does not unwind, and uses only statics.
    unsafe { libc::atexit(flush_printing) };
    Ok(())
}

/// Runs at exit, so that a function which prints an error and calls `exit` does not lose the message.
extern "C" fn flush_printing() {
    for stream in [Stream::Output, Stream::Error] {
        let _ = platform::copy(io::stdin()).and_then(|null_device| platform::replace(stream, null_device));
    }
    // That closed the pipe, unless a function's child process still holds it.
    if let Some(ended) = lock(&PRINTING_ENDED).take() {
        let _ = ended.recv_timeout(Duration::from_millis(100));
    }
    stderr::flush();
}

/// Completes when the other end of `output` has been closed.
pub(super) async fn until_reader_is_gone(output: &File) {
    while !platform::is_reader_gone(output) {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

#[cfg(unix)]
mod platform {
    use super::*;
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{OFlags, fcntl_getfl};
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::fs::FileTypeExt;
    use tokio::net::unix::pipe;

    pub fn copy(stream: impl AsFd) -> io::Result<File> {
        Ok(stream.as_fd().try_clone_to_owned()?.into())
    }

    pub fn replace(stream: Stream, file: File) -> io::Result<()> {
        Ok(match stream {
            Stream::Input => rustix::stdio::dup2_stdin(file),
            Stream::Output => rustix::stdio::dup2_stdout(file),
            Stream::Error => rustix::stdio::dup2_stderr(file),
        }?)
    }

    pub fn is_reader_gone(output: &File) -> bool {
        let mut watched = [PollFd::new(output, PollFlags::OUT)];
        poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }

    /// Pipes and sockets are polled. Terminals and files go through a thread: the shell shares them, and expects them
    /// to stay in blocking mode.
    pub fn into_async(file: File) -> io::Result<Box<dyn Duplex>> {
        let kind = file.metadata()?.file_type();
        if kind.is_socket() {
            let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
            socket.set_nonblocking(true)?;
            Ok(Box::new(tokio::net::UnixStream::from_std(socket)?))
        } else if !kind.is_fifo() {
            Ok(Box::new(tokio::fs::File::from_std(file)))
        } else if fcntl_getfl(&file)? & OFlags::RWMODE == OFlags::WRONLY {
            Ok(Box::new(tokio::io::join(tokio::io::empty(), pipe::Sender::from_file(file)?)))
        } else {
            Ok(Box::new(tokio::io::join(pipe::Receiver::from_file(file)?, tokio::io::sink())))
        }
    }
}

#[cfg(windows)]
mod platform {
    use super::*;
    use std::os::windows::io::{AsHandle, IntoRawHandle, RawHandle};
    use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};

    pub fn copy(stream: impl AsHandle) -> io::Result<File> {
        Ok(stream.as_handle().try_clone_to_owned()?.into())
    }

    /// Goes through the C runtime, which owns the old handle and would otherwise keep writing to it.
    pub fn replace(stream: Stream, file: File) -> io::Result<()> {
        let (number, device) = match stream {
            Stream::Input => (0, STD_INPUT_HANDLE),
            Stream::Output => (1, STD_OUTPUT_HANDLE),
            Stream::Error => (2, STD_ERROR_HANDLE),
        };
        // SAFETY: the C runtime takes over the handle, and the standard library looks its own up on every use.
        let is_replaced = unsafe {
            let descriptor = libc::open_osfhandle(file.into_raw_handle() as isize, 0);
            descriptor >= 0
                && libc::dup2(descriptor, number) == 0
                // Without a console, the stream's own descriptor may have been the free one.
                && (descriptor == number || libc::close(descriptor) == 0)
                && SetStdHandle(device, libc::get_osfhandle(number) as RawHandle) != 0
        };
        if is_replaced { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// On Windows, only a failed write shows that the reader is gone.
    pub fn is_reader_gone(_: &File) -> bool {
        false
    }

    pub fn into_async(file: File) -> io::Result<Box<dyn Duplex>> {
        Ok(Box::new(tokio::fs::File::from_std(file)))
    }
}
