//! All that differs between operating systems.

#[cfg(unix)]
pub mod child;
#[cfg(dissent_engine)]
mod library;
#[cfg(all(unix, not(dissent_engine)))]
mod stranger;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(dissent_engine)]
pub use library::Library;
#[cfg(all(unix, not(dissent_engine)))]
pub use stranger::{Door, Stranger};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Whether the program has AddressSanitizer's runtime.
#[inline]
pub fn is_sanitized() -> bool {
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64"),
        not(miri)
    ))]
    let start = linked::SANITIZER_START;
    #[cfg(not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64"),
        not(miri)
    )))]
    let start = 0;
    start != 0
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
mod linked {
    // Stable Rust has no other way to refer to a symbol that may be missing.
    std::arch::global_asm!(
        ".pushsection .data.dissent_sanitizer_start, \"aw\"",
        ".weak __asan_init, dissent_sanitizer_start",
        ".balign 8",
        "dissent_sanitizer_start: .8byte __asan_init",
        ".popsection",
    );

    unsafe extern "C" {
        #[link_name = "dissent_sanitizer_start"]
        pub safe static SANITIZER_START: usize;
    }
}
