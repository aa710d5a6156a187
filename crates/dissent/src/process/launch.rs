//! How a worker is started: by us, or by the engine whose guest it is.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::board::{Board, SHORT_TIMEOUT_SHARE};
use super::host::{Guest, Host};
use super::protocol::{PAST_VARIABLE, WORKER_FLAG};
use super::sanitizer;
use super::system::child;
use crate::judgement::Kind;

/// A store's credentials are not for the sides or their builds, which may print them or pass them on.
pub fn withhold_credentials(command: &mut Command) {
    // The second is the prefix of a C library's build settings.
    let is_one = |name: &[u8]| name.starts_with(b"AWS_") && !name.starts_with(b"AWS_LC_");
    for (name, _) in std::env::vars_os().filter(|it| is_one(it.0.as_encoded_bytes())) {
        command.env_remove(name);
    }
}

/// What one side may spend on one input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout: Duration,
    /// Resident bytes of the whole worker.
    pub memory: u64,
}

impl Limits {
    /// Lower limits, for candidates that are expected to pass the real one and would be slow to.
    pub fn hasty(self, kind: Option<Kind>) -> Self {
        match kind {
            Some(Kind::Timeout) => Self { timeout: self.timeout / SHORT_TIMEOUT_SHARE, ..self },
            Some(Kind::Memory) => {
                Self { memory: (self.memory / 8).max(self.memory.min(128 << 20)), ..self }
            }
            _ => self,
        }
    }
}

/// Where the sides' printing goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Discard,
    /// Its end is kept, to explain a death.
    Capture,
    /// The same, and it is passed on.
    Show,
}

/// Gives the lines of the code under test for a call stack, innermost first.
pub type Locate = Arc<dyn Fn(&[u64]) -> Vec<String> + Send + Sync>;

/// How to start a worker.
#[derive(Clone)]
pub struct Launch {
    /// The oracle's binary.
    pub program: PathBuf,
    /// The package's folder, to run in as cargo's tests do. `None` when cargo has set that up.
    pub package: Option<PathBuf>,
    pub limits: Limits,
    pub output: Output,
    pub locate: Option<Locate>,
    pub guest: Option<Guest>,
    /// An old build of the oracle, for each side to be judged against.
    pub past: Option<PathBuf>,
    pub environment: Vec<(&'static str, OsString)>,
}

impl Launch {
    /// Starts a worker on the board at `path`. The child is the worker or, if it has one, its host.
    pub(super) fn start(
        &self,
        board: &Board,
        path: &Path,
    ) -> io::Result<(Child, Option<Host>, Streams)> {
        let command = self.command(path);
        let Some(guest) = self.guest.as_ref().filter(|guest| !guest.host.is_empty()) else {
            return start_child(command, self.output)
                .map(|(child, streams)| (child, None, streams));
        };
        let id = || board.header().id.load(Relaxed);
        let (engine, host, [input, output, error]) = Host::start(command, &guest.log, path, id)?;
        Ok((engine, Some(host), (Box::new(input), Box::new(output), Some(Box::new(error)))))
    }

    fn command(&self, path: &Path) -> Command {
        let Self { ref program, ref package, output, ref locate, ref guest, .. } = *self;
        let host = guest.iter().flat_map(|guest| &guest.host).map(AsRef::as_ref);
        let mut words = host.chain([program.as_os_str(), WORKER_FLAG.as_ref(), path.as_os_str()]);
        let mut command = Command::new(words.next().expect("there is a program"));
        command.args(words).env("ASAN_OPTIONS", sanitizer::options(locate.is_none()));
        if let Some(guest) = guest {
            for name in &guest.unset {
                command.env_remove(name);
            }
            command.args(&guest.arguments).envs(guest.environment.iter().copied());
        }
        command.envs(self.environment.iter().cloned());
        withhold_credentials(&mut command);
        match &self.past {
            Some(past) => command.env(PAST_VARIABLE, past),
            None => command.env_remove(PAST_VARIABLE),
        };
        if let Some(package) = package {
            command.current_dir(package).env("CARGO_MANIFEST_DIR", package);
        }
        if output != Output::Show {
            // Error types that capture a backtrace would spend milliseconds on each rejection.
            command.env("RUST_BACKTRACE", "0").env_remove("RUST_LIB_BACKTRACE");
        }
        child::isolate(&mut command);
        command
    }
}

/// A worker's standard input and output, and its standard error if that is captured.
pub(super) type Streams =
    (Box<dyn Write + Send>, Box<dyn Read + Send>, Option<Box<dyn Read + Send>>);

/// Copies what is read to standard error.
struct Shown<R>(R);

impl<R: Read> Read for Shown<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        let _closed = io::stderr().write_all(&buffer[..len]);
        Ok(len)
    }
}

fn start_child(mut command: Command, output: Output) -> io::Result<(Child, Streams)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(match output {
        Output::Discard => Stdio::null(),
        Output::Capture | Output::Show => Stdio::piped(),
    });
    let mut child = command.spawn()?;
    let (input, events) = child.stdin.take().zip(child.stdout.take()).expect("piped above");
    let error = child.stderr.take().map(|error| match output {
        Output::Show => Box::new(Shown(error)) as _,
        _ => Box::new(error) as _,
    });
    Ok((child, (Box::new(input), Box::new(events), error)))
}
