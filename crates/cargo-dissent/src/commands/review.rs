//! `review`: walks through the open findings, keeping each, keeping it as known, or skipping it.

use std::io::Write;

use anyhow::{Result, ensure};

use serde_json::json;

use super::keep::{Request, suggested_name};
use crate::build::OnDemand;
use crate::cli::{Review, Sanitizer};
use crate::exit::Exit;
use crate::report::{BOLD, Reporter, detail, finding_json};
use crate::seeds;
use crate::store::{Finding, Row, Store};
use crate::workspace::{Oracle, Workspace};

enum Choice {
    Keep(Request),
    Skip,
    Quit,
}

pub fn review(workspace: &Workspace, options: &Review, reporter: &mut Reporter) -> Result<()> {
    let oracles = workspace.select(options.name.as_slice())?;
    // Every id is checked before anything is written.
    let named = |pairs: &[(String, Option<String>)]| -> Result<Vec<_>> {
        pairs
            .iter()
            .map(|(id, text)| {
                Ok((Store::find(workspace, oracles.iter().copied(), id)?.1.id, text.clone()))
            })
            .collect()
    };
    let script = Script {
        keep: named(&options.keep)?,
        known: named(&options.known)?,
        skip: named(&options.skip)?,
        options,
    };
    ensure!(script.known.iter().all(|(_, reason)| reason.is_some()), "--known takes ID=REASON");
    let scripted = options.keep_all
        || options.known_all.is_some()
        || script.keep.len() + script.known.len() + script.skip.len() > 0;
    let mut quit = false;
    for oracle in oracles {
        let (store, cases) = (Store::of(workspace, oracle), seeds::cases(&oracle.layout)?);
        let mut findings = Row::rank(store.rows()?);
        findings.retain(Row::is_open);
        let mut findings =
            findings.iter().map(|row| store.finding(&row.id)).collect::<Result<Vec<_>>>()?;
        let total = findings.len();
        let (mut ready, mut entries) = (OnDemand::default(), Vec::new());
        for (position, finding) in findings.iter_mut().enumerate() {
            let name = free_name(oracle, finding);
            let choice = match cases.iter().any(|case| case.input == finding.example.input) {
                kept if scripted => script.choose(oracle, finding, &name, kept)?,
                kept if kept || quit || reporter.is_json() => Choice::Skip,
                _ => {
                    reporter.say(format_args!(
                        "\n[{} of {total}] {}\n",
                        position + 1,
                        detail::finding(&oracle.label, finding)
                    ));
                    ask(oracle, &name)?
                }
            };
            quit |= matches!(choice, Choice::Quit);
            let mut path = None;
            if let Choice::Keep(request) = choice {
                let sanitizer = Sanitizer::behind(&finding.example.judgement);
                let (built, session) = ready.get(
                    workspace,
                    oracle,
                    sanitizer,
                    workspace.limits(oracle, options.limits),
                )?;
                request.write(built, session, &store, finding, reporter)?;
                path = Some(request.path);
            }
            let mut entry = finding_json(&Row::from(&*finding));
            (entry["suggested_name"], entry["path"]) = (json!(name), json!(path));
            entries.push(entry);
        }
        let open = findings.iter().filter(|finding| finding.is_open()).count();
        reporter.say(format_args!(
            "{BOLD}{}{BOLD:#}: {open} of {total} findings are still open.",
            oracle.label
        ));
        reporter.raise(if open > 0 { Exit::Open } else { Exit::Clean });
        reporter.oracle(
            json!({"name": oracle.layout.name, "package": oracle.package, "findings": entries}),
        );
    }
    Ok(())
}

/// The suggested name, with a number if a case has it already.
fn free_name(oracle: &Oracle, finding: &Finding) -> String {
    let name = suggested_name(finding);
    let mut names =
        [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    names
        .find(|name| !oracle.layout.regressions().join(format!("{name}.toml")).exists())
        .expect("there is always another number")
}

/// The choices from the flags, by full id.
struct Script<'a> {
    keep: Vec<(String, Option<String>)>,
    known: Vec<(String, Option<String>)>,
    skip: Vec<(String, Option<String>)>,
    options: &'a Review,
}

impl Script<'_> {
    fn choose(
        &self,
        oracle: &Oracle,
        finding: &Finding,
        suggested: &str,
        has_case: bool,
    ) -> Result<Choice> {
        let given = |list: &[(String, Option<String>)]| {
            list.iter().find(|(id, _)| *id == finding.id).map(|it| it.1.clone())
        };
        let (keep, known) = (given(&self.keep), given(&self.known).flatten());
        let reason = match (&keep, known) {
            _ if given(&self.skip).is_some() => return Ok(Choice::Skip),
            (Some(_), reason) | (None, reason @ Some(_)) => reason,
            _ if has_case || !self.options.keep_all && self.options.known_all.is_none() => {
                return Ok(Choice::Skip);
            }
            _ => self.options.known_all.clone(),
        };
        Request::new(
            oracle,
            keep.flatten().as_deref().unwrap_or(suggested),
            reason.as_deref(),
            false,
        )
        .map(Choice::Keep)
    }
}

fn ask(oracle: &Oracle, suggested: &str) -> Result<Choice> {
    loop {
        let Some(answer) = prompt("[k]eep as a failing test, keep as k[n]own, [s]kip, [q]uit: ")?
        else {
            return Ok(Choice::Quit);
        };
        let known = match answer.to_lowercase().as_str() {
            "k" | "keep" => false,
            "n" | "known" => true,
            "s" | "skip" | "" => return Ok(Choice::Skip),
            "q" | "quit" => return Ok(Choice::Quit),
            _ => continue,
        };
        let Some(name) = prompt(&format!("name [{suggested}]: "))? else { return Ok(Choice::Quit) };
        let reason = if known { Some(prompt("reason: ")?.unwrap_or_default()) } else { None };
        match Request::new(
            oracle,
            if name.is_empty() { suggested } else { &name },
            reason.as_deref(),
            false,
        ) {
            Ok(request) => return Ok(Choice::Keep(request)),
            Err(error) => eprintln!("{error}"),
        }
    }
}

/// A line from standard input, or `None` at its end.
fn prompt(question: &str) -> Result<Option<String>> {
    write!(std::io::stdout(), "{question}")?;
    std::io::stdout().flush()?;
    Ok(std::io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}
