//! `build`: what `run` needs, and no more.

use anyhow::Result;
use serde_json::json;

use crate::baseline::Baseline;
use crate::build::Builds;
use crate::cli::BuildFlags;
use crate::engines;
use crate::report::Reporter;
use crate::workspace::Workspace;

pub fn build(
    workspace: &Workspace,
    names: &[String],
    flags: &BuildFlags,
    reporter: &mut Reporter,
) -> Result<()> {
    let oracles = workspace.select(names)?;
    let baseline = Baseline::parse(&flags.against, workspace)?;
    engines::prepare(flags.engine, &workspace.flags, reporter)?;
    for oracle in oracles {
        match Builds::new(workspace, oracle, flags, baseline.as_ref(), reporter) {
            Ok(builds) => {
                let program = builds.map(|builds| builds.fuzzed.compiled.program);
                reporter.say(format_args!("{}: built", oracle.label));
                let (name, package) = (&oracle.layout.name, &oracle.package);
                reporter.oracle(json!({"name": name, "package": package, "executable": program}));
            }
            Err(error) => reporter.failed(oracle, error),
        }
    }
    Ok(())
}
