//! Writes the call stack to the board as the worker dies, so that the supervisor can say where.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::board::{FRAMES, Header, IDLE};
use super::image;

/// SIGXCPU is how the supervisor ends a worker that is over a limit.
const SIGNALS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGXCPU];
/// The unwinder needs more than the signal stack that Rust gives a thread.
const SIGNAL_STACK: usize = 256 << 10;

static HEADER: OnceLock<&Header> = OnceLock::new();
static PREVIOUS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

/// Keeps the supervisor's signal off the calling thread, so that it reaches the one with the sides.
pub(super) fn stand_aside() {
    mask_limit_signal(libc::SIG_BLOCK);
}

fn mask_limit_signal(how: c_int) {
    // SAFETY: the set is initialized before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGXCPU);
        libc::pthread_sigmask(how, &set, std::ptr::null_mut());
    }
}

/// Call it once, on the thread that runs the sides.
pub(super) fn install(header: &'static Header) {
    HEADER.get_or_init(|| header);
    let ss_sp = vec![0_u8; SIGNAL_STACK].leak().as_mut_ptr().cast();
    // SAFETY: the stack is leaked, all zeros is a valid `sigaction`, and the handlers have the
    // signatures that their flags promise.
    unsafe {
        // The first call loads the unwinder, which a signal handler must not do.
        libc::backtrace([std::ptr::null_mut()].as_mut_ptr(), 1);
        libc::sigaltstack(
            &libc::stack_t { ss_sp, ss_flags: 0, ss_size: SIGNAL_STACK },
            std::ptr::null_mut(),
        );
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        PREVIOUS.get_or_init(|| {
            SIGNALS.map(|signal| {
                let mut previous = std::mem::zeroed();
                libc::sigaction(signal, &action, &mut previous);
                previous
            })
        });
        libc::atexit(on_exit);
    }
    mask_limit_signal(libc::SIG_UNBLOCK);
}

extern "C" fn on_exit() {
    record(false, 0);
}

/// Has a side's `exit` end the process before any handler that is registered so far runs.
pub(crate) fn go_first_at_exit() {
    #[cfg(target_env = "gnu")]
    {
        unsafe extern "C" {
            #[link_name = "on_exit"]
            fn register(handler: extern "C" fn(c_int, usize), argument: usize) -> c_int;
        }
        extern "C" fn handler(code: c_int, _: usize) {
            record(false, (code & 0xff) << 8);
            // SAFETY: takes a plain value.
            unsafe { libc::_exit(code) }
        }
        // SAFETY: the declaration is glibc's.
        unsafe { register(handler, 0) };
    }
}

/// `status` is as `wait` will give it.
fn record(mut in_handler: bool, status: c_int) {
    let Some(header) = HEADER.get() else { return };
    header.status.store(status as u32, Relaxed);
    // Rust's handler for a stack overflow aborts, and the first stack is the one that tells.
    if header.running.load(Relaxed) == IDLE || header.frames[0].swap(u64::MAX, Relaxed) != 0 {
        return;
    }
    let mut frames = [std::ptr::null_mut::<c_void>(); FRAMES];
    // SAFETY: the buffer has room for that many.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), FRAMES as c_int) };
    let mut interrupted = false;
    for (slot, frame) in header.frames.iter().zip(&frames[..count as usize]) {
        // The others are return addresses, one past their call, so make this one like them.
        let address = image::offset(frame.addr()) + u64::from(interrupted);
        slot.store(address, Relaxed);
        // The first frame outside our binary is the kernel's way back from the handler.
        interrupted = address > u32::MAX.into() && std::mem::take(&mut in_handler);
    }
}

/// Records, and then lets the signal do what it would have done.
extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    record(true, signal);
    let index = SIGNALS.iter().position(|&it| it == signal);
    // SAFETY: the kernel passes a valid `info`, and the action is one that it gave us.
    unsafe {
        // A fault happens again on return, and Rust's handler then tells a stack overflow.
        let is_fault = (*info).si_code > 0;
        if let Some((previous, index)) = PREVIOUS.get().zip(index).filter(|_| is_fault) {
            libc::sigaction(signal, &previous[index], std::ptr::null_mut());
        } else {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
