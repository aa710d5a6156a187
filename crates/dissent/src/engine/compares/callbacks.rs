//! The symbols that LLVM's instrumentation and the linker's `--wrap` call.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use super::watch::{self, WATCHING};
use super::{GATE, Numbers, log};
use crate::process::image;

/// Exports a function that jumps to `$target`, with its return address as one more argument in
/// the given register. Stable Rust has no other way to read that address.
macro_rules! with_caller {
    ($name:ident, $target:expr, $x86_64:literal, $aarch64:literal) => {
        // SAFETY: the register is free on entry, and the target takes the same arguments first.
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(concat!("mov ", $x86_64, ", [rsp]"), "jmp {}", sym $target);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(concat!("mov ", $aarch64, ", x30"), "b {}", sym $target);
        }
    };
}

#[inline]
fn site(caller: usize, case: u64) -> u32 {
    ((image::offset(caller) ^ case << 28).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

#[inline]
fn see(numbers: Numbers) {
    if WATCHING.load(Relaxed) { watch::see(numbers) } else { log::numbers(numbers) }
}

/// LLVM passes a constant first.
extern "C" fn compare<I: Into<u64>, const CONSTANT: bool>(wanted: I, found: I, caller: usize) {
    let (found, wanted, width) = (found.into(), wanted.into(), size_of::<I>() as u8);
    see(Numbers { found, wanted, width, constant: CONSTANT, site: site(caller, 0) });
}

with_caller!(__sanitizer_cov_trace_cmp1, compare::<u8, false>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_cmp2, compare::<u16, false>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_cmp4, compare::<u32, false>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_cmp8, compare::<u64, false>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_const_cmp1, compare::<u8, true>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_const_cmp2, compare::<u16, true>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_const_cmp4, compare::<u32, true>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_const_cmp8, compare::<u64, true>, "rdx", "x2");
with_caller!(__sanitizer_cov_trace_switch, switch, "rdx", "x2");
with_caller!(__wrap_memcmp, memcmp, "rcx", "x3");
with_caller!(__wrap_bcmp, memcmp, "rcx", "x3");

unsafe extern "C" fn switch(found: u64, table: *const u64, caller: usize) {
    // SAFETY: LLVM's table is the number of cases, their width in bits, and then the cases.
    let (bits, cases) =
        unsafe { (*table.add(1), std::slice::from_raw_parts(table.add(2), *table as usize)) };
    let step = match cases {
        _ if cases.len() <= 64 => 1,
        // Random bytes find the arms of a dense table sooner than a log full of them would.
        [.., ..=0xfff] => return,
        // A sample, which is the same for each side and another in each trace.
        _ => cases.len().div_ceil(32),
    };
    let width = bits.div_ceil(8).min(8) as u8;
    for &wanted in cases.iter().skip(log::TRACES.load(Relaxed) % step).step_by(step) {
        see(Numbers { found, wanted, width, constant: true, site: site(caller, wanted) });
    }
}

unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, len: usize, caller: usize) -> c_int {
    unsafe extern "C" {
        fn __real_memcmp(a: *const u8, b: *const u8, len: usize) -> c_int;
    }
    // SAFETY: the caller gives two ranges of `len` readable bytes.
    unsafe {
        if GATE.load(Relaxed) != 0 && !WATCHING.load(Relaxed) && __real_memcmp(a, b, len) != 0 {
            record(a, b, len, caller);
        }
        __real_memcmp(a, b, len)
    }
}

#[cold]
unsafe fn record(a: *const u8, b: *const u8, len: usize, caller: usize) {
    // SAFETY: the caller gives two ranges of `len` readable bytes, and `len` is not zero.
    let operands = [a, b].map(|start| unsafe { std::slice::from_raw_parts(start, len) });
    log::strings(operands, [a, b].map(image::contains), site(caller, 0));
}
