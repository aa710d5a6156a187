//! The manual's page of live bugs, made from the known cases.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use toml::Table;

const HEAD: &str = "# Live bugs

Each row is a known case under `regressions/`, whose file has every side's outcome. Its test fails when the bug
is fixed. The reasons are model-labelled, and none has been reported to a maintainer.
`cargo run --example bugs` writes this page.
";
/// The sides that the lock file does not have under their own name, if at all.
const OTHERS: [(&str, &str); 14] = [
    ("capstone", "capstone 5.0.6, in capstone-sys {capstone-sys}"),
    ("ghidra", "Ghidra, in libsla {libsla} and sleigh-config {sleigh-config}"),
    ("rsleigh", "rsleigh {pcode-ir}"),
    ("nasm", "nasm 2.16.01"),
    ("yasm", "yasm 1.3.0"),
    ("clang", "clang 14"),
    ("gcc", "gcc 12"),
    ("compiled", "dissect.cstruct 4.7, compiled and interpreted"),
    ("cstructsharp", "cstructsharp 0.8.0"),
    ("git", "git 2.47"),
    ("indexed", "flare-capa 10.0.0, indexed and naive"),
    ("capa", "the crate capa {capa}"),
    ("libyara", "libyara 4.5.5, in yara {yara}"),
    ("riscv64", "U-Boot 2023.01"),
];

/// A longer input would squeeze the reason out of the table.
const WIDEST: usize = 72;

fn sorted(folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn text<'a>(table: &'a toml::Value, key: &str) -> &'a str {
    table.get(key).and_then(|it| it.as_str()).unwrap_or_default()
}

/// `root` is the workspace's.
pub fn page(root: &Path) -> Result<String> {
    let lock: Table = fs::read_to_string(root.join("Cargo.lock"))?.parse()?;
    let packages = lock["package"].as_array().context("the lock file has no packages")?;
    let versions =
        BTreeMap::from_iter(packages.iter().map(|it| (text(it, "name"), text(it, "version"))));
    let version = |side: &str| match OTHERS.iter().find(|it| it.0 == side) {
        Some((_, all)) => Some(
            versions
                .iter()
                .fold(all.to_string(), |all, it| all.replace(&format!("{{{}}}", it.0), it.1)),
        ),
        None => versions.get(side).map(|version| format!("{side} {version}")),
    };
    let mut page = HEAD.to_owned();
    for folder in sorted(&root.join("regressions"))? {
        let (oracle, mut rows, mut sides) =
            (folder.file_name().unwrap_or_default().display(), String::new(), BTreeMap::new());
        for file in sorted(&folder)? {
            let case = toml::Value::Table(fs::read_to_string(&file)?.parse()?);
            let Some(outcomes) = case
                .get("outcomes")
                .and_then(|it| it.as_table())
                .filter(|_| case.get("known").is_some())
            else {
                continue;
            };
            sides.extend(outcomes.keys().filter_map(|side| Some((side.clone(), version(side)?))));
            let input = match case.get("hex") {
                Some(_) if !text(&case, "hex").is_empty() => text(&case, "hex").to_owned(),
                _ => format!("{:?}", text(&case, "text")),
            };
            let input = match input.chars().count() {
                0..=WIDEST => format!("`{}`", input.replace('|', "\\|")),
                _ => "in the file".to_owned(),
            };
            let name = file.file_name().unwrap_or_default().display();
            writeln!(
                rows,
                "| [{input}](../regressions/{oracle}/{name}) | {} |",
                text(&case, "known").replace('|', "\\|")
            )?;
        }
        if !rows.is_empty() {
            let sides = Vec::from_iter(sides.into_values()).join("; ");
            write!(
                page,
                "\n## {oracle}\n\n{sides}.\n\n| input | what is wrong |\n|---|---|\n{rows}"
            )?;
        }
    }
    Ok(page)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ROOT;

    #[test]
    fn the_page_is_up_to_date() {
        let written =
            fs::read_to_string(Path::new(ROOT).join("docs/bugs.md")).unwrap().replace("\r\n", "\n");
        assert!(written == page(ROOT.as_ref()).unwrap(), "run `cargo run --example bugs`");
    }
}
