//! `run`: builds the oracles, then fuzzes each for its share of the time.

use std::time::Instant;

use anyhow::Result;

use crate::baseline::Baseline;
use crate::build::{Builds, nothing_differs};
use crate::campaign::Campaign;
use crate::cli::Run;
use crate::report::{Listing, Reporter};
use crate::seeds::{self, Seeds};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{engines, interrupt};

pub fn run(workspace: &Workspace, options: &Run, reporter: &mut Reporter) -> Result<()> {
    let (mut campaigns, baseline) =
        (Vec::new(), Baseline::parse(&options.build.against, workspace)?);
    for oracle in workspace.select(&options.names)? {
        let (seeds, cases) = (Seeds::load(&oracle.layout)?, seeds::cases(&oracle.layout)?);
        let store = Store::of(workspace, oracle)
            .sanitized(options.build.sanitizer.or(options.build.sanitize_corpus))
            .against(baseline.is_some());
        let findings = store.findings()?;
        campaigns.push(Campaign { oracle, store, seeds, cases, findings });
    }
    let (engines, mut ready) =
        (engines::prepare(options.build.engine, &workspace.flags, reporter)?, Vec::new());
    let (total, mut unchanged) = (campaigns.len(), 0);
    for campaign in campaigns {
        match Builds::new(workspace, campaign.oracle, &options.build, baseline.as_ref(), reporter) {
            Ok(Some(builds)) => ready.push((campaign, builds)),
            Ok(None) => {
                unchanged += 1;
                reporter.unchanged(campaign.oracle);
            }
            Err(error) => reporter.failed(campaign.oracle, error),
        }
    }
    if unchanged == total && !options.build.skip_unchanged {
        return Err(nothing_differs());
    }
    interrupt::catch()?;
    let (end, count) = (Instant::now() + options.time, ready.len() as u32);
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    for ((mut campaign, builds), left) in ready.into_iter().zip((1..=count).rev()) {
        // One that overran does not take the others' whole turn.
        let share =
            (end.saturating_duration_since(Instant::now()) / left).max(options.time / count / 2);
        match campaign
            .equip(&builds, options)
            .and_then(|()| campaign.run(&builds, &engines, options, seed, share))
        {
            Ok(record) => {
                reporter.record(&record, Listing::Brief);
                if options.stop_at_first && record.findings.iter().any(|it| it.is_open()) {
                    break;
                }
            }
            Err(error) => reporter.failed(campaign.oracle, error),
        }
        if interrupt::requested() {
            break;
        }
    }
    Ok(())
}
