//! All that knows the user's types. It is compiled into the oracle crate and so instrumented,
//! which is why it only forwards, and the logic lives in the judge.

use std::fmt::{self, Debug};

use crate::input::Input;
use crate::judge::{Sides, Slot};
use crate::outcome::Outcome;
use crate::program::Trouble;
use crate::side::{Call, Held, Reply, Side};

/// Every side's answer to one input, for a predicate, a law or a key to look at.
pub struct Answers<'a, T> {
    names: &'a [String],
    held: &'a dyn Fn(usize) -> Held<'a, T>,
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
    fn answer(&self, side: &str) -> Held<'a, T> {
        let Some(index) = self.names.iter().position(|name| name == side) else {
            panic!("no side is named {side:?}")
        };
        (self.held)(index)
    }
}

/// A user's function of an input and its answers.
pub(super) type Inspect<V, T, R> = Box<dyn FnMut(&V, &Answers<T>) -> R>;
type Repair<K> = Box<dyn FnMut(&<K as Input>::View) -> Option<<K as Input>::Owned>>;
type Encoder<K, T> = Box<dyn FnMut(&T) -> Result<Option<<K as Input>::Owned>, String>>;

pub(super) struct Panel<K: Input, T> {
    pub input: K,
    pub names: Vec<String>,
    pub sides: Vec<Box<dyn Side<K::View, T>>>,
    pub predicates: Vec<Inspect<K::View, T, Result<(), String>>>,
    pub repairs: Vec<Repair<K>>,
    pub encoders: Vec<Encoder<K, T>>,
    pub key: Option<Inspect<K::View, T, String>>,
}

impl<K: Input, T> Panel<K, T> {
    #[inline]
    fn value(&self, (side, call): Slot) -> Option<&T> {
        self.sides[side].held(call)?.ok()
    }
}

impl<K: Input, T: PartialEq + Debug> Sides for Panel<K, T> {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        self.input.decode(bytes)
    }

    fn problem(&self) -> &str {
        self.input.problem()
    }

    fn write_input(&self, bytes: &[u8], out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "{:?}", self.input.view(bytes))
    }

    fn call(&mut self, (side, call): Slot, bytes: &[u8]) -> Reply {
        self.sides[side].call(self.input.view(bytes), call)
    }

    fn values_equal(&self, a: Slot, b: Slot) -> bool {
        matches!((self.value(a), self.value(b)), (Some(a), Some(b)) if a == b)
    }

    fn write(&self, (side, call): Slot, out: &mut dyn fmt::Write) -> fmt::Result {
        match self.sides[side].held(call) {
            Some(Ok(value)) => write!(out, "{value:?}"),
            Some(Err(error)) => write!(out, "{error}"),
            None => Ok(()),
        }
    }

    fn fault(&self, (side, call): Slot) -> Option<&Outcome> {
        self.sides[side].fault(call)
    }

    fn announce(&mut self, side: usize, bytes: &[u8]) {
        self.sides[side].announce(self.input.view(bytes));
    }

    fn check(&mut self, side: usize) -> Result<(), Trouble> {
        self.sides[side].check()
    }

    fn holds(&mut self, predicate: usize, bytes: &[u8]) -> Result<(), String> {
        let held = &|side: usize| self.sides[side].held(Call::First);
        self.predicates[predicate](self.input.view(bytes), &Answers { names: &self.names, held })
    }

    fn repair(&mut self, repair: usize, bytes: &[u8]) -> bool {
        self.repairs[repair](self.input.view(bytes))
            .map(|input| self.input.replace(input))
            .is_some()
    }

    fn encode(&mut self, encoder: usize, side: usize) -> Result<bool, String> {
        let Some(Ok(value)) = self.sides[side].held(Call::First) else { return Ok(false) };
        Ok(self.encoders[encoder](value)?.map(|input| self.input.replace(input)).is_some())
    }

    fn key(&mut self, bytes: &[u8]) -> Option<String> {
        let held = &|side: usize| self.sides[side].held(Call::First);
        Some(self.key.as_mut()?(self.input.view(bytes), &Answers { names: &self.names, held }))
    }

    fn release(&mut self, side: usize) {
        self.sides[side].release();
    }

    fn release_input(&mut self) {
        self.input.release();
    }

    #[cfg(dissent_engine)]
    fn value_type(&self) -> &'static str {
        std::any::type_name::<T>()
    }

    #[cfg(dissent_engine)]
    fn value_address(&self, side: usize) -> *const () {
        self.value((side, Call::First)).map_or(std::ptr::null(), std::ptr::from_ref).cast()
    }

    #[cfg(dissent_engine)]
    unsafe fn value_equals(&self, side: usize, other: *const ()) -> bool {
        // SAFETY: the caller's promise.
        self.value((side, Call::First)) == unsafe { other.cast::<T>().as_ref() }
    }
}
