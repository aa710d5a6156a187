//! A side that is a running program which a function of the oracle talks to, such as an emulator.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::process::Child;

use super::command::Command;
use super::folder::Folder;
use super::running::{Running, Wait, crash};
use super::shape::Shapes;
use super::{Answered, Invocation, Program, Trouble, holding_methods};
use crate::input::Input;
use crate::outcome::Outcome;
use crate::side::{Answer, Call, Class, Reply, Side};

/// The program of a function that was given to [`Command::drive`]. It runs on from one input to the
/// next, until it is stopped or faults. Where a method gives `None`, there is a fault, and the
/// function should return at once.
pub struct Process {
    invocation: Invocation,
    running: Option<(Running, Folder)>,
    fault: Option<Outcome>,
}

impl Process {
    /// Starts the program anew in a fresh folder. `prepare` sets its standard streams, and may add
    /// arguments or put files in the folder.
    pub fn start(
        &mut self,
        prepare: impl FnOnce(&mut std::process::Command, &Path) -> std::io::Result<()>,
    ) -> Option<&mut Child> {
        self.stop();
        let start = |file: PathBuf| {
            let (mut command, folder) = (self.invocation.command(&file), Folder::new()?);
            prepare(command.current_dir(&folder.work).env("PWD", &folder.work), &folder.work)?;
            std::io::Result::Ok((Running::start(command)?, folder))
        };
        let file =
            self.invocation.find().map_err(|(Trouble::Missing(it) | Trouble::Broken(it))| it);
        match file.and_then(|file| start(file).map_err(|error| error.to_string())) {
            Ok(running) => Some(&mut self.running.insert(running).0.child),
            Err(why) => self.crash("it did not start", why.as_bytes()),
        }
    }

    /// Its process id and its folder, while it runs.
    pub fn place(&self) -> Option<(u32, &Path)> {
        self.running.as_ref().map(|(running, folder)| (running.child.id(), &*folder.work))
    }

    /// Ends it, with all that it started.
    pub fn stop(&mut self) {
        self.running = None;
    }

    /// Calls `poll` until that gives something, under the side's limits of time and memory. One call
    /// should block for some milliseconds.
    pub fn wait<T>(&mut self, mut poll: impl FnMut() -> Option<T>) -> Option<T> {
        let mut wait = Wait::begin();
        loop {
            if let Some(result) = poll() {
                return Some(result);
            }
            if let Err(fault) = wait.check(&self.running.as_ref()?.0) {
                self.fault = Some(fault);
                return None;
            }
        }
    }

    /// Says how far the program had got, if [`wait`](Self::wait) has just met a limit.
    pub fn stopped_at(&mut self, place: String) {
        if let Some(Outcome::Timeout { place: ours } | Outcome::Memory { place: ours }) =
            &mut self.fault
        {
            *ours = place;
        }
    }

    /// Makes this input's outcome a crash. Those of one `cause` are one finding, which shows the end
    /// of `output`.
    pub fn crash<T>(&mut self, cause: &str, output: &[u8]) -> Option<T> {
        self.fault = Some(crash(cause, output));
        None
    }
}

/// A [`Command`] that a function talks to.
#[must_use]
pub struct Driven<F> {
    command: Command,
    needs: Vec<PathBuf>,
    function: F,
}

impl Command {
    /// Makes a side of a program that neither ends after an input nor speaks the protocol of a
    /// [`Worker`](super::Worker). The function gets each input, starts the program if it is not
    /// running, and returns what a side does.
    pub fn drive<V: ?Sized, A, F: FnMut(&V, &mut Process) -> A>(self, function: F) -> Driven<F> {
        Driven { command: self, needs: Vec::new(), function }
    }
}

impl<F> Driven<F> {
    /// A further file or program without which this one counts as missing.
    pub fn needs(mut self, file: impl Into<PathBuf>) -> Self {
        self.needs.push(file.into());
        self
    }
}

impl<K: Input, T, A: Answer<T>, F> Program<K, T> for Driven<F>
where
    F: FnMut(&K::View, &mut Process) -> A + 'static,
{
    fn into_side(self) -> (Box<dyn Side<K::View, T>>, u64) {
        let identity = self.command.identity();
        let side = DrivenSide::<K, F, A> {
            process: Process { invocation: self.command.invocation, running: None, fault: None },
            needs: self.needs,
            function: self.function,
            shapes: Shapes::default(),
            answers: [Ok(None), Ok(None)],
            input: PhantomData,
        };
        (Box::new(side), identity)
    }
}

struct DrivenSide<K, F, A> {
    process: Process,
    needs: Vec<PathBuf>,
    function: F,
    shapes: Shapes,
    answers: [Answered<A>; 2],
    input: PhantomData<K>,
}

impl<K: Input, T, A: Answer<T>, F> Side<K::View, T> for DrivenSide<K, F, A>
where
    F: FnMut(&K::View, &mut Process) -> A,
{
    fn call(&mut self, input: &K::View, call: Call) -> Reply {
        let answer = crate::panic::catch(|| (self.function)(input, &mut self.process));
        let slot = &mut self.answers[call.slot()];
        *slot = self.process.fault.take().map_or(answer.map(Some).map_err(Outcome::from), Err);
        slot.iter().flatten().next().map_or_else(
            || {
                self.process.stop();
                (Class::Fault, 0)
            },
            |answer| self.shapes.reply(answer),
        )
    }

    holding_methods!();

    fn check(&mut self) -> Result<(), Trouble> {
        let own = &self.process.invocation;
        let mut all = [&own.program].into_iter().chain(&self.needs).cloned();
        all.try_for_each(|program| Invocation { program, ..own.clone() }.find().map(drop))
    }
}
