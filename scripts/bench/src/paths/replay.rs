//! What replaying a corpus under `cargo test` costs beyond the sides themselves.

use anyhow::{Result, ensure};
use toml::Table;

use super::inputs::Inputs;
use super::{Rows, Timing, repeated};
use crate::engine::dissent::Dissent;
use crate::engine::peer;
use crate::package::Builder;
use crate::report::figure::hundredths;
use crate::rig::Rig;
use crate::{checkout, process};

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
const PLAIN: Builder = Builder("plain");

pub(super) const TIMING: Timing = Timing {
    heading: "Wall seconds to replay a corpus under `cargo test`",
    titles: &["inputs", "`cargo test`", "with no corpus", "the sides alone", "added"],
    notes: &["The sides alone run in a loop over inputs that are in memory, unoptimized as tests \
              are. What is added is the first median less the other two."],
    rows,
};

fn rows(rig: &Rig) -> Result<Rows> {
    let (subject, inputs) = (rig.subject, Inputs::of(rig)?);
    let source = include_str!("../../templates/plain.rs");
    peer::package(PLAIN, subject, source, Table::new()).write()?;
    let corpus = Dissent.seed_folder(subject);
    let sides = || {
        let mut cargo = PLAIN.command("cargo");
        cargo.args(["run", "--"]).arg(&corpus).current_dir(PLAIN.package(subject));
        Ok(process::output(&mut cargo)?.trim().parse()?)
    };
    let test = |expected: &str| {
        let run = rig.time_other(&mut Dissent.cargo_test(subject))?;
        ensure!(run.stdout.contains(expected), "`cargo test` did not say `{expected}`");
        Ok(run.wall_seconds)
    };

    checkout::remove_folder(&corpus)?;
    process::output(Dissent.cargo_test(subject).arg("--no-run"))?;
    let empty = repeated(|| test(" 0 passed"))?;
    let mut rows = Rows::new();
    for size in SIZES {
        checkout::fill_folder(corpus.clone(), &inputs.vary(size))?;
        let (whole, sides) = (repeated(|| test(" 1 passed"))?, repeated(sides)?);
        let added = hundredths(whole.median - empty.median - sides.median);
        let [whole, empty, sides] = [whole, empty, sides].map(|it| it.format(hundredths));
        rows.push(vec![size.to_string(), whole, empty, sides, added]);
    }
    checkout::fill_folder(corpus, &subject.seeds())?;
    Ok(rows)
}
