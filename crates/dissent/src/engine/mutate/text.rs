//! The mutations that know characters, words and numerals.

use super::Mutator;
use super::numbers::{boundary, small_step};
use crate::engine::rng::Rng;
use crate::engine::tokens::Token;

/// Characters that text handling gets wrong: each UTF-8 length and its limits, spaces, digits beyond
/// ASCII, letters with an unusual case mapping or direction, and each sort that joins its neighbours.
#[rustfmt::skip]
const CHARACTERS: [char; 52] = [
    '\u{80}', '\u{85}', '\u{a0}', '\u{ad}', 'é', 'ß', 'ÿ', 'İ', 'ı', 'ſ', 'ǅ', '\u{301}',
    '\u{323}', '\u{345}', 'Σ', 'ς', 'д', 'א', '\u{600}', 'ل', '\u{660}', '\u{7ff}', '\u{800}',
    'क', '\u{94d}', '\u{1100}', '\u{1161}', '\u{11a8}', '\u{200b}', '\u{200c}', '\u{200d}',
    '\u{2028}', '\u{212a}', '€', '\u{2764}', '\u{3000}', '。', '中', '가', '\u{d7ff}', '\u{e000}',
    'ﬁ', '\u{fe0f}', '\u{feff}', 'Ａ', '\u{fffd}', '\u{ffff}', '\u{10000}', '\u{1f1e6}',
    '\u{1f3fb}', '😀', '\u{10ffff}',
];

impl Mutator<'_> {
    /// Inserts a character beyond ASCII, or moves the next such one to a nearby code point.
    pub(super) fn character(&mut self, gap: usize) -> Option<()> {
        let next =
            self.input[gap..].iter().take(64).position(|&byte| byte >= 0xc0).map(|at| gap + at);
        let old = next.filter(|_| self.rng.one_in(2)).and_then(|at| {
            let bytes = &self.input[at..self.input.len().min(at + 4)];
            Some((at, bytes.utf8_chunks().next()?.valid().chars().next()?))
        });
        let new = match (old, self.rng.below(4)) {
            (Some((_, old)), 0..2) => {
                let step = small_step(self.rng) << (self.rng.below(3) * 3);
                char::from_u32(u32::from(old).wrapping_add(step as u32))?
            }
            (_, 0 | 2) => char::from_u32(self.rng.next() as u32 % (0x220 << self.rng.below(12)))?,
            _ => *self.rng.pick(&CHARACTERS)?,
        };
        let start = (gap..self.input.len()).find(|&at| self.input[at] & 0xc0 != 0x80);
        let inserted = (start.unwrap_or(self.input.len()), 0);
        let (at, len) = old.map_or(inserted, |(at, old)| (at, old.len_utf8()));
        self.replace(at, len, &Token::character(new));
        Some(())
    }

    /// Puts a token in place of the word around `at`, or of nothing if there is no word there.
    pub(super) fn change_word(&mut self, at: usize) -> Option<()> {
        let is_letter = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'_';
        let start = at - self.input[..at].iter().rev().take(64).take_while(is_letter).count();
        let len = self.input[start..].iter().take(64).take_while(is_letter).count();
        let word = Some(&self.input[start..start + len]).filter(|word| word.len() > 1);
        let sibling = word.and_then(|word| self.tokens.sibling(word, self.rng));
        let token = sibling.or_else(|| self.tokens.pick(self.rng))?;
        self.replace(start, len, token);
        Some(())
    }

    /// Inserts the letters and digits of a range again, perhaps after a separator.
    pub(super) fn echo(&mut self, gap: usize) -> Option<()> {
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

    /// Changes the first decimal number from `from` on, or else inserts one there.
    pub(super) fn decimal(&mut self, from: usize) {
        let first = self.input[from..].iter().take(256).position(u8::is_ascii_digit).unwrap_or(0);
        let digits = self.input[from + first..].iter().take(30).take_while(|b| b.is_ascii_digit());
        let (len, old) =
            digits.fold((0, 0), |(len, old), digit| (len + 1, old * 10 + i128::from(digit - b'0')));
        let rng = &mut *self.rng;
        let new = match rng.below(10) {
            0..=1 => old + i128::from(small_step(rng)),
            2 => [old * 2, old / 2, old * old.min(1 << 20), -old][rng.below(4)],
            3..=4 => boundary(rng),
            5 => 10_i128.pow(rng.below(31) as u32) - rng.below(2) as i128,
            6 => i128::from(rng.next() >> rng.below(64)),
            _ => {
                let digits = len.clamp(1, 3) + rng.below(2);
                rng.below(10_usize.pow(digits as u32)) as i128
            }
        };
        let numeral = match rng.below(16) {
            0 => Token::format(format_args!("{new:x}")),
            1 => Token::format(format_args!("{old}.{}", new.unsigned_abs())),
            // Around the ends of the range of either floating-point type.
            2 => {
                let exponent = [38, -45, 308, -308, -324, 19][rng.below(6)] + small_step(rng);
                Token::format(format_args!("{old}e{exponent}"))
            }
            3..=9 => Token::format(format_args!("{new:0len$}")),
            _ => Token::format(format_args!("{new}")),
        };
        self.replace(from + first, len, &numeral);
    }
}

/// A random byte or, in text, a random one of the same sort.
pub(in crate::engine) fn recolour(byte: u8, text: bool, rng: &mut Rng) -> u8 {
    match byte {
        _ if !text => rng.next() as u8,
        b'0'..=b'9' => b'0' + rng.below(10) as u8,
        b'a'..=b'z' => b'a' + rng.below(26) as u8,
        b'A'..=b'Z' => b'A' + rng.below(26) as u8,
        _ => byte,
    }
}

/// Cuts an input to the limit. `text` is made valid UTF-8 by clearing the top bit of invalid bytes.
#[inline]
pub(in crate::engine) fn cut_to(input: &mut Vec<u8>, max_len: usize, text: bool) {
    input.truncate(max_len);
    if !text || input.is_ascii() {
        return;
    }
    let mut rest = &mut input[..];
    while let Err(error) = str::from_utf8(rest) {
        rest = &mut rest[error.valid_up_to()..];
        rest[0] &= 0x7f;
    }
}

/// Whether an input looks like text, so that mutating it as text is likelier to keep it valid.
pub(in crate::engine) fn is_textual(input: &[u8]) -> bool {
    let controls =
        input.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    controls.count() <= input.len() / 3 && str::from_utf8(input).is_ok()
}
