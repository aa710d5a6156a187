//! Runs child processes, and times whole process trees.

pub mod tree;

use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::sys::prctl::set_child_subreaper;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};

/// How long a command's orphans may outlive it. Any longer and they would disturb the next run.
const ORPHAN_GRACE: Duration = Duration::from_secs(5);

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// User and system time of the command and all its descendants.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
}

/// Runs a command that must succeed, and returns its standard output. The rest shows on failure.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} ended with {}\n{stderr}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs and times a command, leaving its output in `log` with the extensions `out` and `err`.
///
/// No other child may be running: the kernel gives one total for all that have been waited for.
pub fn timed(command: &mut Command, log: &Path) -> Result<Finished> {
    watched(command, log, || Ok(Duration::MAX))
}

/// As [`timed`], calling `look` while the command runs. It returns the time until the next call.
pub fn watched(
    command: &mut Command,
    log: &Path,
    look: impl FnMut() -> Result<Duration> + Send,
) -> Result<Finished> {
    // Files rather than pipes, so that this process sleeps throughout.
    let (stdout, stderr) = (log.with_extension("out"), log.with_extension("err"));
    command
        .stdin(Stdio::null())
        .stdout(fs_err::File::create(&stdout)?.into_file())
        .stderr(fs_err::File::create(&stderr)?.into_file());

    // Or else the time of a worker that its parent never waits for would go uncounted.
    set_child_subreaper(true)?;
    let (cpu_before, start) = (children_cpu_seconds()?, Instant::now());
    let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let status = wait(child, look)?;
    reap_orphans().with_context(|| format!("after {command:?}"))?;
    let wall_seconds = start.elapsed().as_secs_f64();
    let cpu_seconds = children_cpu_seconds()? - cpu_before;
    set_child_subreaper(false)?;

    let read = |path| fs_err::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Finished { status, stdout: read(stdout)?, stderr: read(stderr)?, cpu_seconds, wall_seconds })
}

impl Finished {
    /// The exit status and last words, for an error message.
    pub fn ending(&self) -> String {
        let lines: Vec<_> = self.stderr.lines().collect();
        let tail = lines[lines.len().saturating_sub(20)..].join("\n");
        format!("{}\n{tail}\n{}", self.status, self.stdout)
    }
}

fn children_cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

fn wait(mut child: Child, mut look: impl FnMut() -> Result<Duration> + Send) -> Result<ExitStatus> {
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            while ended.recv_timeout(look()?) == Err(RecvTimeoutError::Timeout) {}
            anyhow::Ok(())
        });
        let status = child.wait();
        drop(running);
        watcher.join().expect("a watcher does not panic")?;
        Ok(status?)
    })
}

fn reap_orphans() -> Result<()> {
    let deadline = Instant::now() + ORPHAN_GRACE;
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Err(Errno::ECHILD) => return Ok(()),
            Err(error) => return Err(error.into()),
            Ok(WaitStatus::StillAlive) if Instant::now() > deadline => {
                bail!("a process that it started is still running")
            }
            Ok(WaitStatus::StillAlive) => thread::sleep(Duration::from_millis(1)),
            Ok(_) => {}
        }
    }
}
