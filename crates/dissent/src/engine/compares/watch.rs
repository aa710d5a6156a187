//! Follows a few comparisons through a run, far more cheaply than a trace.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::{GATE, Numbers, Site};

/// What became of a watched comparison.
#[derive(Clone, Copy, Default)]
pub(in crate::engine) struct Sight {
    /// Its excess, if it was reached as often as in the trace.
    pub excess: Option<i64>,
    /// The least distance between its operands, if it was reached at all.
    pub nearest: Option<u64>,
}

struct Slot {
    site: AtomicU32,
    /// Counts down to the visit whose excess is wanted.
    visits_left: AtomicI64,
    excess: AtomicI64,
    nearest: AtomicU64,
}

pub(super) static WATCHING: AtomicBool = AtomicBool::new(false);
static SLOTS: [Slot; 1024] = [const {
    let (visits_left, excess) = (AtomicI64::new(0), AtomicI64::new(0));
    Slot { site: AtomicU32::new(0), visits_left, excess, nearest: AtomicU64::new(0) }
}; 1024];

fn slot(site: u32) -> &'static Slot {
    &SLOTS[site as usize % SLOTS.len()]
}

/// Runs `code`, and puts a sight for each site in `sights`. Of two that share a slot, one is missed.
pub(in crate::engine) fn watch<R>(
    sites: &[Site],
    sights: &mut [Sight],
    code: impl FnOnce() -> R,
) -> R {
    for Site { last, visits } in sites {
        slot(last.site).site.store(last.site, Relaxed);
        slot(last.site).visits_left.store((*visits).into(), Relaxed);
        slot(last.site).nearest.store(u64::MAX, Relaxed);
    }
    WATCHING.store(true, Relaxed);
    GATE.store(1, Relaxed);
    let result = code();
    GATE.store(0, Relaxed);
    WATCHING.store(false, Relaxed);
    for (Site { last, .. }, sight) in sites.iter().zip(sights) {
        let slot = Some(slot(last.site)).filter(|slot| slot.site.load(Relaxed) == last.site);
        let reached = slot.filter(|slot| slot.visits_left.load(Relaxed) <= 0);
        sight.excess = reached.map(|slot| slot.excess.load(Relaxed));
        sight.nearest = slot.map(|slot| slot.nearest.load(Relaxed)).filter(|&it| it != u64::MAX);
    }
    result
}

#[inline]
pub(super) fn see(numbers: Numbers) {
    let slot = slot(numbers.site);
    if slot.site.load(Relaxed) == numbers.site {
        let (left, excess) = (slot.visits_left.load(Relaxed) - 1, numbers.excess());
        slot.visits_left.store(left, Relaxed);
        slot.nearest.store(excess.unsigned_abs().min(slot.nearest.load(Relaxed)), Relaxed);
        if left == 0 {
            slot.excess.store(excess, Relaxed);
        }
    }
}
