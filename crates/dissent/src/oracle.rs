//! The builder that users write, and the erasure of its types.

use std::fmt::{self, Debug};

use arbitrary::Arbitrary;

use crate::input::{Bytes, Input, Text, Typed};
use crate::judge::{Judge, MAX_SIDES, Sides};
use crate::judgement::GENERATOR;
use crate::process::protocol::Description;
use crate::side::{Answer, Closure, Reply, Side};

/// The implementations to compare. `K` is the kind of input and `T` what they all produce.
#[must_use]
pub struct Oracle<K: Input, T> {
    description: Description,
    panel: Panel<K, T>,
}

impl<T> Oracle<Bytes, T> {
    /// An oracle whose sides get `&[u8]`.
    pub fn bytes() -> Self {
        Self::new(Bytes(()))
    }

    /// An oracle whose sides get `&I`, built by [`Arbitrary`].
    pub fn typed<I: for<'a> Arbitrary<'a> + Debug + 'static>() -> Oracle<Typed<I>, T> {
        Oracle::new(Typed(None))
    }
}

impl<T> Oracle<Text, T> {
    /// An oracle whose sides get `&str`. The engine generates only valid UTF-8 for it.
    pub fn text() -> Self {
        Self::new(Text(String::new()))
    }
}

impl<K: Input, T> Oracle<K, T> {
    fn new(input: K) -> Self {
        Self { description: Description::new(K::FORM), panel: Panel { input, sides: Vec::new() } }
    }
}

impl<K: Input, T: PartialEq + Debug + 'static> Oracle<K, T> {
    /// Adds an implementation. It returns `Result<T, E>`, or `Option<Result<T, E>>` to abstain
    /// with `None` on inputs that it does not support.
    ///
    /// # Panics
    /// If the name is empty or taken, or on the 65th side.
    #[track_caller]
    pub fn side<A: Answer<T>>(
        mut self,
        name: impl Into<String>,
        function: impl FnMut(&K::View) -> A + 'static,
    ) -> Self {
        let (name, names) = (name.into(), &mut self.description.sides);
        assert!(!name.is_empty() && name != GENERATOR, "a side cannot be named {name:?}");
        assert!(!names.contains(&name), "two sides are named {name:?}");
        assert!(names.len() < MAX_SIDES, "an oracle has at most {MAX_SIDES} sides");
        names.push(name);
        self.panel.sides.push(Box::new(Closure { function, answer: None }));
        self
    }

    /// Adds the side that is taken as right: diffs and blame are relative to it.
    ///
    /// # Panics
    /// As [`side`](Self::side), and if there is a reference already.
    #[track_caller]
    pub fn reference<A: Answer<T>>(
        mut self,
        name: impl Into<String>,
        function: impl FnMut(&K::View) -> A + 'static,
    ) -> Self {
        let earlier = self.description.reference.replace(self.panel.sides.len());
        assert!(earlier.is_none(), "an oracle has at most one reference");
        self.side(name, function)
    }

    /// Lets two rejections agree whatever they say. By default their text must be identical.
    pub fn any_error_agrees(mut self) -> Self {
        self.description.any_error_agrees = true;
        self
    }

    /// Gives the mutators words to insert, beside those that they learn from the sides.
    pub fn tokens(mut self, tokens: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.description.tokens.extend(tokens.into_iter().map(|token| token.as_ref().to_vec()));
        self
    }

    /// Adds the test `mutations` to `cargo test`: this many mutations of the corpus and the
    /// cases, the same on every run, on which the sides must not disagree.
    pub fn mutations(mut self, count: u64) -> Self {
        self.description.mutations = count;
        self
    }

    /// Finishes the oracle, to judge inputs from your own code. [`main!`](crate::main) calls this.
    ///
    /// # Panics
    /// If there is no side.
    #[track_caller]
    pub fn build(self) -> Judge {
        assert!(!self.panel.sides.is_empty(), "an oracle needs at least one side");
        Judge::new(self.description, Box::new(self.panel))
    }
}

/// All that knows the user's types. It is compiled into the oracle crate and so instrumented,
/// which is why it only forwards and the logic lives in [`Judge`].
struct Panel<K: Input, T> {
    input: K,
    sides: Vec<Box<dyn Side<K::View, T>>>,
}

impl<K: Input, T: PartialEq + Debug> Sides for Panel<K, T> {
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        self.input.decode(bytes)
    }

    fn decoded(&self) -> Option<&dyn Debug> {
        self.input.decoded()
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

    fn release(&mut self, side: usize) {
        self.sides[side].release();
    }

    fn release_input(&mut self) {
        self.input.release();
    }
}
