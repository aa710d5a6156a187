//! `--against` the old release of each known bug, beside both releases linked into one binary.

use anyhow::{Result, ensure};

use crate::engine::dissent::read_report;
use crate::known_bug;
use crate::markdown;
use crate::process::Finished;
use crate::report::figure::{hundredths, thousands};
use crate::rig::Rig;
use crate::sample::Sample;
use crate::solo::Solo;
use crate::statistics::Estimate;
use crate::subject::Subject;

/// The length of a run that looks for the bug, and of one for the rate.
const CAP: u32 = 30;
const RATE_SECONDS: u32 = 3;

fn sample(run: Finished) -> Result<Sample> {
    read_report(&run.stdout, Sample::timing(&run))
}

pub fn measure(subjects: &[Subject], seeds: u32) -> Result<String> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for subject in subjects {
        let (dependencies, oracle, old) = known_bug::one_sided(subject)?;
        let (rig, solo) = (
            Rig::new(subject)?,
            Solo::new(&format!("against_{}", subject.id()), dependencies, &oracle)?,
        );
        fs_err::copy(subject.file("trigger.bin"), solo.folder.join("trigger.bin"))?;
        let shown = sample(solo.time(&format!("check solo trigger.bin --against {old}"))?)?;
        ensure!(shown.found, "{}: the bug does not show against {old}", subject.name);
        solo.time(&format!("build --against {old}"))?;

        let both = |seed: u32, seconds: u32, stops: bool| -> Result<[Sample; 2]> {
            let stop = stops.then_some("--stop-at-first");
            let run = format!("run --against {old} --jobs 1 --time {seconds} --seed {seed}");
            let apart = solo.time(&Vec::from_iter([&*run].into_iter().chain(stop)).join(" "))?;
            rig.forget()?;
            Ok([sample(apart)?, sample(rig.time(rig.fuzzer(seed, seconds, 1).args(stop))?)?])
        };
        let hunts = (1..=seeds).map(|seed| both(seed, CAP, true)).collect::<Result<Vec<_>>>()?;
        let runs =
            (1..=seeds).map(|seed| both(seed, RATE_SECONDS, false)).collect::<Result<Vec<_>>>()?;
        let seconds = |way: usize| {
            let times =
                hunts.iter().map(|it| it[way].seconds_to_bug(CAP.into()).unwrap_or(f64::INFINITY));
            Estimate::median(times).expect("a seed ran").format(hundredths).replace("inf", "miss")
        };
        let [apart, linked] = [0, 1].map(|way| {
            let rates = runs.iter().map(|it| it[way].inputs as f64 / f64::from(RATE_SECONDS));
            Estimate::median(rates).expect("a seed ran")
        });
        let ratio = apart.over(&linked);
        let rates = [apart.format(thousands), linked.format(thousands), ratio.format(hundredths)];
        rows.push([vec![subject.name.clone(), seconds(0), seconds(1)], rates.to_vec()].concat());
        eprintln!("{}", rows[rows.len() - 1].join(" | "));
        ratios.push(ratio);
    }
    let mut notes = vec![format!(
        "Medians (min-max) over seeds 1 to {seeds}, with one job. Seconds are CPU time of the whole \
         command, up to {CAP}. Rates are of runs of {RATE_SECONDS} s."
    )];
    let mean = Estimate::geometric_mean(&ratios).map(|mean| mean.format(hundredths));
    notes.extend(mean.map(|mean| format!("Geometric mean of the ratio: **{mean}**.")));
    let titles = ["against, s", "one binary, s", "against, inputs/s", "one binary", "ratio"];
    Ok(markdown::section("Against the old release", &titles, &rows, &notes))
}
