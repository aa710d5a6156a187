//! Coverage of code from GCC whose call in each block the command has not made an inline counter.
//!
//! Its counters and their addresses lie in LLVM's two sections, so they are part of the one map.
//! LLD drops both where nothing calls the function.

use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use crate::process::image;

/// A counter stands for eight bytes of code, which keeps a function's counts together. Blocks share
/// one only beyond half a mebibyte.
const SLOTS: usize = 1 << 16;

#[unsafe(link_section = "__sancov_cntrs")]
static COUNTS: [AtomicU8; SLOTS] = [const { AtomicU8::new(0) }; SLOTS];
#[unsafe(link_section = "__sancov_pcs")]
static ADDRESSES: [[AtomicUsize; 2]; SLOTS] = [const { [const { AtomicUsize::new(0) }; 2] }; SLOTS];

extern "C" fn count(caller: usize) {
    let slot = image::offset(caller) as usize / 8 % SLOTS;
    let count = COUNTS[slot].load(Relaxed);
    COUNTS[slot].store(count.wrapping_add(1), Relaxed);
    if count == 0 {
        ADDRESSES[slot][0].store(caller, Relaxed);
    }
    // Or else the table, which nothing here reads, is optimized away.
    std::hint::black_box(&ADDRESSES);
}

// SAFETY: it has no arguments, so the first one's register is free for the return address.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_cov_trace_pc() {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("mov rdi, [rsp]", "jmp {}", sym count);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!("mov x0, x30", "b {}", sym count);
}

/// GCC also traces comparisons of floating-point numbers, which no engine uses.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_trace_cmpf(_: f32, _: f32) {}

#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_trace_cmpd(_: f64, _: f64) {}
