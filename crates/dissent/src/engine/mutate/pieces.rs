//! The mutations that move whole pieces: the words, groups and lines of text, and the items of a
//! typed input's lists.

use std::ops::Range;

use super::Mutator;
use crate::engine::rng::Rng;

const PAIRS: [[u8; 2]; 6] = [*b"()", *b"[]", *b"{}", *b"<>", *b"\"\"", *b"''"];
/// How far the ends of a piece of text are looked for.
const REACH: usize = 256;

impl<'a> Mutator<'a> {
    /// Deletes, repeats or wraps a piece, or brings in one from another entry.
    pub(super) fn move_piece(&mut self) -> Option<()> {
        let own = piece(self.input, self.cuts, self.rng)?;
        match self.rng.below(if self.cuts.is_empty() { 10 } else { 8 }) {
            0 => self.replace(own.start, own.len(), &[]),
            1 => self.repeat(own.start, own.len())?,
            2 => {
                let gap = piece(self.input, self.cuts, self.rng)?.end;
                self.copy_within(own.start, own.len(), gap);
            }
            choice @ 3..=7 => {
                let other = self.rng.pick(self.entries)?;
                if other.cuts.is_empty() != self.cuts.is_empty() {
                    return None;
                }
                let part = &other.input[piece(&other.input, &other.cuts, self.rng)?];
                match choice {
                    3 => self.replace(own.start, 0, part),
                    4 | 5 => self.replace(own.end, 0, part),
                    _ => self.replace(own.start, own.len(), part),
                }
            }
            8 => {
                let [open, close] = *self.rng.pick(&PAIRS)?;
                self.input.insert(own.end, close);
                self.input.insert(own.start, open);
            }
            _ => self.nest(own.start)?,
        }
        Some(())
    }

    /// Repeats the start and the end of the group around `at` equally often.
    fn nest(&mut self, at: usize) -> Option<()> {
        let group = group(self.input, at)?;
        let head = self.rng.length(group.len() - 1);
        let room = self.max_len.saturating_sub(self.input.len()) / (head + 1);
        let (times, close) = (self.times(room), self.input[group.end - 1]);
        self.resize(group.end, 0, times).fill(close);
        self.repeat_times(group.start, head, times);
        Some(())
    }
}

/// A random piece: between two of the cuts if there are any, and otherwise of text.
fn piece(input: &[u8], cuts: &[u32], rng: &mut Rng) -> Option<Range<usize>> {
    if let Some(last) = cuts.len().checked_sub(1) {
        let first = rng.below(last);
        return Some(cuts[first] as usize..cuts[first + rng.length(last - first)] as usize);
    }
    let at = rng.below(input.len());
    let byte = *input.get(at)?;

    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    match rng.below(8) {
        0..=2 => {
            let Some(group) = group(input, at) else { return Some(around(input, at, is_word)) };
            Some(if rng.one_in(3) { group.start + 1..group.end - 1 } else { group })
        }
        3 if byte != b'\n' => {
            let line = around(input, at, |it| it != b'\n');
            Some(line.start..input.len().min(line.end + rng.below(2)))
        }
        // From a separator to the next like it.
        4..=5 if !is_word(byte) => Some(at..around(input, at, |it| it != byte).end),
        // With the sign before it, as in an escape.
        _ if is_word(byte) => {
            let word = around(input, at, is_word);
            Some(word.start.saturating_sub(rng.below(2))..word.end)
        }
        _ => Some(at..around(input, at, is_word).end),
    }
}

/// The byte at `at`, with those on either side that are `inside`.
fn around(input: &[u8], at: usize, inside: impl Fn(u8) -> bool) -> Range<usize> {
    let before = input[..at].iter().rev().take(REACH).take_while(|&&it| inside(it)).count();
    let after = input[at + 1..].iter().take(REACH).take_while(|&&it| inside(it)).count();
    at - before..at + 1 + after
}

/// The innermost pair of brackets around `at`, with the brackets.
fn group(input: &[u8], at: usize) -> Option<Range<usize>> {
    let opens = |&start: &usize| matches!(input[start], b'(' | b'[' | b'{' | b'<');
    let starts = (at.saturating_sub(REACH)..input.len().min(at + 1)).rev();
    starts.filter(opens).take(4).find_map(|start| {
        let pair = PAIRS.iter().find(|pair| pair[0] == input[start])?;
        let mut depth = 0;
        let len = input[start..].iter().take(REACH).position(|&byte| {
            depth += i32::from(byte == pair[0]) - i32::from(byte == pair[1]);
            depth == 0
        })?;
        (start + len >= at).then_some(start..start + len + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_the_innermost_around_a_place() {
        let text = b"a[b(c)d{e}]f)";
        let at = |byte| text.iter().position(|&it| it == byte).unwrap();
        let around = |byte| group(text, at(byte)).map(|range| &text[range]);
        assert_eq!(around(b'c'), Some(&b"(c)"[..]));
        assert_eq!(around(b'd'), Some(&b"[b(c)d{e}]"[..]));
        assert_eq!([around(b'a'), around(b'f')], [None; 2]);
    }
}
