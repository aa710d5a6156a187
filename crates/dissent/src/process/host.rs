//! An engine that starts the worker itself, as AFL++ and honggfuzz do. The worker is then not our
//! child, and has none of our pipes until it comes to a socket for them.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::system::{Door, Stranger, child};
use super::tail::wait_until;

/// How long an engine has to start the worker. One that cannot may try for ever.
const START_LIMIT: Duration = Duration::from_secs(20);

/// How many of the last lines of an engine's log explain its end.
const LOG_LINES: usize = 12;

/// How to fuzz under another engine.
#[derive(Clone)]
pub struct Guest {
    /// For the worker: the engine's name, its runtime's path, and any arguments of the runtime.
    pub arguments: Vec<OsString>,
    /// The engine's program and arguments, before the worker's. Empty if it runs in the worker.
    pub host: Vec<OsString>,
    /// The variables to remove, and then those to set.
    pub unset: Vec<OsString>,
    pub environment: Vec<(&'static str, &'static str)>,
    /// Where that program's output goes.
    pub log: PathBuf,
}

/// A running engine, and the worker that it started.
pub(super) struct Host {
    pub worker: Stranger,
    log: PathBuf,
}

impl Host {
    /// Starts the engine, and returns it with the worker's standard input, output and error.
    pub fn start(
        mut command: Command,
        log: &Path,
        board: &Path,
        worker_id: impl Fn() -> u32,
    ) -> io::Result<(Child, Self, [File; 3])> {
        let (door, output) = (Door::open(&board.with_extension("socket"))?, File::create(log)?);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        child::end_with_thread(&mut command);
        let (mut engine, start, mut streams) = (command.spawn()?, Instant::now(), Vec::new());
        while streams.len() < 3 {
            match door.admit() {
                Some(stream) => streams.push(stream),
                None if child::has_ended(&mut engine) || start.elapsed() > START_LIMIT => {
                    child::terminate(&mut engine);
                    wait_until(Duration::from_secs(1), || child::has_ended(&mut engine));
                    child::kill(&mut engine);
                    engine.wait()?;
                    return Err(failure("did not start it", log));
                }
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        let host = Self { worker: Stranger::new(worker_id()), log: log.to_owned() };
        Ok((engine, host, streams.try_into().expect("there are three")))
    }

    /// Ends the worker's group, and gives the engine a moment to free what it holds.
    pub fn end(&self, engine: &mut Child) {
        child::terminate(engine);
        self.worker.kill();
        wait_until(Duration::from_secs(1), || child::has_ended(engine));
    }

    pub fn failure(&self) -> io::Error {
        failure("ended by itself", &self.log)
    }
}

fn failure(what: &str, log: &Path) -> io::Error {
    let log = std::fs::read(log).unwrap_or_default();
    let log = anstream::adapter::strip_str(&String::from_utf8_lossy(&log)).to_string();
    let lines = Vec::from_iter(log.lines().filter(|line| !line.trim().is_empty()));
    let last = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
    io::Error::other(format!("the engine {what}, saying:\n{last}"))
}
