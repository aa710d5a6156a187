//! The comparisons of one traced run.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{GATE, Numbers};

/// The most distinct comparisons kept of one run, and the most sites.
const MAX_NUMBERS: usize = 4096;
const MAX_STRINGS: usize = 256;
/// The gate closes after this many comparisons by one side. Later ones are mostly of a loop over
/// derived data.
const MAX_CALLS: usize = 10_000;
/// Longer operands are cut. Magic strings and keywords are shorter.
const MAX_STRING: usize = 64;

/// The operands of a `memcmp`, and whether each lies in the program's image, as literals do.
pub(in crate::engine) struct Strings {
    bytes: [[u8; MAX_STRING]; 2],
    len: usize,
    pub constant: [bool; 2],
    pub site: u32,
}

impl Strings {
    pub fn operand(&self, which: usize) -> &[u8] {
        &self.bytes[which][..self.len]
    }
}

/// A place in the code: the last comparison there, and how many there were.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Site {
    pub last: Numbers,
    pub visits: u32,
}

/// Each unequal comparison is held once, with the sides that made it, one bit each.
#[derive(Default)]
pub(in crate::engine) struct Log {
    numbers: Table<(Numbers, u64)>,
    strings: Vec<(Strings, u64)>,
    sites: Table<Site>,
    /// The running side's bit, and those of the sides that have run.
    side: u64,
    sides: u64,
    calls: usize,
    calls_left: usize,
    /// Whether a comparison was left out, so that another may only seem to be one side's.
    partial: bool,
    /// Whether the sides made most comparisons alike. Otherwise a lone one says nothing.
    akin: bool,
}

impl Log {
    /// Each comparison, and whether it is *lone*: one that some side did not make. That is a case
    /// which the sides treat differently.
    pub fn numbers(&self) -> impl Iterator<Item = (Numbers, bool)> {
        self.numbers.items.iter().map(|&(numbers, sides)| (numbers, self.is_lone(sides)))
    }

    pub fn strings(&self) -> impl Iterator<Item = (&Strings, bool)> {
        self.strings.iter().map(|(strings, sides)| (strings, self.is_lone(*sides)))
    }

    /// In the order in which they were first reached.
    pub fn sites(&self) -> &[Site] {
        &self.sites.items
    }

    fn is_lone(&self, sides: u64) -> bool {
        self.akin && self.is_one_sided(sides)
    }

    fn is_one_sided(&self, sides: u64) -> bool {
        sides != 0 && sides != self.sides
    }

    /// In rough nanoseconds: each callback, and each search for an operand.
    pub fn cost(&self) -> f64 {
        (1000 + self.calls * 60 + self.numbers.items.len() * 200) as f64
    }

    #[cfg(test)]
    pub fn of(numbers: Numbers) -> Self {
        Self { numbers: Table { items: vec![(numbers, 0)], slots: Vec::new() }, ..Self::default() }
    }
}

/// A list with an index, which allocates only when it is cleared: callbacks can come from inside a
/// user's allocator.
struct Table<T> {
    items: Vec<T>,
    /// Open-addressed indices into `items`, each plus one.
    slots: Vec<u16>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), slots: Vec::new() }
    }
}

impl<T> Table<T> {
    fn clear(&mut self) {
        self.items.clear();
        self.items.reserve(MAX_NUMBERS);
        self.slots.clear();
        self.slots.resize(MAX_NUMBERS * 2, 0);
    }

    /// The item that `is_it`, or else `new` once it has been added, if there is room.
    #[inline]
    fn entry(&mut self, hash: usize, is_it: impl Fn(&T) -> bool, new: T) -> Option<&mut T> {
        let mut slot = hash % (MAX_NUMBERS * 2);
        while let Some(index) = usize::from(self.slots[slot]).checked_sub(1) {
            if is_it(&self.items[index]) {
                return self.items.get_mut(index);
            }
            slot = (slot + 1) % (MAX_NUMBERS * 2);
        }
        (self.items.len() < MAX_NUMBERS).then(|| self.items.push(new))?;
        self.slots[slot] = self.items.len() as u16;
        self.items.last_mut()
    }
}

static LOG: Mutex<Option<Log>> = Mutex::new(None);
/// How many traces there have been.
pub(super) static TRACES: AtomicUsize = AtomicUsize::new(0);

/// Runs `code` with the gate open, replacing the contents of `log`.
pub(in crate::engine) fn trace(log: &mut Log, code: impl FnOnce()) {
    (log.side, log.sides, log.calls, log.calls_left, log.partial) = (0, 0, 0, MAX_CALLS, false);
    log.numbers.clear();
    log.sites.clear();
    log.strings.clear();
    log.strings.reserve(MAX_STRINGS);
    TRACES.fetch_add(1, Relaxed);
    *LOG.lock().expect("callbacks do not panic") = Some(std::mem::take(log));
    GATE.store(1, Relaxed);
    code();
    GATE.store(0, Relaxed);
    *log = LOG.lock().expect("callbacks do not panic").take().unwrap_or_default();
    let lone = log.numbers.items.iter().filter(|(_, sides)| log.is_one_sided(*sides)).count();
    log.akin = !log.partial && lone * 4 <= log.numbers.items.len();
}

/// Tells a trace that this side is about to run, or that the last has, if there is no such side.
pub(in crate::engine) fn begin_side(side: usize) {
    if let Ok(Some(log)) = LOG.lock().as_deref_mut() {
        log.sides |= log.side;
        (log.side, log.calls_left) = (1_u64.checked_shl(side as u32).unwrap_or(0), MAX_CALLS);
        GATE.store(1, Relaxed);
    }
}

/// Skips the record when the log is busy: another thread has it, or our own `==` called `bcmp`.
/// `record` returns `None` if there was no room.
#[inline]
fn with_log(record: impl FnOnce(&mut Log) -> Option<()>) {
    if let Ok(Some(log)) = LOG.try_lock().as_deref_mut() {
        (log.calls, log.calls_left) = (log.calls + 1, log.calls_left.saturating_sub(1));
        log.partial |= record(log).is_none() || log.calls_left == 0;
        if log.calls_left == 0 {
            GATE.store(0, Relaxed);
        }
    }
}

#[inline(never)]
pub(super) fn numbers(new: Numbers) {
    let Numbers { found, wanted, width, constant, site } = new;
    // Two addresses. They are never in the input, and differ from process to process.
    if !constant && found >> 40 != 0 && found >> 47 == 0 && found >> 40 == wanted >> 40 {
        return;
    }
    with_log(|log| {
        let first = Site { last: new, visits: 0 };
        let entry = log.sites.entry(site as usize, |it| it.last.site == site, first)?;
        *entry = Site { last: new, visits: entry.visits + 1 };
        if found != wanted {
            let hash = (found ^ wanted.rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
            let is_it = |(it, _): &(Numbers, u64)| {
                (it.found, it.wanted, it.width, it.constant) == (found, wanted, width, constant)
            };
            log.numbers.entry(hash as usize, is_it, (new, 0))?.1 |= log.side;
        }
        Some(())
    });
}

pub(super) fn strings(operands: [&[u8]; 2], constant: [bool; 2], site: u32) {
    with_log(|log| {
        let len = operands[0].len().min(MAX_STRING);
        let mut new = Strings { bytes: [[0; MAX_STRING]; 2], len, constant, site };
        for (bytes, operand) in new.bytes.iter_mut().zip(operands) {
            bytes[..len].copy_from_slice(&operand[..len]);
        }
        match log.strings.iter_mut().find(|(it, _)| it.len == len && it.bytes == new.bytes) {
            Some((_, sides)) => *sides |= log.side,
            None => (log.strings.len() < MAX_STRINGS).then(|| log.strings.push((new, log.side)))?,
        }
        Some(())
    });
}
