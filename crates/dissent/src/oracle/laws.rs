//! The builder's methods for laws: what must hold even where the sides agree.

use std::fmt::{Debug, Display};

use super::{Answers, Oracle};
use crate::feed::Feed;
use crate::input::{Input, Raw};
use crate::judge::{Law, Trial};
use crate::side::{Answer, Closure, Taken};

/// What a [`law`](Oracle::law) returns: a `bool`, or a `Result` whose error says what is wrong.
pub trait Holds {
    #[doc(hidden)]
    fn into_result(self) -> Result<(), String>;
}

impl Holds for bool {
    fn into_result(self) -> Result<(), String> {
        if self { Ok(()) } else { Err(String::new()) }
    }
}

impl<E: Display> Holds for Result<(), E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| error.to_string())
    }
}

/// Laws. Each is tried on the inputs on which the sides do not disagree, and has findings of its own.
///
/// # Panics
/// If a law's name is empty or taken.
impl<K: Input, T> Oracle<K, T> {
    /// Any property of an input and the sides' answers.
    #[track_caller]
    pub fn law<H: Holds>(
        mut self,
        name: &str,
        mut holds: impl FnMut(&K::View, &Answers<T>) -> H + 'static,
    ) -> Self {
        let trial = Trial::Property(self.panel.predicates.len());
        self.panel.predicates.push(Box::new(move |input, all| holds(input, all).into_result()));
        self.add_law(name, trial)
    }

    /// Each side gives its value again when that is encoded as an input. `encode` returns a
    /// `Result`, whose error breaks the law too, or `None` for a value that need not be encodable.
    #[track_caller]
    pub fn round_trip<A: Taken<K::Owned>>(
        mut self,
        name: &str,
        mut encode: impl FnMut(&T) -> A + 'static,
    ) -> Self {
        let trial = Trial::RoundTrip(self.panel.encoders.len());
        self.panel.encoders.push(Box::new(move |value| {
            encode(value).into_result().transpose().map_err(|error| error.to_string())
        }));
        self.add_law(name, trial)
    }

    #[track_caller]
    fn add_law(mut self, name: &str, trial: Trial) -> Self {
        let laws = &mut self.description.laws;
        assert!(!name.is_empty(), "a law needs a name");
        assert!(laws.iter().all(|law| law.name != name), "two laws are named {name:?}");
        laws.push(Law { name: name.to_owned(), trial });
        self
    }
}

impl<K: Raw, T: PartialEq + Debug + 'static> Oracle<K, T> {
    /// The law `truncation`: the sides agree on every cut of an input that they accept.
    #[track_caller]
    pub fn truncation(self) -> Self {
        self.add_law("truncation", Trial::Truncation)
    }

    /// Adds a [`side`](Self::side) that reads its input, and the law `stream`: it answers the same
    /// whether it is fed whole, byte by byte, or in uneven chunks with interruptions.
    #[track_caller]
    pub fn stream<A: Answer<T>>(
        mut self,
        name: impl Into<String>,
        mut read: impl FnMut(&mut Feed) -> A + 'static,
    ) -> Self {
        let trial = Trial::Stream(self.panel.sides.len());
        self.description.laws.push(Law { name: "stream".to_owned(), trial });
        let function = move |input: &K::View, call| read(&mut Feed::new(K::as_bytes(input), call));
        self.add_side(name.into(), Box::new(Closure { function, answers: [None, None] }))
    }
}
