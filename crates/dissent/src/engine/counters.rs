//! The 8-bit counters that instrumented code increments. An old build's follow the program's own.

use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

/// The linker joins every crate's counters into one section.
pub(crate) struct Section {
    start: AtomicPtr<u8>,
    len: AtomicUsize,
    /// For each counter, the address of its code and some flags.
    #[cfg(dissent_engine)]
    table: AtomicPtr<[usize; 2]>,
}

static SECTIONS: [Section; 2] = [const {
    Section {
        start: AtomicPtr::new(std::ptr::dangling_mut()),
        len: AtomicUsize::new(0),
        #[cfg(dissent_engine)]
        table: AtomicPtr::new(std::ptr::null_mut()),
    }
}; 2];

/// Called before `main`.
#[cfg(dissent_engine)]
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_8bit_counters_init(start: *mut u8, stop: *mut u8) {
    // A shared library has a section of its own. The largest one is the program's.
    if stop.addr() - start.addr() > own().len.load(Relaxed) {
        own().start.store(start, Relaxed);
        own().len.store(stop.addr() - start.addr(), Relaxed);
    }
}

#[cfg(dissent_engine)]
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_pcs_init(start: *mut [usize; 2], stop: *mut [usize; 2]) {
    if (stop.addr() - start.addr()) / size_of::<[usize; 2]>() == own().len.load(Relaxed) {
        own().table.store(start, Relaxed);
    }
}

#[inline]
pub(crate) fn own() -> &'static Section {
    &SECTIONS[0]
}

#[cfg(dissent_engine)]
pub(crate) fn add_past(past: &Section) {
    SECTIONS[1].start.store(past.start.load(Relaxed), Relaxed);
    SECTIONS[1].len.store(past.len.load(Relaxed), Relaxed);
    SECTIONS[1].table.store(past.table.load(Relaxed), Relaxed);
}

/// An edge's section, and its place there.
#[inline]
fn locate(edge: usize) -> (&'static Section, usize) {
    let past = edge.checked_sub(own().len.load(Relaxed));
    past.map_or((own(), edge), |at| (&SECTIONS[1], at))
}

/// Where an edge's code is in the binary, or zero.
pub(crate) fn address(edge: u32) -> u64 {
    #[cfg(dissent_engine)]
    {
        let (section, at) = locate(edge as usize);
        if !section.table.load(Relaxed).is_null() && at < section.len.load(Relaxed) {
            // SAFETY: the table has an entry for each counter.
            return crate::process::image::offset(
                unsafe { *section.table.load(Relaxed).add(at) }[0],
            );
        }
    }
    let _ = edge;
    0
}

#[inline]
pub(crate) fn len() -> usize {
    SECTIONS.iter().map(|section| section.len.load(Relaxed)).sum()
}

impl Section {
    /// Lends the counters, which are empty in a plain build. `code` must not run instrumented code.
    #[inline]
    fn with<R>(&self, code: impl FnOnce(&mut [u8]) -> R) -> R {
        // SAFETY: the section is writable and lives as long as the process. Instrumented code on this
        // thread does not run meanwhile. A side's stray thread can only change a count.
        code(unsafe {
            std::slice::from_raw_parts_mut(self.start.load(Relaxed), self.len.load(Relaxed))
        })
    }
}

/// Lends each section in the same way, with the number of its first edge.
#[inline]
pub(super) fn each(mut code: impl FnMut(usize, &mut [u8])) {
    own().with(|counters| code(0, counters));
    if SECTIONS[1].len.load(Relaxed) > 0 {
        SECTIONS[1].with(|counters| code(own().len.load(Relaxed), counters));
    }
}

#[inline]
pub(super) fn get(edge: usize) -> u8 {
    let (section, at) = locate(edge);
    section.with(|counters| counters[at])
}

/// Clears counts that no input caused. Our own dependencies may be instrumented.
pub(crate) fn clear() {
    each(|_, counters| counters.fill(0));
}

/// Runs a loop over the map, compiled for the widest vectors that the processor has.
#[inline(always)]
fn wide(code: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(code: impl FnOnce()) {
            code();
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(code) };
    }
    code();
}

/// Visits each block of counters that is not all zeros, with the number of its first edge.
#[inline(always)]
fn each_reached(mut visit: impl FnMut(usize, &mut [u8; 64])) {
    let is_reached = |counts: &[u8]| counts.iter().fold(0, |any, count| any | count) != 0;
    each(|base, counters| {
        wide(
            #[inline(always)]
            || {
                let (groups, tail) = counters.as_chunks_mut::<256>();
                let mut last = [0; 256];
                last[..tail.len()].copy_from_slice(tail);
                for (index, group) in groups.iter_mut().chain([&mut last]).enumerate() {
                    if is_reached(group) {
                        for (at, block) in group.as_chunks_mut().0.iter_mut().enumerate() {
                            if is_reached(block) {
                                visit(base + index * 256 + at * 64, block);
                            }
                        }
                    }
                }
                tail.copy_from_slice(&last[..tail.len()]);
            },
        );
    });
}

/// Visits each edge that has been reached since the counters were cleared, with its count.
pub(crate) fn for_each(mut visit: impl FnMut(usize, u8)) {
    each_reached(|start, block| {
        for (index, word) in block.as_chunks::<8>().0.iter().enumerate() {
            let mut counts = u64::from_le_bytes(*word);
            while counts != 0 {
                let at = counts.trailing_zeros() as usize / 8;
                visit(start + index * 8 + at, word[at]);
                counts &= !(0xff << (at * 8));
            }
        }
    });
}

/// Counts that were moved aside, in blocks with their offsets.
#[derive(Default)]
pub(super) struct Held(Vec<(usize, [u8; 64])>);

impl Held {
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Moves the counts here, and returns how many edges had one.
    pub fn take(&mut self) -> u64 {
        let before = self.0.len();
        each_reached(|start, block| self.0.push((start, std::mem::replace(block, [0; 64]))));
        let edges = |block: &[u8; 64]| block.iter().map(|&count| u8::from(count != 0)).sum::<u8>();
        self.0[before..].iter().map(|(_, block)| u64::from(edges(block))).sum()
    }

    /// Adds the counts to the counters, and goes on holding them.
    pub fn put_back(&self) {
        for (start, block) in &self.0 {
            let (section, start) = locate(*start);
            section.with(|counters| {
                for (counter, count) in counters[start..].iter_mut().zip(block) {
                    *counter = counter.wrapping_add(*count);
                }
            });
        }
    }
}
