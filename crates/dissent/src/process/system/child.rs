//! A supervisor's hold on other processes, on Unix.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

/// Makes a file that is shared with the child unreadable to other users.
pub fn private(options: &mut std::fs::OpenOptions) -> &mut std::fs::OpenOptions {
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600)
}

/// Gives the child a process group of its own, out of Ctrl-C's reach.
pub fn isolate(command: &mut Command) {
    command.process_group(0);
}

/// Kills the child and whatever it started. It must not have been reaped yet, or its
/// id might be another process's.
pub fn kill(child: &mut Child) {
    // SAFETY: takes plain values.
    unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGKILL) };
}

/// Ends the child in a way that lets it say where it was.
pub fn stop(child: &mut Child) {
    // SAFETY: takes plain values.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGXCPU) };
}

/// Asks the child to end.
pub fn terminate(child: &mut Child) {
    // SAFETY: takes plain values.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
}

/// Has a program that is not ours asked to end when the thread that starts it does.
pub fn end_with_thread(command: &mut Command) {
    let settle = || {
        // SAFETY: takes plain values.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
        }
        Ok(())
    };
    // SAFETY: it makes one system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(settle) };
}

/// A socket for a process that is not our child. Dropping it removes its file.
pub struct Door(UnixListener, PathBuf);

impl Door {
    pub fn open(path: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(path).map_err(|error| {
            io::Error::other(format!("cannot create {}: {error}", path.display()))
        })?;
        let door = Self(listener, path.to_owned());
        door.0.set_nonblocking(true).map(|()| door)
    }

    /// The next connection, if one is waiting.
    pub fn admit(&self) -> Option<File> {
        Some(OwnedFd::from(self.0.accept().ok()?.0).into())
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        let _harmless = std::fs::remove_file(&self.1);
    }
}

/// A worker that our child started.
pub struct Stranger {
    pub id: u32,
    /// Both engines give it a session of its own. Without one, it is not ours to signal.
    group: Option<libc::pid_t>,
}

impl Stranger {
    pub fn new(id: u32) -> Self {
        // SAFETY: these take plain values.
        let (group, ours) = unsafe { (libc::getpgid(id as libc::pid_t), libc::getpgrp()) };
        Self { id, group: (group > 1 && group != ours).then_some(group) }
    }

    /// As [`stop`].
    pub fn stop(&self) {
        self.signal(self.group.map(|_| self.id as libc::pid_t), libc::SIGXCPU);
    }

    /// Kills it and whatever it started.
    pub fn kill(&self) {
        self.signal(self.group.map(|group| -group), libc::SIGKILL);
    }

    fn signal(&self, target: Option<libc::pid_t>, signal: libc::c_int) {
        if let Some(target) = target {
            // SAFETY: takes plain values.
            unsafe { libc::kill(target, signal) };
        }
    }

    /// The status that it left on the board. Only a kill leaves none.
    pub fn status(left: Option<u32>) -> ExitStatus {
        ExitStatus::from_raw(left.map_or(libc::SIGKILL, |status| status as i32))
    }
}

/// Whether the child has ended, without reaping it.
pub fn has_ended(child: &mut Child) -> bool {
    let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeros is a valid `siginfo_t`, and the pointer is to a live one.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, child.id(), &mut info, flags) != 0 || info.si_signo != 0
    }
}

/// A process's resident memory in bytes, where the system has Linux's `/proc`.
pub fn resident(id: u32) -> Option<u64> {
    let statm = std::fs::read_to_string(format!("/proc/{id}/statm")).ok()?;
    let pages: u64 = statm.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: takes a plain value.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}

/// The name of the signal that ended a process, if one did.
pub fn signal(status: ExitStatus) -> Option<String> {
    let name = match status.signal()? {
        libc::SIGABRT => "abort",
        libc::SIGSEGV => "segmentation fault",
        libc::SIGBUS => "bus error",
        libc::SIGILL => "illegal instruction",
        libc::SIGFPE => "arithmetic exception",
        libc::SIGKILL | libc::SIGTERM => "killed",
        other => return Some(format!("signal {other}")),
    };
    Some(name.to_owned())
}
