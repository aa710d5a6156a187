//! A process's own streams, limits and clock, on Unix.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

/// Takes standard input and output for the protocol. Sides then read nothing, and what they
/// print goes to standard error.
pub fn take_pipes() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    let null = File::open("/dev/null")?;
    // SAFETY: all four descriptors are open, and 0 and 1 stay so.
    if unsafe { libc::dup2(null.as_raw_fd(), 0) < 0 || libc::dup2(2, 1) < 0 } {
        return Err(io::Error::last_os_error());
    }
    Ok((input.into(), output.into()))
}

/// Makes one of the standard streams a connection to a socket.
#[cfg(dissent_engine)]
pub fn connect_stream(socket: &std::path::Path, stream: i32) -> io::Result<()> {
    let connection = std::os::unix::net::UnixStream::connect(socket)?;
    // SAFETY: the connection is open, and the standard stream stays so.
    match unsafe { libc::dup2(connection.as_raw_fd(), stream) } {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Settles the process in as a worker.
pub fn become_worker() {
    // SAFETY: these calls take plain values and change only settings of this process.
    unsafe {
        // Crashes are routine here, and each core file would take seconds.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        // A hung worker reads no pipe, so it would outlive a killed supervisor.
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        // Handing memory back between inputs costs more in page faults than the sides do.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        }
    }
}

/// Has the processes that this thread starts laid out in memory alike each time, where the
/// system allows it. Sides compare addresses too, and the engine follows what they compare.
#[cfg(not(dissent_engine))]
pub fn fix_addresses() {
    // SAFETY: takes a plain value.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
    }
}

/// The processor time of this thread, which other load on the machine does not change.
pub fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
