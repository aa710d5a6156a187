//! Checks and minimizes many files, against `cargo fuzz cmin` on the same ones.

use anyhow::{Result, ensure};

use super::inputs::Inputs;
use super::{Rows, Timing};
use crate::checkout;
use crate::engine::dissent::inputs_left;
use crate::engine::{EngineName, cargo_fuzz};
use crate::entry::Entry;
use crate::report::figure::hundredths;
use crate::rig::Rig;

const SIZES: [usize; 2] = [10_000, 100_000];

pub(super) const TIMING: Timing = Timing {
    heading: "Wall seconds to check and to minimize a folder",
    titles: &[
        "files",
        "`cargo fuzz cmin`",
        "`check`",
        "ratio",
        "`corpus import` and `minimize`",
        "ratio",
        "`cmin` keeps",
        "`minimize` keeps",
    ],
    notes: &[
        "One run each, on files that the sides agree on. A ratio is to `cmin`, and above 1 it \
         favours dissent.",
        "Every time includes cargo's check that the build is fresh. `cmin`'s also includes \
         deleting the files, which dissent leaves.",
    ],
    rows,
};

fn rows(rig: &Rig) -> Result<Rows> {
    Entry::new(EngineName::CargoFuzz, rig.subject, false)?.prepare()?;
    let inputs = Inputs::of(rig)?;
    SIZES.into_iter().map(|size| row(rig, &inputs, size)).collect()
}

fn row(rig: &Rig, inputs: &Inputs, size: usize) -> Result<Vec<String>> {
    let folder = inputs.write(size)?;
    rig.forget()?;
    let check = rig.time(rig.command(&["check"]).arg(&folder))?.wall_seconds;
    rig.forget()?;
    let import = rig.time(rig.command(&["corpus", "import"]).arg(&folder))?;
    let minimize = rig.time(rig.command(&["corpus", "minimize"]).arg("--json"))?;
    let both = import.wall_seconds + minimize.wall_seconds;

    // Last, because it replaces the folder.
    let mut cmin = cargo_fuzz::command(rig.subject, "cmin")?;
    let cmin = rig.time_other(cmin.arg(rig.subject.id()).arg(&folder))?;
    ensure!(!cmin.stdout.contains("Failed to minimize"), "cmin ended with {}", cmin.ending());
    let peer = cmin.wall_seconds;

    let mut row = vec![size.to_string()];
    row.extend([peer, check, peer / check, both, peer / both].map(hundredths));
    let kept = [checkout::entries(&folder)?.len(), inputs_left(&minimize.stdout)?];
    row.extend(kept.map(|count| count.to_string()));
    Ok(row)
}
