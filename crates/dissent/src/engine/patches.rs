//! Input-to-state replacement: where an operand of a failed comparison appears in the input, as
//! bytes in either order or as decimal text, put the other operand there.

use super::compares::{Log, Numbers};
use super::rng::Rng;
use super::tokens::{Token, Tokens};

/// Places tried for one replacement. A common byte can stand in many.
const MAX_PLACES: usize = 4;

/// A replacement that has been tried more often than this is looked for less and less.
const PATIENCE: usize = 32;
const PAIR_BITS: usize = 1 << 15;

/// Replaces `len` bytes at `at`.
pub(super) struct Patch {
    pub at: usize,
    pub len: usize,
    pub with: Token,
    /// The replacement's slot in `Patches::tries`.
    slot: usize,
    /// Lower goes first.
    rank: u32,
}

pub(super) struct Patches {
    /// How often each replacement has been tried on any input, by hash. Every input meets the
    /// same shallow comparisons, so the rarely tried ones are those worth a run.
    tries: Vec<u16>,
    list: Vec<Patch>,
}

impl Patches {
    pub fn new() -> Self {
        Self { tries: vec![0; 1 << 16], list: Vec::new() }
    }

    /// The `most` most promising patches of an input whose run gave `log`. Constants go to `tokens`.
    pub fn derive(
        &mut self,
        input: &[u8],
        log: &Log,
        most: usize,
        tokens: &mut Tokens,
        rng: &mut Rng,
    ) -> Vec<Patch> {
        let mut finder =
            Finder { patches: self, input, rng, present: [false; 256], pairs: [0; PAIR_BITS / 64] };
        input.windows(2).map(pair_bit).for_each(|bit| finder.pairs[bit / 64] |= 1 << (bit % 64));
        input.iter().for_each(|&byte| finder.present[usize::from(byte)] = true);
        for pair in &log.strings {
            for (found, wanted) in [(0, 1), (1, 0)] {
                finder.replace(pair.operand(found), pair.operand(wanted));
                if pair.constant[wanted] {
                    tokens.learn(pair.operand(wanted));
                }
            }
        }
        let has_digits = input.iter().any(u8::is_ascii_digit);
        for &Numbers { found, wanted, width, constant } in &log.numbers {
            finder.numbers(found, wanted, width, has_digits);
            if !constant {
                finder.numbers(wanted, found, width, has_digits);
            }
        }
        let mut list = std::mem::take(&mut self.list);
        if list.len() > most {
            list.select_nth_unstable_by_key(most, |patch| patch.rank);
            list.truncate(most);
        }
        for patch in &list {
            self.tries[patch.slot] = self.tries[patch.slot].saturating_add(1);
        }
        list
    }
}

struct Finder<'a> {
    patches: &'a mut Patches,
    input: &'a [u8],
    rng: &'a mut Rng,
    /// Which bytes the input holds. Most comparisons are of values that are nowhere in it.
    present: [bool; 256],
    /// The same for pairs of neighbouring bytes, by hash.
    pairs: [u64; PAIR_BITS / 64],
}

fn pair_bit(pair: &[u8]) -> usize {
    (usize::from(pair[0]) * 129 + usize::from(pair[1])) % PAIR_BITS
}

impl Finder<'_> {
    fn numbers(&mut self, found: u64, wanted: u64, width: u8, has_digits: bool) {
        let width = usize::from(width).clamp(1, 8);
        // The comparison may be `<` or `>` as well as `==`.
        let near = wanted.wrapping_add([1, u64::MAX][self.rng.below(2)]);
        let signed = |value: u64| (value << (64 - width * 8)) as i64 >> (64 - width * 8);
        for wanted in [wanted, near] {
            if self.present[usize::from(found as u8)] {
                // A narrow field is often widened before it is compared.
                let fits = |value: u64, size: usize| {
                    size >= width
                        || value >> (size * 8) == 0
                        || signed(value) >> (size * 8 - 1) == -1
                };
                let fitting = |size: &usize| fits(found, *size) && fits(wanted, *size);
                let size = [1, 2, 3, 4, 8].into_iter().find(fitting).unwrap_or(8);
                self.replace(&found.to_le_bytes()[..size], &wanted.to_le_bytes()[..size]);
                if size > 1 {
                    self.replace(
                        &found.to_be_bytes()[8 - size..],
                        &wanted.to_be_bytes()[8 - size..],
                    );
                }
            }
            if has_digits && self.present[usize::from(b'0') + (found % 10) as usize] && wanted > 9 {
                self.replace(&Token::decimal(found.into()), &Token::decimal(wanted.into()));
            }
        }
    }

    fn replace(&mut self, found: &[u8], wanted: &[u8]) {
        let has_pair = |bit: usize| self.pairs[bit / 64] >> (bit % 64) & 1 == 1;
        let Some(&first) = found.first() else { return };
        if !self.present[usize::from(first)] || !found.windows(2).map(pair_bit).all(has_pair) {
            return;
        }
        let Some(last) = self.input.len().checked_sub(found.len()) else { return };
        let hash = wanted.iter().fold(found.len() as u64, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
        });
        let slot = hash as usize % self.patches.tries.len();
        let tries = u32::from(self.patches.tries[slot]);
        if self.rng.below(tries as usize + 1) > PATIENCE {
            return;
        }
        // From a random start, so that later visits try other places.
        let start = self.rng.below(last + 1);
        let places = (start..=last).chain(0..start).filter(|&at| {
            self.input[at] == first && self.input[at..].iter().zip(found).all(|(a, b)| a == b)
        });
        for at in places.take(MAX_PLACES) {
            let rank = self.rng.below((tries as usize + 1) * 64) as u32;
            let with = Token::new(wanted);
            self.patches.list.push(Patch { at, len: found.len(), with, slot, rank });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(input: &[u8], found: u64, wanted: u64, width: u8) -> Vec<Vec<u8>> {
        let mut log = Log::default();
        log.numbers.push(Numbers { found, wanted, width, constant: true });
        let (mut tokens, mut rng) = (Tokens::default(), Rng::new(0));
        let patches = Patches::new().derive(input, &log, 100, &mut tokens, &mut rng);
        let apply = |patch: &Patch| {
            [&input[..patch.at], &patch.with, &input[patch.at + patch.len..]].concat()
        };
        patches.iter().map(apply).collect()
    }

    #[test]
    fn finds_operands_in_both_byte_orders_widened_and_as_text() {
        assert!(patched(b"-ab-", 0x6261, 0x5958, 2).contains(&b"-XY-".to_vec()));
        assert!(patched(b"-ab-", 0x6162, 0x5859, 8).contains(&b"-XY-".to_vec()));
        assert!(patched(b"-\xfe-", 0xffff_fffe, 0xffff_ff80, 4).contains(&b"-\x80-".to_vec()));
        assert!(patched(b"n=17;", 17, 65536, 4).contains(&b"n=65536;".to_vec()));
        assert!(patched(b"none", 0x1234, 0x4321, 2).is_empty());
    }
}
