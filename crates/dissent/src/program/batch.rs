//! A side that is a command which takes many inputs in one run, such as a compiler.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::marker::PhantomData;
use std::path::{Component, Path};

use super::command::{Command, Extra, Output, Runner};
use super::{Answered, Program, Sendable, Trouble, holding_methods};
use crate::outcome::Outcome;
use crate::panic;
use crate::side::{Answer, Call, Class, Reply, Side};

/// Runs a [`Command`] for a function that was given to [`Command::batch`].
pub struct Runs {
    runner: Runner,
    extra: Extra,
    fault: Option<Outcome>,
}

impl Runs {
    /// Adds an argument for the next run only.
    pub fn arg(&mut self, argument: impl AsRef<OsStr>) -> &mut Self {
        self.extra.arguments.push(argument.as_ref().to_owned());
        self
    }

    /// Puts a file in the next run's folder, with the folders above it. A path that ends in `/`
    /// makes a folder.
    ///
    /// # Panics
    /// If the path could lead out of the folder.
    #[track_caller]
    pub fn file(&mut self, path: &str, content: impl Into<Vec<u8>>) -> &mut Self {
        let is_inside = Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
        assert!(is_inside, "{path:?} is not a path in the command's folder");
        self.extra.files.insert(path.to_owned(), content.into());
        self
    }

    /// Runs the command once with this as its input. `None` if it crashes or passes a limit, and
    /// the function should then return `None` too.
    pub fn run(&mut self, input: impl AsRef<[u8]>) -> Option<Output> {
        let ran = self
            .runner
            .run(input.as_ref(), std::mem::take(&mut self.extra))
            .map_err(|fault| self.fault = Some(fault));
        Some(ran.ok()??.0)
    }
}

/// A [`Command`] whose answers are made by a function of many inputs.
#[must_use]
pub struct Batched<F> {
    command: Command,
    function: F,
}

impl Command {
    /// Answers many inputs at once, where starting the program costs more than one input does. The
    /// function joins them, runs the command as often as it needs, and returns an answer for each,
    /// which must not depend on the others. After a fault they are tried in halves, down to the one
    /// that causes it.
    ///
    /// ```no_run
    /// let reverse = dissent::Command::new("rev").batch(|inputs, runs| {
    ///     let lines = Vec::from_iter(inputs.iter().map(|it| it.escape_ascii().to_string() + "\n"));
    ///     let text = runs.run(lines.concat())?.text().expect("it takes any lines");
    ///     Some(Vec::from_iter(text.lines().map(|line| dissent::ok(line.to_owned()))))
    /// });
    /// # let _ = dissent::Oracle::text().program("rev", reverse);
    /// ```
    pub fn batch<A, F>(self, function: F) -> Batched<F>
    where
        F: FnMut(&[Vec<u8>], &mut Runs) -> Option<Vec<A>>,
    {
        Batched { command: self, function }
    }
}

impl<K: Sendable, T, A: Answer<T>, F> Program<K, T> for Batched<F>
where
    F: FnMut(&[Vec<u8>], &mut Runs) -> Option<Vec<A>> + 'static,
{
    fn into_side(self) -> (Box<dyn Side<K::View, T>>, u64) {
        let identity = self.command.identity();
        let side = BatchSide::<K, F, A> {
            runs: Runs { runner: Runner::new(self.command), extra: Extra::default(), fault: None },
            function: self.function,
            announced: Vec::new(),
            ready: VecDeque::new(),
            answers: [Ok(None), Ok(None)],
            input: PhantomData,
        };
        (Box::new(side), identity)
    }
}

struct BatchSide<K, F, A> {
    runs: Runs,
    function: F,
    announced: Vec<Vec<u8>>,
    /// The answers to what was announced, until they are asked for.
    ready: VecDeque<(Vec<u8>, Answered<A>)>,
    answers: [Answered<A>; 2],
    input: PhantomData<K>,
}

impl<K, A, F: FnMut(&[Vec<u8>], &mut Runs) -> Option<Vec<A>>> BatchSide<K, F, A> {
    fn answer(&mut self, inputs: &[Vec<u8>]) -> Vec<Answered<A>> {
        self.runs.extra = Extra::default();
        let answered = panic::catch(|| {
            let answers = (self.function)(inputs, &mut self.runs)?;
            assert_eq!(answers.len(), inputs.len(), "a batch needs one answer for each input");
            Some(answers)
        });
        match (self.runs.fault.take().map_or(answered.map_err(Outcome::from), Err), inputs) {
            (Ok(Some(answers)), _) => answers.into_iter().map(|it| Ok(Some(it))).collect(),
            (Ok(None), [_]) => vec![Ok(None)],
            (Err(fault), [_]) => vec![Err(fault)],
            _ => inputs.chunks(inputs.len().div_ceil(2)).flat_map(|it| self.answer(it)).collect(),
        }
    }
}

impl<K: Sendable, T, A: Answer<T>, F> Side<K::View, T> for BatchSide<K, F, A>
where
    F: FnMut(&[Vec<u8>], &mut Runs) -> Option<Vec<A>>,
{
    fn call(&mut self, input: &K::View, call: Call) -> Reply {
        let input = K::bytes(input).into_owned();
        if self.announced.first() == Some(&input) {
            let inputs = std::mem::take(&mut self.announced);
            let answers = self.answer(&inputs);
            self.ready = inputs.into_iter().zip(answers).collect();
        }
        let is_ready = self.ready.front().is_some_and(|(its, _)| *its == input);
        self.answers[call.slot()] = match is_ready.then(|| self.ready.pop_front()).flatten() {
            Some((_, answer)) => answer,
            None => self.answer(&[input]).remove(0),
        };
        match &self.answers[call.slot()] {
            Ok(Some(answer)) => self.runs.runner.shapes.reply(answer),
            Ok(None) => (Class::Abstained, 0),
            Err(_) => (Class::Fault, 0),
        }
    }

    holding_methods!();

    fn announce(&mut self, input: &K::View) {
        self.announced.push(K::bytes(input).into_owned());
    }

    fn check(&mut self) -> Result<(), Trouble> {
        self.runs.runner.find().map(drop)
    }
}
