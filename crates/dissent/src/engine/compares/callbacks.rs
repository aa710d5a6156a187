//! The symbols that LLVM's instrumentation and the linker's `--wrap` call.

use std::ffi::{CStr, CString, c_int, c_void};
use std::io;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use super::watch::{self, WATCHING};
use super::{GATE, Numbers, log};
use crate::process::image;

/// Exports a function that jumps to the module's `TARGET`, with its return address as one more
/// argument in the given register. Stable Rust has no other way to read that address. Another
/// engine's callback ignores the argument, and finds the same address on the stack.
macro_rules! with_caller {
    ($name:ident, $target:expr, $x86_64:literal, $aarch64:literal) => {
        mod $name {
            use super::*;

            pub static TARGET: AtomicPtr<c_void> = AtomicPtr::new($target as *mut c_void);

            // SAFETY: the registers are free on entry, and the target takes the same arguments first.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name() {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!(
                    concat!("mov ", $x86_64, ", [rsp]"), "jmp qword ptr [rip + {}]", sym TARGET
                );
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!(
                    concat!("mov ", $aarch64, ", x30"),
                    "adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym TARGET
                );
            }
        }
    };
}

/// Such a function and its `TARGET`.
type Jump = (unsafe extern "C" fn(), &'static AtomicPtr<c_void>);

/// Exports the callbacks for integers, and lists them.
macro_rules! integer_callbacks {
    ($($name:ident => $target:expr,)*) => {
        $(with_caller!($name, $target, "rdx", "x2");)*
        static INTEGER_CALLBACKS: &[(&str, Jump)] = &[$((stringify!($name), ($name::$name, &$name::TARGET))),*];
    };
}

/// Another engine's function for `memcmp`'s operands.
static STRING_HOOK: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// Sends every comparison to the functions that `find` gives for the sanitizers' names.
pub(in crate::engine) fn redirect(
    find: impl Fn(&CStr) -> io::Result<*mut c_void>,
) -> io::Result<()> {
    for (name, (_, target)) in INTEGER_CALLBACKS {
        target.store(find(&CString::new(*name)?)?, Relaxed);
    }
    STRING_HOOK.store(find(c"__sanitizer_weak_hook_memcmp")?, Relaxed);
    Ok(())
}

/// One build's gate and callbacks.
pub(crate) struct Callbacks {
    gate: &'static AtomicU64,
    jumps: Vec<Jump>,
}

impl Callbacks {
    pub fn own() -> Self {
        let mut jumps = Vec::from_iter(INTEGER_CALLBACKS.iter().map(|(_, jump)| *jump));
        jumps.push((__wrap_memcmp::__wrap_memcmp, &__wrap_memcmp::TARGET));
        jumps.push((__wrap_bcmp::__wrap_bcmp, &__wrap_bcmp::TARGET));
        Self { gate: &GATE, jumps }
    }

    /// Sends an old build's comparisons to this program's callbacks.
    pub fn adopt(&self) {
        for ((_, target), (ours, _)) in self.jumps.iter().zip(Self::own().jumps) {
            target.store(ours as *mut c_void, Relaxed);
        }
    }

    /// Opens or shuts its gate as ours is.
    #[inline]
    pub fn follow_gate(&self) {
        self.gate.store(GATE.load(Relaxed), Relaxed);
    }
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
    // C compilers have no gate.
    if GATE.load(Relaxed) == 0 {
        return;
    }
    let (found, wanted, width) = (found.into(), wanted.into(), size_of::<I>() as u8);
    see(Numbers { found, wanted, width, constant: CONSTANT, site: site(caller, 0) });
}

integer_callbacks! {
    __sanitizer_cov_trace_cmp1 => compare::<u8, false>,
    __sanitizer_cov_trace_cmp2 => compare::<u16, false>,
    __sanitizer_cov_trace_cmp4 => compare::<u32, false>,
    __sanitizer_cov_trace_cmp8 => compare::<u64, false>,
    __sanitizer_cov_trace_const_cmp1 => compare::<u8, true>,
    __sanitizer_cov_trace_const_cmp2 => compare::<u16, true>,
    __sanitizer_cov_trace_const_cmp4 => compare::<u32, true>,
    __sanitizer_cov_trace_const_cmp8 => compare::<u64, true>,
    __sanitizer_cov_trace_switch => switch,
}
with_caller!(__wrap_memcmp, memcmp, "rcx", "x3");
with_caller!(__wrap_bcmp, memcmp, "rcx", "x3");

unsafe extern "C" fn switch(found: u64, table: *const u64, caller: usize) {
    // SAFETY: LLVM's table is the number of cases, their width in bits, and then the cases.
    let (bits, cases) =
        unsafe { (*table.add(1), std::slice::from_raw_parts(table.add(2), *table as usize)) };
    let step = match cases {
        _ if GATE.load(Relaxed) == 0 => return,
        _ if cases.len() <= 64 => 1,
        // Random bytes find the arms of a dense table sooner than a log full of them would.
        [.., 0..=0xfff] => return,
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
    type Hook = extern "C" fn(usize, *const u8, *const u8, usize, c_int);
    // SAFETY: it is null, or the sanitizers' hook, whose last argument says that they differ.
    let hook: Option<Hook> = unsafe { std::mem::transmute(STRING_HOOK.load(Relaxed)) };
    if let Some(hook) = hook {
        return hook(caller, a, b, len, 1);
    }
    // SAFETY: the caller gives two ranges of `len` readable bytes, and `len` is not zero.
    let operands = [a, b].map(|start| unsafe { std::slice::from_raw_parts(start, len) });
    log::strings(operands, [a, b].map(image::contains), site(caller, 0));
}
