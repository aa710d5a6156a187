//! One implementation under test, and the answer that it holds until it has been compared.

use std::convert::Infallible;
use std::fmt::Display;
use std::hash::{Hash, Hasher};

use crate::outcome::Outcome;
use crate::program::Trouble;

/// Wraps the result of a side that cannot fail.
pub fn ok<T>(value: T) -> Result<T, Infallible> {
    Ok(value)
}

/// What a side may return: a `Result<T, E>`, or an `Option` of one, where `None` abstains.
#[diagnostic::on_unimplemented(
    message = "a side must return `Result<{T}, E>` with `E: Display`, not `{Self}`",
    note = "every side of an oracle has the same `Ok` type",
    note = "wrap a result that cannot fail in `dissent::ok(..)`",
    note = "to abstain on some inputs, return `Option<Result<T, E>>`"
)]
pub trait Answer<T>: 'static {
    /// The side's own error type.
    type Error: Display;
    /// The result, or `None` for an abstention.
    fn result(&self) -> Option<&Result<T, Self::Error>>;
}

/// An answer that gives up its value.
pub trait Taken<T>: Answer<T> {
    fn into_result(self) -> Option<Result<T, Self::Error>>;
}

impl<T: 'static, E: Display + 'static> Answer<T> for Result<T, E> {
    type Error = E;
    fn result(&self) -> Option<&Self> {
        Some(self)
    }
}

impl<T: 'static, E: Display + 'static> Taken<T> for Result<T, E> {
    fn into_result(self) -> Option<Self> {
        Some(self)
    }
}

impl<T: 'static, E: Display + 'static> Answer<T> for Option<Result<T, E>> {
    type Error = E;
    fn result(&self) -> Option<&Result<T, E>> {
        self.as_ref()
    }
}

impl<T: 'static, E: Display + 'static> Taken<T> for Option<Result<T, E>> {
    fn into_result(self) -> Self {
        self
    }
}

/// An [`Outcome`] without its contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Class {
    Value,
    Error,
    /// A panic, or the death of a program.
    Fault,
    #[default]
    Abstained,
    /// An abstention where its twin in the other build answers.
    Silent,
}

/// A side's class of outcome, and which enum variant its value or error is.
pub type Reply = (Class, u32);

/// Which call of a side this is. The answer to a law's call is held beside the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    First,
    Again,
    ByteByByte,
    /// In chunks of many sizes, with an interruption before each.
    Uneven,
}

impl Call {
    #[inline]
    pub(crate) fn slot(self) -> usize {
        usize::from(self != Self::First)
    }
}

pub type Held<'a, T> = Option<Result<&'a T, &'a dyn Display>>;

pub trait Side<V: ?Sized, T> {
    fn call(&mut self, input: &V, call: Call) -> Reply;
    fn held(&self, call: Call) -> Held<'_, T>;
    fn release(&mut self);

    /// Of a program whose reply was [`Class::Fault`].
    fn fault(&self, _: Call) -> Option<&Outcome> {
        None
    }

    /// Tells a program of an input that it is about to be called with, so that it can batch.
    fn announce(&mut self, _: &V) {}

    /// Whether a program can be run.
    fn check(&mut self) -> Result<(), Trouble> {
        Ok(())
    }
}

pub(crate) struct Closure<F, A> {
    pub function: F,
    pub answers: [Option<A>; 2],
}

impl<V: ?Sized, T, A: Answer<T>, F: FnMut(&V, Call) -> A> Side<V, T> for Closure<F, A> {
    fn call(&mut self, input: &V, call: Call) -> Reply {
        reply(self.answers[call.slot()].insert((self.function)(input, call)))
    }

    fn held(&self, call: Call) -> Held<'_, T> {
        held(self.answers[call.slot()].as_ref()?)
    }

    fn release(&mut self) {
        self.answers = [None, None];
    }
}

#[inline]
pub(crate) fn reply<T>(answer: &impl Answer<T>) -> Reply {
    match answer.result() {
        Some(Ok(value)) => (Class::Value, variant(value)),
        Some(Err(error)) => (Class::Error, variant(error)),
        None => (Class::Abstained, 0),
    }
}

#[inline]
pub(crate) fn held<T>(answer: &impl Answer<T>) -> Held<'_, T> {
    Some(answer.result()?.as_ref().map_err(|error| error as &dyn Display))
}

/// Tells the variants of an enum apart without formatting it. Constant for any other type.
fn variant<T>(value: &T) -> u32 {
    struct Fold(u64);
    impl Hasher for Fold {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().rfold(self.0, |sum, &byte| sum << 8 | u64::from(byte));
        }

        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut fold = Fold(0);
    std::mem::discriminant(value).hash(&mut fold);
    fold.finish() as u32
}
