//! How often each of a great many things has been tried, by hash. Every input meets the same
//! shallow comparisons, so the rarely tried ones are those worth a run.

const BITS: u32 = 17;

pub(super) struct Tries(Vec<u16>);

impl Tries {
    pub fn new() -> Self {
        Self(vec![0; 1 << BITS])
    }

    #[inline]
    pub fn of(&mut self, key: u64) -> &mut u16 {
        &mut self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITS)) as usize]
    }

    pub fn add(&mut self, key: u64) {
        *self.of(key) = self.of(key).saturating_add(1);
    }
}
