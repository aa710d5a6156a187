//! Catches a panic of user code, with its message and place, without printing it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, Once};

use crate::outcome::Outcome;

#[derive(Clone)]
pub(crate) struct Panic {
    pub message: String,
    /// `file:line:column`, or empty if the panic bypassed our hook.
    pub place: String,
}

impl From<Panic> for Outcome {
    fn from(Panic { message, place }: Panic) -> Self {
        Self::Panic { message, place }
    }
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// The latest panic of a thread that we do not catch on, such as one that a side started.
static ELSEWHERE: Mutex<Option<Panic>> = Mutex::new(None);

/// Whether caught panics are printed too. One that cannot unwind aborts the process, and then
/// standard error is the only place to find its message.
pub(crate) static ECHO: AtomicBool = AtomicBool::new(false);

/// Panics outside [`catch`] go on to the hook that was there before.
pub(crate) fn install_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or(NO_MESSAGE).to_owned();
            let place = info.location().map_or_else(String::new, |at| {
                format!("{}:{}:{}", portable_path(at.file()), at.line(), at.column())
            });
            if !CATCHING.get() {
                if let Ok(mut elsewhere) = ELSEWHERE.lock() {
                    *elsewhere = Some(Panic { message, place });
                }
                return previous(info);
            }
            if ECHO.load(Relaxed) {
                eprintln!("panicked at {place}: {message}");
            }
            LAST.set(Some(Panic { message, place }));
        }));
    });
}

const NO_MESSAGE: &str = "(not a string)";

#[inline(always)]
pub(crate) fn catch<R>(code: impl FnOnce() -> R) -> Result<R, Panic> {
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    CATCHING.set(outer);
    result.map_err(describe)
}

/// Panics as another copy of `std` did, for [`catch`] to catch.
#[cfg(dissent_engine)]
#[cold]
pub(crate) fn resume(panic: Panic) -> ! {
    let message = panic.message.clone();
    LAST.set(Some(panic));
    panic::resume_unwind(Box::new(message))
}

#[cold]
fn describe(payload: Box<dyn std::any::Any + Send>) -> Panic {
    let literal = payload.downcast_ref::<&str>().copied();
    let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
    let message = message.unwrap_or(NO_MESSAGE);
    // `resume_unwind` skips the hook, so the last record may be of a panic that the side caught.
    let recorded = LAST.take().filter(|last| last.message == message);
    // `thread::scope`, an unwrapped `join` and rayon each pass on another thread's panic.
    let passed_on = message == "a scoped thread panicked" || message.ends_with("Any { .. }");
    let is_it = |it: &mut Panic| passed_on || recorded.is_none() && it.message == message;
    let elsewhere = ELSEWHERE.lock().ok().and_then(|mut elsewhere| elsewhere.take_if(is_it));
    elsewhere
        .or(recorded)
        .unwrap_or_else(|| Panic { message: message.to_owned(), place: String::new() })
}

/// Drops the part of a dependency's or std's path that differs between machines.
pub fn portable_path(path: &str) -> String {
    let path = path.replace('\\', "/");
    // Each is followed by one folder that is named after a registry, revision or toolchain.
    let short = ["/registry/src/", "/git/checkouts/", "/rustc/", "/rustlib/src/"]
        .iter()
        .find_map(|marker| Some(path.split_once(marker)?.1.split_once('/')?.1));
    short.unwrap_or(&path).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_lose_what_is_particular_to_a_machine() {
        let registry = "/home/a/.cargo/registry/src/index-1949/json-0.12.4/src/parser.rs";
        assert_eq!(portable_path(registry), "json-0.12.4/src/parser.rs");
        assert_eq!(portable_path("/rustc/5980/library/core/src/a.rs"), "library/core/src/a.rs");
        assert_eq!(portable_path("oracles\\a.rs"), "oracles/a.rs");
    }
}
