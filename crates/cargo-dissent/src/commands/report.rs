//! `report`: writes the report of the last campaign or run again, with the findings as they are now.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::campaign::Journal;
use crate::report::{Listing, Night, Reporter};
use crate::workspace::Workspace;

pub fn report(workspace: &Workspace, out: Option<&Path>, reporter: &mut Reporter) -> Result<()> {
    let mut oracles = workspace.select(&[])?;
    let journal =
        Journal::last(workspace)?.unwrap_or_else(|| Journal::new(&oracles, Duration::ZERO));
    oracles.retain(|oracle| !journal.is_campaign || journal.oracles.contains(&oracle.full_name()));
    let night = Night::gather(workspace, &oracles, &journal)?;
    night.announce(Listing::Totals, reporter);
    night.write(workspace, out, reporter)
}
