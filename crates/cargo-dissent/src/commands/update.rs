//! `update`: brings known cases into line with what the sides do today.

use anyhow::{Context, Result, ensure};
use dissent::internal::{Case, Expectation, Form, Setting, printable};
use dissent::{Judgement, Verdict};
use toml_edit::{Item, TableLike, value};

use crate::build::OnDemand;
use crate::cli::{Sanitizer, Update};
use crate::exit::{Exit, broken};
use crate::report::Reporter;
use crate::seeds;
use crate::workspace::{Workspace, edit_toml};

pub fn update(workspace: &Workspace, options: &Update, reporter: &mut Reporter) -> Result<()> {
    for oracle in workspace.select(options.name.as_slice())? {
        let mut cases = seeds::cases(&oracle.layout)?;
        let is = |case: &Case, name: &String| {
            case.name == *name || case.name.starts_with(&format!("{name}::"))
        };
        for name in &options.cases {
            ensure!(
                cases.iter().any(|case| is(case, name)),
                "{} has no case `{name}`",
                oracle.label
            );
        }
        cases.retain(|case| {
            options.cases.is_empty() || options.cases.iter().any(|name| is(case, name))
        });
        if cases.is_empty() {
            continue;
        }
        let sanitizer = |case: &Case| {
            (case.needs == Some(Setting::AddressSanitizer)).then_some(Sanitizer::Address)
        };
        cases.sort_by_key(|case| sanitizer(case).is_some());
        let (mut ready, mut updated) = (OnDemand::default(), Vec::new());
        for case in &cases {
            let (_, session) =
                ready.get(workspace, oracle, sanitizer(case), options.limits.into())?;
            let judgement = session.judge_case(case).map_err(broken)?;
            let Err(why) = case.check(&judgement) else { continue };
            let (label, name) = (&oracle.label, printable(&case.name, 200));
            let new = today(case, &judgement, options.decoded);
            if new.check(&judgement).is_err() && new == *case {
                let why = printable(why.lines().next().unwrap_or_default(), 200);
                reporter.say(format_args!("{label}: left {name}, which fails: {why}"));
            } else {
                rewrite(case, &new, session.description.form)?;
                let what = if new.expectation == Expectation::Agreement {
                    "now expects agreement"
                } else {
                    "has today's outcomes"
                };
                reporter.say(format_args!("{label}: {name} {what}"));
                updated.push(case.name.as_str());
            }
            reporter.raise(if new.check(&judgement).is_ok() { Exit::Clean } else { Exit::Open });
        }
        reporter.say(format_args!(
            "{}: updated {} of {} cases.",
            oracle.label,
            updated.len(),
            cases.len()
        ));
        reporter.oracle(serde_json::json!({"name": oracle.layout.name, "package": oracle.package, "updated": updated}));
    }
    Ok(())
}

/// The case as it should be now. One that expects agreement never comes to expect less.
fn today(case: &Case, judgement: &Judgement, accept_decoded: bool) -> Case {
    let mut new = case.clone();
    if case.decoded.is_some() && case.decoded != judgement.decoded {
        if !accept_decoded || judgement.decoded.is_none() {
            return new;
        }
        new.decoded.clone_from(&judgement.decoded);
    }
    new.expectation = match (&case.expectation, judgement.verdict) {
        (Expectation::Known { reason, .. }, Verdict::Disagree) => {
            Expectation::known(reason.clone(), judgement)
        }
        (Expectation::Known { .. } | Expectation::Rule(_), Verdict::Agree)
            if judgement.rules.is_empty() =>
        {
            Expectation::Agreement
        }
        (other, _) => other.clone(),
    };
    new
}

/// Changes only the keys that differ, so that comments and the other cases stay as they are.
fn rewrite(old: &Case, new: &Case, form: Form) -> Result<()> {
    let written: toml_edit::DocumentMut = new.to_toml(form).parse()?;
    edit_toml(&old.path, |file| {
        let is_it = |table: &&mut dyn TableLike| {
            table
                .get("name")
                .and_then(Item::as_str)
                .is_some_and(|name| old.name.ends_with(&format!("::{name}")))
        };
        let table: &mut dyn TableLike = match file.contains_key("case") {
            false => file.as_table_mut(),
            true => {
                let list = &mut file["case"];
                *list = Item::ArrayOfTables(
                    std::mem::take(list)
                        .into_array_of_tables()
                        .ok()
                        .context("`case` is not a list")?,
                );
                let tables =
                    list.as_array_of_tables_mut().into_iter().flat_map(|list| list.iter_mut());
                tables
                    .map(|table| table as &mut dyn TableLike)
                    .find(is_it)
                    .context("the case is no longer in its file")?
            }
        };
        if new.decoded != old.decoded {
            table.insert("decoded", written["decoded"].clone());
        }
        match (&old.expectation, &new.expectation) {
            (_, Expectation::Known { .. }) => {
                let outcomes = table
                    .get_mut("outcomes")
                    .and_then(Item::as_table_like_mut)
                    .context("`outcomes` is not a table")?;
                outcomes.clear();
                for (side, outcome) in written["outcomes"].as_table().into_iter().flatten() {
                    outcomes.insert(side, outcome.clone());
                }
            }
            (Expectation::Known { reason, .. }, _) => {
                table.entry("description").or_insert(value(format!("Once known: {reason}")));
                table.remove("known");
                table.remove("outcomes");
            }
            (_, Expectation::Agreement) => drop(table.remove("rule")),
            (_, Expectation::Rule(_)) => {}
        }
        Ok(())
    })
}
