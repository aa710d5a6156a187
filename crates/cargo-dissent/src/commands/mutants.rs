//! `mutants`: how many of cargo-mutants' changes to the code under test the oracles' replay catches.

use std::collections::BTreeSet;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use dissent::internal::printable;
use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{Table, value};

use crate::build::cargo;
use crate::cli::Mutants;
use crate::config::{self, Excuse};
use crate::exit::broken;
use crate::gates::{Gates, percent, tenths};
use crate::report::{BOLD, Reporter};
use crate::workspace::{Oracle, Workspace, has_library};

#[derive(Serialize)]
struct Survivor {
    file: String,
    line: usize,
    mutation: String,
    /// The lines that it changes.
    source: String,
    excuse: Option<String>,
}

/// Without the indentation and line ends, which change no meaning.
fn normalized<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty())).join("\n")
}

pub fn mutants(workspace: &Workspace, options: &Mutants, reporter: &mut Reporter) -> Result<()> {
    let (oracles, settings) = (
        crate::campaign::chosen(workspace, &options.names)?,
        workspace.config.mutants.clone().unwrap_or_default(),
    );
    let is_installed =
        cargo().args(["mutants", "--version"]).output().is_ok_and(|it| it.status.success());
    ensure!(is_installed, broken("this needs cargo-mutants: cargo install --locked cargo-mutants"));
    let outcomes = try_mutants(workspace, &oracles, &settings, options)?;
    let count =
        |summary: &str| outcomes.iter().filter(|it| it["summary"] == summary).count() as u64;
    let (caught, hung, missed, unviable) =
        (count("CaughtMutant"), count("Timeout"), count("MissedMutant"), count("Unviable"));
    let viable = caught + hung + missed;
    ensure!(viable > 0, broken("no mutant could be built and tested, so there is no score"));
    let survivors = outcomes.iter().filter(|it| it["summary"] == "MissedMutant");
    let survivors =
        survivors.map(|it| survivor(workspace, &it["scenario"]["Mutant"], &settings.excused));
    let survivors = survivors
        .collect::<Option<Vec<_>>>()
        .context("cannot read cargo-mutants' results")
        .map_err(broken)?;

    let (score, unexcused) = (
        percent(caught + hung, viable),
        Vec::from_iter(survivors.iter().filter(|it| it.excuse.is_none())),
    );
    reporter.say(format_args!(
        "{BOLD}Score{BOLD:#}  {}: {} of {viable} mutants caught, {hung} of them by a hang. {} survive, and {} more are excused.",
        tenths(score), caught + hung, unexcused.len(), survivors.len() - unexcused.len(),
    ));
    for Survivor { file, line, mutation, excuse, .. } in &survivors {
        let excuse =
            excuse.as_ref().map_or(String::new(), |reason| format!(" (excused: {reason})"));
        reporter.say(format_args!(
            "  {}",
            printable(format_args!("{file}:{line}: {mutation}{excuse}"), 300)
        ));
    }
    if let Some(Survivor { file, mutation, source, .. }) =
        unexcused.iter().min_by_key(|it| it.source.len())
    {
        let keys = [("file", &**file), ("mutation", mutation), ("source", source), ("reason", "")];
        let table = Table::from_iter(keys.map(|(key, text)| (key, value(text))));
        reporter.say(format_args!("\nAdd a case that catches one or, if it changes nothing, excuse it in dissent.toml:\n[[mutants.excused]]\n{table}"));
    }
    reporter.field("mutants", json!({"score": score, "caught": caught + hung, "hung": hung, "unviable": unviable, "survivors": survivors}));

    let mut gates = Gates::default();
    gates.floor("the score", score, settings.score);
    if let Some(most) = settings.survivors {
        gates.check(unexcused.len() <= most, || {
            format!("{} survivors have no excuse, and {most} may", unexcused.len())
        });
    }
    for Excuse { file, mutation, source, .. } in &settings.excused {
        let text = std::fs::read_to_string(workspace.root.join(file)).unwrap_or_default();
        let is_there = format!("\n{}\n", normalized(text.lines()))
            .contains(&format!("\n{}\n", normalized(source.lines())));
        gates.check(is_there, || {
            format!("the excuse for `{mutation}` is of source that {file} no longer has")
        });
    }
    gates.report(reporter);
    Ok(())
}

fn survivor(workspace: &Workspace, mutant: &Value, excuses: &[Excuse]) -> Option<Survivor> {
    let file = mutant["file"].as_str()?.to_owned();
    let mutation = mutant["name"].as_str()?.strip_prefix(&file)?.split_once(": ")?.1.to_owned();
    let [line, last] =
        ["start", "end"].map(|end| mutant["span"][end]["line"].as_u64().unwrap_or(1) as usize);
    let source = normalized(
        std::fs::read_to_string(workspace.root.join(&file)).ok()?.lines().take(last).skip(line - 1),
    );
    let is_it = |it: &&Excuse| {
        (&it.file, &it.mutation, &normalized(it.source.lines())) == (&file, &mutation, &source)
    };
    let excuse = excuses.iter().find(is_it).map(|it| it.reason.clone());
    Some(Survivor { file, line, mutation, source, excuse })
}

/// The workspace's libraries that the oracles are in or depend on directly.
fn own_libraries(workspace: &Workspace, oracles: &[&Oracle]) -> Vec<String> {
    let packages = oracles.iter().map(|oracle| workspace.package(oracle));
    let names = packages.flat_map(|package| {
        let local = package
            .dependencies
            .iter()
            .filter(|it| it.path.as_ref().is_some_and(|path| path.starts_with(&workspace.root)));
        local
            .map(|it| it.name.clone())
            .chain(has_library(package).then(|| package.name.to_string()))
    });
    BTreeSet::from_iter(names.filter(|name| name != "dissent")).into_iter().collect()
}

/// Runs cargo-mutants, and returns its outcome for each mutant.
fn try_mutants(
    workspace: &Workspace,
    oracles: &[&Oracle],
    settings: &config::Mutants,
    options: &Mutants,
) -> Result<Vec<Value>> {
    let packages = settings.packages.clone().unwrap_or_else(|| own_libraries(workspace, oracles));
    ensure!(
        !packages.is_empty(),
        "cargo-mutants changes only a workspace's own libraries, and these oracles test none"
    );
    let mut tested = BTreeSet::from_iter(oracles.iter().map(|it| &it.package));
    let mut selection =
        BTreeSet::from_iter(oracles.iter().map(|it| format!("--test={}", it.target)));
    if options.with_tests {
        tested.extend(&packages);
        selection.extend(["--lib", "--tests"].map(str::to_owned));
    }
    selection.extend(oracles.iter().flat_map(|oracle| workspace.feature_flags(oracle)));
    // Its first run, of the code as it is, would otherwise be of the mutated packages alone.
    selection.extend(
        tested.iter().filter(|it| !packages.contains(it)).map(|it| format!("--package={it}")),
    );

    crate::store::create(&workspace.state)?;
    let results = workspace.state.join("mutants.out/outcomes.json");
    crate::store::remove_if_present(&results)?;
    let mut command = cargo();
    command.args(["mutants", "--gitignore=true"]);
    command.arg("--dir").arg(&workspace.root).arg("--output").arg(&workspace.state);
    command
        .args(packages.iter().map(|it| format!("--package={it}")))
        .args(tested.iter().map(|it| format!("--test-package={it}")));
    command.args(settings.files.iter().map(|it| format!("--file={it}")));
    command.args(
        selection.iter().chain(&workspace.flags.common()).map(|it| format!("--cargo-arg={it}")),
    );
    // Within its copy of the workspace, or a mutant would be left in the user's builds.
    command
        .args(&options.arguments)
        .env("CARGO_TARGET_DIR", "target")
        .stdout(Stdio::from(std::io::stderr()));
    // It exits with 2 for survivors, with 3 for hangs, and with 4 if the first run fails.
    let code = command.status()?.code();
    ensure!(
        code != Some(4),
        broken(
            "the tests fail as the code is, in a copy without what git ignores, so they can say nothing of a mutant"
        )
    );
    ensure!(matches!(code, Some(0 | 2 | 3)), broken("cargo-mutants failed; its message is above"));
    let Ok(results) = std::fs::read(results) else { return Ok(Vec::new()) };
    Ok(serde_json::from_value(serde_json::from_slice::<Value>(&results)?["outcomes"].take())?)
}
