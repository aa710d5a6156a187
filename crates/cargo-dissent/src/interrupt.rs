//! Ctrl-C and SIGTERM. The first asks for a clean end, and a second ends the process at once.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Until this is called, a signal ends the process, which is right for a build.
pub fn catch() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(&FLAG))?;
        flag::register(signal, Arc::clone(&FLAG))?;
    }
    Ok(())
}

pub fn requested() -> bool {
    FLAG.load(Relaxed)
}
