//! Writes `docs/bugs.md`.

use std::path::Path;

use farm_decoder_tools::{ROOT, bugs};

fn main() -> anyhow::Result<()> {
    Ok(std::fs::write(Path::new(ROOT).join("docs/bugs.md"), bugs::page(ROOT.as_ref())?)?)
}
