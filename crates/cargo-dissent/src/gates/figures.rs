//! An oracle's baseline: figures that must not fall, in `baselines/NAME.toml`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dissent::internal::protocol::Sieve;
use dissent::internal::{Session, files_under, read_input};
use serde::{Deserialize, Serialize};

use crate::store::write_atomically;
use crate::workspace::Oracle;

const FORMAT: u32 = 1;
/// A speed is the best of this many rounds of at least this long, since other load only slows one.
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(100);
/// The steps of one call of the reference loop, which take a few milliseconds.
const STEPS: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Figures {
    format: u32,
    /// What the committed inputs reach.
    pub edges: u64,
    /// How many of them are judged in the time of a million steps of the reference loop.
    pub rate: f64,
    /// The files of the swept folder, and those on which the sides agree.
    pub swept: Option<u64>,
    pub agreeing: Option<u64>,
}

/// How often a second `work` can be done.
fn speed(mut work: impl FnMut() -> std::io::Result<()>) -> Result<f64> {
    let (start, mut times) = (Instant::now(), 0);
    while start.elapsed() < ROUND {
        work()?;
        times += 1;
    }
    Ok(f64::from(times) / start.elapsed().as_secs_f64())
}

impl Figures {
    fn path(oracle: &Oracle) -> PathBuf {
        oracle.layout.root.join("baselines").join(format!("{}.toml", oracle.layout.name))
    }

    pub fn load(oracle: &Oracle) -> Result<Option<Self>> {
        let path = Self::path(oracle);
        let read = || {
            let this: Self = toml_edit::de::from_str(&fs_err::read_to_string(&path)?)?;
            ensure!(
                this.format == FORMAT,
                "it has format {}, and this cargo-dissent reads format {FORMAT}",
                this.format
            );
            Ok(this)
        };
        path.exists()
            .then(read)
            .transpose()
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn save(&self, oracle: &Oracle) -> Result<PathBuf> {
        let text = format!(
            "# Written by `cargo dissent baseline --update`.\n{}",
            toml_edit::ser::to_string(self)?
        );
        write_atomically(&Self::path(oracle), text.as_bytes()).map(|()| Self::path(oracle))
    }

    pub fn measure(
        session: &mut Session,
        mut inputs: Vec<Vec<u8>>,
        sweep: Option<&Path>,
    ) -> Result<Self> {
        // One that fails costs what its failure does.
        let mut agrees = vec![false; inputs.len()];
        session
            .sweep(&inputs, Sieve::Off, |index, swept| agrees[index] = swept.judgement.is_none())?;
        let mut agrees = agrees.into_iter();
        inputs.retain(|_| agrees.next() == Some(true));
        ensure!(
            !inputs.is_empty(),
            "the sides agree on no committed input: `cargo dissent corpus save` writes some"
        );
        let mut edges = HashSet::new();
        for input in &inputs {
            edges.extend(session.trace(input)?.into_iter().flatten());
        }
        let many = Vec::from_iter(inputs.iter().cycle().take(inputs.len().max(256)));
        let (mut ours, mut reference) = (0.0_f64, 0.0_f64);
        for _ in 0..ROUNDS {
            ours = ours
                .max(speed(|| session.sweep(&many, Sieve::Off, |_, _| {}))? * many.len() as f64);
            reference = reference.max(speed(|| session.spin(STEPS))? * STEPS as f64 / 1e6);
        }
        let rate = format!("{:.2e}", ours / reference).parse()?;
        let (mut swept, mut agreeing) = (None, None);
        if let Some(folder) = sweep {
            let (files, mut count) = (files_under(folder)?, 0);
            ensure!(!files.is_empty(), "there are no files in {}", folder.display());
            for batch in files.chunks(64) {
                let inputs =
                    batch.iter().map(|file| read_input(file)).collect::<Result<Vec<_>, _>>()?;
                session.sweep(&inputs, Sieve::Off, |_, swept| {
                    count += u64::from(swept.judgement.is_none())
                })?;
            }
            (swept, agreeing) = (Some(files.len() as u64), Some(count));
        }
        Ok(Self { format: FORMAT, edges: edges.len() as u64, rate, swept, agreeing })
    }

    pub fn agreement(&self) -> Option<f64> {
        self.agreeing.zip(self.swept).map(|(agreeing, swept)| super::percent(agreeing, swept))
    }
}
