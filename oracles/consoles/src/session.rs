//! One life of a console's program.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use dissent::Process;
use regex_lite::Regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::script::Step;
use crate::{Answer, Checks, Console, Gdb, Script};

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// The most that a program may print during one script.
const MAX_OUTPUT: usize = 1 << 20;
/// How much of its end a failure shows.
const SHOWN: usize = 2000;
/// The same for a timeout, which has one line.
const SHOWN_INLINE: usize = 200;

pub(crate) struct Session {
    input: File,
    output: File,
    is_booted: bool,
    /// What is still to be sent. A program may take no more until its output is read.
    unsent: Vec<u8>,
    /// Of this script, and how much of it the checks have passed.
    transcript: String,
    passed: usize,
}

/// Our ends of the program's input and output, and then its own.
fn streams(is_terminal: bool) -> io::Result<[OwnedFd; 4]> {
    if !is_terminal {
        let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
        return Ok([input.into(), output.into(), its_input.into(), its_output.into()]);
    }
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    grantpt(&ours).and(unlockpt(&ours))?;
    rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
    let its = rustix::fs::open(ptsname(&ours, [])?, flags, rustix::fs::Mode::empty())?;
    Ok([ours.try_clone()?, ours, its.try_clone()?, its])
}

fn signal(process: &Process, signal: Signal) {
    let group = process.place().and_then(|(id, _)| Pid::from_raw(id as i32));
    group.into_iter().for_each(|group| _ = kill_process_group(group, signal));
}

impl Session {
    pub fn start(console: &Console, process: &mut Process) -> Option<Self> {
        let mut ends = None;
        process.start(|command, folder| {
            console.prepare.iter().try_for_each(|prepare| prepare(folder))?;
            let [input, output, its_input, its_output] = streams(console.is_terminal)?;
            rustix::io::ioctl_fionbio(&input, true)?;
            command.stdin(its_input).stdout(its_output.try_clone()?).stderr(its_output);
            ends = Some((input.into(), output.into()));
            Ok(())
        })?;
        let ((input, output), (unsent, transcript)) = (ends?, Default::default());
        Some(Self { input, output, is_booted: false, unsent, transcript, passed: 0 })
    }

    pub fn run(&mut self, console: &Console, script: &Script, process: &mut Process) -> Answer {
        if !std::mem::replace(&mut self.is_booted, true)
            && let Err(failure) = self.run(console, &console.boot, process)?
        {
            return Some(Err(failure));
        }
        self.transcript.drain(..std::mem::take(&mut self.passed));
        signal(process, Signal::CONT);
        let mut checks = Checks::new();
        for step in &script.steps {
            match step {
                Step::Send(text) => self.unsent.extend(text.as_bytes()),
                Step::Debug(gdb) => self.debug(gdb, process)?,
                Step::Expect { name, pattern, limit } => {
                    let Some(found) = self.expect(console, pattern, *limit, process)? else {
                        process.stop();
                        return Some(Err(format!(
                            "no /{pattern}/ for `{name}`, after:\n{}",
                            self.end(SHOWN)
                        )));
                    };
                    checks.extend((!name.is_empty()).then(|| (name.clone(), found)));
                }
            }
        }
        // Firmware spins while it waits for a key, which would take a core from the other sides.
        signal(process, Signal::STOP);
        Some(Ok(checks))
    }

    fn end(&self, most: usize) -> &str {
        &self.transcript
            [self.transcript.floor_char_boundary(self.transcript.len().saturating_sub(most))..]
    }

    fn take_in(&mut self, bytes: &[u8]) {
        self.transcript += &String::from_utf8_lossy(bytes).replace('\r', "");
    }

    /// Sends and reads what it can in a tick. Returns false once the program has closed its output.
    fn exchange(&mut self) -> bool {
        let sent =
            if self.unsent.is_empty() { 0 } else { self.input.write(&self.unsent).unwrap_or(0) };
        self.unsent.drain(..sent);
        if poll(&mut [PollFd::new(&self.output, PollFlags::IN)], Some(&TICK)) != Ok(1) {
            return true;
        }
        let mut buffer = [0; 4096];
        let len = self.output.read(&mut buffer).unwrap_or(0);
        self.take_in(&buffer[..len]);
        len > 0
    }

    /// Gives the pattern's first group, or nothing at the limit.
    fn expect(
        &mut self,
        console: &Console,
        pattern: &Regex,
        limit: Option<Duration>,
        process: &mut Process,
    ) -> Option<Option<String>> {
        let (start, mut is_open) = (Instant::now(), true);
        let waited = process.wait(|| {
            let rest = &self.transcript[self.passed..];
            if let Some((cause, _)) =
                console.forbidden.iter().find(|it| it.1.is_match(&self.transcript))
            {
                return Some(Err(&**cause));
            } else if let Some(found) = pattern.captures(rest) {
                self.passed += found.get(0)?.end();
                return Some(Ok(Some(found.get(1).map_or("", |it| it.as_str()).to_owned())));
            } else if !is_open || self.transcript.len() > MAX_OUTPUT {
                return Some(Err(if is_open { "it printed without end" } else { "it ended" }));
            }
            is_open = self.exchange();
            limit.filter(|limit| start.elapsed() > *limit).map(|_| Ok(None))
        });
        if waited.is_none() {
            process.stopped_at(format!("/{pattern}/, after {:?}", self.end(SHOWN_INLINE)));
        }
        waited?.map_or_else(|cause| process.crash(cause, self.end(SHOWN).as_bytes()), Some)
    }

    fn debug(&mut self, gdb: &Gdb, process: &mut Process) -> Option<()> {
        let log = process.place()?.1.join("gdb.log");
        let mut child = match File::create(&log)
            .and_then(|log| gdb.start(process.place().expect("it runs"), log))
        {
            Ok(child) => child,
            Err(error) => return process.crash("gdb did not start", error.to_string().as_bytes()),
        };
        let ended = process.wait(|| {
            self.exchange();
            child.try_wait().transpose()
        });
        _ = (child.kill(), child.wait());
        self.take_in(&std::fs::read(log).unwrap_or_default());
        ended.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use dissent::{Command, Oracle, Outcome};

    use super::*;

    /// Sends each input as a line to a shell, and gives its outcome.
    fn outcomes(console: fn(Console) -> Console, lines: &[&str]) -> Vec<String> {
        let shell = console(Console::new(Command::new("sh")).forbid("PANIC \\d"));
        let side = shell.side(|line: &str| {
            let limit = Duration::from_secs(if line.contains("sleep") { 1 } else { 60 });
            let script = Script::new().within(limit).line(&format!("{line}; echo '<'$?'>'"));
            Some(script.expect("status", r"<(\d+)>"))
        });
        let mut judge = Oracle::text().program("sh", side).build();
        let outcome = |line: &&str| match judge.judge(line.as_bytes()).reports.remove(0).outcome {
            Outcome::Value(value) => value.to_string(),
            Outcome::Error(text) => text,
            Outcome::Crash { cause, output, .. } => format!("{cause}: {output}"),
            other => panic!("{other:?}"),
        };
        lines.iter().map(outcome).collect()
    }

    #[test]
    fn a_program_lives_on_until_it_fails_and_then_starts_again() {
        let (set, test) = ("a=1", "[ -z $a ]");
        let lines =
            [set, test, "echo PANIC 1", test, set, "echo zzz; sleep 9", test, "echo bye; exit"];
        let (unset, is_set) = (r#"{"status": "0"}"#, r#"{"status": "1"}"#);
        let mut got = outcomes(|it| it, &lines);
        assert!(got.remove(2).starts_with("it printed /PANIC \\d/: PANIC 1"));
        let late = "no /<(\\d+)>/ for `status`, after:\n\nzzz\n";
        assert_eq!(got, [unset, is_set, unset, unset, late, unset, "it ended: bye"]);
    }

    #[test]
    fn a_terminal_is_one_and_a_pipe_is_not() {
        assert_eq!(outcomes(Console::terminal, &["[ -t 1 ]"]), [r#"{"status": "0"}"#]);
        assert_eq!(outcomes(|it| it, &["[ -t 1 ]"]), [r#"{"status": "1"}"#]);
    }
}
