//! Turns one input into a similar one.

use super::corpus::Entry;
use super::rng::Rng;
use super::tokens::{Token, Tokens};

/// Integers at the edges of common types and limits.
const BOUNDARIES: [i128; 28] = {
    let mut list = [0; 28];
    let small = [0, 1, -1, 16, 32, 64, 100, 1000, 1024, 4096];
    let mut at = 0;
    while at < list.len() {
        list[at] = match at.checked_sub(small.len()) {
            None => small[at],
            // Just below, at and minus each power of two that ends a type.
            Some(n) => {
                let power: i128 = 1 << [7, 8, 15, 16, 31, 32][n / 3];
                [power - 1, power, -power][n % 3]
            }
        };
        at += 1;
    }
    list
};

/// Characters that text handling gets wrong: each UTF-8 length and its limits, marks, spaces,
/// digits beyond ASCII, and letters whose case mapping is unusual.
const CHARACTERS: &str = "\u{80}\u{85}\u{a0}éßÿİıſ\u{301}Σςд\u{660}\u{7ff}\u{800}\u{200b}\u{2028}\
    \u{212a}€中\u{d7ff}\u{e000}\u{feff}\u{fffd}\u{ffff}\u{10000}😀\u{10ffff}";

pub(super) struct Mutator<'a> {
    pub input: &'a mut Vec<u8>,
    pub rng: &'a mut Rng,
    pub tokens: &'a Tokens,
    /// What to splice from.
    pub entries: &'a [Entry],
    pub max_len: usize,
    /// Whether to write characters rather than bytes, and leave valid UTF-8.
    pub text: bool,
}

impl<'a> Mutator<'a> {
    /// Applies a few mutations, most often one or two: a deep stack seldom leaves an input valid.
    #[inline]
    pub fn mutate(&mut self) {
        let depth = [1, 1, 1, 2, 2, 2, 3, 4][self.rng.below(8)] << usize::from(self.rng.one_in(8));
        for _ in 0..depth {
            while self.step().is_none() {}
        }
        self.input.truncate(self.max_len);
        if self.text {
            mend_utf8(self.input);
        }
    }

    /// One mutation, or `None` if the chosen one does not apply.
    #[inline]
    fn step(&mut self) -> Option<()> {
        let len = self.input.len();
        // Somewhere to insert, and a range to change, which is empty only if the input is.
        // A kept input is cut to what it needs, so its end is where the sides stopped reading.
        let near_end = self.rng.one_in(4);
        let gap = if near_end { len } else { self.rng.below(len + 1) };
        let at = if near_end { len - self.rng.length(len) } else { self.rng.below(len) };
        let span = self.rng.length(len - at);
        match self.rng.below(if self.text { 46 } else { 34 }) {
            0..=4 => *self.input.get_mut(at)? = self.byte(),
            5..=6 => *self.input.get_mut(at)? ^= 1 << self.rng.below(if self.text { 7 } else { 8 }),
            7 => {
                let byte = self.input.get_mut(at)?;
                *byte = byte.wrapping_add(small_step(self.rng) as u8);
            }
            8..=10 => {
                let byte = self.byte();
                self.input.insert(gap, byte);
            }
            11..=12 => {
                let count = self.rng.length(self.max_len.min(32) - 1) + 1;
                self.fill(gap, 0, count);
            }
            13 => self.fill(at, span, span),
            14..=16 if len > 0 => self.replace(at, span, &[]),
            17 if len > 0 => self.copy_within(at, span, gap),
            18 if len > 1 => {
                let to = self.rng.below(len - span + 1);
                self.input.copy_within(at..at + span, to);
            }
            19 if len > 1 => {
                let end = at + self.rng.length(len - at);
                self.input[at..end].rotate_left(span.min(end - at));
            }
            20..=21 => {
                let part = self.foreign_part()?;
                self.replace(gap, 0, part);
            }
            22 => {
                let part = self.foreign_part()?;
                self.replace(at, span, part);
            }
            23 => self.crossover(gap)?,
            24..=26 => {
                let token = self.tokens.pick(self.rng)?;
                match self.rng.below(4) {
                    0 => self.replace(at, token.len().min(len - at), token),
                    1 => self.replace(at, span, token),
                    _ => self.replace(gap, 0, token),
                }
            }
            27 => self.repeat(at, span)?,
            28 if self.text => {
                let character = match self.rng.below(4) {
                    0 => char::from_u32(self.rng.next() as u32 % (0x220 << self.rng.below(12)))?,
                    _ => CHARACTERS.chars().nth(self.rng.below(32))?,
                };
                self.replace(gap, 0, character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            29..=30 if self.text => self.decimal(gap),
            28..=30 => self.integer(if near_end { len } else { at }),
            31 => self.input.truncate(at),
            32..=33 => self.input.insert(at, *self.input.get(at)?),
            34..=37 => self.change_word(at)?,
            38.. => self.echo(gap)?,
            _ => return None,
        }
        Some(())
    }

    #[inline]
    fn byte(&mut self) -> u8 {
        let random = self.rng.next() as u8;
        match (self.rng.below(if self.text { 12 } else { 8 }), self.text) {
            // Text refers to itself: a name is used where it is defined, and a pattern matches.
            // That is far likelier among few letters.
            (8, _) => self.rng.pick(self.input).copied().unwrap_or(random),
            (9.., _) => b"aaab"[usize::from(random & 3)],
            // Kept inputs are rich in the bytes that the sides care about.
            (0..=1, _) | (2, true) => {
                let entry = self.rng.pick(self.entries);
                entry.and_then(|entry| self.rng.pick(&entry.input)).copied().unwrap_or(random)
            }
            (3, true) if random < 128 => random,
            (3, true) => b"\n\n \t\r0a\""[usize::from(random & 7)],
            (_, true) => b' ' + self.rng.below(95) as u8,
            (2, false) => [0, 0, 1, 2, 0x7f, 0x80, 0xff, 0xff][usize::from(random & 7)],
            (_, false) => random,
        }
    }

    /// Makes the `len` bytes at `at` into `new_len` bytes of any content.
    #[inline]
    fn resize(&mut self, at: usize, len: usize, new_len: usize) -> &mut [u8] {
        if new_len != len {
            let (old_end, new_end) = (self.input.len(), self.input.len() - len + new_len);
            self.input.resize(old_end.max(new_end), 0);
            self.input.copy_within(at + len..old_end, at + new_len);
            self.input.truncate(new_end);
        }
        &mut self.input[at..at + new_len]
    }

    #[inline]
    fn replace(&mut self, at: usize, len: usize, with: &[u8]) {
        self.resize(at, len, with.len()).copy_from_slice(with);
    }

    /// Replaces a range with one byte repeated or with random ones.
    fn fill(&mut self, at: usize, len: usize, count: usize) {
        let byte = self.byte();
        self.resize(at, len, count).fill(byte);
        if !self.rng.one_in(3) {
            (at..at + count).for_each(|at| self.input[at] = self.byte());
        }
    }

    /// Inserts a copy of a range at `gap`.
    fn copy_within(&mut self, at: usize, len: usize, gap: usize) {
        self.input.extend_from_within(at..at + len);
        self.input[gap..].rotate_right(len);
    }

    /// Repeats a range in place, to reach limits of count, length and depth.
    fn repeat(&mut self, at: usize, len: usize) -> Option<()> {
        let room = self.max_len.saturating_sub(self.input.len()).checked_div(len)?;
        let times = self.rng.length(room.div_ceil(4)) * (1 + self.rng.below(room.min(4)));
        let copies = self.resize(at + len, 0, len * times).len();
        (at..at + copies).for_each(|from| self.input[from + len] = self.input[from]);
        Some(())
    }

    fn foreign_part(&mut self) -> Option<&'a [u8]> {
        let other = &self.rng.pick(self.entries)?.input;
        if self.rng.one_in(8) {
            return Some(other);
        }
        let at = self.rng.below(other.len());
        let len = self.rng.length(other.len() - at).max(self.rng.length(other.len() - at));
        Some(&other[at..at + len])
    }

    /// Joins this input's head to another's tail or the reverse, often at the same offset, where
    /// fixed layouts line up.
    fn crossover(&mut self, gap: usize) -> Option<()> {
        let other = &self.rng.pick(self.entries)?.input;
        let cut = if self.rng.one_in(2) { gap } else { self.rng.below(other.len() + 1) };
        let (head, tail) = other.split_at_checked(cut)?;
        if self.rng.one_in(2) {
            self.replace(0, gap, head);
        } else {
            self.replace(gap, self.input.len() - gap, tail);
        }
        Some(())
    }

    /// Puts a token in place of the word around `at`, or of nothing if there is no word there.
    fn change_word(&mut self, at: usize) -> Option<()> {
        let is_letter = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'_';
        let start = at - self.input[..at].iter().rev().take(64).take_while(is_letter).count();
        let len = self.input[start..].iter().take(64).take_while(is_letter).count();
        let sibling = self.tokens.sibling(&self.input[start..start + len], self.rng);
        let token = sibling.or_else(|| self.tokens.pick(self.rng))?;
        self.replace(start, len, token);
        Some(())
    }

    /// Inserts the letters and digits of a range again, perhaps after a separator.
    fn echo(&mut self, gap: usize) -> Option<()> {
        let gap = if self.rng.one_in(2) { self.input.len() } else { gap };
        let from = if self.rng.one_in(2) { 0 } else { self.rng.below(self.input.len()) };
        let (mut copy, mut len) = ([b"\n\n ,"[self.rng.below(4)]; 32], self.rng.below(2));
        let all = self.rng.one_in(2);
        for &byte in self.input[from..]
            .iter()
            .take(16)
            .filter(|byte| !byte.is_ascii_punctuation() && **byte != b'\n')
        {
            copy[len] = byte;
            len += usize::from(all || !self.rng.one_in(4));
        }
        (len > 0).then(|| self.replace(gap, 0, &copy[..len]))
    }

    /// Nudges a binary integer, or sets it to a boundary or to a plausible length or offset.
    fn integer(&mut self, at: usize) {
        let width = 1 << self.rng.below(4);
        let len = self.input.len().max(at + width);
        self.input.resize(len, 0);
        let field = &mut self.input[at..at + width];
        let big_endian = self.rng.one_in(2);
        let mut bytes = [0; 8];
        bytes[..width].copy_from_slice(field);
        if big_endian {
            bytes[..width].reverse();
        }
        let value = match self.rng.below(5) {
            0 => u64::from_le_bytes(bytes).wrapping_add(small_step(self.rng) as u64),
            1 => self.rng.below(len + 1) as u64,
            2 => (len - at - width) as u64,
            3 => (1_u64 << (width * 8 - 1) << self.rng.below(2)).wrapping_sub(self.rng.next() & 3),
            _ => BOUNDARIES[self.rng.below(BOUNDARIES.len())] as u64,
        };
        field.copy_from_slice(&value.to_le_bytes()[..width]);
        if big_endian {
            field.reverse();
        }
    }

    /// Changes the first decimal number from `from` on, or else inserts one there.
    fn decimal(&mut self, from: usize) {
        let first = self.input[from..].iter().position(u8::is_ascii_digit).unwrap_or(0);
        let digits = self.input[from + first..].iter().take(30).take_while(|b| b.is_ascii_digit());
        let (len, old) =
            digits.fold((0, 0), |(len, old), digit| (len + 1, old * 10 + i128::from(digit - b'0')));
        let new = match self.rng.below(8) {
            0..=1 => old + i128::from(small_step(self.rng)),
            2 => [old * 2, old / 2, old * old.min(1 << 20), -old][self.rng.below(4)],
            3 => BOUNDARIES[self.rng.below(BOUNDARIES.len())],
            4 => {
                (1 << [8, 16, 31, 32, 53, 63, 64, 126][self.rng.below(8)])
                    - self.rng.below(2) as i128
            }
            5 => i128::from(self.rng.next() >> self.rng.below(64)),
            _ => {
                let digits = len.clamp(1, 3) + self.rng.below(2);
                self.rng.below(10_usize.pow(digits as u32)) as i128
            }
        };
        self.replace(from + first, len, &Token::decimal(new));
    }
}

/// A random byte or, in text, a random one of the same sort.
pub(super) fn recolour(byte: u8, text: bool, rng: &mut Rng) -> u8 {
    match byte {
        _ if !text => rng.next() as u8,
        b'0'..=b'9' => b'0' + rng.below(10) as u8,
        b'a'..=b'z' => b'a' + rng.below(26) as u8,
        b'A'..=b'Z' => b'A' + rng.below(26) as u8,
        _ => byte,
    }
}

fn small_step(rng: &mut Rng) -> i64 {
    let size = rng.length(35) as i64;
    if rng.one_in(2) { size } else { -size }
}

/// Makes any bytes valid UTF-8 of the same length, by clearing the top bit of the invalid ones.
#[inline]
pub(super) fn mend_utf8(mut bytes: &mut [u8]) {
    if bytes.is_ascii() {
        return;
    }
    while let Err(error) = str::from_utf8(bytes) {
        bytes = &mut bytes[error.valid_up_to()..];
        bytes[0] &= 0x7f;
    }
}

/// Whether an input looks like text, so that mutating it as text is likelier to keep it valid.
pub(super) fn is_textual(input: &[u8]) -> bool {
    let controls =
        input.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    controls.count() <= input.len() / 3 && str::from_utf8(input).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutants_keep_to_the_limit_and_text_stays_valid() {
        let tokens = Tokens::new(vec![b"\xffkey".to_vec(), Vec::new()], Vec::new());
        let mut rng = Rng::new(7);
        for (max_len, text) in
            [1, 2, 9, 300].into_iter().flat_map(|len| [(len, true), (len, false)])
        {
            let (mut input, mut distinct) = (Vec::new(), std::collections::HashSet::new());
            for _ in 0..20_000 {
                let (rng, entries) = (&mut rng, &[]);
                Mutator { input: &mut input, rng, tokens: &tokens, entries, max_len, text }
                    .mutate();
                assert!(input.len() <= max_len);
                assert!(!text || str::from_utf8(&input).is_ok());
                distinct.insert(input.clone());
            }
            assert!(distinct.len() > if max_len == 1 { 100 } else { 2000 });
        }
    }
}
