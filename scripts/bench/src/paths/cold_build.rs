//! Builds a pair into an empty target folder, with dissent and with cargo-fuzz.

use std::process::Command;

use anyhow::Result;

use super::{Rows, Timing};
use crate::checkout;
use crate::engine::{EngineName, cargo_fuzz};
use crate::entry::Entry;
use crate::report::figure::hundredths;
use crate::rig::Rig;

pub(super) const TIMING: Timing = Timing {
    heading: "Seconds for a cold build",
    titles: &["clock", "`cargo dissent build`", "`cargo fuzz build -s none`", "ratio"],
    notes: &["One build each on all cores, with both tools installed and every crate downloaded. \
              A ratio above 1 favours dissent."],
    rows,
};

fn rows(rig: &Rig) -> Result<Rows> {
    Entry::new(EngineName::CargoFuzz, rig.subject, false)?.prepare()?;
    let cold = |mut command: Command| {
        let target = checkout::empty_folder(rig.scratch.join("target"))?;
        let run = rig.time_other(command.env("CARGO_TARGET_DIR", &target))?;
        checkout::remove_folder(&target).map(|()| run)
    };
    let ours = cold(rig.command(&["build"]))?;
    let theirs = cold(cargo_fuzz::command(rig.subject, "build")?)?;
    let row = |clock: &str, ours: f64, theirs: f64| {
        [clock.into()].into_iter().chain([ours, theirs, theirs / ours].map(hundredths)).collect()
    };
    Ok(vec![
        row("wall", ours.wall_seconds, theirs.wall_seconds),
        row("CPU", ours.cpu_seconds, theirs.cpu_seconds),
    ])
}
