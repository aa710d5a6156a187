//! `show`: one finding explained, from the store. It builds nothing.

use anyhow::Result;
use dissent::Kind;
use dissent::internal::{explain, printable};
use serde_json::json;

use crate::report::{BOLD, Reporter, finding_json, grouped, status};
use crate::store::{Status, Store};
use crate::workspace::Workspace;

pub fn show(workspace: &Workspace, id: &str, reporter: &mut Reporter) -> Result<()> {
    let (oracle, finding) = Store::find(workspace, id)?;
    let (hits, plural) = (grouped(finding.hits), if finding.hits == 1 { "" } else { "s" });
    let (label, state, kind) = (&oracle.label, status(&finding), finding.kind);
    reporter.say(format_args!(
        "{BOLD}{}{BOLD:#}: {state} {kind} of {label}, {hits} hit{plural}",
        finding.id
    ));
    match &finding.status {
        Status::Known(case) => {
            reporter.say(format_args!("The case {} pins it.", printable(case, 200)))
        }
        Status::Fixed => reporter.say("It no longer reproduces. This is what it did."),
        Status::Open if kind == Kind::Flaky => {
            reporter.say("This happened once while fuzzing, but not on the same input alone.");
        }
        Status::Open if !finding.shrunk => reporter.say("The next run goes on shrinking it."),
        Status::Open => {}
    }
    reporter.say(format_args!("\n{}\n", explain(&finding.input, finding.form, &finding.judgement)));
    if !matches!(finding.status, Status::Known(_)) {
        let keep = format!("cargo dissent keep {id} CASE");
        reporter.say(format_args!(
            "{BOLD}Next{BOLD:#}  {keep}                 a test that the sides agree"
        ));
        if finding.is_open() {
            reporter.say(format_args!(
                "      {keep} --known REASON  a test that they go on differing like this"
            ));
        }
    }
    let mut entry = finding_json(&finding);
    entry["original"] = hex::encode(&finding.original).into();
    entry["decoded"] = json!(finding.judgement.decoded);
    entry["outcomes"] = json!(finding.judgement.reports);
    reporter.oracle(
        json!({"name": oracle.layout.name, "package": oracle.package, "findings": [entry]}),
    );
    Ok(())
}
