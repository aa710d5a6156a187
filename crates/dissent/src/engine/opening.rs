//! The inputs that every run starts with: empty, each single byte, runs of 0x00 and 0xFF, and the
//! seeds cut at every length. They are numbered, so workers can split them and resume.

use crate::input::Form;
use crate::process::protocol::Blob;

/// Runs go no further, whatever a large seed makes the limit.
const LONGEST_RUN: usize = 1 << 16;

/// Longer runs come last, since one can take a side as long as thousands of short inputs.
const LONGEST_URGENT_RUN: usize = 64;

pub(super) struct Opening {
    fixed: Vec<Vec<u8>>,
    /// The seeds, shortest first, each with the number of its first cut.
    seeds: Vec<(u64, Blob)>,
    long_runs: Vec<Vec<u8>>,
    /// The number of the first long run.
    pub urgent: u64,
}

impl Opening {
    pub fn new(form: Form, max_len: usize, mut seeds: Vec<Blob>) -> Self {
        let (longest_cut, max_len) = (max_len, max_len.min(LONGEST_RUN));
        // In text, a byte stands for the character with that number.
        let unit = |byte: u8| match form {
            Form::Text => char::from(byte).to_string().into_bytes(),
            Form::Bytes | Form::Typed => vec![byte],
        };
        // The first input to reach an edge has the most heirs, and plain letters make the best ones.
        let mut fixed = Vec::from(["", "a", "aa", "aaa", "aaaa"].map(Vec::from));
        fixed.extend((0..=255).filter(|&byte| byte != b'a').map(unit));
        let doubling = std::iter::successors(Some(32_usize), |len| len.checked_mul(2));
        for len in (2..=16).chain(doubling).take_while(|&len| len < max_len).chain([max_len]) {
            fixed.extend([0x00, 0xff].map(unit).map(|unit| unit.repeat(len / unit.len())));
        }
        fixed.retain(|input| input.len() <= max_len);
        let long_runs = fixed.extract_if(.., |input| input.len() > LONGEST_URGENT_RUN).collect();
        seeds.sort_by_key(|seed| seed.len());
        let mut next = fixed.len() as u64;
        let number = |seed: Blob| {
            let first = next;
            next += seed.len().saturating_sub(1).min(longest_cut) as u64;
            (first, seed)
        };
        let seeds = seeds.into_iter().map(number).collect();
        Self { seeds, fixed, long_runs, urgent: next }
    }

    pub fn get(&self, number: u64) -> Option<&[u8]> {
        if let Some(run) = number.checked_sub(self.urgent) {
            return self.long_runs.get(run as usize).map(Vec::as_slice);
        }
        match self.seeds.partition_point(|(first, _)| *first <= number).checked_sub(1) {
            None => self.fixed.get(number as usize).map(Vec::as_slice),
            Some(seed) => {
                let (first, seed) = &self.seeds[seed];
                Some(&seed[..=(number - first) as usize])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_every_opening_input_once() {
        let seeds = ["wxyz-long", "", "q", "abc"].map(|seed| Blob::from(seed.as_bytes())).to_vec();
        let opening = Opening::new(Form::Bytes, 3, seeds);
        let all: Vec<&[u8]> = (0..).map_while(|number| opening.get(number)).collect();
        assert_eq!(all[0], b"");
        assert!((0..=255).all(|byte| all[..259].contains(&&[byte][..])));
        let rest: [&[u8]; 9] =
            [b"\0\0", b"\xff\xff", b"\0\0\0", b"\xff\xff\xff", b"a", b"ab", b"w", b"wx", b"wxy"];
        assert_eq!(all[259..], rest);
        let opening = Opening::new(Form::Bytes, 200, Vec::new());
        let late = (opening.urgent..).map_while(|number| Some(opening.get(number)?.len()));
        assert_eq!(late.collect::<Vec<_>>(), [128, 128, 200, 200]);
    }
}
