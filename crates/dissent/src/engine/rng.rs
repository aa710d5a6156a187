//! The engine's random numbers (wyrand). Our own, so that a seed means the same in every lock file.

pub(crate) struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x2d35_8dcc_aa6c_78a5);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0x8bb8_4b93_962e_acc9);
        (product >> 64) as u64 ^ product as u64
    }

    /// A number in `0..bound`, or 0 if that is empty.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }

    #[inline]
    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// A length in `1..=most`, or 0 if `most` is. Short ones are far likelier, but any can come.
    #[inline]
    pub fn length(&mut self, most: usize) -> usize {
        let scale = 2_usize << ((self.next() | 1 << 12).trailing_zeros() * 3 / 2);
        (1 + self.below(most.min(scale))).min(most)
    }

    pub fn fraction(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1_u64 << 53) as f64
    }
}
