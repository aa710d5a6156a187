//! The numbers that programs get wrong, and the mutations that write them in binary.

use super::Mutator;
use crate::engine::rng::Rng;
use crate::engine::tokens::Token;

/// An integer at the edge of a common type or limit.
pub(super) fn boundary(rng: &mut Rng) -> i128 {
    const SMALL: [i128; 10] = [0, 1, -1, 16, 32, 64, 100, 1000, 1024, 4096];
    const BITS: [usize; 12] = [7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 96, 126];
    let power = match rng.below(6) {
        0..2 => return SMALL[rng.below(SMALL.len())],
        2 => 1 << rng.below(64),
        _ => 1 << BITS[rng.below(BITS.len())],
    };
    [power - 1, power - 1, power, power, power + 1, -power][rng.below(6)]
}

/// The bits of a floating-point number of this width that is special, round, or next to one.
fn float(rng: &mut Rng, width: usize) -> u64 {
    let float = match rng.below(4) {
        0 => [-0.0, 0.1, 0.5, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY, f64::NAN][rng.below(7)],
        1 => 10.0_f64.powi(small_step(rng) as i32),
        2 => small_step(rng) as f64 / 2.0,
        _ => boundary(rng) as f64,
    };
    let bits = if width == 4 { (float as f32).to_bits().into() } else { float.to_bits() };
    bits.wrapping_add([0, 0, 1, u64::MAX][rng.below(4)])
}

pub(super) fn small_step(rng: &mut Rng) -> i64 {
    let size = rng.length(35) as i64;
    if rng.one_in(2) { size } else { -size }
}

impl Mutator<'_> {
    /// Nudges a binary integer, or sets it to a boundary, a plausible length or offset, or a float.
    pub(super) fn integer(&mut self, at: usize) {
        if self.rng.one_in(12) {
            let old = self.input[at..].iter().take(10).position(|byte| byte & 0x80 == 0);
            let new = Token::varint(boundary(self.rng) as u64);
            return self.replace(at, old.map_or(0, |last| last + 1), &new);
        }
        let width = 1 << self.rng.below(4);
        // Fields of fixed layouts are aligned.
        let at = if self.rng.one_in(2) { at & !(width - 1) } else { at };
        let len = self.input.len().max(at + width);
        self.input.resize(len, 0);
        let field = &mut self.input[at..at + width];
        let big_endian = self.rng.one_in(2);
        let mut bytes = [0; 8];
        bytes[..width].copy_from_slice(field);
        if big_endian {
            bytes[..width].reverse();
        }
        let value = match self.rng.below(6 + usize::from(width >= 4)) {
            0 => u64::from_le_bytes(bytes).wrapping_add(small_step(self.rng) as u64),
            1 => self.rng.below(len + 1) as u64,
            2 => (len - at - width) as u64,
            3 => (1_u64 << (width * 8 - 1) << self.rng.below(2)).wrapping_sub(self.rng.next() & 3),
            4 => self.rng.below(17) as u64,
            5 => boundary(self.rng) as u64,
            _ => float(self.rng, width),
        };
        field.copy_from_slice(&value.to_le_bytes()[..width]);
        if big_endian {
            field.reverse();
        }
    }
}
