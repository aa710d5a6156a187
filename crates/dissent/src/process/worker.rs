//! The supervisor's hold on one worker process.  Nothing else runs user code.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use std::thread;
use std::time::{Duration, Instant};

use super::board::{Board, Header, IDLE, MAKING};
use super::death::{Death, cause_of_death};

use super::host::Host;
use super::launch::{Launch, Locate};
use super::protocol::{self, Description, Event, GREETING, Request, VERSION};
use super::sanitizer;
use super::system::{Stranger, child};
use super::tail::{Tail, wait_until};
use crate::judgement::Kind;
use crate::outcome::Outcome;

/// How often the limits are checked. Memory can be filled at about 2 GB a second.
const TICK: Duration = Duration::from_millis(20);
/// How long building an oracle may take. Loading a large rule set takes seconds.
const START_LIMIT: Duration = Duration::from_secs(300);
/// How much of the end of its output explains a crash.
const OUTPUT_SHOWN: usize = 4096;
/// The board's status until a dying worker writes one.
const NO_STATUS: u32 = u32::MAX;

pub enum Heard {
    Event(Event),
    /// Nothing for a tick.
    Quiet,
    /// The worker is gone, and everything that it sent has been heard.
    Died(Death),
}

/// A running worker. Dropping it ends the process and its children. On Linux the process also
/// ends with the thread that started it.
pub struct Worker {
    /// The worker or, if it has a host, that engine.
    child: Child,
    host: Option<Host>,
    is_guest: bool,
    reaped: bool,
    board: Board,
    board_path: PathBuf,
    requests: Option<Sender<Vec<u8>>>,
    events: Receiver<Event>,
    output: Tail,
    locate: Option<Locate>,
    /// The input and side last seen running, and for how long they have been.
    progress: (u64, u32),
    stuck: Duration,
    checked: Instant,
    /// Set once we have killed it, to the reason.
    killed_for: Option<Kind>,
}

impl Worker {
    /// Starts a worker and waits until it is ready. Also returns the oracle's description and its
    /// number of coverage counters.
    pub fn start(launch: &Launch) -> io::Result<(Self, Description, usize)> {
        let mut worker = Self::spawn(launch)?;
        let start = Instant::now();
        let problem = loop {
            match worker.listen()? {
                Heard::Event(Event::Ready { description, counters }) => {
                    // The mapping outlives the file, so a killed run leaves nothing behind.
                    if cfg!(unix) {
                        worker.remove_board_file();
                    }
                    return Ok((worker, description, counters));
                }
                Heard::Died(Death { outcome: Outcome::Crash { cause, output, .. }, .. }) => {
                    break format!(
                        "ended ({cause}) before `dissent::main!` had built it\n{output}"
                    );
                }
                Heard::Died(_) => break "ran out of memory while it was being built".to_owned(),
                _ if start.elapsed() > START_LIMIT => {
                    break format!("was not ready after {} s", START_LIMIT.as_secs());
                }
                _ => {}
            }
        };
        Err(io::Error::other(format!("the oracle {}", problem.trim_end())))
    }

    fn spawn(launch: &Launch) -> io::Result<Self> {
        let Launch { ref program, limits, ref locate, ref guest, .. } = *launch;
        let path =
            std::env::temp_dir().join(format!("dissent-{:016x}", RandomState::new().hash_one(0)));
        let board =
            child::private(File::options().read(true).write(true).create_new(true)).open(&path);
        let board = board.and_then(|file| Board::map(&file));
        let board = board.map_err(|error| {
            io::Error::other(format!("cannot create {}: {error}", path.display()))
        })?;
        board.header().running.store(IDLE, Relaxed);
        board.header().status.store(NO_STATUS, Relaxed);
        board.header().set_limits(limits.timeout, limits.memory);
        let (child, host, (mut stdin, stdout, stderr)) =
            launch.start(&board, &path).map_err(|error| {
                let _harmless = std::fs::remove_file(&path);
                io::Error::new(error.kind(), format!("cannot start {}: {error}", program.display()))
            })?;

        // Each pipe has a thread, so that a stuck worker can never block its supervisor.
        let (requests, outbox) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || outbox.iter().try_for_each(|frame| stdin.write_all(&frame)));
        let (inbox, events) = mpsc::channel();
        thread::spawn(move || read_events(stdout, &inbox));
        Ok(Self {
            child,
            host,
            is_guest: guest.is_some(),
            reaped: false,
            board,
            board_path: path,
            requests: Some(requests),
            events,
            output: stderr.map(Tail::of).unwrap_or_default(),
            locate: locate.clone(),
            progress: (0, IDLE),
            stuck: Duration::ZERO,
            checked: Instant::now(),
            killed_for: None,
        })
    }

    fn remove_board_file(&self) {
        let _harmless = std::fs::remove_file(&self.board_path);
    }

    /// The counts that the worker publishes.
    pub fn counts(&self) -> &Header {
        self.board.header()
    }

    /// Whether it has been given any input yet.
    pub(crate) fn has_run(&self) -> bool {
        self.board.header().started.load(Relaxed) > 0
    }

    /// Whether none of the user's code is running.
    pub fn is_idle(&self) -> bool {
        self.board.header().running.load(Relaxed) == IDLE
    }

    /// Queues a request. If the worker is dead, `listen` says so.
    pub fn send(&mut self, request: &Request) {
        if self.requests.as_ref().is_some_and(|to| to.send(protocol::encode(request)).is_ok()) {
            self.board.header().mail.fetch_add(1, Relaxed);
        }
    }

    /// Waits up to a tick for the next event, enforcing the limits. Not to be called after `Died`.
    pub fn listen(&mut self) -> io::Result<Heard> {
        let received = self.events.recv_timeout(TICK);
        self.enforce_limits();
        match received {
            Ok(Event::Broken(message)) => Err(io::Error::other(message)),
            Ok(event) => Ok(Heard::Event(event)),
            Err(RecvTimeoutError::Disconnected) => self.bury().map(Heard::Died),
            Err(RecvTimeoutError::Timeout) => {
                // A process that a side forked may hold the pipe open.
                if child::has_ended(&mut self.child) {
                    self.kill();
                }
                Ok(Heard::Quiet)
            }
        }
    }

    /// Lets it end by itself, and returns whether it did so in time.
    pub(super) fn close(mut self, limit: Duration) -> bool {
        self.requests = None;
        self.reap(limit).is_ok_and(|status| status.success())
    }

    /// Kills the worker and whatever it started, but not its host.
    fn kill(&mut self) {
        match &self.host {
            Some(host) => host.worker.kill(),
            None => child::kill(&mut self.child),
        }
    }

    fn enforce_limits(&mut self) {
        let elapsed = self.checked.elapsed();
        if elapsed < TICK / 2 {
            return;
        }
        if self.killed_for.is_some() {
            // It has had some ticks to write its call stack.
            return if elapsed > TICK * 3 {
                self.kill()
            };
        }
        self.checked = Instant::now();
        let header = self.board.header();
        let progress = (header.started.load(Relaxed), header.running.load(Relaxed));
        let same = std::mem::replace(&mut self.progress, progress) == progress;
        // A long gap between checks is a suspended machine or job, which is not the side's time.
        let waited = self.stuck + elapsed.min(TICK * 10);
        self.stuck = if same && progress.1 != IDLE { waited } else { Duration::ZERO };

        let id = self.host.as_ref().map_or(self.child.id(), |host| host.worker.id);
        if self.stuck > header.timeout(progress.1) {
            self.killed_for = Some(Kind::Timeout);
        } else if child::resident(id).is_some_and(|bytes| bytes > header.memory.load(Relaxed)) {
            self.killed_for = Some(Kind::Memory);
        }
        match &self.host {
            _ if self.killed_for.is_none() => {}
            Some(host) => host.worker.stop(),
            None => child::stop(&mut self.child),
        }
    }

    /// Gives the process up to `grace` to end by itself, and then ends its whole group.
    fn reap(&mut self, grace: Duration) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.reaped, true) {
            match &self.host {
                Some(host) => host.end(&mut self.child),
                None => wait_until(grace, || child::has_ended(&mut self.child)),
            }
            child::kill(&mut self.child);
            let groups = self.board.header().groups.iter().map(|group| group.swap(0, Relaxed));
            groups.for_each(child::kill_group);
        }
        self.child.wait()
    }

    fn bury(&mut self) -> io::Result<Death> {
        let unprovoked = self.is_idle() && self.killed_for.is_none();
        if let Some(host) = self.host.as_ref().filter(|_| unprovoked) {
            wait_until(TICK * 10, || child::has_ended(&mut self.child));
            if child::has_ended(&mut self.child) {
                return Err(host.failure());
            }
        }
        let left = Some(self.board.header().status.load(Relaxed)).filter(|&it| it != NO_STATUS);
        let status = self.reap(Duration::from_secs(1))?;
        let status = if self.host.is_some() { Stranger::status(left) } else { status };
        let output = self.output.finish();
        let report = sanitizer::outcome(&String::from_utf8_lossy(&output), self.locate.as_ref());
        let output = String::from_utf8_lossy(&output[output.len().saturating_sub(OUTPUT_SHOWN)..]);
        if self.is_guest && unprovoked && status.code().is_some() {
            return Err(io::Error::other(format!("the engine ended by itself, saying:\n{output}")));
        }
        let header = self.board.header();
        let frames =
            header.frames.iter().map(|frame| frame.load(Relaxed)).take_while(|&frame| frame != 0);
        let frames: Vec<u64> = frames.collect();
        let locate = self.locate.as_ref().filter(|_| !frames.is_empty());
        let places = locate.map_or_else(Vec::new, |locate| locate(&frames));
        let outcome =
            report.unwrap_or_else(|| cause_of_death(self.killed_for, status, &output, &places));
        // Memory that the sides have leaked can run out anywhere, but not in one long call.
        let leaked = self.killed_for == Some(Kind::Memory) && self.stuck.is_zero();
        if header.running.load(Relaxed) == MAKING && !leaked && !outcome.is_outside_kill() {
            let what = match outcome.fault() {
                Some(Kind::Timeout) => "hung",
                Some(Kind::Memory) => "ran out of memory",
                _ => "crashed",
            };
            let input = self.board.describe_input();
            return Err(io::Error::other(format!(
                "the oracle's generator or fix-up {what} on {input}"
            )));
        }
        Ok(Death { input: self.board.input(), outcome, running: header.running.load(Relaxed) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // An idle worker exits when its pipe closes, which lets coverage tools write their data.
        self.requests = None;
        let _gone = self.reap(if self.is_idle() && !self.is_guest {
            Duration::from_secs(1)
        } else {
            Duration::ZERO
        });
        // What it printed last may still be on its way to be shown.
        self.output.finish();
        self.remove_board_file();
        let _harmless = std::fs::remove_dir_all(self.board_path.with_extension("d"));
    }
}

fn read_events(stdout: impl Read, inbox: &Sender<Event>) -> Option<()> {
    let mut pipe = BufReader::new(stdout);
    // Constructors of C libraries can print before `main`.
    let mut lines = pipe.by_ref().split(b'\n').map_while(Result::ok);
    let greeting = lines
        .find_map(|line| Some(str::from_utf8(&line).ok()?.strip_prefix(GREETING)?.to_owned()))?;
    let (protocol, library) = greeting.split_once(' ')?;
    if protocol != VERSION.to_string() {
        let ours = env!("CARGO_PKG_VERSION");
        let message = format!(
            "the oracle uses the library dissent {library}, which speaks protocol {protocol}, but \
             this is cargo-dissent {ours}, which speaks protocol {VERSION}\n\
             install the command and the library from the same release"
        );
        return inbox.send(Event::Broken(message)).ok();
    }
    loop {
        inbox.send(protocol::receive(&mut pipe).ok()?).ok()?;
    }
}
