//! `build`: what `run` needs, and no more.

use anyhow::Result;
use serde_json::json;

use crate::against::Against;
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
    let (oracles, flags) =
        (crate::campaign::chosen(workspace, names)?, &flags.or(&workspace.config));
    let against = Against::parse(&flags.against, workspace)?;
    engines::prepare(flags.engine.unwrap_or_default(), &workspace.flags, reporter)?;
    for oracle in oracles {
        match Builds::new(workspace, oracle, flags, against.as_ref(), reporter) {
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
