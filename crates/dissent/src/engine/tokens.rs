//! The dictionary: short byte strings that the mutators insert whole.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::Write;
use std::ops::Deref;

use super::rng::Rng;
use crate::process::protocol::{Blob, Literals};

/// Beyond this many, a source of tokens is noise.
const MAX_LEARNED: usize = 2048;
const MAX_FLAGS: usize = 32;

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

    /// As much of the text as fits.
    pub fn format(text: fmt::Arguments) -> Self {
        let mut bytes = [0; 64];
        let mut rest = &mut bytes[..];
        let _cut = rest.write_fmt(text);
        let len = 64 - rest.len() as u8;
        Self { bytes, len }
    }

    /// Seven bits to a byte, the lowest first, as in protobuf and WebAssembly.
    pub fn varint(mut number: u64) -> Self {
        let mut token = Self::new(&[]);
        while token.len == 0 || number > 0 {
            token.bytes[usize::from(token.len)] =
                number as u8 & 0x7f | u8::from(number > 0x7f) << 7;
            (token.len, number) = (token.len + 1, number >> 7);
        }
        token
    }

    pub fn character(character: char) -> Self {
        Self::new(character.encode_utf8(&mut [0; 4]).as_bytes())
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
    sources: [Vec<Vec<u8>>; 4],
    /// The sources that are not empty.
    filled: Vec<usize>,
    known: HashSet<(usize, Vec<u8>)>,
    /// Each literal's index, by its lower-case form.
    places: HashMap<Vec<u8>, usize>,
    /// Patches that reached new edges, with their offsets: in a fixed layout they fit any input.
    placed: Vec<(usize, Token)>,
    /// The same for those that satisfy a comparison which only some sides make.
    flags: Vec<(usize, Token)>,
}

const LITERALS: usize = 1;
const LEARNED: usize = 2;
/// Strings that one side has or compares with, and another does not.
const LONE: usize = 3;

impl Tokens {
    pub fn new(given: Vec<Vec<u8>>, Literals { all, changed }: Literals) -> Self {
        let places = all.iter().map(|literal| literal.to_ascii_lowercase()).zip(0..).collect();
        let [all, changed] = [all, changed].map(|it| it.into_iter().map(Blob::into_vec).collect());
        let sources = [given, all, Vec::new(), changed];
        let filled = (0..sources.len()).filter(|&source| !sources[source].is_empty()).collect();
        Self { sources, filled, places, ..Self::default() }
    }

    /// Adds a string that the sides compared with, or only one of them.
    pub fn learn(&mut self, token: &[u8], lone: bool) {
        let source = if lone { LONE } else { LEARNED };
        if self.sources[source].len() < MAX_LEARNED && self.known.insert((source, token.to_vec())) {
            self.filled.extend(self.sources[source].is_empty().then_some(source));
            self.sources[source].push(token.to_vec());
        }
    }

    /// Adds a string that led to new coverage at this offset.
    pub fn learn_at(&mut self, token: &Token, at: usize) {
        self.learn(token, false);
        self.placed.extend((self.placed.len() < MAX_LEARNED).then_some((at, *token)));
    }

    pub fn learn_flag(&mut self, token: &[u8], at: usize) {
        if self.flags.len() < MAX_FLAGS
            && !self.flags.iter().any(|it| (it.0, &*it.1) == (at, token))
        {
            self.flags.push((at, Token::new(token)));
        }
    }

    /// One time in four.
    #[inline]
    pub fn pick_flag(&self, rng: &mut Rng) -> Option<(usize, &[u8])> {
        let (at, token) =
            (!self.flags.is_empty() && rng.one_in(4)).then(|| rng.pick(&self.flags))??;
        Some((*at, token))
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
        let source = *rng.pick(&self.filled)?;
        rng.pick(&self.sources[source]).map(Vec::as_slice)
    }

    pub fn pick_placed(&self, rng: &mut Rng) -> Option<(usize, &[u8])> {
        rng.pick(&self.placed).map(|(at, token)| (*at, &**token))
    }
}
