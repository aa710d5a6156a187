//! `export`: writes a package in which cargo-fuzz, cargo-afl, cargo-hfuzz and cargo-bolero run the
//! oracles without this command.

mod jobs;
mod manifest;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use dissent::internal::files_if_any;

use crate::cli::Export;
use crate::exit::Exit;
use crate::report::{BOLD, Reporter, shown};
use crate::store::write_atomically;
use crate::workspace::{Oracle, Workspace, has_library, quoted};

/// In the first line of every file that may be replaced.
const MARK: &str = "Written by `cargo dissent export`, which replaces any change.";
const TARGET: &str = include_str!("export/target.rs.txt");
const FRONT_END: &str = include_str!("export/front_end.rs.txt");
const BOLERO_TEST: &str = include_str!("export/bolero.rs.txt");
const BUILD_SCRIPT: &str = include_str!("export/build.rs.txt");
const IGNORED: &str = "/target\n/corpus\n/artifacts\n/coverage\n/out\n/hfuzz_*\n/__fuzz__\n";

/// An oracle as the exported package names it.
struct Target<'a> {
    oracle: &'a Oracle,
    name: String,
}

pub fn export(workspace: &Workspace, options: &Export, reporter: &mut Reporter) -> Result<()> {
    if !options.jobs.is_empty() {
        return jobs::export(workspace, options, reporter);
    }
    let dir = absolute(options.out.as_ref().unwrap_or(&workspace.root.join("fuzz")))?;
    let oracles = workspace.unskipped(&options.names)?.into_iter();
    let targets =
        Vec::from_iter(oracles.map(|it| Target { oracle: it, name: it.label.replace('/', "-") }));
    let files = files(workspace, &targets, &dir)?;

    // A checkout may have changed the line ends.
    let read = |path: &Path| std::fs::read_to_string(path).ok().map(|it| it.replace("\r\n", "\n"));
    let is_ours = |path: &Path| {
        read(path).is_some_and(|it| it.lines().next().is_some_and(|it| it.ends_with(MARK)))
    };
    // The manifest says most about whose folder it is.
    let manifest = dir.join("Cargo.toml");
    if let Some(path) =
        [&manifest].into_iter().chain(files.keys()).find(|path| path.exists() && !is_ours(path))
    {
        bail!(
            "{} is not from an export, so it stays: choose another folder with --out",
            shown(path)
        );
    }
    let mut unwanted = files_if_any(&dir.join("fuzz_targets"))?;
    unwanted.retain(|path| !files.contains_key(path) && is_ours(path));
    let outdated =
        Vec::from_iter(files.iter().filter(|(path, text)| read(path).as_ref() != Some(text)));
    let changed =
        Vec::from_iter(outdated.iter().map(|(path, _)| *path).chain(&unwanted).map(|it| shown(it)));
    reporter.field("path", dir.to_string_lossy());
    reporter.field("changed", changed.clone());
    for Target { oracle, name } in &targets {
        reporter.oracle(serde_json::json!({"name": oracle.layout.name, "package": oracle.package, "target": name}));
    }
    if options.check {
        if changed.is_empty() {
            reporter.say(format_args!("{} is up to date.", shown(&dir)));
        } else {
            reporter.say(format_args!(
                "Out of date, until it is exported again: {}",
                changed.join(", ")
            ));
            reporter.raise(Exit::Open);
        }
        return Ok(());
    }

    for package in targets.iter().map(|target| workspace.package(target.oracle)) {
        if !has_library(package) && package.targets.iter().any(|it| it.is_custom_build()) {
            reporter.warn(&format!("{} has no library, so nothing that its build script makes is linked: declare that in src/lib.rs", package.name));
        }
    }
    outdated.iter().try_for_each(|(path, text)| write_atomically(path, text.as_bytes()))?;
    unwanted.iter().try_for_each(fs_err::remove_file)?;
    // So that it starts from the releases that the workspace tests.
    let (lock, own_lock) = (workspace.root.join("Cargo.lock"), dir.join("Cargo.lock"));
    if lock.exists() && !own_lock.exists() {
        write_atomically(&own_lock, &fs_err::read(lock)?)?;
    }
    let names = Vec::from_iter(targets.iter().map(|target| target.name.as_str()));
    reporter.say(format_args!("Wrote {}, with a target for {}.", shown(&dir), names.join(", ")));
    let elsewhere = match dir == workspace.root.join("fuzz") {
        true => String::new(),
        false => format!(" --fuzz-dir {}", quoted(&shown(&dir))),
    };
    reporter
        .say(format_args!("{BOLD}Next{BOLD:#}  cargo fuzz run -s none{elsewhere} {}", names[0]));
    Ok(())
}

/// Without any `..`, so that other paths can be made relative to it.
fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(path_clean::clean(std::path::absolute(path)?))
}

/// A path as a file in `dir` should name it: relative, if it moves with the workspace.
fn reference(workspace: &Workspace, dir: &Path, path: &Path) -> Result<String> {
    let path = absolute(path)?;
    let near =
        workspace.root.parent().filter(|it| it.parent().is_some()).unwrap_or(&workspace.root);
    let relative = pathdiff::diff_paths(&path, dir).filter(|_| path.starts_with(near));
    Ok(relative.unwrap_or(path).to_string_lossy().replace('\\', "/"))
}

fn files(
    workspace: &Workspace,
    targets: &[Target],
    dir: &Path,
) -> Result<BTreeMap<PathBuf, String>> {
    let (mut files, mut tests) = (BTreeMap::new(), BTreeMap::new());
    for Target { oracle, name } in targets {
        let library = workspace.package(oracle).dependencies.iter().find(|it| it.name == "dissent");
        let library =
            library.and_then(|it| it.rename.as_deref()).unwrap_or("dissent").replace('-', "_");
        let test = name.replace(|c: char| !c.is_alphanumeric(), "_");
        let test = if test.starts_with(char::is_numeric) { format!("_{test}") } else { test };
        let fill = |template: &str, dir: &Path| -> Result<String> {
            let source = format!("{:?}", reference(workspace, dir, &oracle.source)?);
            let named =
                template.replace("dissent::", &format!("{library}::")).replace("NAME", &test);
            Ok(named.replace("\"SOURCE\"", &source))
        };
        let folder = dir.join("fuzz_targets");
        files.insert(
            folder.join(format!("{name}.rs")),
            format!("// {MARK}\n{}", fill(TARGET, &folder)?),
        );
        let text = fill(BOLERO_TEST, dir)?;
        ensure!(
            tests.insert(test.clone(), text).is_none(),
            "two oracles would both be the test `{test}`"
        );
    }
    let tests = String::from_iter(tests.into_values());
    files.insert(dir.join("bolero.rs"), format!("// {MARK}\n#![cfg(test)]\n{tests}"));
    files.insert(dir.join("front_end.rs"), format!("// {MARK}\n{FRONT_END}"));
    files.insert(dir.join("build.rs"), format!("// {MARK}\n{BUILD_SCRIPT}"));
    files.insert(dir.join(".gitignore"), format!("# {MARK}\n{IGNORED}"));
    let manifest = manifest::write(workspace, targets, dir)?;
    files.insert(dir.join("Cargo.toml"), format!("# {MARK}\n{manifest}"));
    Ok(files)
}
