//! `bundle`: builds the oracles into a folder for machines that have no Rust.

use anyhow::{Result, ensure};

use crate::build::Builds;
use crate::bundle::Packer;
use crate::campaign;
use crate::cli::{self, BuildFlags, LimitFlags};
use crate::report::{BOLD, Reporter, shown};
use crate::workspace::{Workspace, quoted};

pub fn bundle(workspace: &Workspace, options: &cli::Bundle, reporter: &mut Reporter) -> Result<()> {
    let (oracles, flags) =
        (campaign::chosen(workspace, &options.names)?, BuildFlags::default().or(&workspace.config));
    let mut packer = Packer::new(workspace, &options.dir)?;
    for path in workspace.config.bundle.iter().flatten().map(|path| workspace.root.join(path)) {
        ensure!(
            path.exists(),
            "`bundle` in the settings names {}, which does not exist",
            shown(&path)
        );
        packer.copy(&path)?;
    }
    for oracle in oracles {
        match Builds::new(workspace, oracle, &flags, None, reporter) {
            Ok(builds) => {
                let builds = builds.expect("there is no old build");
                packer.add(oracle, Some((&builds, [flags.sanitizer, flags.sanitize_corpus])))?;
                // Not a whole session, since its programs may be only on the other machines.
                let launch = builds.fuzzed.launch(workspace.limits(oracle, LimitFlags::default()));
                if let Some(path) = dissent::internal::Session::start(launch)?.description.fixtures
                {
                    packer.copy(&oracle.manifest.with_file_name(path))?;
                }
                reporter.oracle(
                    serde_json::json!({"name": oracle.layout.name, "package": oracle.package}),
                );
            }
            Err(error) => {
                packer.add(oracle, None)?;
                reporter.failed(oracle, error);
            }
        }
    }
    let command = shown(&packer.finish()?);
    reporter.field("path", options.dir.to_string_lossy());
    reporter.say(format_args!(
        "Wrote {}.\n{BOLD}Next{BOLD:#}  {} campaign",
        shown(&options.dir),
        quoted(&command)
    ));
    Ok(())
}
