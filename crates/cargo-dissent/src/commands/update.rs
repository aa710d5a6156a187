//! `update`: brings known cases and goldens into line with what the sides do today.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dissent::internal::protocol::Description;
use dissent::internal::{Case, Expectation, Form, Setting, Wanted, printable};
use dissent::{Judgement, Verdict};
use toml_edit::{DocumentMut, Item, TableLike, value};

use crate::build::OnDemand;
use crate::cli::{Sanitizer, Update};
use crate::exit::{Exit, broken};
use crate::manifest::edit_toml;
use crate::report::Reporter;
use crate::seeds;
use crate::workspace::Workspace;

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
        let (mut ready, mut updated, mut form) = (OnDemand::default(), Vec::new(), Form::Bytes);
        let mut by_file = BTreeMap::<&Path, Vec<(&Case, Case)>>::new();
        for case in &cases {
            let (_, session) = ready.get(
                workspace,
                oracle,
                sanitizer(case),
                workspace.limits(oracle, options.limits),
            )?;
            let judgement = session.judge_case(case).map_err(broken)?;
            let Err(why) = case.check(&judgement) else { continue };
            let (label, name) = (&oracle.label, printable(&case.name, 200));
            let new = today(case, &judgement, &session.description, options.decoded);
            reporter.raise(if new.check(&judgement).is_ok() { Exit::Clean } else { Exit::Open });
            if new == *case {
                let why = printable(why.lines().next().unwrap_or_default(), 200);
                reporter.say(format_args!("{label}: left {name}, which fails: {why}"));
                continue;
            }
            let what = match new.expectation {
                Expectation::Agreement => "now expects agreement",
                _ => "has today's outcomes",
            };
            reporter.say(format_args!("{label}: {name} {what}"));
            updated.push(case.name.as_str());
            by_file.entry(&case.path).or_default().push((case, new));
            form = session.description.form;
        }
        by_file
            .iter()
            .try_for_each(|(path, changes)| edit_toml(path, |file| rewrite(file, changes, form)))?;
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

/// The case as it should be now. One that expects agreement or a chosen result never comes to
/// expect less.
fn today(case: &Case, judgement: &Judgement, oracle: &Description, accept_decoded: bool) -> Case {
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
        (Expectation::Gives(old), _) if old.is_golden => Expectation::Gives(
            Wanted::golden(judgement, oracle.any_error_agrees).unwrap_or(old.clone()),
        ),
        (other, _) => other.clone(),
    };
    new
}

/// Changes only the keys that differ, so that comments and the other cases stay as they are.
fn rewrite(file: &mut DocumentMut, changes: &[(&Case, Case)], form: Form) -> Result<()> {
    if !file.contains_key("case") {
        return changes
            .iter()
            .try_for_each(|(old, new)| rewrite_case(file.as_table_mut(), old, new, form));
    }
    let list = std::mem::take(&mut file["case"]).into_array_of_tables();
    file["case"] = list.ok().context("`case` is not a list")?.into();
    let tables = file["case"].as_array_of_tables_mut().into_iter().flat_map(|list| list.iter_mut());
    let mut by_name: HashMap<_, _> =
        tables.filter_map(|it| Some((it.get("name")?.as_str()?.to_owned(), it))).collect();
    for (old, new) in changes {
        let mut ends = old.name.match_indices("::").map(|(at, _)| &old.name[at + 2..]);
        let table = ends
            .find_map(|name| by_name.remove(name))
            .context("a case is no longer in its file")?;
        rewrite_case(table, old, new, form)?;
    }
    Ok(())
}

fn rewrite_case(table: &mut dyn TableLike, old: &Case, new: &Case, form: Form) -> Result<()> {
    let written: DocumentMut = new.to_toml(form).parse()?;
    // Into the old entry, which has the comment above it.
    let mut set = |key: &str| *table.entry(key).or_insert(Item::None) = written[key].clone();
    if new.decoded != old.decoded {
        set("decoded");
    }
    match (&old.expectation, &new.expectation) {
        (old, new) if old == new => return Ok(()),
        (_, Expectation::Gives(_)) => set("golden"),
        (Expectation::Known { reason, .. }, Expectation::Agreement) => {
            table.entry("description").or_insert(value(format!("Once known: {reason}")));
            table.remove("known");
        }
        (_, Expectation::Agreement) => drop(table.remove("rule")),
        (_, Expectation::Known { .. } | Expectation::Rule(_)) => {}
    }
    let Some(today) = written.get("outcomes").and_then(Item::as_table) else {
        table.remove("outcomes");
        return Ok(());
    };
    let outcomes = table.entry("outcomes").or_insert(toml_edit::table());
    let outcomes = outcomes.as_table_like_mut().context("`outcomes` is not a table")?;
    outcomes.clear();
    today.iter().for_each(|(side, outcome)| drop(outcomes.insert(side, outcome.clone())));
    Ok(())
}
