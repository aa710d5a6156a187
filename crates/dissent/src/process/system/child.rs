//! A hold on a child process, on Unix.
// An instrumented build starts programs, but no workers.
#![cfg_attr(dissent_engine, allow(dead_code))]

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

/// Makes a file that is shared with the child unreadable to other users.
pub fn private(options: &mut std::fs::OpenOptions) -> &mut std::fs::OpenOptions {
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600)
}

pub fn private_folder() -> std::fs::DirBuilder {
    let mut builder = std::fs::DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Bytes as an argument, if they can be one.
pub fn os_string(bytes: &[u8]) -> Option<OsString> {
    Some(OsStr::from_bytes(bytes).to_owned())
}

/// Gives the child a process group of its own, out of Ctrl-C's reach.
pub fn isolate(command: &mut Command) {
    command.process_group(0);
}

/// Kills the child and whatever it started. It must not have been reaped yet, or its
/// id might be another process's.
pub fn kill(child: &mut Child) {
    kill_group(child.id());
}

/// Zero and one are no group's: `kill` would take them for our own, and for everything.
pub fn kill_group(id: u32) {
    if let Ok(id @ 2..) = libc::pid_t::try_from(id) {
        // SAFETY: takes plain values.
        unsafe { libc::kill(-id, libc::SIGKILL) };
    }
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
