//! Our end of a worker's protocol, which `docs/programs.md` describes.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::Duration;

use serde::Deserialize;

use super::running::{MAX_OUTPUT, Running, TICK, Wait, crash, too_much_output};
use super::{Invocation, Trouble};
use crate::input::Form;
use crate::outcome::Outcome;
use crate::panic;
use crate::process::system::child;
use crate::process::tail::{Tail, spawn_aside, wait_until};

const PROTOCOL: u32 = 1;
/// How long a worker has to get ready. Large imports take seconds.
const START_LIMIT: Duration = Duration::from_secs(60);

/// A worker's answer, or what happened instead.
pub(super) type Said = Result<String, Outcome>;

#[derive(Deserialize)]
struct Hello {
    protocol: Option<u32>,
    missing: Option<String>,
}

/// A worker that is started when it is needed, and again after each fault.
pub(super) struct Connection {
    invocation: Invocation,
    form: Form,
    process: Option<Process>,
    /// Inputs that are about to be asked, and the answers to as many of them as have been sent.
    announced: VecDeque<String>,
    answers: VecDeque<Said>,
}

struct Process {
    running: Running,
    requests: Sender<String>,
    /// Batches of lines that had the mark, without it. `None` is one that was too long.
    lines: Receiver<Option<Vec<String>>>,
    heard: VecDeque<String>,
    printed: Tail,
}

impl Connection {
    pub fn new(invocation: Invocation, form: Form) -> Self {
        let (announced, answers) = Default::default();
        Self { invocation, form, process: None, announced, answers }
    }

    pub fn announce(&mut self, input: String) {
        // An earlier batch was given up.
        self.announced.drain(..self.answers.len());
        self.answers.clear();
        self.announced.push_back(input);
    }

    pub fn ask(&mut self, input: String) -> Said {
        let said = if self.announced.front() == Some(&input) {
            if self.answers.is_empty() {
                let inputs = Vec::from(self.announced.clone());
                self.answers = self.ask_all(&inputs).into();
            }
            self.announced.pop_front();
            self.answers.pop_front()
        } else {
            self.ask_all(&[input]).pop()
        };
        if let Some(process) = self.process.as_ref().filter(|_| panic::ECHO.load(Relaxed)) {
            eprint!("{}", String::from_utf8_lossy(&process.printed.take()));
        }
        said.expect("each input has an answer")
    }

    fn ask_all(&mut self, inputs: &[String]) -> Vec<Said> {
        // A worker may hold answers back, so a fault in a batch is looked for one input at a time.
        let (mut said, mut unexplained) = (Vec::with_capacity(inputs.len()), None);
        while said.len() < inputs.len() {
            let rest = &inputs[said.len()..];
            let batch = if unexplained.is_some() { &rest[..1] } else { rest };
            if let Err(fault) = self.exchange(batch, &mut said) {
                self.process = None;
                match batch {
                    [_] => {
                        said.push(Err(fault));
                        unexplained = None;
                    }
                    _ => unexplained = Some(fault),
                }
            }
        }
        // It took several inputs to kill the worker. Triage will find that one alone does not.
        if let Some(fault @ (Outcome::Crash { .. } | Outcome::Memory { .. })) = unexplained {
            *said.last_mut().expect("there was a batch") = Err(fault);
        }
        said
    }

    fn exchange(&mut self, batch: &[String], said: &mut Vec<Said>) -> Result<(), Outcome> {
        let process = self.start().map_err(|(Trouble::Missing(why) | Trouble::Broken(why))| {
            crash("it did not start", why.as_bytes())
        })?;
        let _dead_if_unsent = process.requests.send(["[", &batch.join(","), "]\n"].concat());
        let mut wait = Wait::begin();
        for _ in batch {
            said.push(Ok(process.hear(&mut wait)?));
        }
        match process.heard.is_empty() {
            true => Ok(()),
            false => {
                said.truncate(said.len() - batch.len());
                Err(crash("more answers than inputs", b""))
            }
        }
    }

    pub fn check(&mut self) -> Result<(), Trouble> {
        self.start().map(drop)
    }

    fn start(&mut self) -> Result<&mut Process, Trouble> {
        let process = match self.process.take() {
            Some(process) => process,
            None => self.greeted()?,
        };
        Ok(self.process.insert(process))
    }

    fn greeted(&self) -> Result<Process, Trouble> {
        let (mut wait, name) = (Wait::begin(), self.invocation.program.display());
        // No input can hold it by chance, so nothing that echoes one is taken for an answer.
        let mark = format!("dissent-{:016x}", RandomState::new().hash_one(0));
        let mut process = Process::start(&self.invocation, &mark)?;
        let input = format!("{:?}", self.form).to_lowercase();
        let hello = format!(r#"{{"protocol":{PROTOCOL},"input":"{input}","mark":"{mark}"}}"#);
        let _dead_if_unsent = process.requests.send(hello + "\n");
        wait.timeout = START_LIMIT;
        let why = match process.hear(&mut wait).map(|line| json5::from_str(&line)) {
            Ok(Ok(Hello { missing: Some(why), .. })) => return Err(self.invocation.missing(why)),
            Ok(Ok(Hello { protocol: Some(PROTOCOL), .. })) => return Ok(process),
            Ok(Ok(Hello { protocol: Some(other), .. })) => {
                format!("speaks protocol {other}, and this dissent speaks {PROTOCOL}")
            }
            Ok(_) => format!("did not start with the line MARK {{\"protocol\": {PROTOCOL}}}"),
            Err(Outcome::Crash { cause, output, .. }) => {
                format!("ended ({cause}) before it was ready\n{output}")
            }
            Err(Outcome::Memory { .. }) => "ran out of memory before it was ready".to_owned(),
            Err(_) => format!("was not ready after {START_LIMIT:?}; does it flush its output?"),
        };
        Err(Trouble::Broken(format!("`{name}` {}", why.trim_end())))
    }
}

impl Process {
    fn start(invocation: &Invocation, mark: &str) -> Result<Self, Trouble> {
        let file = invocation.find()?;
        let mut command = invocation.command(&file);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut running = Running::start(command)
            .map_err(|error| Trouble::Broken(format!("cannot run {}: {error}", file.display())))?;
        let child = &mut running.child;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.expect("piped above");
        // Each pipe has a thread, so that a stuck program can never block us.
        let (requests, outbox) = mpsc::channel::<String>();
        spawn_aside(move || outbox.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let (printed, (inbox, lines)) = (Tail::of(stderr), mpsc::sync_channel(4));
        let (mark, others) = (mark.to_owned(), printed.clone());
        spawn_aside(move || read_lines(stdout, &mark, &inbox, &others));
        Ok(Self { running, requests, lines, heard: VecDeque::new(), printed })
    }

    /// The next line that has the mark.
    fn hear(&mut self, wait: &mut Wait) -> Said {
        let mut has_ended = false;
        loop {
            if let Some(line) = self.heard.pop_front() {
                return Ok(line);
            }
            match self.lines.recv_timeout(TICK) {
                Ok(lines) => {
                    self.heard.extend(lines.ok_or_else(too_much_output)?);
                    wait.since = std::time::Instant::now();
                }
                // A process that it started may hold the pipe open.
                Err(RecvTimeoutError::Timeout) if !has_ended => {
                    has_ended = child::has_ended(&mut self.running.child);
                }
                Err(_) => return Err(self.death()),
            }
            wait.check(&self.running)?;
        }
    }

    fn death(&mut self) -> Outcome {
        wait_until(Duration::from_secs(1), || child::has_ended(&mut self.running.child));
        let cause = self.running.end().map(|code| format!("exit with status {code}"));
        crash(cause.unwrap_or_else(|signal| signal), &self.printed.finish())
    }
}

/// Passes on what follows the mark in each line, and takes all else for printing.
fn read_lines(
    mut pipe: impl Read,
    mark: &str,
    inbox: &SyncSender<Option<Vec<String>>>,
    printed: &Tail,
) -> Option<()> {
    let (mut buffer, mut pending) = (vec![0; 1 << 16], Vec::new());
    loop {
        let len = pipe.read(&mut buffer).ok().filter(|&len| len > 0)?;
        pending.extend_from_slice(&buffer[..len]);
        let Some(last) = buffer[..len].iter().rposition(|&byte| byte == b'\n') else {
            if pending.len() > MAX_OUTPUT {
                return inbox.send(None).ok();
            }
            continue;
        };
        let (end, mut lines) = (pending.len() - len + last + 1, Vec::new());
        for line in String::from_utf8_lossy(&pending[..end]).split_inclusive('\n') {
            let marked = line.strip_prefix(mark).map(|rest| ("", rest));
            let (before, answer) = marked.or_else(|| line.split_once(mark)).unzip();
            printed.add(before.unwrap_or(line).as_bytes());
            lines.extend(answer.map(|answer| answer.trim().to_owned()));
        }
        pending.drain(..end);
        if !lines.is_empty() {
            inbox.send(Some(lines)).ok()?;
        }
    }
}
