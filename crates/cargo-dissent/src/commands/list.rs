//! `list`: the workspace's oracles.

use anyhow::Result;
use serde_json::json;

use crate::report::{Reporter, shown};
use crate::workspace::{NONE_YET, Workspace};

pub fn list(workspace: &Workspace, reporter: &mut Reporter) -> Result<()> {
    let width = workspace.oracles.iter().map(|oracle| oracle.label.len()).max().unwrap_or(0);
    for oracle in &workspace.oracles {
        reporter.say(format_args!("{:width$}  {}", oracle.label, shown(&oracle.source)));
        let (name, package) = (&oracle.layout.name, &oracle.package);
        reporter.oracle(json!({"name": name, "package": package, "path": oracle.source}));
    }
    if workspace.oracles.is_empty() {
        eprintln!("{NONE_YET}");
    }
    Ok(())
}
