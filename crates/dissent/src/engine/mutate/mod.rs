//! Turns one input into a similar one.

mod numbers;
mod pieces;
mod style;
mod text;

use numbers::small_step;
use style::Op;
pub(super) use style::{Style, Styles};
pub(super) use text::{cut_to, is_textual, recolour};

use super::corpus::Entry;
use super::rng::Rng;
use super::tokens::Tokens;

pub(super) struct Mutator<'a> {
    pub input: &'a mut Vec<u8>,
    /// Of a typed input, where its lists' items begin and end.
    pub cuts: &'a [u32],
    pub rng: &'a mut Rng,
    pub tokens: &'a Tokens,
    /// What to splice from.
    pub entries: &'a [Entry],
    pub max_len: usize,
    pub style: Style,
}

impl<'a> Mutator<'a> {
    /// Applies a few mutations, most often one or two: a deep stack seldom leaves an input valid.
    #[inline]
    pub fn mutate(&mut self) {
        let mut depth =
            [1, 1, 1, 2, 2, 2, 3, 4][self.rng.below(8)] << usize::from(self.rng.one_in(8));
        // A long input has room for many changes that do not meet, and each run of it is dear.
        if self.input.len() >= 256 {
            depth <<= self.rng.below((self.input.len() / 64).ilog2().min(5) as usize);
        }
        if !self.cuts.is_empty()
            && self.style != Style::BytesInPlace
            && self.rng.one_in(2)
            && self.move_piece().is_some()
        {
            depth -= 1;
        }
        self.steps(depth);
    }

    /// Applies one mutation, most often a small one.
    pub fn nudge(&mut self) {
        let (text, at) = (self.style.is_text(), self.rng.below(self.input.len()));
        let steps = match self.input.get_mut(at).filter(|_| self.rng.one_in(2)) {
            Some(byte) if text => {
                *byte = recolour(*byte, text, self.rng);
                0
            }
            Some(byte) => {
                *byte = byte.wrapping_add(small_step(self.rng) as u8);
                0
            }
            None => 1,
        };
        self.steps(steps);
    }

    #[inline]
    fn steps(&mut self, count: usize) {
        self.cuts = &[];
        for _ in 0..count {
            while self.step().is_none() {}
        }
        cut_to(self.input, self.max_len, self.style.is_text());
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
        match *self.rng.pick(self.style.ops())? {
            Op::SetByte => *self.input.get_mut(at)? = self.byte(),
            Op::FlipBit => {
                *self.input.get_mut(at)? ^=
                    1 << self.rng.below(if self.style.is_text() { 7 } else { 8 })
            }
            Op::AddToByte => {
                let byte = self.input.get_mut(at)?;
                *byte = byte.wrapping_add(small_step(self.rng) as u8);
            }
            Op::InsertByte => {
                let byte = self.byte();
                self.input.insert(gap, byte);
            }
            Op::DoubleByte => self.input.insert(at, *self.input.get(at)?),
            Op::InsertBytes => {
                let count = self.rng.length(self.max_len.min(32) - 1) + 1;
                self.fill(gap, 0, count);
            }
            Op::SetBytes => self.fill(at, span, span),
            Op::Delete if len > 0 => self.replace(at, span, &[]),
            Op::Truncate => self.input.truncate(at),
            Op::InsertCopy if len > 0 => self.copy_within(at, span, gap),
            Op::SetCopy if len > 1 => {
                let to = self.rng.below(len - span + 1);
                self.input.copy_within(at..at + span, to);
            }
            Op::Rotate if len > 1 => {
                let end = at + self.rng.length(len - at);
                self.input[at..end].rotate_left(span.min(end - at));
            }
            Op::Delete | Op::InsertCopy | Op::SetCopy | Op::Rotate => return None,
            Op::Repeat => self.repeat(at, span)?,
            Op::InsertForeign => {
                let part = self.foreign_part()?;
                self.replace(gap, 0, part);
            }
            Op::ReplaceForeign => {
                let part = self.foreign_part()?;
                self.replace(at, span, part);
            }
            Op::SetForeign => {
                let other = self.rng.pick(self.entries)?.input.get(at..)?;
                let part = &other[..self.rng.length(other.len()).max(span).min(other.len())];
                self.overwrite(at, part);
            }
            Op::Crossover => self.crossover(gap)?,
            Op::InsertToken => {
                let token = self.tokens.pick(self.rng)?;
                let (at, span) = if self.rng.one_in(3) { (at, span) } else { (gap, 0) };
                self.replace(at, span, token);
            }
            Op::SetToken => {
                let token = self.tokens.pick(self.rng)?;
                self.overwrite(at, token);
            }
            Op::PlaceToken => {
                let (at, token) = self.tokens.pick_placed(self.rng).filter(|it| it.0 <= len)?;
                self.overwrite(at, token);
            }
            Op::Integer => {
                self.integer(if near_end && self.style == Style::Bytes { len } else { at })
            }
            Op::Decimal => self.decimal(gap),
            Op::Character => self.character(gap)?,
            Op::Word => self.change_word(at)?,
            Op::Echo => self.echo(gap)?,
            Op::Piece => self.move_piece()?,
        }
        Some(())
    }

    #[inline]
    fn byte(&mut self) -> u8 {
        let random = self.rng.next() as u8;
        match (self.rng.below(if self.style.is_text() { 13 } else { 8 }), self.style.is_text()) {
            // Text refers to itself: a name is used where it is defined, and a pattern matches.
            // That is far likelier among few letters.
            (8, _) => self.rng.pick(self.input).copied().unwrap_or(random),
            (9, _) => b'0' + random % 10,
            (10.., _) => b"aaab"[usize::from(random & 3)],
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
        // Another entry can be thousands of times as long as this mutant may be.
        let with = &with[..with.len().min(self.max_len)];
        self.resize(at, len, with.len()).copy_from_slice(with);
    }

    fn overwrite(&mut self, at: usize, with: &[u8]) {
        self.replace(at, with.len().min(self.input.len() - at), with);
    }

    /// Replaces a range with one byte repeated or with random ones.
    fn fill(&mut self, at: usize, len: usize, count: usize) {
        let kind = self.rng.below(if self.style.is_text() { 3 } else { 5 });
        let byte = match kind {
            3 => 0,
            4 => 0xff,
            _ => self.byte(),
        };
        self.resize(at, len, count).fill(byte);
        if kind < 2 {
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
        let times = self.times(room);
        self.repeat_times(at, len, times);
        Some(())
    }

    /// A count of repeats, up to about `most`: a few, or now and then one near a power of two.
    fn times(&mut self, most: usize) -> usize {
        if self.rng.one_in(8) {
            return ((8 << self.rng.below(6)) + 1 - self.rng.below(4)).min(most);
        }
        self.rng.length(most.div_ceil(4)) * (1 + self.rng.below(most.min(4)))
    }

    fn repeat_times(&mut self, at: usize, len: usize, times: usize) {
        let copies = self.resize(at + len, 0, len * times).len();
        (at..at + copies).for_each(|from| self.input[from + len] = self.input[from]);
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutants_keep_to_the_limit_and_text_stays_valid() {
        let tokens = Tokens::new(vec![b"\xffkey".to_vec(), Vec::new()], Default::default());
        let mut rng = Rng::new(7);
        for (max_len, text) in
            [1, 2, 9, 300].into_iter().flat_map(|len| [(len, true), (len, false)])
        {
            let (mut input, mut distinct) = (Vec::new(), std::collections::HashSet::new());
            for _ in 0..20_000 {
                let cuts = if rng.one_in(4) {
                    vec![0, input.len() as u32 / 2, input.len() as u32]
                } else {
                    Vec::new()
                };
                let other = Entry { input: b"f(a, [1])\nb".to_vec(), ..Entry::default() };
                let entries = &[other.clone(), Entry { cuts: vec![1, 4, 11], ..other }];
                let style = *rng
                    .pick(if text {
                        &[Style::Text, Style::TextInPlace, Style::Pieces][..]
                    } else {
                        &[Style::Bytes, Style::BytesInPlace]
                    })
                    .unwrap();
                Mutator {
                    input: &mut input,
                    cuts: &cuts,
                    rng: &mut rng,
                    tokens: &tokens,
                    entries,
                    max_len,
                    style,
                }
                .mutate();
                assert!(input.len() <= max_len);
                assert!(!text || str::from_utf8(&input).is_ok());
                distinct.insert(input.clone());
            }
            assert!(distinct.len() > if max_len == 1 { 100 } else { 2000 });
        }
    }
}
