//! A Windows job object, which ends a worker and all that it started, also when the bridge is killed.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::ptr::null;

const EXTENDED_LIMIT_INFORMATION: i32 = 9;
const KILL_ON_JOB_CLOSE: u32 = 0x2000;

/// `JOBOBJECT_BASIC_LIMIT_INFORMATION`.
#[repr(C)]
#[derive(Default)]
struct BasicLimits {
    time_limits: [i64; 2],
    flags: u32,
    working_set_sizes: [usize; 2],
    active_processes: u32,
    affinity: usize,
    classes: [u32; 2],
}

/// `JOBOBJECT_EXTENDED_LIMIT_INFORMATION`.
#[repr(C)]
#[derive(Default)]
struct Limits {
    basic: BasicLimits,
    io_counters: [u64; 6],
    memory: [usize; 4],
}

#[link(name = "kernel32")]
unsafe extern "system" {
    fn CreateJobObjectW(attributes: *const u8, name: *const u16) -> HandleOrNull;
    fn SetInformationJobObject(job: RawHandle, class: i32, limits: &Limits, size: u32) -> i32;
    fn AssignProcessToJobObject(job: RawHandle, process: RawHandle) -> i32;
    fn TerminateJobObject(job: RawHandle, exit_code: u32) -> i32;
}

pub struct Job(OwnedHandle);

impl Job {
    pub fn around(child: &tokio::process::Child) -> io::Result<Self> {
        let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        let limits =
            Limits { basic: BasicLimits { flags: KILL_ON_JOB_CLOSE, ..Default::default() }, ..Default::default() };
        // SAFETY: both handles are open, and `limits` has the layout and size that its class calls for.
        unsafe {
            let job =
                OwnedHandle::try_from(CreateJobObjectW(null(), null())).map_err(|_| io::Error::last_os_error())?;
            let (handle, size) = (job.as_raw_handle(), size_of::<Limits>() as u32);
            if SetInformationJobObject(handle, EXTENDED_LIMIT_INFORMATION, &limits, size) == 0
                || AssignProcessToJobObject(handle, process) == 0
            {
                return Err(io::Error::last_os_error());
            }
            Ok(Self(job))
        }
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
