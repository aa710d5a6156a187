//! Turns addresses in an oracle's binary into lines of the code under test.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use addr2line::Loader;
use dissent::internal::protocol::{OLD, PAST_ADDRESSES};
use dissent::internal::{Locate, portable_path};

/// Joins the locators of today's build and an old one.
pub fn joined(today: Locate, past: Locate) -> Locate {
    Arc::new(move |addresses| {
        let lines = |&address: &u64| match address.checked_sub(PAST_ADDRESSES) {
            Some(old) => past(&[old]).into_iter().map(|line| line + OLD).collect(),
            None => today(&[address]),
        };
        addresses.iter().flat_map(lines).collect()
    })
}

/// `library` is dissent's own source folder, whose lines are left out as std's are.
pub fn locator(program: PathBuf, root: PathBuf, library: PathBuf) -> Locate {
    // Debug information takes a while to load, and many runs never need it.
    let loader = Mutex::new(None);
    Arc::new(move |return_addresses| {
        let mut loader = loader.lock().expect("symbolizing does not panic");
        let Some(loader) = loader.get_or_insert_with(|| Loader::new(&program).ok()) else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        for address in return_addresses {
            // A return address may already be in the next line.
            let Ok(mut frames) = loader.find_frames(address.saturating_sub(1)) else { continue };
            while let Ok(Some(frame)) = frames.next() {
                let Some((file, line)) = frame.location.and_then(|at| at.file.zip(at.line)) else {
                    continue;
                };
                let is_std =
                    ["/rustc/", "/rustlib/src/", "/rust/deps/"].iter().any(|it| file.contains(it));
                if !is_std && !Path::new(file).starts_with(&library) {
                    let file = Path::new(file).strip_prefix(&root).unwrap_or(file.as_ref());
                    lines.push(format!("{}:{line}", portable_path(&file.to_string_lossy())));
                }
            }
        }
        lines
    })
}
