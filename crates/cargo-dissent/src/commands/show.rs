//! `show`: one finding explained, from the store. It builds nothing.

use anyhow::Result;
use serde_json::json;

use crate::cli::Sanitizer;
use crate::report::{BOLD, Reporter, detail, finding_in_full};
use crate::store::{Status, Store};
use crate::workspace::{Workspace, quoted};

pub fn show(
    workspace: &Workspace,
    id: &str,
    markdown: bool,
    reporter: &mut Reporter,
) -> Result<()> {
    let (oracle, finding) = Store::find(workspace, &workspace.oracles, id)?;
    if markdown {
        let text = crate::report::finding_as_markdown(oracle, &finding);
        reporter.say(text.trim_end());
        reporter.field("markdown", text);
        return Ok(());
    }
    let file = Store::of(workspace, oracle).write_reproducer(&finding)?;
    let file = file.to_string_lossy();
    let (title, debug) = match Sanitizer::behind(&finding.example.judgement).is_some()
        || !finding.against.is_empty()
    {
        true => (
            "to judge it again",
            format!("{} {}", detail::check_command(&oracle.label, &finding), quoted(&file)),
        ),
        false => (
            "under a debugger",
            format!(
                "{} --config \"target.'cfg(all())'.runner='rust-gdb --args'\" -- {} {}",
                workspace.test_command(oracle),
                dissent::internal::INPUT_FLAG,
                quoted(&file),
            ),
        ),
    };
    reporter.say(detail::finding(&oracle.label, &finding));
    reporter.say(format_args!("{BOLD}{title}{BOLD:#}\n  {debug}"));
    if !matches!(finding.status, Status::Known(_)) {
        let keep = format!("cargo dissent keep {id} {}", super::keep::suggested_name(&finding));
        let (plain, known) = match finding.against.is_empty() {
            true => ("red until the sides agree", "green until they change"),
            false => ("the old answer is right", "today's answer is right"),
        };
        reporter.say(format_args!("\n{BOLD}Next{BOLD:#}  {keep}                 ({plain})"));
        if finding.is_open() {
            reporter.say(format_args!("  or  {keep} --known REASON  ({known})"));
        }
        if !finding.against.is_empty() {
            reporter.say(format_args!("  or  cargo dissent bisect {id}"));
        }
    }
    let mut entry = finding_in_full(&finding);
    entry["debug_command"] = debug.into();
    reporter.oracle(
        json!({"name": oracle.layout.name, "package": oracle.package, "findings": [entry]}),
    );
    Ok(())
}
