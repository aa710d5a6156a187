//! How soon `run` is fuzzing, and what an edit of the oracle rebuilds.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::inputs::Inputs;
use super::{REPEATS, Rows, Timing};
use crate::engine::dissent::Dissent;
use crate::process;
use crate::report::figure::hundredths;
use crate::rig::Rig;
use crate::statistics::Spread;

const STORED: [usize; 2] = [1_000, 10_000];
const STEP: Duration = Duration::from_millis(2);
const ANNOUNCEMENT: &str = ": fuzzing for ";

pub(super) const TIMING: Timing = Timing {
    heading: "Wall seconds for `run` to start",
    titles: &[
        "oracle",
        "stored inputs",
        "until it says it is fuzzing",
        "all of `run --runs 1`",
        "packages compiled",
    ],
    notes: &["`run` says that it is fuzzing before a worker starts, so the first mutation falls \
              between the two times."],
    rows,
};

fn rows(rig: &Rig) -> Result<Rows> {
    let inputs = Inputs::of(rig)?;
    let mut rows = vec![row(rig, "unchanged", 0, REPEATS)?];
    for stored in STORED {
        rig.forget()?;
        process::output(rig.command(&["corpus", "import"]).arg(inputs.write(stored)?))?;
        rows.push(row(rig, "unchanged", stored, REPEATS)?);
    }
    rig.forget()?;
    // The next build of the subject writes the file anew.
    let oracle = Dissent.oracle_file(rig.subject);
    writeln!(fs_err::OpenOptions::new().append(true).open(oracle)?, "const _: () = ();")?;
    rows.push(row(rig, "edited", 0, 1)?);
    Ok(rows)
}

fn row(rig: &Rig, oracle: &str, stored: usize, repeats: usize) -> Result<Vec<String>> {
    let (mut announced, mut whole, mut packages) = (Vec::new(), Vec::new(), BTreeSet::new());
    for _ in 0..repeats {
        let (start, mut seen) = (Instant::now(), None);
        let run = rig.follow(rig.fuzzer(1, 60, 1).arg("--runs=1"), STEP, |log| {
            seen = seen.or(log.contains(ANNOUNCEMENT).then(|| start.elapsed().as_secs_f64()));
            Ok(())
        })?;
        ensure!(run.stderr.contains(ANNOUNCEMENT), "`run` did not say `{ANNOUNCEMENT}`");
        announced.push(seen.unwrap_or(run.wall_seconds));
        whole.push(run.wall_seconds);
        packages.extend(compiled(&run.stderr));
    }
    let cell = |seconds| Spread::of(seconds).expect("there is a repeat").format(hundredths);
    let packages = Vec::from_iter(packages).join(", ").replace(&rig.subject.id(), "the oracle's");
    let packages = if packages.is_empty() { "none".into() } else { packages };
    Ok(vec![oracle.into(), stored.to_string(), cell(announced), cell(whole), packages])
}

fn compiled(log: &str) -> Vec<String> {
    let package =
        |line: &str| Some(line.trim().strip_prefix("Compiling ")?.split(' ').next()?.into());
    log.lines().filter_map(package).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_cargo_compiled() {
        let log =
            "   Compiling json v0.12.4\n   Compiling p v0.0.0 (/a b)\n    Finished `dissent`\n";
        assert_eq!(compiled(log), ["json", "p"]);
    }
}
