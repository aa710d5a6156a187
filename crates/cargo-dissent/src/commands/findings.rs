//! `findings`: the stored findings, as the last run left them. It builds nothing.

use anyhow::Result;

use crate::report::{Listing, Record, Reporter};
use crate::store::Store;
use crate::workspace::Workspace;

pub fn findings(
    workspace: &Workspace,
    names: &[String],
    all: bool,
    reporter: &mut Reporter,
) -> Result<()> {
    for oracle in workspace.select(names)? {
        let store = Store::of(workspace, oracle);
        let mut record =
            Record::new(oracle, store.last_run()?.unwrap_or_default(), store.findings()?);
        if let pending @ 1.. = store.pending()?.len() {
            record
                .notes
                .push(format!("{pending} failing input(s) wait for the next run to triage them"));
            reporter.raise(crate::exit::Exit::Open);
        }
        reporter.record(&record, if all { Listing::All } else { Listing::Open });
    }
    Ok(())
}
