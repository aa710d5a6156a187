//! A side that is a long-lived program.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::connection::Connection;
use super::shape::Shapes;
use super::{
    Invocation, Program, Sendable, Trouble, absolute, holding_methods, invocation_methods,
};
use crate::outcome::Outcome;
use crate::side::{Call, Class, Reply, Side};

/// A program that answers one input after another. Its values are read through serde.
///
/// ```no_run
/// dissent::main!(dissent::Oracle::text()
///     .side("rust", |input| input.parse::<f64>())
///     .program("python", dissent::Worker::python("oracles/number.py", "parse"))
///     .any_error_agrees());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Worker {
    invocation: Invocation,
}

impl Worker {
    /// A program that speaks the protocol itself: a name on `PATH`, or a path from the package's
    /// folder, in which it runs.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { invocation: Invocation::new(program.as_ref()) }
    }

    /// A function of a Python file. It takes `bytes`, a `str` or what a typed input is as JSON,
    /// and returns a value or raises.
    pub fn python(file: impl AsRef<Path>, function: &str) -> Self {
        let worker = Self::new("python3").install("apt install python3");
        let worker = worker.args(["-B", "-c", include_str!("worker.py")]);
        worker.arg(absolute(file.as_ref())).arg(function).env("PYTHONHASHSEED", "0")
    }

    /// A function that a JavaScript module exports. It takes a `Buffer`, a string or what a typed
    /// input is as JSON, and returns a value or throws. It may be `async`.
    pub fn node(file: impl AsRef<Path>, function: &str) -> Self {
        let worker = Self::new("node").install("apt install nodejs");
        let worker = worker.args(["--input-type=module", "-e", include_str!("worker.mjs"), "--"]);
        worker.arg(absolute(file.as_ref())).arg(function)
    }

    /// Runs another program in its place, such as `.venv/bin/python`.
    pub fn interpreter(mut self, program: impl AsRef<OsStr>) -> Self {
        self.invocation.program = program.as_ref().into();
        self
    }

    invocation_methods!();
}

impl<K: Sendable, T: DeserializeOwned + 'static> Program<K, T> for Worker {
    fn into_side(self) -> (Box<dyn Side<K::View, T>>, u64) {
        let identity = self.invocation.identity();
        let side = WorkerSide::<K, T> {
            connection: Connection::new(self.invocation, K::FORM),
            shapes: Shapes::default(),
            answers: [Ok(None), Ok(None)],
            input: PhantomData,
        };
        (Box::new(side), identity)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<T> {
    Ok(T),
    Error(String),
    Panic(Failure),
    Abstain,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    #[serde(default)]
    place: String,
}

type Answered<T> = super::Answered<Result<T, String>>;

struct WorkerSide<K, T> {
    connection: Connection,
    shapes: Shapes,
    answers: [Answered<T>; 2],
    input: PhantomData<K>,
}

fn read<T: DeserializeOwned>(line: &str) -> Answered<T> {
    match json5::from_str(line) {
        Ok(Line::Ok(value)) => Ok(Some(Ok(value))),
        Ok(Line::Error(text)) => Ok(Some(Err(text))),
        Ok(Line::Abstain) => Ok(None),
        Ok(Line::Panic(Failure { message, place })) => Err(Outcome::Panic { message, place }),
        Err(error) => Err(unreadable(line, &error)),
    }
}

/// Not a rejection, which could agree with another side's.
fn unreadable(line: &str, error: &json5::Error) -> Outcome {
    let line = &line[..line.floor_char_boundary(200)];
    let message = format!("its answer does not fit the oracle's type: {error}, in {line}");
    Outcome::Panic { message, place: String::new() }
}

impl<K: Sendable, T: DeserializeOwned + 'static> Side<K::View, T> for WorkerSide<K, T> {
    fn call(&mut self, input: &K::View, call: Call) -> Reply {
        let said = self.connection.ask(K::line(input));
        let shape = said.as_ref().map_or(0, |line| Shapes::value(line.as_bytes()));
        self.answers[call.slot()] = said.and_then(|line| read(&line));
        match &self.answers[call.slot()] {
            Ok(Some(Ok(_))) => (Class::Value, shape),
            Ok(Some(Err(text))) => (Class::Error, self.shapes.message(text)),
            Ok(None) => (Class::Abstained, 0),
            Err(_) => (Class::Fault, 0),
        }
    }

    holding_methods!();

    fn announce(&mut self, input: &K::View) {
        self.connection.announce(K::line(input));
    }

    fn check(&mut self) -> Result<(), Trouble> {
        self.connection.check()
    }
}
