//! Reads a child's pipes on threads of their own, and keeps the end of what it prints.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// How much is kept: room for a sanitizer's report.
const KEPT: usize = 128 << 10;

#[derive(Clone, Default)]
pub(crate) struct Tail(Arc<Shared>);

#[derive(Default)]
struct Shared {
    bytes: Mutex<VecDeque<u8>>,
    is_open: AtomicBool,
}

impl Tail {
    pub fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let tail = Self::default();
        tail.0.is_open.store(true, Relaxed);
        let reader = tail.clone();
        spawn_aside(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(len @ 1..) = pipe.read(&mut buffer) {
                reader.add(&buffer[..len]);
            }
            reader.0.is_open.store(false, Relaxed);
        });
        tail
    }

    pub fn add(&self, more: &[u8]) {
        if !more.is_empty() {
            let mut bytes = self.0.bytes.lock().expect("never poisoned");
            bytes.extend(&more[more.len().saturating_sub(KEPT)..]);
            let excess = bytes.len().saturating_sub(KEPT);
            bytes.drain(..excess);
        }
    }

    /// What has come since the last call.
    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut *self.0.bytes.lock().expect("never poisoned")).into()
    }

    /// The same after the child's end. One that it started may hold the pipe open.
    pub fn finish(&self) -> Vec<u8> {
        wait_until(Duration::from_millis(200), || !self.0.is_open.load(Relaxed));
        self.take()
    }
}

/// Starts a thread that runs none of the user's code.
pub(crate) fn spawn_aside<R: Send + 'static>(code: impl FnOnce() -> R + Send + 'static) {
    thread::spawn(move || {
        #[cfg(dissent_engine)]
        super::last_words::stand_aside();
        code()
    });
}

pub(crate) fn wait_until(limit: Duration, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() && start.elapsed() < limit {
        thread::sleep(Duration::from_micros(200));
    }
}
