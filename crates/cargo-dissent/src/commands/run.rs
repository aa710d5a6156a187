//! `run`: builds the oracles, fuzzes them, and lists what was found.

use anyhow::Result;

use crate::campaign::{self, Campaign, Journal};
use crate::cli::Run;
use crate::report::{Listing, Record, Reporter};
use crate::store::Row;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace, options: &Run, reporter: &mut Reporter) -> Result<()> {
    let (oracles, budget) = (
        campaign::chosen(workspace, &options.fuzz.names)?,
        campaign::budget(workspace, &options.fuzz),
    );
    let mut journal = Journal::new(&oracles, budget).of_run(workspace);
    // The floors are for a campaign's time, and a run may be given less.
    journal.is_one_round = options.runs.is_some()
        || oracles.len() == 1
        || campaign::floors(workspace, &oracles, budget).is_err();
    let mut campaign = Campaign::prepare(workspace, &oracles, &options.fuzz, journal, reporter)?;
    for entrant in &mut campaign.entrants {
        (entrant.bout.terms.runs, entrant.bout.terms.stop_at_first) =
            (options.runs, options.stop_at_first);
    }
    campaign.fuzz(options.fuzz.seed(), reporter)?;
    for entrant in &campaign.entrants {
        let record = campaign.journal.record(entrant.bout.oracle);
        if record.fuzzed.is_some() {
            let findings = Row::rank(entrant.bout.store.own_rows()?);
            let changes = entrant.builds.fuzzed.past().map(|past| past.changes.clone());
            reporter.record(&Record { findings, changes, ..record }, Listing::Brief);
        }
    }
    Ok(())
}
