//! `build`: what `run` needs, and no more.

use anyhow::Result;
use serde_json::json;

use crate::report::Reporter;
use crate::workspace::Workspace;

pub fn build(workspace: &Workspace, names: &[String], reporter: &mut Reporter) -> Result<()> {
    for oracle in workspace.select(names)? {
        let built = crate::build::build(workspace, oracle);
        match built.and_then(|built| built.literals().map(|_| built.program)) {
            Ok(program) => {
                reporter.say(format_args!("{}: built", oracle.label));
                let (name, package) = (&oracle.layout.name, &oracle.package);
                reporter.oracle(json!({"name": name, "package": package, "executable": program}));
            }
            Err(error) => reporter.failed(oracle, error),
        }
    }
    Ok(())
}
