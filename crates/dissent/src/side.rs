//! One implementation under test, and the answer that it holds until it has been compared.

use std::convert::Infallible;
use std::fmt::Display;
use std::hash::{Hash, Hasher};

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

impl<T: 'static, E: Display + 'static> Answer<T> for Result<T, E> {
    type Error = E;

    fn result(&self) -> Option<&Self> {
        Some(self)
    }
}

impl<T: 'static, E: Display + 'static> Answer<T> for Option<Result<T, E>> {
    type Error = E;

    fn result(&self) -> Option<&Result<T, E>> {
        self.as_ref()
    }
}

/// An [`Outcome`](crate::Outcome) without its contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Value,
    Error,
    Panic,
    #[default]
    Abstained,
}

/// A side's class of outcome, and which enum variant its value or error is.
pub(crate) type Reply = (Class, u32);

pub(crate) trait Side<V: ?Sized, T> {
    fn call(&mut self, input: &V) -> Reply;
    fn held(&self) -> Option<Result<&T, &dyn Display>>;
    fn release(&mut self);
}

pub(crate) struct Closure<F, A> {
    pub function: F,
    pub answer: Option<A>,
}

impl<V: ?Sized, T, A: Answer<T>, F: FnMut(&V) -> A> Side<V, T> for Closure<F, A> {
    fn call(&mut self, input: &V) -> Reply {
        match self.answer.insert((self.function)(input)).result() {
            Some(Ok(value)) => (Class::Value, variant(value)),
            Some(Err(error)) => (Class::Error, variant(error)),
            None => (Class::Abstained, 0),
        }
    }

    fn held(&self) -> Option<Result<&T, &dyn Display>> {
        let result = self.answer.as_ref()?.result()?;
        Some(result.as_ref().map_err(|error| error as &dyn Display))
    }

    fn release(&mut self) {
        self.answer = None;
    }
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
