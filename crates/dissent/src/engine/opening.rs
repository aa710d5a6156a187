//! The inputs that every run starts with: empty, each single byte, runs of 0x00 and 0xFF, and the
//! seeds cut at every length. They are numbered, so workers can split them and resume.

use crate::input::Form;
use crate::process::protocol::Blob;

/// Runs go no further, whatever a large seed makes the limit.
const LONGEST_RUN: usize = 1 << 16;

pub(super) struct Opening {
    fixed: Vec<Vec<u8>>,
    /// The seeds, shortest first, each with the number of its first cut.
    seeds: Vec<(u64, Blob)>,
}

impl Opening {
    pub fn new(form: Form, max_len: usize, mut seeds: Vec<Blob>) -> Self {
        let max_len = max_len.min(LONGEST_RUN);
        // In text, a byte stands for the character with that number.
        let unit = |byte: u8| match form {
            Form::Text => char::from(byte).to_string().into_bytes(),
            Form::Bytes | Form::Typed => vec![byte],
        };
        let mut fixed: Vec<Vec<u8>> = [Vec::new()].into_iter().chain((0..=255).map(unit)).collect();
        let doubling = std::iter::successors(Some(32_usize), |len| len.checked_mul(2));
        for len in (2..=16).chain(doubling).take_while(|&len| len < max_len).chain([max_len]) {
            fixed.extend([0x00, 0xff].map(unit).map(|unit| unit.repeat(len / unit.len())));
        }
        fixed.retain(|input| input.len() <= max_len);
        seeds.sort_by_key(|seed| seed.len());
        let mut next = fixed.len() as u64;
        let number = |seed: Blob| {
            let first = next;
            next += seed.len().saturating_sub(1) as u64;
            (first, seed)
        };
        Self { seeds: seeds.into_iter().map(number).collect(), fixed }
    }

    pub fn get(&self, number: u64) -> Option<&[u8]> {
        match self.seeds.partition_point(|(first, _)| *first <= number).checked_sub(1) {
            None => self.fixed.get(number as usize).map(Vec::as_slice),
            Some(seed) => {
                let (first, seed) = &self.seeds[seed];
                let len = (number - first) as usize + 1;
                (len < seed.len()).then(|| &seed[..len])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_every_opening_input_once() {
        let seeds = ["wxyz", "", "q", "abc"].map(|seed| Blob::from(seed.as_bytes())).to_vec();
        let opening = Opening::new(Form::Bytes, 3, seeds);
        let all: Vec<&[u8]> = (0..).map_while(|number| opening.get(number)).collect();
        assert_eq!(all[0], b"");
        assert!((0..=255).all(|byte| all[1 + usize::from(byte)] == [byte]));
        let rest: [&[u8]; 9] =
            [b"\0\0", b"\xff\xff", b"\0\0\0", b"\xff\xff\xff", b"a", b"ab", b"w", b"wx", b"wxy"];
        assert_eq!(all[257..], rest);
    }
}
