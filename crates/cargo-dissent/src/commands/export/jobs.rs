//! `export --jobs`: job files that run a campaign in shards on a scheduler. They are the user's to
//! change, so none is ever replaced.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cli::{Export, Scheduler};
use crate::exit::Exit;
use crate::report::{Reporter, shown};
use crate::store::write_atomically;
use crate::workspace::{Workspace, quoted};

/// Where each file goes from the workspace's root, and its text.
fn files(scheduler: Scheduler) -> &'static [(&'static str, &'static str)] {
    match scheduler {
        Scheduler::Github => &[
            (".github/workflows/dissent-nightly.yml", include_str!("jobs/nightly.yml")),
            (".github/workflows/dissent-behaviour.yml", include_str!("jobs/behaviour.yml")),
        ],
        Scheduler::Gitlab => &[("ci/dissent.gitlab-ci.yml", include_str!("jobs/gitlab.yml"))],
        Scheduler::Slurm => &[("ci/dissent-slurm.sh", include_str!("jobs/slurm.sh"))],
        Scheduler::Kubernetes => {
            &[("ci/dissent-kubernetes.yml", include_str!("jobs/kubernetes.yml"))]
        }
    }
}

/// The command that installs this one, from where it came.
fn install_command(workspace: &Workspace, reporter: &mut Reporter) -> Result<String> {
    let source = crate::commands::new::own_source()?;
    let flag = |(key, value): (&str, &toml_edit::Value)| {
        format!(" --{key} {}", quoted(value.as_str().unwrap_or_default()))
    };
    let Some(library) = source.get("path").and_then(|path| path.as_str()) else {
        return Ok(format!(
            "cargo install --locked{} cargo-dissent",
            String::from_iter(source.iter().map(flag))
        ));
    };
    let command = Path::new(library).with_file_name("cargo-dissent");
    let path = command.strip_prefix(&workspace.root).unwrap_or(&command);
    if path.is_absolute() {
        reporter.warn(&format!("a job that installs the command takes it from {}: change that to a place that it can reach", shown(path)));
    }
    Ok(format!("cargo install --locked --path {}", quoted(&path.to_string_lossy())))
}

pub(super) fn export(
    workspace: &Workspace,
    options: &Export,
    reporter: &mut Reporter,
) -> Result<()> {
    let (install, mut changed) = (install_command(workspace, reporter)?, Vec::new());
    for (place, template) in options.jobs.iter().flat_map(|&scheduler| files(scheduler)) {
        let name = Path::new(place).file_name().unwrap_or_default();
        let path = options.out.as_ref().map_or(workspace.root.join(place), |dir| dir.join(name));
        let text = template.replace("INSTALL_DISSENT", &install);
        if std::fs::read_to_string(&path).is_ok_and(|old| old.replace("\r\n", "\n") == text) {
            continue;
        }
        ensure!(
            options.check || !path.exists(),
            "{} has been changed, so it stays: move it away, or use --out",
            shown(&path)
        );
        changed.push((path, text));
    }
    for (path, text) in &changed {
        if options.check {
            reporter.say(format_args!("{} is not what an export writes.", shown(path)));
            reporter.raise(Exit::Open);
        } else {
            write_atomically(path, text.as_bytes())?;
            reporter.say(format_args!("Wrote {}. Its first lines say what to set.", shown(path)));
        }
    }
    if changed.is_empty() {
        reporter.say("The job files are up to date.");
    }
    reporter.field("changed", Vec::from_iter(changed.iter().map(|(path, _)| shown(path))));
    Ok(())
}
