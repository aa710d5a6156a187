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

/// Visits each edge that has been reached since the counters were cleared, with its count.
pub(crate) fn for_each(mut visit: impl FnMut(usize, u8)) {
    each(|base, counters| {
        let (blocks, tail) = counters.as_chunks::<32>();
        let mut read = |counts: &[u8], start: usize| {
            let mut set =
                counts.iter().rfold(0_u32, |set, &count| set << 1 | u32::from(count != 0));
            while set != 0 {
                visit(start + set.trailing_zeros() as usize, counts[set.trailing_zeros() as usize]);
                set &= set - 1;
            }
        };
        for (index, block) in blocks.iter().enumerate().filter(|(_, block)| **block != [0; 32]) {
            read(block, base + index * 32);
        }
        read(tail, base + blocks.len() * 32);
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
        each(|base, counters| {
            let (blocks, tail) = counters.as_chunks_mut::<64>();
            let mut last = [0; 64];
            last[..tail.len()].swap_with_slice(tail);
            for (index, block) in blocks.iter_mut().chain([&mut last]).enumerate() {
                if block.iter().fold(0, |any, count| any | count) != 0 {
                    self.0.push((base + index * 64, std::mem::replace(block, [0; 64])));
                }
            }
        });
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
