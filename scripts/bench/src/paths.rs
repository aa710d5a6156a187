//! Times the commands other than fuzzing that a user waits on, at usual and larger sizes.

mod cold_build;
mod findings;
mod inputs;
mod replay;
mod start;
mod sweep;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::markdown;
use crate::rig::Rig;
use crate::statistics::Spread;
use crate::subject::Subject;

/// Of a command that is quick enough to repeat.
const REPEATS: usize = 3;

#[derive(Clone, Copy, ValueEnum)]
pub enum UserPath {
    /// Until `run` is fuzzing, on an unchanged build and after an edit of the oracle
    Start,
    /// What `cargo test` adds to the sides' own time on a corpus
    Replay,
    /// `check` and `corpus minimize` on many files, against `cargo fuzz cmin`
    Sweep,
    /// `findings` and `show` on many findings, always of the labelled json pair
    Findings,
    /// A cold build, against `cargo fuzz build`
    Build,
}

/// Without the subject's name, which starts each row of a table.
type Rows = Vec<Vec<String>>;

/// One path's table, and how to measure a subject's rows.
struct Timing {
    heading: &'static str,
    titles: &'static [&'static str],
    notes: &'static [&'static str],
    rows: fn(&Rig) -> Result<Rows>,
}

pub fn measure(path: UserPath, pairs: &[Subject]) -> Result<String> {
    match path {
        UserPath::Start => start::TIMING.table(pairs),
        UserPath::Replay => replay::TIMING.table(pairs),
        UserPath::Sweep => sweep::TIMING.table(pairs),
        UserPath::Findings => findings::TIMING.table(&findings::subjects()?),
        UserPath::Build => cold_build::TIMING.table(pairs),
    }
}

impl Timing {
    fn table(&self, subjects: &[Subject]) -> Result<String> {
        let mut rows = Vec::new();
        for subject in subjects {
            let rig = Rig::new(subject)?;
            let measured = (self.rows)(&rig).with_context(|| format!("on {}", subject.id()))?;
            rows.extend(measured.into_iter().map(|row| [vec![subject.name.clone()], row].concat()));
            rig.forget()?;
        }
        Ok(markdown::section(self.heading, self.titles, &rows, self.notes))
    }
}

fn repeated(mut seconds: impl FnMut() -> Result<f64>) -> Result<Spread> {
    let all = (0..REPEATS).map(|_| seconds()).collect::<Result<Vec<_>>>()?;
    Ok(Spread::of(all).expect("there is a repeat"))
}
