//! A side that is a program which runs once for each input.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::{self, File};
use std::io;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::folder::Folder;
use super::running::{MAX_OUTPUT, Running, TICK, Wait, crash, too_much_output};
use super::shape::Shapes;
use super::{
    Answered, Invocation, Program, Sendable, Trouble, absolute, holding_methods, invocation_methods,
};
use crate::outcome::Outcome;
use crate::process::system::child;
use crate::side::{self, Answer, Call, Class, Reply, Side};

/// The longest argument that Linux takes.
const MAX_ARGUMENT: usize = (128 << 10) - 1;

/// A program that runs once for each input, in a fresh folder and without a shell. It reads the
/// input from standard input, unless it is given as a file or an argument.
///
/// ```no_run
/// use dissent::Command;
///
/// dissent::main!(dissent::Oracle::text()
///     .program("gnu", Command::new("sort").arg("-n"))
///     .program("busybox", Command::new("busybox").args(["sort", "-n"])));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Command {
    pub(super) invocation: Invocation,
    given: Given,
}

/// How a command gets its input.
#[derive(Clone, Debug)]
enum Given {
    Stdin,
    File(String),
    /// At this place among the arguments.
    Argument(usize),
}

/// What one run gets beside its input.
#[derive(Default)]
pub(super) struct Extra {
    pub arguments: Vec<OsString>,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// What a [`Command`] did. The path of its folder reads `<dir>` in all of it.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// Its exit code. A signal is a crash instead.
    pub status: i32,
    /// What it wrote to standard output.
    pub stdout: Vec<u8>,
    /// What it wrote to standard error.
    pub stderr: Vec<u8>,
    /// The files that it wrote in its folder, by relative path.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Output {
    /// Standard output if it succeeded, and otherwise standard error, as a rejection. Bytes that
    /// are not UTF-8 read `\xNN`.
    pub fn text(self) -> Result<String, String> {
        let text = |bytes: &[u8]| {
            let chunks = bytes.utf8_chunks();
            String::from_iter(
                chunks.map(|it| format!("{}{}", it.valid(), it.invalid().escape_ascii())),
            )
        };
        if self.status == 0 { Ok(text(&self.stdout)) } else { Err(text(&self.stderr)) }
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Shown<'a>(&'a [u8]);
        impl fmt::Debug for Shown<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match str::from_utf8(self.0) {
                    Ok(text) => text.fmt(f),
                    Err(_) => write!(f, "b\"{}\"", self.0.escape_ascii()),
                }
            }
        }
        let files = BTreeMap::from_iter(self.files.iter().map(|(name, it)| (name, Shown(it))));
        f.debug_struct("Output")
            .field("status", &self.status)
            .field("stdout", &Shown(&self.stdout))
            .field("stderr", &Shown(&self.stderr))
            .field("files", &files)
            .finish()
    }
}

impl Command {
    /// A name on `PATH`, or a path from the package's folder.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { invocation: Invocation::new(program.as_ref()), given: Given::Stdin }
    }

    invocation_methods!();

    /// Adds a path from the package's folder, such as a script's, as an argument.
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        self.arg(absolute(path.as_ref()))
    }

    /// Writes the input to a file of this name in its folder, and adds the name as an argument.
    ///
    /// # Panics
    /// If the name has a folder in it.
    #[track_caller]
    pub fn input_file(self, name: &str) -> Self {
        assert!(Path::new(name).file_name() == Some(name.as_ref()), "{name:?} is no file's name");
        Self { given: Given::File(name.to_owned()), ..self.arg(name) }
    }

    /// Adds the input as an argument. The side abstains where that cannot be: on a zero byte, on
    /// 128 KiB or more and, unless `--` comes before it, on what would be taken for an option.
    pub fn input_arg(self) -> Self {
        Self { given: Given::Argument(self.invocation.arguments.len()), ..self }
    }

    /// Makes the side's answer from the output, which is otherwise its value as a whole.
    pub fn map<A, F: FnMut(Output) -> A>(self, answer: F) -> Mapped<F> {
        Mapped { command: self, answer }
    }

    pub(super) fn identity(&self) -> u64 {
        self.invocation.identity()
    }

    /// `None` abstains.
    fn run(
        &self,
        file: &Path,
        input: &[u8],
        mut extra: Extra,
    ) -> io::Result<Option<Result<Output, Outcome>>> {
        let (mut invocation, folder) = (self.invocation.clone(), Folder::new()?);
        match &self.given {
            Given::Stdin => {}
            Given::File(name) => drop(extra.files.insert(name.clone(), input.to_vec())),
            &Given::Argument(at) => match argument(input, &invocation.arguments[..at]) {
                Some(argument) => invocation.arguments.insert(at, argument),
                None => return Ok(None),
            },
        }
        invocation.arguments.extend(extra.arguments);
        for (path, content) in &extra.files {
            let (above, name) = path.rsplit_once('/').unwrap_or(("", path));
            fs::create_dir_all(folder.work.join(above))?;
            if !name.is_empty() {
                fs::write(folder.work.join(path), content)?;
            }
        }
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|it| folder.stream(it));
        fs::write(&stdin, if matches!(self.given, Given::Stdin) { input } else { b"" })?;
        let mut command = invocation.command(file);
        command.current_dir(&folder.work).env("PWD", &folder.work).stdin(File::open(stdin)?);
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let status = match wait(Running::start(command)?, &folder) {
            Ok(status) => status,
            Err(fault) => return Ok(Some(Err(fault))),
        };
        let room = &mut { MAX_OUTPUT };
        let (stdout, stderr) = (folder.read(&stdout, room)?, folder.read(&stderr, room)?);
        Ok(Some(match (status, stdout.zip(stderr).zip(folder.files(room)?)) {
            (_, None) => Err(too_much_output()),
            (Err(signal), Some(((_, stderr), _))) => Err(crash(signal, &stderr)),
            (Ok(status), Some(((stdout, stderr), mut files))) => {
                files.retain(|name, content| extra.files.get(name) != Some(content));
                Ok(Output { status, stdout, stderr, files })
            }
        }))
    }
}

fn argument(input: &[u8], before: &[OsString]) -> Option<OsString> {
    let is_option = input.starts_with(b"-") && !before.iter().any(|it| it == "--");
    let fits = !input.contains(&0) && input.len() <= MAX_ARGUMENT;
    child::os_string(input).filter(|_| fits && !is_option)
}

/// Returns the exit code or the signal, unless the command passes a limit.
fn wait(mut running: Running, folder: &Folder) -> Result<Result<i32, String>, Outcome> {
    let (mut wait, mut looked) = (Wait::begin(), Instant::now());
    while !child::has_ended(&mut running.child) {
        // It wastes a tenth of the command's time, however long that is.
        std::thread::sleep((wait.since.elapsed() / 10).clamp(Duration::from_micros(20), TICK));
        wait.check(&running)?;
        if looked.elapsed() > TICK {
            looked = Instant::now();
            if folder.overflows() {
                return Err(too_much_output());
            }
        }
    }
    Ok(running.end())
}

/// A [`Command`] whose answer is made by a function.
#[must_use]
pub struct Mapped<F> {
    command: Command,
    answer: F,
}

impl<K: Sendable> Program<K, Output> for Command {
    fn into_side(self) -> (Box<dyn Side<K::View, Output>>, u64) {
        Program::<K, _>::into_side(self.map(Ok::<Output, Infallible>))
    }
}

impl<K: Sendable, T, A: Answer<T>, F: FnMut(Output) -> A + 'static> Program<K, T> for Mapped<F> {
    fn into_side(self) -> (Box<dyn Side<K::View, T>>, u64) {
        let (identity, runner) = (self.command.identity(), Runner::new(self.command));
        let (answer, answers) = (self.answer, [Ok(None), Ok(None)]);
        (Box::new(CommandSide::<K, F, A> { runner, answer, answers, input: PhantomData }), identity)
    }
}

/// The part of a side that does not depend on the oracle's types, and so is not instrumented.
pub(super) struct Runner {
    command: Command,
    file: Option<PathBuf>,
    pub shapes: Shapes,
}

impl Runner {
    pub fn new(command: Command) -> Self {
        Self { command, file: None, shapes: Shapes::default() }
    }

    pub fn find(&mut self) -> Result<PathBuf, Trouble> {
        let file = self.file.take().map_or_else(|| self.command.invocation.find(), Ok)?;
        Ok(self.file.insert(file).clone())
    }

    /// The output with its class, or `None` to abstain.
    pub fn run(&mut self, input: &[u8], extra: Extra) -> Result<Option<(Output, u32)>, Outcome> {
        let unstarted = |why: String| crash("it did not start", why.as_bytes());
        let file =
            self.find().map_err(|(Trouble::Missing(it) | Trouble::Broken(it))| unstarted(it))?;
        let ran =
            self.command.run(&file, input, extra).map_err(|error| unstarted(error.to_string()))?;
        Ok(ran.transpose()?.map(|output| {
            let said = output.stderr.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let said = self.shapes.message(&String::from_utf8_lossy(said));
            let shape = (output.status as u32) << 24 | said << 12 | Shapes::value(&output.stdout);
            (output, shape)
        }))
    }
}

struct CommandSide<K, F, A> {
    runner: Runner,
    answer: F,
    answers: [Answered<A>; 2],
    input: PhantomData<K>,
}

impl<K: Sendable, T, A: Answer<T>, F: FnMut(Output) -> A> Side<K::View, T>
    for CommandSide<K, F, A>
{
    fn call(&mut self, input: &K::View, call: Call) -> Reply {
        let (ran, slot) =
            (self.runner.run(&K::bytes(input), Extra::default()), &mut self.answers[call.slot()]);
        let shape = ran.iter().flatten().next().map_or(0, |(_, shape)| *shape);
        *slot = ran.map(|ran| ran.map(|(output, _)| (self.answer)(output)));
        match slot {
            Ok(Some(answer)) => (side::reply(answer).0, shape),
            Ok(None) => (Class::Abstained, 0),
            Err(_) => (Class::Fault, 0),
        }
    }

    holding_methods!();

    fn check(&mut self) -> Result<(), Trouble> {
        self.runner.find().map(drop)
    }
}
