//! A supervisor's hold on a worker that another engine started, on Unix.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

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
