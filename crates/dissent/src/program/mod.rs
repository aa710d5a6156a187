//! Sides that are other programs: a long-lived [`Worker`], or a [`Command`] for each input.

mod batch;
mod command;
mod connection;
mod driven;
mod folder;
pub(crate) mod json;
mod running;
mod shape;
mod worker;

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

pub use batch::{Batched, Runs};
pub use command::{Command, Mapped, Output};
pub use driven::{Driven, Process};
use serde::{Deserialize, Serialize};
pub use worker::Worker;

use crate::input::{Bytes, Input, Text, Typed};
use crate::outcome::Outcome;
use crate::side::Side;

/// What [`Oracle::program`](crate::Oracle::program) takes: a [`Worker`] or a [`Command`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a side whose values are `{T}`",
    note = "a worker's values must be `serde::Deserialize`, and a typed input `serde::Serialize`",
    note = "a command's value is a `dissent::Output`, unless `.map(..)` makes another from it"
)]
pub trait Program<K: Input, T> {
    /// Also gives a number that is the same for the same command line.
    #[doc(hidden)]
    fn into_side(self) -> (Box<dyn Side<K::View, T>>, u64);
}

/// A kind of input that a program can be given.
pub trait Sendable: Input {
    /// As one line of a worker's protocol.
    #[doc(hidden)]
    fn line(input: &Self::View) -> String;
    /// As a command's input.
    #[doc(hidden)]
    fn bytes(input: &Self::View) -> Cow<'_, [u8]>;
}

impl Sendable for Bytes {
    fn line(input: &[u8]) -> String {
        ["\"", &hex::encode(input), "\""].concat()
    }

    fn bytes(input: &[u8]) -> Cow<'_, [u8]> {
        input.into()
    }
}

impl Sendable for Text {
    fn line(input: &str) -> String {
        json::quoted(input)
    }

    fn bytes(input: &str) -> Cow<'_, [u8]> {
        input.as_bytes().into()
    }
}

impl<I: Serialize> Sendable for Typed<I>
where
    Self: Input<View = I>,
{
    fn line(input: &I) -> String {
        json::written(input)
    }

    fn bytes(input: &I) -> Cow<'_, [u8]> {
        json::written(input).into_bytes().into()
    }
}

/// A program's answer, or `None` for an abstention, or its fault.
type Answered<A> = Result<Option<A>, Outcome>;

/// The methods of [`Side`] for one that has its `answers` as an array of [`Answered`].
macro_rules! holding_methods {
    () => {
        fn held(&self, call: Call) -> crate::side::Held<'_, T> {
            crate::side::held(self.answers[call.slot()].as_ref().ok()?.as_ref()?)
        }

        fn release(&mut self) {
            self.answers = [Ok(None), Ok(None)];
        }

        fn fault(&self, call: Call) -> Option<&Outcome> {
            self.answers[call.slot()].as_ref().err()
        }
    };
}
use holding_methods;

/// Why a program cannot be run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Trouble {
    /// It is not installed, and how to install it.
    Missing(String),
    /// It is, but the oracle or the program is wrong.
    Broken(String),
}

/// How a program is started. It never goes through a shell.
#[derive(Clone, Debug, Default, Hash)]
struct Invocation {
    program: PathBuf,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    install: Option<String>,
}

/// A path as it is from the package's folder, where an oracle runs.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

impl Invocation {
    fn new(program: &OsStr) -> Self {
        Self { program: program.into(), ..Self::default() }
    }

    fn identity(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self)
    }

    fn missing(&self, why: impl std::fmt::Display) -> Trouble {
        Trouble::Missing(match &self.install {
            Some(install) => format!("{why}; to install it: {install}"),
            None => why.to_string(),
        })
    }

    /// The program's file: as a path from the package's folder, or by its name on `PATH`.
    fn find(&self) -> Result<PathBuf, Trouble> {
        let own = self.environment.iter().rfind(|(name, _)| name == "PATH");
        let path = own.map(|(_, path)| path.clone()).or(std::env::var_os("PATH"));
        let folders = match self.program.components().count() {
            1 => Vec::from_iter(std::env::split_paths(&path.unwrap_or_default())),
            _ => vec![PathBuf::new()],
        };
        let files = folders.into_iter().map(|folder| folder.join(&self.program));
        let mut files =
            files.flat_map(|it| [it.with_added_extension(std::env::consts::EXE_EXTENSION), it]);
        let found = files.find(|file| file.is_file()).map(|file| absolute(&file));
        found.ok_or_else(|| {
            self.missing(format_args!("`{}` is not installed", self.program.display()))
        })
    }

    fn command(&self, file: &Path) -> std::process::Command {
        let mut command = std::process::Command::new(file);
        // Programs put this in their messages.
        #[cfg(unix)]
        if self.program.components().count() == 1 {
            std::os::unix::process::CommandExt::arg0(&mut command, &self.program);
        }
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        command
    }
}

/// The builder's methods that both kinds of program have.
macro_rules! invocation_methods {
    () => {
        /// Adds an argument.
        pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Self {
            self.invocation.arguments.push(argument.as_ref().to_owned());
            self
        }

        /// Adds arguments.
        pub fn args(self, arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Self {
            arguments.into_iter().fold(self, Self::arg)
        }

        /// Sets a variable of its environment.
        pub fn env(
            mut self,
            name: impl AsRef<std::ffi::OsStr>,
            value: impl AsRef<std::ffi::OsStr>,
        ) -> Self {
            self.invocation.environment.push((name.as_ref().into(), value.as_ref().into()));
            self
        }

        /// Says how to install it, for where it is missing. The command is shown and never run.
        pub fn install(mut self, command: impl Into<String>) -> Self {
            self.invocation.install = Some(command.into());
            self
        }
    };
}
use invocation_methods;
