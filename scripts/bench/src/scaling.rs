//! How many more inputs a second job compares in the same wall time.

use anyhow::Result;

use crate::engine::dissent::read_report;
use crate::markdown;
use crate::report::figure::{hundredths, thousands};
use crate::rig::Rig;
use crate::sample::Sample;
use crate::statistics::Estimate;
use crate::subject::Subject;

pub fn measure(subjects: &[Subject], seeds: u32, seconds: u32) -> Result<String> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for rig in subjects.iter().map(Rig::new).collect::<Result<Vec<_>>>()? {
        let run = |seed, jobs| {
            rig.forget()?;
            let run = rig.time(&mut rig.fuzzer(seed, seconds, jobs))?;
            read_report(&run.stdout, Sample::timing(&run))
        };
        let runs = (1..=seeds).map(|seed| Ok([run(seed, 1)?, run(seed, 2)?]));
        let runs: Vec<_> = runs.collect::<Result<_>>()?;
        let per_second = |jobs: usize, amount: fn(&Sample) -> f64| {
            let samples = runs.iter().map(|both| &both[jobs - 1]);
            Estimate::median(samples.map(|it| amount(it) / it.wall_seconds)).expect("a seed ran")
        };
        let [one, two] = [1, 2].map(|jobs| per_second(jobs, |it| it.inputs as f64));
        let ratio = two.over(&one);
        rows.push(vec![
            rig.subject.name.clone(),
            one.format(thousands),
            two.format(thousands),
            ratio.format(hundredths),
            per_second(2, |it| it.cpu_seconds).format(hundredths),
        ]);
        ratios.push(ratio);
    }
    let mut notes = vec![format!(
        "Medians (min-max) over seeds 1 to {seeds} of a whole `run` of {seconds} s. Two jobs need \
         two idle cores."
    )];
    let mean = Estimate::geometric_mean(&ratios).map(|mean| mean.format(hundredths));
    notes.extend(mean.map(|mean| format!("Geometric mean of the ratio: **{mean}**.")));
    let titles = ["1 job", "2 jobs", "ratio", "cores that 2 jobs used"];
    Ok(markdown::section("Inputs per wall second", &titles, &rows, &notes))
}
