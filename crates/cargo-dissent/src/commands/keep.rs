//! `keep`: writes a finding as a named case.

use anyhow::{Result, bail, ensure};
use dissent::Verdict;
use dissent::internal::{Case, Expectation, signature, summary};

use crate::build::build;
use crate::cli::Keep;
use crate::exit::broken;
use crate::report::{BOLD, Reporter, shown};
use crate::store::{Status, Store, write_atomically};
use crate::workspace::Workspace;

pub fn keep(workspace: &Workspace, options: &Keep, reporter: &mut Reporter) -> Result<()> {
    let name = options.case.strip_suffix(".toml").unwrap_or(&options.case);
    super::check_name(name, "_-.")?;
    ensure!(
        options.known.as_ref().is_none_or(|it| !it.trim().is_empty()),
        "--known needs a reason"
    );
    let (oracle, mut finding) = Store::find(workspace, &options.id)?;
    let path = oracle.layout.regressions().join(format!("{name}.toml"));
    if path.symlink_metadata().is_ok() && !options.force {
        bail!("{} exists: choose another name, or replace it with --force", shown(&path));
    }

    // The case must hold for the code as it is now, which may not be what was fuzzed.
    let mut session = build(workspace, oracle)?.session(options.limits.into())?;
    let judgement = session.judge(&finding.input).map_err(broken)?;
    if let (Some(then), now) = (&finding.judgement.decoded, &judgement.decoded) {
        ensure!(
            now.as_ref().is_none_or(|now| now == then),
            "the input type has changed, and the finding's bytes no longer decode to {then}\n\
             `cargo dissent run {}` looks for it again",
            oracle.label
        );
    }
    let (expectation, effect) = match (&options.known, judgement.verdict) {
        (_, Verdict::Inconclusive) => {
            bail!("the finding's input is now inconclusive, so it would test nothing")
        }
        (None, Verdict::Agree) => (Expectation::Agreement, "passes: the sides agree now"),
        (None, Verdict::Disagree) => (Expectation::Agreement, "fails until the sides agree"),
        (Some(_), Verdict::Agree) => {
            bail!("the sides agree on this input now: keep it without --known")
        }
        (Some(reason), Verdict::Disagree) => {
            (Expectation::known(reason.clone(), &judgement), "passes until an outcome changes")
        }
    };
    let case = Case {
        name: name.to_owned(),
        path,
        description: options
            .known
            .is_none()
            .then(|| format!("Found as: {}", summary(&finding.judgement))),
        input: finding.input.clone(),
        decoded: judgement.decoded.clone(),
        expectation,
    };
    write_atomically(&case.path, case.to_toml(session.description.form).as_bytes())?;
    finding.status = match options.known {
        _ if signature(&judgement) != finding.signature => Status::Fixed,
        Some(_) => Status::Known(case.name.clone()),
        None if finding.status == Status::Known(case.name.clone()) => Status::Open,
        None => finding.status,
    };
    Store::of(workspace, oracle).save(&mut finding, 0)?;

    let package = if workspace.packages.len() > 1 {
        format!(" -p {}", oracle.package)
    } else {
        String::new()
    };
    let features = oracle.required_features.iter().chain(&workspace.flags.features);
    let features: String = features.map(|feature| format!(" -F '{feature}'")).collect();
    reporter.say(format_args!("Wrote {}, a test that {effect}.", shown(&case.path)));
    reporter.say(format_args!(
        "{BOLD}Next{BOLD:#}  cargo test{package}{features} --test {} {name}",
        oracle.target
    ));
    reporter.field("path", case.path.to_string_lossy());
    Ok(())
}
