//! The builder that users write.

mod inputs;
mod known;
mod laws;
mod panel;

use std::fmt::Debug;

use arbitrary::Arbitrary;
pub use laws::Holds;
pub use panel::Answers;
use panel::Panel;

use crate::input::{Bytes, Input, Text, Typed};
use crate::judge::{Judge, MAX_SIDES, Makers};

use crate::process::protocol::Description;
use crate::program::Program;
use crate::side::{Answer, Closure, Side};

/// The implementations to compare. `K` is the kind of input and `T` what they all produce.
#[must_use]
pub struct Oracle<K: Input, T> {
    description: Description,
    panel: Panel<K, T>,
    makers: Makers,
}

impl<T> Oracle<Bytes, T> {
    /// An oracle whose sides get `&[u8]`.
    pub fn bytes() -> Self {
        Self::new(Bytes(None))
    }

    /// An oracle whose sides get `&I`, built by [`Arbitrary`].
    pub fn typed<I: for<'a> Arbitrary<'a> + Debug + 'static>() -> Oracle<Typed<I>, T> {
        Oracle::new(Typed::new())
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
        let (names, sides, predicates, repairs, encoders) = Default::default();
        let panel = Panel { input, names, sides, predicates, repairs, encoders, key: None };
        Self { description: Description::new(K::FORM), panel, makers: Makers::default() }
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
        self,
        name: impl Into<String>,
        mut function: impl FnMut(&K::View) -> A + 'static,
    ) -> Self {
        let function = move |input: &K::View, _| function(input);
        self.add_side(name.into(), Box::new(Closure { function, answers: [None, None] }))
    }

    /// Adds a side that is another program: a [`Worker`](crate::Worker) or a
    /// [`Command`](crate::Command).
    ///
    /// # Panics
    /// As [`side`](Self::side).
    #[track_caller]
    pub fn program(mut self, name: impl Into<String>, program: impl Program<K, T>) -> Self {
        let (side, identity) = program.into_side();
        self.description.programs.push((self.panel.sides.len(), identity));
        self.add_side(name.into(), side)
    }

    /// Adds a [`program`](Self::program) as the [`reference`](Self::reference).
    ///
    /// # Panics
    /// As those do.
    #[track_caller]
    pub fn reference_program(self, name: impl Into<String>, program: impl Program<K, T>) -> Self {
        self.next_is_reference().program(name, program)
    }

    #[track_caller]
    fn next_is_reference(mut self) -> Self {
        let earlier = self.description.reference.replace(self.panel.sides.len());
        assert!(earlier.is_none(), "an oracle has at most one reference");
        self
    }

    #[track_caller]
    fn add_side(mut self, name: String, side: Box<dyn Side<K::View, T>>) -> Self {
        let names = &mut self.description.sides;
        // Names in brackets stand for the generator, the rules and the laws.
        assert!(!name.is_empty() && !name.starts_with('('), "a side cannot be named {name:?}");
        assert!(!names.contains(&name), "two sides are named {name:?}");
        assert!(names.len() < MAX_SIDES, "an oracle has at most {MAX_SIDES} sides");
        self.panel.names.push(name.clone());
        names.push(name);
        self.panel.sides.push(side);
        self
    }

    /// Adds the side that is taken as right: diffs and blame are relative to it.
    ///
    /// # Panics
    /// As [`side`](Self::side), and if there is a reference already.
    #[track_caller]
    pub fn reference<A: Answer<T>>(
        self,
        name: impl Into<String>,
        function: impl FnMut(&K::View) -> A + 'static,
    ) -> Self {
        self.next_is_reference().side(name, function)
    }

    /// Lets two rejections agree whatever they say. By default their text must be identical.
    pub fn any_error_agrees(mut self) -> Self {
        self.description.any_error_agrees = true;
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
    /// If there is no side, or a known difference or a cause names one that there is not.
    #[track_caller]
    pub fn build(self) -> Judge {
        assert!(!self.panel.sides.is_empty(), "an oracle needs at least one side");
        let Description { rules, causes, sides, .. } = &self.description;
        let rules =
            rules.iter().filter_map(|it| Some(("known difference", &it.name, it.test.side()?)));
        for (what, name, side) in
            rules.chain(causes.iter().map(|it| ("cause", &it.name, &*it.side)))
        {
            let exists = sides.iter().any(|name| name == side);
            assert!(exists, "the {what} {name:?} names {side:?}, which is not a side");
        }
        Judge::new(self.description, Box::new(self.panel), self.makers)
    }
}
