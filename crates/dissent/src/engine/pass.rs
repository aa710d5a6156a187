//! The one pass that classifies, compares and clears the counters.

use super::counters;

/// Runs a pass over all the counters.
#[inline]
pub(super) fn read(pass: Pass, seen: &[u8], fresh: &mut Vec<u32>) -> u64 {
    let mut sum = 0;
    counters::each(|base, counters| {
        let before = fresh.len();
        sum += pass(counters, &seen[base..][..counters.len()], fresh);
        fresh[before..].iter_mut().for_each(|feature| *feature += base as u32 * 8);
    });
    sum
}

/// One bit for each class of count: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and more. It is the larger
/// of two look-ups by nibble, which is what a byte shuffle can do.
const BY_LOW: [u8; 16] = [0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16];
const BY_HIGH: [u8; 16] = [0, 32, 64, 64, 64, 64, 64, 64, 128, 128, 128, 128, 128, 128, 128, 128];

#[inline]
pub(super) fn class(count: u8) -> u8 {
    BY_LOW[usize::from(count & 15)].max(BY_HIGH[usize::from(count >> 4)])
}

/// Classifies the counters, compares them with `seen` and clears them. It adds `index * 8 + bit`
/// to `fresh` for each class that `seen` lacks, and returns the sum of the counts.
pub(super) type Pass = fn(counters: &mut [u8], seen: &[u8], fresh: &mut Vec<u32>) -> u64;

/// The fastest pass that this processor has.
pub(super) fn best() -> Pass {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return |counters, seen, fresh| unsafe { avx2::pass(counters, seen, fresh) };
    }
    |counters, seen, fresh| portable_pass(counters, seen, 0, fresh)
}

/// Written so that the compiler vectorizes it. `base` is the index of the first counter.
fn portable_pass(counters: &mut [u8], seen: &[u8], base: usize, fresh: &mut Vec<u32>) -> u64 {
    let (blocks, tail) = counters.as_chunks_mut::<64>();
    let mut sum = 0;
    let mut read = |counts: &mut [u8], start: usize| {
        for (at, count) in counts.iter_mut().enumerate().filter(|(_, count)| **count != 0) {
            let class = class(*count);
            if seen[start + at] & class == 0 {
                fresh.push((base + start + at) as u32 * 8 + class.trailing_zeros());
            }
            sum += u64::from(std::mem::take(count));
        }
    };
    for (index, block) in blocks.iter_mut().enumerate() {
        if block.iter().fold(0, |any, count| any | count) != 0 {
            for (word, counts) in block.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                if *counts != [0; 8] {
                    read(counts, index * 64 + word * 8);
                }
            }
        }
    }
    read(tail, blocks.len() * 64);
    sum
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{BY_HIGH, BY_LOW, portable_pass};

    /// Counters tested for zero at once. Most are zero, and each test is a branch to mispredict.
    const GROUP: usize = 128;

    #[target_feature(enable = "avx2")]
    pub fn pass(counters: &mut [u8], seen: &[u8], fresh: &mut Vec<u32>) -> u64 {
        assert_eq!(counters.len(), seen.len());
        let Some(last) = counters.len().checked_sub(GROUP) else {
            return portable_pass(counters, seen, 0, fresh);
        };
        let mut reader = Reader { seen, fresh, sums: _mm256_setzero_si256() };
        // The first and last groups overlap the aligned ones, where the counts are zero by then.
        let aligned = counters.as_ptr().align_offset(64);
        reader.read(counters.first_chunk_mut().expect("there is a group"), 0);
        for (index, group) in counters[aligned..].as_chunks_mut().0.iter_mut().enumerate() {
            reader.read(group, aligned + index * GROUP);
        }
        reader.read(counters.last_chunk_mut().expect("there is a group"), last);
        // SAFETY: both types are 32 plain bytes.
        unsafe { std::mem::transmute::<__m256i, [u64; 4]>(reader.sums) }.iter().sum()
    }

    struct Reader<'a> {
        seen: &'a [u8],
        fresh: &'a mut Vec<u32>,
        sums: __m256i,
    }

    impl Reader<'_> {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn read(&mut self, group: &mut [u8; GROUP], start: usize) {
            // SAFETY: both types are as many plain bytes.
            let load = |bytes: &[u8; GROUP]| unsafe {
                std::mem::transmute::<[u8; GROUP], [__m256i; GROUP / 32]>(*bytes)
            };
            let vectors = load(group);
            let any =
                vectors.into_iter().fold(_mm256_setzero_si256(), |a, b| _mm256_or_si256(a, b));
            if _mm256_testz_si256(any, any) != 0 {
                return;
            }
            let seen = self.seen[start..].first_chunk().expect("it is as long as the counters");
            let (zero, nibble) = (_mm256_setzero_si256(), _mm256_set1_epi8(15));
            // SAFETY: both types are 32 plain bytes.
            let table = |half| unsafe { std::mem::transmute::<[[u8; 16]; 2], __m256i>([half; 2]) };
            let (mut unseen, mut sums) = (zero, zero);
            for (counts, seen) in vectors.into_iter().zip(load(seen)) {
                let low = _mm256_shuffle_epi8(table(BY_LOW), _mm256_and_si256(counts, nibble));
                let high = _mm256_and_si256(_mm256_srli_epi16::<4>(counts), nibble);
                let classes = _mm256_max_epu8(low, _mm256_shuffle_epi8(table(BY_HIGH), high));

                unseen = _mm256_or_si256(unseen, _mm256_andnot_si256(seen, classes));
                sums = _mm256_add_epi64(sums, _mm256_sad_epu8(counts, zero));
            }
            self.sums = _mm256_add_epi64(self.sums, sums);
            if _mm256_testz_si256(unseen, unseen) == 0 {
                list_fresh(group, seen, start, self.fresh);
            }
            *group = [0; GROUP];
        }
    }

    #[cold]
    fn list_fresh(group: &mut [u8], seen: &[u8], start: usize, fresh: &mut Vec<u32>) {
        portable_pass(group, seen, start, fresh);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

    #[test]
    fn classes_have_the_stated_bounds() {
        let firsts: Vec<u8> = (1..=255).filter(|&count| class(count) != class(count - 1)).collect();
        assert_eq!(firsts, [1, 2, 3, 4, 8, 16, 32, 128]);
    }

    #[test]
    fn both_passes_match_a_plain_loop_at_every_length_and_alignment() {
        let mut rng = Rng::new(1);
        let portable: Pass = |counters, seen, fresh| portable_pass(counters, seen, 0, fresh);
        for round in 0..2000 {
            let (offset, len, sparse) = (rng.below(32), rng.below(700), 1 + rng.below(200));
            let mut buffer: Vec<u8> = (0..offset + len)
                .map(|_| if rng.one_in(sparse) { rng.next() as u8 } else { 0 })
                .collect();
            let counters = &mut buffer[offset..];
            let seen: Vec<u8> = (0..len).map(|_| (rng.next() | rng.next()) as u8).collect();
            let sum: u64 = counters.iter().map(|&count| u64::from(count)).sum();
            let expected: Vec<u32> = (0..len)
                .filter(|&at| class(counters[at]) & !seen[at] != 0)
                .map(|at| at as u32 * 8 + class(counters[at]).trailing_zeros())
                .collect();
            let mut fresh = Vec::new();
            assert_eq!([best(), portable][round % 2](counters, &seen, &mut fresh), sum);
            assert_eq!(fresh, expected);
            assert!(counters.iter().all(|&count| count == 0));
        }
    }
}
