//! `new`: writes a working oracle, its `[[test]]` entry and the dev-dependency.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Package;
use dissent::internal::{Layout, SOURCE_DIR};
use toml_edit::{ArrayOfTables, InlineTable, Item, Table, value};

use crate::manifest::{edit_toml, read_manifest};
use crate::report::{BOLD, Reporter, shown};
use crate::store::write_atomically;
use crate::workspace::Workspace;

const TEMPLATE: &str = include_str!("new/template.rs.txt");

pub fn new(
    workspace: &Workspace,
    name: &str,
    library: Option<&str>,
    reporter: &mut Reporter,
) -> Result<()> {
    super::check_name(name, "_-")?;
    let package = package(workspace)?;
    let manifest_path = package.manifest_path.as_std_path();
    let relative = format!("oracles/{name}.rs");
    let file = manifest_path.with_file_name(&relative);
    ensure!(file.symlink_metadata().is_err(), "{} exists already", shown(&file));
    let taken = package.targets.iter().any(|target| target.is_test() && target.name == name);
    ensure!(!taken, "{} has a test named `{name}` already", package.name);

    let existing = package.dependencies.iter().find(|dependency| dependency.name == "dissent");
    let dependency = match (existing, library) {
        (Some(_), _) => None,
        (None, Some(library)) => Some(given_source(library)?),
        (None, None) => Some(workspace_source(workspace)?.map_or_else(own_source, Ok)?),
    };
    let alias = existing.and_then(|it| it.rename.as_deref()).unwrap_or("dissent").replace('-', "_");
    let source = TEMPLATE.replace("NAME", name).replace("dissent::", &format!("{alias}::"));
    write_atomically(&file, source.as_bytes())?;
    edit_toml(manifest_path, |manifest| {
        if let Some(dependency) = dependency {
            let table = manifest.entry("dev-dependencies").or_insert(toml_edit::table());
            table
                .as_table_like_mut()
                .context("`dev-dependencies` is not a table")?
                .insert("dissent", value(dependency));
        }
        let tests = manifest.remove("test").unwrap_or(ArrayOfTables::new().into());
        let mut tests =
            tests.into_array_of_tables().ok().context("`test` is not a list of tables")?;
        tests.push(Table::from_iter([
            ("name", value(name)),
            ("path", value(&relative)),
            ("harness", value(false)),
        ]));
        manifest.insert("test", Item::ArrayOfTables(tests));
        Ok(())
    })?;
    crate::seeds::protect_line_ends(&Layout::of(&file).expect("it is under `oracles/`"))?;

    reporter.say(format_args!("Wrote {} and added it to {}.", shown(&file), shown(manifest_path)));
    reporter.say("It compares two example sides. Try it, then put your own in their place.");
    reporter.say(format_args!("{BOLD}Next{BOLD:#}  cargo dissent run {name} --time 5s"));
    if let Some(advice) = Workspace::advice_on_programs(package) {
        reporter.warn(&advice);
    }
    reporter.oracle(serde_json::json!({"name": name, "package": package.name, "path": file}));
    Ok(())
}

/// The package that cargo would take: the only one selected, or the innermost around here.
fn package(workspace: &Workspace) -> Result<&Package> {
    if let [only] = &workspace.packages[..] {
        return Ok(only);
    }
    let here =
        fs_err::canonicalize(workspace.flags.manifest_path.as_deref().unwrap_or(".".as_ref()))?;
    let around = workspace.packages.iter().filter(|it| {
        it.manifest_path
            .parent()
            .and_then(|dir| dir.canonicalize().ok())
            .is_some_and(|dir| here.starts_with(dir))
    });
    around.max_by_key(|package| package.manifest_path.as_str().len()).with_context(|| {
        let names = Vec::from_iter(workspace.packages.iter().map(|package| package.name.as_str()));
        format!("choose the package with -p: {}", names.join(", "))
    })
}

fn given_source(library: &str) -> Result<InlineTable> {
    if library.contains("://") {
        return Ok(InlineTable::from_iter([("git", library)]));
    }
    let dir = fs_err::canonicalize(library)?;
    let nested = dir.join("crates/dissent");
    path_source(if nested.is_dir() { &nested } else { &dir })
}

fn path_source(dir: &Path) -> Result<InlineTable> {
    if !dir.join("Cargo.toml").is_file() {
        bail!("the library is not in {}; give its folder or git URL with --library", dir.display());
    }
    Ok(InlineTable::from_iter([("path", dir.to_str().context("the library's path is not UTF-8")?)]))
}

fn workspace_source(workspace: &Workspace) -> Result<Option<InlineTable>> {
    let manifest = read_manifest(&workspace.root.join("Cargo.toml"))?;
    let shared = manifest.get("workspace").and_then(|it| it.get("dependencies")?.get("dissent"));
    Ok(shared.map(|_| InlineTable::from_iter([("workspace", true)])))
}

/// The source that this command was installed from, so that the two match.
pub(super) fn own_source() -> Result<InlineTable> {
    let source = install_source().unwrap_or_default();
    if let Some((url, revision)) = source.strip_prefix("git+").and_then(|git| git.rsplit_once('#'))
    {
        let url = url.split_once('?').map_or(url, |(url, _branch)| url);
        Ok(InlineTable::from_iter([("git", url), ("rev", revision)]))
    } else if source.starts_with("registry+") || source.starts_with("sparse+") {
        Ok(InlineTable::from_iter([("version", env!("CARGO_PKG_VERSION"))]))
    } else {
        path_source(&PathBuf::from(SOURCE_DIR))
    }
}

/// `cargo install` lists what it installed beside `bin/`, as `NAME VERSION (SOURCE)`.
fn install_source() -> Option<String> {
    let list = std::env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
    let list = read_manifest(&list).ok()?;
    let prefix = concat!("cargo-dissent ", env!("CARGO_PKG_VERSION"), " (");
    let mut entries = list.get("v1")?.as_table()?.iter();
    entries.find_map(|(entry, _)| Some(entry.strip_prefix(prefix)?.strip_suffix(')')?.to_owned()))
}
