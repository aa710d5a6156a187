//! `coverage`: which lines and regions of the code under test the corpus and the cases reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use dissent::internal::{portable_path, printable};
use serde_json::json;

use crate::campaign;
use crate::cli::Coverage;
use crate::exit::broken;
use crate::gates::llvm::{Llvm, Measured, Share, Summary};
use crate::gates::{Gates, percent, profile, tenths, unreached};
use crate::report::{BOLD, Reporter, grouped, shown};
use crate::store::write_atomically;
use crate::workspace::Workspace;

/// The files and the stretches that are listed.
const LISTED: usize = 10;

fn share(Share { count, covered }: Share) -> f64 {
    percent(covered, count)
}

pub fn coverage(workspace: &Workspace, options: &Coverage, reporter: &mut Reporter) -> Result<()> {
    let (oracles, llvm) =
        (campaign::chosen(workspace, &options.names)?, Llvm::find().map_err(broken)?);
    let (scratch, mut programs, mut profiles, mut files) =
        (tempfile::tempdir()?, Vec::new(), Vec::new(), BTreeSet::new());
    let mut absent =
        workspace.config.coverage.clone().and_then(|it| it.packages).unwrap_or_default();
    for (index, oracle) in oracles.into_iter().enumerate() {
        let folder = scratch.path().join(index.to_string());
        let replayed = profile::replay(workspace, oracle, options.committed, &folder)
            .context(oracle.label.clone())
            .map_err(broken)?;
        absent.retain(|package| replayed.built.compiled.versions(package).is_empty());
        programs.push(replayed.built.compiled.program.clone());
        profiles.push(folder.with_extension("profdata"));
        llvm.merge(&replayed.profiles, &profiles[index]).map_err(broken)?;
        let all = llvm
            .summaries(&Measured { programs: &programs[index..], profile: &profiles[index] })
            .map_err(broken)?;
        files.extend(profile::under_test(workspace, oracle, &replayed.built, &all));
        if replayed.fatal > 0 {
            reporter.warn(&format!(
                "{}: {} input(s) end the process, and do not count",
                oracle.label, replayed.fatal
            ));
        }
        reporter.oracle(json!({"name": oracle.layout.name, "package": oracle.package, "inputs": replayed.inputs}));
    }
    ensure!(
        !files.is_empty(),
        broken(
            "no Rust code is under test: name its `packages` under `[coverage]` in dissent.toml"
        )
    );
    let (profile, listed) = (scratch.path().join("all.profdata"), Vec::from_iter(&files));
    llvm.merge(&profiles, &profile).map_err(broken)?;
    let (measured, dir) = (
        Measured { programs: &programs, profile: &profile },
        options.out.clone().unwrap_or(workspace.state.join("coverage")),
    );
    crate::store::create(&workspace.state)?;
    let lcov = llvm.lcov(&measured, &listed).map_err(broken)?;
    write_atomically(&dir.join("lcov.info"), lcov.as_bytes())?;
    llvm.html(&measured, &listed, &dir).map_err(broken)?;

    let name = |file: &Path| {
        portable_path(
            &path_clean::clean(file)
                .strip_prefix(&workspace.root)
                .unwrap_or(file)
                .to_string_lossy(),
        )
    };
    let summaries = llvm
        .summaries(&measured)
        .map_err(broken)?
        .into_iter()
        .filter(|(file, _)| files.contains(file));
    let summaries = BTreeMap::from_iter(summaries.map(|(file, summary)| (name(&file), summary)));
    let total = |pick: fn(&Summary) -> Share| {
        summaries.values().map(pick).fold(Share::default(), |all, it| Share {
            count: all.count + it.count,
            covered: all.covered + it.covered,
        })
    };
    let (lines, regions) = (total(|it| it.lines), total(|it| it.regions));
    let of = |it: Share| format!("{} of {}", tenths(share(it)), grouped(it.count));
    reporter.say(format_args!(
        "{BOLD}Covered{BOLD:#}  {} lines and {} regions, in {} file(s)",
        of(lines),
        of(regions),
        files.len()
    ));
    list_riskiest(&summaries, reporter);
    let mut stretches =
        unreached::biggest(&lcov, |file| std::fs::read_to_string(file).unwrap_or_default(), LISTED);
    reporter.say(if stretches.is_empty() {
        String::new()
    } else {
        format!("\n{BOLD}biggest unreached code, and the branch that blocks it{BOLD:#}")
    });
    for it in &mut stretches {
        it.file = PathBuf::from(name(&it.file));
        let (place, branch) =
            (format!("{}:{}-{}", it.file.display(), it.first, it.last), printable(&it.source, 90));
        reporter.say(format_args!(
            "  {}, {} line{} with what it calls\n    {}: {branch}",
            printable(place, 200),
            it.weight,
            if it.weight == 1 { "" } else { "s" },
            it.branch
        ));
    }
    reporter.say(format_args!(
        "\n{BOLD}Report{BOLD:#}  {}, and lcov.info beside it",
        shown(&dir.join("index.html"))
    ));
    reporter.field("path", dir.to_string_lossy());
    reporter.field(
        "coverage",
        json!({"lines": lines, "regions": regions, "files": summaries, "unreached": stretches}),
    );

    let (floors, mut gates) =
        (workspace.config.coverage.clone().unwrap_or_default(), Gates::default());
    for package in absent {
        gates.check(false, || {
            format!("`{package}` is to be measured, and none of these oracles has it")
        });
    }
    gates.floor("lines", share(lines), floors.lines);
    gates.floor("regions", share(regions), floors.regions);
    for (file, summary) in &summaries {
        gates.floor(
            file,
            share(summary.lines),
            floors.files.get(file).copied().or(floors.each_file),
        );
    }
    for file in floors.files.keys().filter(|_| options.names.is_empty()) {
        gates.check(summaries.contains_key(file), || {
            format!("{file} has a floor, but is not among the files under test")
        });
    }
    gates.report(reporter);
    Ok(())
}

/// Those with the most regions that no input reaches.
fn list_riskiest(summaries: &BTreeMap<String, Summary>, reporter: &Reporter) {
    let missed = |it: &Summary| it.regions.count - it.regions.covered;
    let mut riskiest = Vec::from_iter(summaries.iter().filter(|(_, it)| missed(it) > 0));
    riskiest.sort_by_key(|(_, it)| std::cmp::Reverse(missed(it)));
    if !riskiest.is_empty() {
        reporter.say(format_args!(
            "\n{BOLD}unreached regions   lines  regions  riskiest files{BOLD:#}"
        ));
    }
    for (file, it) in riskiest.into_iter().take(LISTED) {
        let [lines, regions] = [it.lines, it.regions].map(|it| tenths(share(it)));
        reporter.say(format_args!(
            "{:>17}{lines:>8}{regions:>9}  {}",
            grouped(missed(it)),
            printable(file, 200)
        ));
    }
}
