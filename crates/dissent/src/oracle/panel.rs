//! All that knows the user's types. It is compiled into the oracle crate and so instrumented,
//! which is why it only forwards, and the logic lives in the judge.

use std::fmt::{self, Debug, Display};

use crate::input::Input;
use crate::judge::Sides;
use crate::side::{Reply, Side};

/// Every side's answer to one input, for a predicate or a key to look at.
pub struct Answers<'a, T> {
    names: &'a [String],
    held: &'a dyn Fn(usize) -> Option<Result<&'a T, &'a dyn Display>>,
}

impl<'a, T> Answers<'a, T> {
    /// The side's value, if it gave one.
    ///
    /// # Panics
    /// If no side has this name.
    #[track_caller]
    pub fn value(&self, side: &str) -> Option<&'a T> {
        self.answer(side)?.ok()
    }

    /// The text of the side's error, if it gave one.
    ///
    /// # Panics
    /// If no side has this name.
    #[track_caller]
    pub fn error(&self, side: &str) -> Option<String> {
        self.answer(side)?.err().map(ToString::to_string)
    }

    #[track_caller]
    fn answer(&self, side: &str) -> Option<Result<&'a T, &'a dyn Display>> {
        let Some(index) = self.names.iter().position(|name| name == side) else {
            panic!("no side is named {side:?}")
        };
        (self.held)(index)
    }
}

/// A user's function of an input and its answers.
pub(super) type Inspect<V, T, R> = Box<dyn FnMut(&V, &Answers<T>) -> R>;
type Repair<K> = Box<dyn FnMut(&<K as Input>::View) -> Option<<K as Input>::Owned>>;

pub(super) struct Panel<K: Input, T> {
    pub input: K,
    pub names: Vec<String>,
    pub sides: Vec<Box<dyn Side<K::View, T>>>,
    pub predicates: Vec<Inspect<K::View, T, bool>>,
    pub repairs: Vec<Repair<K>>,
    pub key: Option<Inspect<K::View, T, String>>,
}

impl<K: Input, T: PartialEq + Debug> Sides for Panel<K, T> {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        self.input.decode(bytes)
    }

    fn write_input(&self, bytes: &[u8], out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "{:?}", self.input.view(bytes))
    }

    fn call(&mut self, side: usize, bytes: &[u8]) -> Reply {
        self.sides[side].call(self.input.view(bytes))
    }

    fn values_equal(&self, a: usize, b: usize) -> bool {
        matches!((self.sides[a].held(), self.sides[b].held()), (Some(Ok(a)), Some(Ok(b))) if a == b)
    }

    fn write(&self, side: usize, out: &mut dyn fmt::Write) -> fmt::Result {
        match self.sides[side].held() {
            Some(Ok(value)) => write!(out, "{value:?}"),
            Some(Err(error)) => write!(out, "{error}"),
            None => Ok(()),
        }
    }

    fn holds(&mut self, predicate: usize, bytes: &[u8]) -> bool {
        let answers = Answers { names: &self.names, held: &|side| self.sides[side].held() };
        self.predicates[predicate](self.input.view(bytes), &answers)
    }

    fn repair(&mut self, repair: usize, bytes: &[u8]) -> bool {
        self.repairs[repair](self.input.view(bytes))
            .map(|input| self.input.replace(input))
            .is_some()
    }

    fn key(&mut self, bytes: &[u8]) -> Option<String> {
        let answers = Answers { names: &self.names, held: &|side| self.sides[side].held() };
        Some(self.key.as_mut()?(self.input.view(bytes), &answers))
    }

    fn release(&mut self, side: usize) {
        self.sides[side].release();
    }

    fn release_input(&mut self) {
        self.input.release();
    }
}
