//! The dictionary: short byte strings that the mutators insert whole.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::ops::Deref;

use super::rng::Rng;

/// Beyond this many, a source of tokens is noise.
const MAX_LEARNED: usize = 2048;

/// Up to 64 bytes, held without allocating.
#[derive(Clone, Copy)]
pub(super) struct Token {
    bytes: [u8; 64],
    len: u8,
}

impl Token {
    pub fn new(text: &[u8]) -> Self {
        let mut bytes = [0; 64];
        let len = text.len().min(bytes.len());
        bytes[..len].copy_from_slice(&text[..len]);
        Self { bytes, len: len as u8 }
    }

    pub fn decimal(number: i128) -> Self {
        let mut bytes = [0; 64];
        let mut rest = &mut bytes[..];
        write!(rest, "{number}").expect("40 digits fit");
        let len = 64 - rest.len() as u8;
        Self { bytes, len }
    }
}

impl Deref for Token {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

/// Tokens by source. Each source is picked equally often, so thousands of literals do not drown
/// the few tokens that the user gave or that comparisons asked for.
#[derive(Default)]
pub(super) struct Tokens {
    sources: [Vec<Vec<u8>>; 3],
    known: HashSet<Vec<u8>>,
    /// Each literal's index, by its lower-case form.
    places: HashMap<Vec<u8>, usize>,
}

const LITERALS: usize = 1;
const LEARNED: usize = 2;

impl Tokens {
    pub fn new(given: Vec<Vec<u8>>, literals: Vec<Vec<u8>>) -> Self {
        let places = literals.iter().map(|literal| literal.to_ascii_lowercase()).zip(0..).collect();
        Self { sources: [given, literals, Vec::new()], known: HashSet::new(), places }
    }

    /// Adds a string that the sides compared with, or that led to new coverage.
    pub fn learn(&mut self, token: &[u8]) {
        if self.known.len() < MAX_LEARNED && !self.known.contains(token) {
            self.known.insert(token.to_vec());
            self.sources[LEARNED].push(token.to_vec());
        }
    }

    /// A literal that stands near this word in the source, and so probably in the same table.
    pub fn sibling(&self, word: &[u8], rng: &mut Rng) -> Option<&[u8]> {
        let mut lower = Token::new(word);
        lower.bytes.make_ascii_lowercase();
        let (place, distance) = (*self.places.get(&*lower)?, 1 + rng.below(8) * rng.length(4));
        let other = if rng.one_in(2) { place + distance } else { place.checked_sub(distance)? };
        self.sources[LITERALS].get(other).map(Vec::as_slice)
    }

    #[inline]
    pub fn pick(&self, rng: &mut Rng) -> Option<&[u8]> {
        let first = rng.below(self.sources.len());
        let sources = self.sources[first..].iter().chain(&self.sources[..first]);
        sources.into_iter().find_map(|source| rng.pick(source)).map(Vec::as_slice)
    }
}
