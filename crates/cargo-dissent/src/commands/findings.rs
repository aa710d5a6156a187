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
        let mut record = Record::new(oracle, store.last_run()?.unwrap_or_default(), store.rows()?);
        record.untriaged = store.pending()?.len();
        reporter.record(&record, if all { Listing::All } else { Listing::Open });
    }
    Ok(())
}
