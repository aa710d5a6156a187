//! Catches a side's panic in the same way under every engine.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static CATCHING: AtomicBool = AtomicBool::new(false);

pub fn catch<T>(side: impl FnOnce() -> T) -> Option<T> {
    // No sooner than the first input: by then each engine has set its own hook, which may abort.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let engines = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.load(Relaxed) {
                engines(info);
            }
        }));
    });
    CATCHING.store(true, Relaxed);
    let output = panic::catch_unwind(AssertUnwindSafe(side));
    CATCHING.store(false, Relaxed);
    output.ok()
}
