//! Records the operands that instrumented code compares. The callbacks are compiled in behind a
//! gate, which is open only for single runs.
#![cfg_attr(not(dissent_engine), allow(dead_code))]

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most distinct comparisons kept of one run.
const MAX_NUMBERS: usize = 2048;
const MAX_STRINGS: usize = 256;
/// The gate closes after this many comparisons. Later ones are mostly of a loop over derived data.
const MAX_CALLS: usize = 20_000;
/// Longer operands are cut. Magic strings and keywords are shorter.
const MAX_STRING: usize = 64;

/// Two integers of `width` bytes. If `constant`, then `wanted` is in the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Numbers {
    pub found: u64,
    pub wanted: u64,
    pub width: u8,
    pub constant: bool,
}

/// The operands of a `memcmp`, and whether each lies in the program's image, as literals do.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Strings {
    bytes: [[u8; MAX_STRING]; 2],
    len: usize,
    pub constant: [bool; 2],
}

impl Strings {
    pub fn operand(&self, which: usize) -> &[u8] {
        &self.bytes[which][..self.len]
    }
}

/// The unequal comparisons of one run.
#[derive(Default)]
pub(super) struct Log {
    pub numbers: Vec<Numbers>,
    pub strings: Vec<Strings>,
    pub calls: usize,
    /// An open-addressed set of indices into `numbers`, each plus one.
    slots: Vec<u16>,
}

/// The gate that LLVM tests before each callback.
#[cfg_attr(dissent_engine, unsafe(export_name = "__sancov_should_track"))]
static GATE: AtomicU64 = AtomicU64::new(0);
static LOG: Mutex<Option<Log>> = Mutex::new(None);

/// Runs `code` with the gate open, replacing the contents of `log`.
pub(super) fn trace(log: &mut Log, code: impl FnOnce()) {
    // Callbacks must not allocate: they can come from inside a user's allocator.
    log.calls = 0;
    log.numbers.clear();
    log.numbers.reserve(MAX_NUMBERS);
    log.strings.clear();
    log.strings.reserve(MAX_STRINGS);
    log.slots.clear();
    log.slots.resize(MAX_NUMBERS * 2, 0);
    *LOG.lock().expect("callbacks do not panic") = Some(std::mem::take(log));
    GATE.store(1, Relaxed);
    code();
    GATE.store(0, Relaxed);
    *log = LOG.lock().expect("callbacks do not panic").take().unwrap_or_default();
}

/// Skips the record when the log is busy: another thread has it, or our own `==` called `bcmp`.
fn with_log(record: impl FnOnce(&mut Log)) {
    if let Ok(Some(log)) = LOG.try_lock().as_deref_mut() {
        record(log);
        log.calls += 1;
        if log.calls == MAX_CALLS {
            GATE.store(0, Relaxed);
        }
    }
}

fn numbers(found: u64, wanted: u64, width: u8, constant: bool) {
    // Two addresses. They are never in the input, and differ from process to process.
    let addresses =
        !constant && found >> 40 != 0 && found >> 47 == 0 && found >> 40 == wanted >> 40;
    if found == wanted || addresses {
        return;
    }
    with_log(|log| {
        let pair = Numbers { found, wanted, width, constant };
        let hash = (found ^ wanted.rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> 40) as usize % log.slots.len();
        while let Some(index) = log.slots[slot].checked_sub(1) {
            if log.numbers[usize::from(index)] == pair {
                return;
            }
            slot = (slot + 1) % log.slots.len();
        }
        if log.numbers.len() < MAX_NUMBERS {
            log.numbers.push(pair);
            log.slots[slot] = log.numbers.len() as u16;
        }
    });
}

fn strings(operands: [&[u8]; 2], constant: [bool; 2]) {
    with_log(|log| {
        let len = operands[0].len().min(MAX_STRING);
        let mut pair = Strings { bytes: [[0; MAX_STRING]; 2], len, constant };
        for (bytes, operand) in pair.bytes.iter_mut().zip(operands) {
            bytes[..len].copy_from_slice(&operand[..len]);
        }
        if log.strings.len() < MAX_STRINGS && !log.strings.contains(&pair) {
            log.strings.push(pair);
        }
    });
}

/// The symbols that LLVM's instrumentation and the linker's `--wrap` call.
#[cfg(dissent_engine)]
mod callbacks {
    use std::ffi::c_int;

    use super::{GATE, Relaxed, numbers, strings};

    macro_rules! compare {
        ($($name:ident $constant_name:ident $int:ty;)*) => {$(
            #[unsafe(no_mangle)]
            extern "C" fn $name(a: $int, b: $int) {
                numbers(a.into(), b.into(), size_of::<$int>() as u8, false);
            }

            #[unsafe(no_mangle)]
            extern "C" fn $constant_name(wanted: $int, found: $int) {
                numbers(found.into(), wanted.into(), size_of::<$int>() as u8, true);
            }
        )*};
    }

    compare! {
        __sanitizer_cov_trace_cmp1 __sanitizer_cov_trace_const_cmp1 u8;
        __sanitizer_cov_trace_cmp2 __sanitizer_cov_trace_const_cmp2 u16;
        __sanitizer_cov_trace_cmp4 __sanitizer_cov_trace_const_cmp4 u32;
        __sanitizer_cov_trace_cmp8 __sanitizer_cov_trace_const_cmp8 u64;
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn __sanitizer_cov_trace_switch(found: u64, table: *const u64) {
        // SAFETY: LLVM's table is the number of cases, their width in bits, and then the cases.
        let (bits, cases) =
            unsafe { (*table.add(1), std::slice::from_raw_parts(table.add(2), *table as usize)) };
        // Random bytes find the arms of a dense table sooner than a log full of them would.
        if cases.len() <= 64 || cases.last().is_some_and(|&largest| largest > 0xfff) {
            cases.iter().for_each(|&case| numbers(found, case, bits.div_ceil(8) as u8, true));
        }
    }

    macro_rules! wrap {
        ($($wrapper:ident $real:ident;)*) => {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $wrapper(a: *const u8, b: *const u8, len: usize) -> c_int {
                unsafe extern "C" {
                    fn $real(a: *const u8, b: *const u8, len: usize) -> c_int;
                }
                // SAFETY: the caller gives two ranges of `len` readable bytes.
                unsafe {
                    if GATE.load(Relaxed) != 0 && $real(a, b, len) != 0 {
                        record(a, b, len);
                    }
                    $real(a, b, len)
                }
            }
        )*};
    }

    wrap! {
        __wrap_memcmp __real_memcmp;
        __wrap_bcmp __real_bcmp;
    }

    #[cold]
    unsafe fn record(a: *const u8, b: *const u8, len: usize) {
        // SAFETY: the caller gives two ranges of `len` readable bytes, and `len` is not zero.
        let operands = [a, b].map(|start| unsafe { std::slice::from_raw_parts(start, len) });
        strings(operands, [a, b].map(crate::process::image::contains));
    }
}
