//! Input-to-state replacement: where an operand of a failed comparison appears in the input, as
//! bytes in either order, as a character or as a numeral, put the other operand there. Where it
//! may be a length, make the input that much longer.

use super::compares::{Log, Numbers};
use super::rng::Rng;
use super::tokens::{Token, Tokens};
use super::tries::Tries;

/// Places tried for one replacement. A common byte can stand in many.
const MAX_PLACES: u32 = 4;

/// A replacement that has been tried more often than this is looked for less and less.
const PATIENCE: usize = 8;
/// How many times that patience a comparison gets that only some sides make.
const LONE_FAVOUR: usize = 16;
/// Only this much of an input is searched at a time, since each operand takes a pass over it.
const WINDOW: usize = 4096;
const PAIR_BITS: usize = 1 << 15;

/// Replaces `len` bytes at `at` with a token, once or many times over.
pub(super) struct Patch {
    pub at: usize,
    pub len: usize,
    pub with: Token,
    times: usize,
    /// What its tries are counted under.
    key: u64,
    /// Lower goes first.
    rank: u32,
}

impl Patch {
    pub fn apply(&self, input: &[u8], patched: &mut Vec<u8>) {
        input[..self.at].clone_into(patched);
        (0..self.times).for_each(|_| patched.extend_from_slice(&self.with));
        patched.extend_from_slice(&input[self.at + self.len..]);
    }
}

/// The `most` most promising patches of an input whose run gave `log`. It may grow by
/// `room` bytes. Constants go to `tokens`.
pub(super) fn derive(
    input: &[u8],
    room: usize,
    log: &Log,
    most: usize,
    tries: &mut Tries,
    tokens: &mut Tokens,
    rng: &mut Rng,
) -> Vec<Patch> {
    let most_offset = input.len().saturating_sub(WINDOW);
    // Headers and trailers are where most fields are.
    let offset =
        if most_offset > 0 { [0, most_offset, rng.below(most_offset)][rng.below(3)] } else { 0 };
    let (whole_len, input) = (input.len(), &input[offset..input.len() - most_offset + offset]);
    let characters = str::from_utf8(input).unwrap_or_default().char_indices().take(256).collect();
    let mut finder = Finder {
        tries,
        list: Vec::new(),
        input,
        rng,
        lone: false,
        site: 0,
        characters,
        present: [false; 256],
        pairs: [0; PAIR_BITS / 64],
    };
    input.windows(2).map(pair_bit).for_each(|bit| finder.pairs[bit / 64] |= 1 << (bit % 64));
    input.iter().for_each(|&byte| finder.present[usize::from(byte)] = true);

    for (pair, lone) in log.strings() {
        (finder.lone, finder.site) = (lone, pair.site.into());
        for (found, wanted) in [(0, 1), (1, 0)] {
            finder.replace(pair.operand(found), pair.operand(wanted));
            if pair.constant[wanted] {
                tokens.learn(pair.operand(wanted), finder.lone);
            }
        }
    }
    for (Numbers { found, wanted, width, constant, site }, lone) in log.numbers() {
        (finder.lone, finder.site) = (lone, site.into());
        for (found, wanted) in
            [(found, wanted), (wanted, found)].into_iter().take(2 - usize::from(constant))
        {
            // The comparison may be `<` or `>` as well as `==`.
            let near = wanted.wrapping_add([1, u64::MAX][finder.rng.below(2)]);
            for wanted in [wanted, near] {
                finder.binary(found, wanted, width.into());
                finder.text(found, wanted, width);
            }
            finder.extreme(found, width.into());
            if width == 4 && constant {
                finder.shift_character(found as u32, wanted as u32);
            }
            if width >= 4 && (constant || found == whole_len as u64) {
                finder.lengthen(found, wanted, room);
            }
        }
    }
    let mut list = finder.list;
    if list.len() > most {
        list.select_nth_unstable_by_key(most, |patch| patch.rank);
        list.truncate(most);
    }
    for patch in &mut list {
        tries.add(patch.key);
        patch.at += offset;
    }
    list
}

struct Finder<'a> {
    tries: &'a mut Tries,
    list: Vec<Patch>,
    input: &'a [u8],
    rng: &'a mut Rng,
    /// Whether the comparison in hand is one that only some sides make.
    lone: bool,
    /// Where in the code it is.
    site: u64,
    /// If the input is text, its first characters, with their offsets.
    characters: Vec<(usize, char)>,
    /// Which bytes the input holds. Most comparisons are of values that are nowhere in it.
    present: [bool; 256],
    /// The same for pairs of neighbouring bytes, by hash.
    pairs: [u64; PAIR_BITS / 64],
}

fn pair_bit(pair: &[u8]) -> usize {
    (usize::from(pair[0]) * 129 + usize::from(pair[1])) % PAIR_BITS
}

impl Finder<'_> {
    fn binary(&mut self, found: u64, wanted: u64, width: usize) {
        if found > 0x7f && width > 1 && self.present[usize::from(found as u8 | 0x80)] {
            self.replace(&Token::varint(found), &Token::varint(wanted));
        }
        if !self.present[usize::from(found as u8)] {
            return;
        }
        // A narrow field is often widened before it is compared.
        let signed = |value: u64| (value << (64 - width * 8)) as i64 >> (64 - width * 8);
        let fits = |value: u64, size: usize| {
            size >= width || value >> (size * 8) == 0 || signed(value) >> (size * 8 - 1) == -1
        };
        let fitting = |size: &usize| fits(found, *size) && fits(wanted, *size);
        let size = [1, 2, 3, 4, 8].into_iter().find(fitting).unwrap_or(8);
        self.field(found, wanted, size);
    }

    fn text(&mut self, found: u64, wanted: u64, width: u8) {
        let character = |value: u64| char::from_u32(value.try_into().ok()?).map(Token::character);
        if width == 4
            && found.max(wanted) > 0x7f
            && let Some((found, wanted)) = character(found).zip(character(wanted))
        {
            self.replace(&found, &wanted);
        }
        if wanted > 9 && self.present[usize::from(b'0') + (found % 10) as usize] {
            let wanted = Token::format(format_args!("{wanted}"));
            // A field of fixed width has zeros in front.
            for digits in [0, wanted.len()]
                .into_iter()
                .take(1 + usize::from(found < 10_u64.saturating_pow(wanted.len() as u32 - 1)))
            {
                self.replace(&Token::format(format_args!("{found:0digits$}")), &wanted);
            }
        }
        if wanted > 0x7f
            && found > 0xf
            && self.present[usize::from(b"0123456789abcdef"[found as usize & 15])]
        {
            let wanted = Token::format(format_args!("{wanted:x}"));
            let digits = wanted.len();
            self.replace(&Token::format(format_args!("{found:0digits$x}")), &wanted);
        }
    }

    /// An operand shows where a field is. This gives it a value with which arithmetic overflows.
    fn extreme(&mut self, found: u64, width: usize) {
        let size = width >> self.rng.below(2);
        if size < 2 || !self.present[usize::from(found as u8)] || found >> 1 >> (size * 8 - 1) != 0
        {
            return;
        }
        let top = 1_u64 << (size * 8 - 1);
        let extreme = [top << 1, top << 1, top, top + 1][self.rng.below(4)].wrapping_sub(1);
        self.field(found, extreme, size);
    }

    fn field(&mut self, found: u64, wanted: u64, size: usize) {
        self.replace(&found.to_le_bytes()[..size], &wanted.to_le_bytes()[..size]);
        if size > 1 {
            self.replace(&found.to_be_bytes()[8 - size..], &wanted.to_be_bytes()[8 - size..]);
        }
    }

    /// A range of characters is tested by subtracting its first and comparing with its size. This
    /// moves some character of the input to either end of that range, if it was the one tested.
    fn shift_character(&mut self, found: u32, size: u32) {
        // A range that starts beyond ASCII, where mutation would not find it.
        let plausible = |&(_, old): &(usize, char)| {
            (0x80..0x11_0000).contains(&u32::from(old).wrapping_sub(found))
        };
        if size >= 0x11_0000 {
            return;
        }
        let Some(&(at, old)) = self.rng.pick(&self.characters).filter(|it| plausible(it)) else {
            return;
        };
        let offset = [0, u32::MAX, size, size.wrapping_sub(1)][self.rng.below(4)];
        let new = char::from_u32(u32::from(old).wrapping_sub(found).wrapping_add(offset));
        if let Some((new, (key, rank))) = new.zip(self.admit(5, &size.to_le_bytes())) {
            let (len, with) = (old.len_utf8(), Token::character(new));
            self.list.push(Patch { at, len, with, times: 1, key, rank });
        }
    }

    /// Repeats a byte or two as often as a length or a count falls short, at the end or anywhere.
    fn lengthen(&mut self, found: u64, wanted: u64, room: usize) {
        let short = wanted.saturating_sub(found) as usize;
        if found > self.input.len() as u64 || !(4..=room).contains(&short) || self.input.is_empty()
        {
            return;
        }
        let Some((key, rank)) = self.admit(0, &wanted.to_le_bytes()) else { return };
        let whole = found == self.input.len() as u64 && self.rng.one_in(2);
        let at = if whole { self.input.len() } else { 1 + self.rng.below(self.input.len()) };
        let unit = &self.input[at - self.rng.length(at.min(4))..at];
        let with = Token::new(if whole && self.rng.one_in(2) { &[0] } else { unit });
        let times = if self.rng.one_in(2) { short } else { short.div_ceil(with.len()) };
        let times = times + self.rng.below(2);
        self.list.push(Patch { at, len: 0, with, times, key, rank });
    }

    /// A replacement's key and rank, unless it has been tried enough.
    fn admit(&mut self, len: usize, wanted: &[u8]) -> Option<(u64, u32)> {
        let hash = wanted.iter().fold(
            (len * 2 + usize::from(self.lone)) as u64 ^ self.site << 16,
            |hash, &byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
            },
        );

        let tries = usize::from(*self.tries.of(hash)) / if self.lone { LONE_FAVOUR } else { 1 };
        let rank = self.rng.below((tries + 1) * if self.lone { 16 } else { 64 }) as u32;
        (self.rng.below(tries + 1) <= PATIENCE).then_some((hash, rank))
    }

    fn replace(&mut self, found: &[u8], wanted: &[u8]) {
        let has_pair = |bit: usize| self.pairs[bit / 64] >> (bit % 64) & 1 == 1;
        let Some(&first) = found.first() else { return };
        if !self.present[usize::from(first)] || !found.windows(2).map(pair_bit).all(has_pair) {
            return;
        }
        let Some(last) = self.input.len().checked_sub(found.len()) else { return };
        let Some((key, rank)) = self.admit(found.len(), wanted) else { return };
        // From a random start, so that later visits try other places.
        let start = self.rng.below(last + 1);
        let places = (start..=last).chain(0..start).filter(|&at| {
            self.input[at] == first && self.input[at..].iter().zip(found).all(|(a, b)| a == b)
        });
        for (at, place) in places.zip(1..=MAX_PLACES) {
            let (len, with, rank) = (found.len(), Token::new(wanted), rank * place);
            self.list.push(Patch { at, len, with, times: 1, key, rank });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(input: &[u8], found: u64, wanted: u64, width: u8) -> Vec<Vec<u8>> {
        let log = Log::of(Numbers { found, wanted, width, constant: true, site: 1 });
        let (mut tokens, mut rng) = (Tokens::default(), Rng::new(0));
        let patches = derive(input, 100, &log, 100, &mut Tries::new(), &mut tokens, &mut rng);
        let apply = |patch: &Patch| {
            let mut patched = Vec::new();
            patch.apply(input, &mut patched);
            patched
        };
        patches.iter().map(apply).collect()
    }

    #[test]
    fn finds_operands_in_both_byte_orders_widened_and_as_text() {
        assert!(patched(b"-ab-", 0x6261, 0x5958, 2).contains(&b"-XY-".to_vec()));
        assert!(patched(b"-ab-", 0x6162, 0x5859, 8).contains(&b"-XY-".to_vec()));
        assert!(patched(b"-\xfe-", 0xffff_fffe, 0xffff_ff80, 4).contains(&b"-\x80-".to_vec()));
        assert!(patched(b"n=17;", 17, 65536, 4).contains(&b"n=65536;".to_vec()));
        assert!(patched(b"1-07-", 7, 12, 1).contains(&b"1-12-".to_vec()));
        assert!(patched(b"u00a1;", 0xa1, 0xd800, 2).contains(&b"ud800;".to_vec()));
        assert!(patched("-é-".as_bytes(), 0xe9, 0x200d, 4).contains(&"-\u{200d}-".into()));
        assert!(patched(b"-\xac\x02-", 300, 70_000, 8).contains(&b"-\xf0\xa2\x04-".to_vec()));
        assert!(patched(b"aaa", 3, 60, 8).iter().any(|input| input.len() >= 60));
        assert!(patched(b"none", 0x1234, 0x4321, 2).is_empty());
    }

    #[test]
    fn reaches_both_ends_of_a_long_input() {
        let long = [&b"-ab-"[..], &[0; 50_000], b"-ab-"].concat();
        let log =
            Log::of(Numbers { found: 0x6261, wanted: 0x5958, width: 2, constant: true, site: 1 });
        let (mut tokens, mut rng) = (Tokens::default(), Rng::new(0));
        let patches = (0..20)
            .flat_map(|_| derive(&long, 0, &log, 9, &mut Tries::new(), &mut tokens, &mut rng));
        let places: std::collections::BTreeSet<usize> = patches.map(|patch| patch.at).collect();
        assert_eq!(places, [1, 50_005].into());
    }
}
