//! The commands, one file each.

mod baseline;
mod bisect;
mod build;
mod bundle;
mod campaign;
mod check;
mod corpus;
mod coverage;
mod doctor;
mod export;
mod findings;
mod keep;
mod list;
mod mutants;
mod new;
mod record;
mod report;
mod review;
mod run;
mod show;
mod update;

use anyhow::{Result, ensure};

use crate::cli::{Cli, Command};
use crate::report::{Reporter, shown};
use crate::workspace::Workspace;

pub fn dispatch(cli: &Cli, reporter: &mut Reporter) -> Result<()> {
    if matches!(cli.command, Command::Doctor) {
        return doctor::doctor(&cli.cargo, reporter);
    }
    let workspace = &Workspace::load(cli)?;
    let needs_source = matches!(
        cli.command,
        Command::New { .. }
            | Command::Export(_)
            | Command::Bundle(_)
            | Command::Bisect(_)
            | Command::Coverage(_)
            | Command::Mutants(_)
    );
    ensure!(
        !needs_source || workspace.bundle.is_none(),
        "this is a bundle, and that command needs the workspace"
    );
    if matches!(
        cli.command,
        Command::List | Command::Run(_) | Command::Campaign(_) | Command::Findings { .. }
    ) {
        for folder in workspace.orphans() {
            reporter.warn(&format!(
                "no oracle uses {}: rename it after its oracle, or delete it",
                shown(&folder)
            ));
        }
    }
    match &cli.command {
        Command::New { name, library } => new::new(workspace, name, library.as_deref(), reporter),
        Command::List => list::list(workspace, reporter),
        Command::Build { names, build } => build::build(workspace, names, build, reporter),
        Command::Run(options) => run::run(workspace, options, reporter),
        Command::Check(options) => check::check(workspace, options, reporter),
        Command::Findings { name, all } => {
            findings::findings(workspace, name.as_slice(), *all, reporter)
        }
        Command::Show { id, markdown } => show::show(workspace, id, *markdown, reporter),
        Command::Keep(options) => keep::keep(workspace, options, reporter),
        Command::Review(options) => review::review(workspace, options, reporter),
        Command::Bisect(options) => bisect::bisect(workspace, options, reporter),
        Command::Record(options) => record::record(workspace, options, reporter),
        Command::Update(options) => update::update(workspace, options, reporter),
        Command::Corpus(command) => corpus::corpus(workspace, command, reporter),
        Command::Campaign(options) => campaign::campaign(workspace, options, reporter),
        Command::Merge(options) => campaign::merge(workspace, options, reporter),
        Command::Report { out } => report::report(workspace, out.as_deref(), reporter),
        Command::Bundle(options) => bundle::bundle(workspace, options, reporter),
        Command::Coverage(options) => coverage::coverage(workspace, options, reporter),
        Command::Mutants(options) => mutants::mutants(workspace, options, reporter),
        Command::Baseline(options) => baseline::baseline(workspace, options, reporter),
        Command::Export(options) => export::export(workspace, options, reporter),
        Command::Doctor => unreachable!("it needs no workspace"),
    }
}

/// Refuses a name that could not be one file, in its folder, on every system.
fn check_name(name: &str, punctuation: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || punctuation.contains(c);
    ensure!(
        name.chars().all(allowed)
            && name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && name.len() <= 200,
        "{name:?} cannot be a name: use up to 200 letters, digits and any of `{punctuation}`, \
         starting with a letter or a digit"
    );
    Ok(())
}
