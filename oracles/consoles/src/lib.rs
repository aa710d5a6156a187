//! A side that is a program on a pipe or a terminal, driven by a [`Script`].
//!
//! ```no_run
//! use farm_consoles::{Console, Script};
//!
//! let qemu = dissent::Command::new("qemu-system-riscv64").args(["-M", "virt", "-nographic", "-nic", "none"]);
//! let console = Console::new(qemu).forbid("panicked at").boot(Script::new().expect("boot", r"\$ $"));
//! let side = console.side(|line: &str| Some(Script::new().line(line).expect("answer", r"\n(.*)\$ $")));
//! # let _ = dissent::Oracle::text().program("kernel", side);
//! ```
#![cfg(unix)]

mod gdb;
mod script;
mod session;

use std::path::Path;
use std::sync::Arc;

use dissent::{Command, Driven, Process};
pub use gdb::Gdb;
use regex_lite::Regex;
pub use script::{Checks, Script};
use session::Session;

/// What a side gives: its checks, or the one that failed with the transcript, or an abstention.
pub type Answer = Option<Result<Checks, String>>;
type Prepare = Arc<dyn Fn(&Path) -> std::io::Result<()>>;

/// A program, and how it gets ready for a script. It is started again after any failure.
#[derive(Clone)]
#[must_use]
pub struct Console {
    command: Command,
    is_terminal: bool,
    forbidden: Vec<(String, Regex)>,
    prepare: Vec<Prepare>,
    boot: Script,
}

impl Console {
    /// Its standard streams are a pipe.
    pub fn new(command: Command) -> Self {
        let (forbidden, prepare) = Default::default();
        Self { command, is_terminal: false, forbidden, prepare, boot: Script::new() }
    }

    /// Makes them a terminal instead, for a program that otherwise holds its output back.
    pub fn terminal(self) -> Self {
        Self { is_terminal: true, ..self }
    }

    /// Output that matches this is a crash, wherever it comes.
    #[track_caller]
    pub fn forbid(mut self, pattern: &str) -> Self {
        self.forbidden.push((format!("it printed /{pattern}/"), script::compile(pattern)));
        self
    }

    /// Before each start, puts files such as a disk's image in the program's folder.
    pub fn prepare(mut self, prepare: impl Fn(&Path) -> std::io::Result<()> + 'static) -> Self {
        self.prepare.push(Arc::new(prepare));
        self
    }

    /// Runs after each start. Its checks are not compared.
    pub fn boot(self, boot: Script) -> Self {
        Self { boot, ..self }
    }

    /// A side that runs the script of each input, and abstains where there is none.
    pub fn side<V: ?Sized>(
        self,
        mut script: impl FnMut(&V) -> Option<Script>,
    ) -> Driven<impl FnMut(&V, &mut Process) -> Answer> {
        let mut session = None;
        self.command.clone().drive(move |input: &V, process: &mut Process| {
            let script = script(input)?;
            let mut running = match session.take().filter(|_| process.place().is_some()) {
                Some(running) => running,
                None => Session::start(&self, process)?,
            };
            let checks = running.run(&self, &script, process)?;
            session = checks.is_ok().then_some(running);
            Some(checks)
        })
    }
}
