//! The part of the builder that says where inputs come from.

use std::error::Error;
use std::path::Path;

use arbitrary::Unstructured;
use serde::de::DeserializeOwned;

use super::Oracle;
use crate::dictionary;
use crate::fixture::Fixture;
use crate::grammar::Grammar;
use crate::input::{Input, Raw, Typed};

impl<K: Input, T> Oracle<K, T> {
    /// Reads cases in a format of your own. `read` is given each file at or under `path`, which is
    /// from the package's folder. Each fixture is a test and a seed.
    ///
    /// # Panics
    /// If there is such a reader already.
    #[track_caller]
    pub fn fixtures(
        mut self,
        path: &str,
        mut read: impl FnMut(&Path) -> Result<Vec<Fixture>, Box<dyn Error>> + 'static,
    ) -> Self {
        assert!(self.makers.reader.is_none(), "an oracle has at most one reader of fixtures");
        self.description.fixtures = Some(path.to_owned());
        self.makers.reader = Some(Box::new(move |file| read(file).map_err(|it| it.to_string())));
        self
    }

    /// Gives the mutators words to insert, beside those that they learn from the sides.
    pub fn tokens(mut self, tokens: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.description.tokens.extend(tokens.into_iter().map(|token| token.as_ref().to_vec()));
        self
    }

    /// Gives the mutators the words of a dictionary in the format of AFL and libFuzzer:
    /// `.dictionary(include_bytes!("json.dict"))`.
    ///
    /// # Panics
    /// If it is malformed.
    #[track_caller]
    pub fn dictionary(self, contents: impl AsRef<[u8]>) -> Self {
        match dictionary::parse(contents.as_ref()) {
            Ok(tokens) => self.tokens(tokens),
            Err(why) => panic!("cannot read the dictionary: {why}"),
        }
    }
}

impl<I: DeserializeOwned, T> Oracle<Typed<I>, T>
where
    Typed<I>: Input,
{
    /// Lets cases give their input as `json`, which people can read and write.
    pub fn json_inputs(mut self) -> Self {
        self.panel.input.from_json =
            |text| json5::from_str(text).map_err(|error| error.to_string());
        self
    }
}

impl<K: Raw, T> Oracle<K, T> {
    /// Gives the engine a way to make valid inputs from arbitrary bytes. It mutates both those
    /// bytes and the inputs.
    ///
    /// # Panics
    /// If there is a generator or a grammar already.
    #[track_caller]
    pub fn generator(
        mut self,
        mut generate: impl FnMut(&mut Unstructured) -> arbitrary::Result<K::Owned> + 'static,
    ) -> Self {
        assert!(self.makers.generator.is_none(), "an oracle has at most one generator or grammar");
        self.description.generates = true;
        self.makers.generator = Some(Box::new(move |choices| generate(choices).map(K::into_bytes)));
        self
    }

    /// A [`generator`](Self::generator) from rules, each a name and its alternatives. The first
    /// rule is the start. In an alternative, `<name>` stands for a rule and `<<` for `<`.
    ///
    /// ```
    /// let oracle = dissent::Oracle::text()
    ///     .side("length", |input| dissent::ok(input.len()))
    ///     .grammar(&[
    ///         ("sum", &["<digit>", "<sum>+<sum>", "(<sum>)"]),
    ///         ("digit", &["0", "1", "9"]),
    ///     ]);
    /// ```
    ///
    /// # Panics
    /// If a rule is missing, is given twice or cannot end, and as `generator`.
    #[track_caller]
    pub fn grammar(self, rules: &[(&str, &[&str])]) -> Self {
        match Grammar::new(rules) {
            Ok(grammar) => self.generator(move |it| Ok(K::Owned::from(grammar.sentence(it)))),
            Err(why) => panic!("cannot use the grammar: {why}"),
        }
    }

    /// Mends checksums and lengths in the inputs that mutation and shrinking make. It must accept
    /// any input. Files and cases are judged as they are, and so is one mutant in 16.
    ///
    /// # Panics
    /// If there is a fix-up already.
    #[track_caller]
    pub fn fix_up(mut self, mut fix_up: impl FnMut(&mut K::Owned) + 'static) -> Self {
        assert!(self.makers.fix_up.is_none(), "an oracle has at most one fix-up");
        self.description.fixes_up = true;
        self.makers.fix_up = Some(Box::new(move |input| K::edit(input, &mut fix_up)));
        self
    }
}
