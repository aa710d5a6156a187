//! How raw bytes become what the sides are given.

use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use crate::process::system::is_sanitized;
use crate::program::json;

/// The largest input, in bytes. Room for the largest executables that people sweep.
pub const MAX_INPUT: usize = 256 << 20;

/// Which kind of [`Input`] an oracle takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// See [`Bytes`].
    Bytes,
    /// See [`Text`].
    Text,
    /// See [`Typed`].
    Typed,
}

/// A kind of input: [`Bytes`], [`Text`] or [`Typed`].
pub trait Input: 'static {
    /// What a side is given a reference to.
    type View: ?Sized + Debug;
    /// What a repair returns.
    type Owned;
    #[doc(hidden)]
    const FORM: Form;
    /// Replaces the held input, or says why these bytes are not one.
    #[doc(hidden)]
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str>;
    /// The input that `decode` just accepted from the same bytes.
    #[doc(hidden)]
    fn view<'a>(&'a self, bytes: &'a [u8]) -> &'a Self::View;
    /// Puts a repaired input in place of the held one.
    #[doc(hidden)]
    fn replace(&mut self, input: Self::Owned);
    /// Drops the held input now, so that its destructor is not charged to the next one.
    #[doc(hidden)]
    fn release(&mut self) {}

    /// More on why `decode` just failed.
    #[doc(hidden)]
    fn problem(&self) -> &str {
        ""
    }
}

/// A kind of input whose bytes are the input itself: [`Bytes`] or [`Text`].
pub trait Raw: Input<Owned: From<String>> {
    #[doc(hidden)]
    fn into_bytes(input: Self::Owned) -> Vec<u8>;

    #[doc(hidden)]
    fn as_bytes(input: &Self::View) -> &[u8];
    /// Lets `edit` change these bytes, if they are an input.
    #[doc(hidden)]
    fn edit(bytes: &mut Vec<u8>, edit: &mut dyn FnMut(&mut Self::Owned));
}

impl Raw for Bytes {
    fn as_bytes(input: &[u8]) -> &[u8] {
        input
    }

    fn into_bytes(input: Vec<u8>) -> Vec<u8> {
        input
    }

    fn edit(bytes: &mut Vec<u8>, edit: &mut dyn FnMut(&mut Vec<u8>)) {
        edit(bytes);
    }
}

impl Raw for Text {
    fn as_bytes(input: &str) -> &[u8] {
        input.as_bytes()
    }

    fn into_bytes(input: String) -> Vec<u8> {
        input.into_bytes()
    }

    fn edit(bytes: &mut Vec<u8>, edit: &mut dyn FnMut(&mut String)) {
        *bytes = match String::from_utf8(std::mem::take(bytes)) {
            Ok(mut text) => {
                edit(&mut text);
                text.into_bytes()
            }
            Err(error) => error.into_bytes(),
        };
    }
}

/// Sides get `&[u8]`.
pub struct Bytes(pub(crate) Option<Vec<u8>>);

impl Input for Bytes {
    type View = [u8];
    type Owned = Vec<u8>;
    const FORM: Form = Form::Bytes;

    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        // A read past the end shows only if the allocation ends there too.
        self.0 = is_sanitized().then(|| bytes.to_vec());
        Ok(())
    }

    #[inline]
    fn view<'a>(&'a self, bytes: &'a [u8]) -> &'a [u8] {
        self.0.as_deref().unwrap_or(bytes)
    }

    fn replace(&mut self, input: Vec<u8>) {
        self.0 = Some(input);
    }
}

/// Sides get `&str`. Bytes that are not UTF-8 are inconclusive.
pub struct Text(pub(crate) String);

impl Input for Text {
    type View = str;
    type Owned = String;
    const FORM: Form = Form::Text;

    // Out of line, so that it is not compiled into the instrumented oracle crate.
    #[inline(never)]
    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        self.0.clear();
        self.0.push_str(str::from_utf8(bytes).map_err(|_| "not UTF-8")?);
        if is_sanitized() {
            self.0.shrink_to_fit();
        }
        Ok(())
    }

    #[inline]
    fn view<'a>(&'a self, _: &'a [u8]) -> &'a str {
        &self.0
    }

    fn replace(&mut self, input: String) {
        self.0 = input;
    }
}

/// Sides get `&I`, decoded by [`Arbitrary::arbitrary_take_rest`] as cargo-fuzz does.
pub struct Typed<I> {
    held: Option<I>,
    pub(crate) from_json: fn(&str) -> Result<I, String>,
    problem: String,
}

impl<I> Typed<I> {
    pub(crate) fn new() -> Self {
        let from_json = |_: &str| Err("the oracle needs `.json_inputs()`".to_owned());
        Self { held: None, from_json, problem: String::new() }
    }
}

impl<I: for<'a> Arbitrary<'a> + Debug + 'static> Input for Typed<I> {
    type View = I;
    type Owned = I;
    const FORM: Form = Form::Typed;

    fn decode(&mut self, bytes: &[u8]) -> Result<(), &'static str> {
        if let Some(text) = json::marked(bytes) {
            let read = (self.from_json)(text).map(|input| self.held = Some(input));
            return read
                .map_err(|problem| self.problem = problem)
                .map_err(|()| "the JSON is no input: ");
        }
        self.problem.clear();
        let decoded = I::arbitrary_take_rest(Unstructured::new(bytes));
        self.held = Some(decoded.map_err(|_| "the bytes do not decode to the input type")?);
        Ok(())
    }

    fn view<'a>(&'a self, _: &'a [u8]) -> &'a I {
        self.held.as_ref().expect("sides run only after a successful decode")
    }

    fn replace(&mut self, input: I) {
        self.held = Some(input);
    }

    fn release(&mut self) {
        self.held = None;
    }

    fn problem(&self) -> &str {
        &self.problem
    }
}
