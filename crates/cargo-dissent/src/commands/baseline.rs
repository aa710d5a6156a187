//! `baseline`: holds each oracle's edges, rate and agreement to what was recorded.

use anyhow::Result;
use serde_json::json;

use crate::build::build;
use crate::cli::{Baseline, LimitFlags};
use crate::gates::figures::Figures;
use crate::gates::{Gates, tenths};
use crate::report::{BOLD, Reporter, grouped, shown};
use crate::workspace::{Oracle, Workspace};
use crate::{campaign, seeds};

/// How much of each figure must be left, in per cent. Another compiler moves the edges a little,
/// and another machine the rate.
const EDGES: f64 = 98.0;
const RATE: f64 = 70.0;
const AGREEMENT: f64 = 100.0;

pub fn baseline(workspace: &Workspace, options: &Baseline, reporter: &mut Reporter) -> Result<()> {
    let mut gates = Gates::default();
    for oracle in campaign::chosen(workspace, &options.names)? {
        if let Err(error) = one(workspace, oracle, options.update, &mut gates, reporter) {
            reporter.failed(oracle, error);
        }
    }
    if !options.update && !gates.is_empty() {
        gates.report(reporter);
    }
    Ok(())
}

fn one(
    workspace: &Workspace,
    oracle: &Oracle,
    update: bool,
    gates: &mut Gates,
    reporter: &mut Reporter,
) -> Result<()> {
    let (label, then) = (&oracle.label, if update { None } else { Figures::load(oracle)? });
    let mut session =
        build(workspace, oracle, None)?.session(workspace.limits(oracle, LimitFlags::default()))?;
    let (inputs, sweep) =
        (seeds::committed(&oracle.layout, &mut session)?, workspace.settings(oracle).sweep);
    let now =
        Figures::measure(&mut session, inputs, sweep.map(|it| workspace.root.join(it)).as_deref())?;
    let describe = |it: &Figures| {
        let agreement =
            it.agreement().map_or(String::new(), |it| format!(", {} agreement", tenths(it)));
        format!("{} edges, rate {}{agreement}", grouped(it.edges), it.rate)
    };
    let recorded =
        then.as_ref().map_or(String::new(), |it| format!(" (recorded: {})", describe(it)));
    reporter.say(format_args!("{BOLD}{label}{BOLD:#}: {}{recorded}", describe(&now)));
    reporter.oracle(json!({"name": oracle.layout.name, "package": oracle.package, "now": now, "recorded": then}));
    if update {
        reporter.say(format_args!("Wrote {}.", shown(&now.save(oracle)?)));
        return Ok(());
    }
    gates.check(then.is_some(), || {
        format!("{label} has no baseline: `cargo dissent baseline {label} --update` records one")
    });
    let (Some(then), floors) = (then, workspace.config.baseline.clone().unwrap_or_default()) else {
        return Ok(());
    };
    let figures = [
        (
            "edges",
            Some(now.edges as f64),
            Some(then.edges as f64),
            floors.edges.map_or(EDGES, |it| it.0),
        ),
        ("rate", Some(now.rate), Some(then.rate), floors.rate.map_or(RATE, |it| it.0)),
        (
            "agreement",
            now.agreement(),
            then.agreement(),
            floors.agreement.map_or(AGREEMENT, |it| it.0),
        ),
    ];
    for (what, now, then, floor) in figures {
        match (now, then) {
            (Some(now), Some(then)) => gates.check(now * 100.0 >= then * floor, || {
                format!(
                    "{label}: {what}: {} of what was recorded, and the floor is {floor}%",
                    tenths(now / then * 100.0)
                )
            }),
            _ => gates.check(now == then, || {
                format!("{label}: `sweep` is not set as it was when the baseline was recorded")
            }),
        }
    }
    Ok(())
}
