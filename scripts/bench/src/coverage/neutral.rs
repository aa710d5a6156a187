//! The one ruler for all engines: a plain build of a pair that only notes the edges it takes.

use std::hash::Hash;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use toml::Table;

use crate::engine::peer;
use crate::package::{self, Builder, CAP_LINTS, Package};
use crate::process;
use crate::subject::Subject;

const BUILDER: Builder = Builder("neutral");
const FLAGS: &[&str] = &[
    CAP_LINTS,
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    // A flag cannot wrap as a counter does, so nothing need be scanned between inputs.
    "-Cllvm-args=-sanitizer-coverage-inline-bool-flag",
    // As every engine builds.
    "-Cdebug-assertions",
    "-Ccodegen-units=1",
];

/// All that decides what is counted.
pub fn recipe(subject: &Subject) -> impl Hash {
    (FLAGS, package(subject))
}

pub fn build(subject: &Subject) -> Result<()> {
    package(subject).write()?;
    let mut cargo = BUILDER.command("cargo");
    cargo.args(["build", "--release", "--target", &package::host()?]);
    cargo.env("RUSTFLAGS", FLAGS.join(" ")).current_dir(BUILDER.package(subject));
    process::output(&mut cargo).map(drop)
}

/// The edges that there are, and those reached by each batch of inputs with all before it.
pub fn count(
    subject: &Subject,
    batches: &[Vec<Vec<u8>>],
    folder: &Path,
) -> Result<(u64, Vec<u64>)> {
    let mut command = BUILDER.command(BUILDER.program(subject)?);
    for (index, batch) in batches.iter().enumerate() {
        let mut contents = Vec::new();
        for input in batch {
            contents.extend(u32::try_from(input.len())?.to_le_bytes());
            contents.extend(input);
        }
        let file = folder.join(format!("{index}.inputs"));
        fs_err::write(&file, contents)?;
        command.arg(file);
    }
    let output = process::output(&mut command)?;
    let mut counts = output.lines().map(str::parse);
    let total = counts.next().context("the neutral binary printed nothing")??;
    let reached: Vec<u64> = counts.collect::<Result<_, _>>()?;
    ensure!(reached.len() == batches.len(), "the neutral binary stopped early");
    Ok((total, reached))
}

fn package(subject: &Subject) -> Package<'_> {
    peer::package(BUILDER, subject, include_str!("../../templates/neutral.rs"), Table::new())
}
