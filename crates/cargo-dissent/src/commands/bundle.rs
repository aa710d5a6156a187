//! `bundle`: builds the oracles into a folder for machines that have no Rust.

use anyhow::{Result, ensure};

use crate::build::Builds;
use crate::bundle::Packer;
use crate::campaign;
use crate::cli::{self, BuildFlags, LimitFlags};
use crate::exit::broken;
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
        let prepared = Builds::new(workspace, oracle, &flags, None, reporter).and_then(|builds| {
            let builds = builds.expect("there is no old build");
            // Not a whole session, since its programs may be only on the other machines.
            let launch = builds.fuzzed.launch(workspace.limits(oracle, LimitFlags::default()));
            let session = dissent::internal::Session::start(launch).map_err(broken)?;
            if let Some(path) = &session.description.fixtures {
                packer.copy(&oracle.manifest.with_file_name(path))?;
            }
            Ok(builds)
        });
        match prepared {
            Ok(builds) => {
                packer.add(oracle, Some((&builds, [flags.sanitizer, flags.sanitize_corpus])))?;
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
