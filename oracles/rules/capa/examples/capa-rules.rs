//! Writes cases for each real rule in a folder: the rule with those that it needs, and listings of
//! the features that they name.
//!
//!     cargo run --example capa-rules -- RULES OUT

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use yaml_rust::{Yaml, YamlEmitter, YamlLoader};

const OF_A_FILE: [&str; 4] = ["import", "export", "section", "function-name"];
const GLOBAL: [&str; 3] = ["os", "arch", "format"];

/// Each feature that a statement names, in order.
fn named(statement: &Yaml, all: &mut Vec<(String, String)>) {
    let Some((Yaml::String(key), value)) = statement.as_hash().and_then(|it| it.front()) else {
        return;
    };
    let counted = key.strip_prefix("count(").and_then(|it| it.strip_suffix("))")?.split_once('('));
    let (kind, value) = match (counted, value) {
        (Some((kind, value)), _) => (kind, value.to_owned()),
        (_, Yaml::Array(inner)) => return inner.iter().for_each(|it| named(it, all)),
        (_, Yaml::String(text)) => (&**key, text.clone()),
        (_, Yaml::Integer(number)) => (&**key, number.to_string()),
        _ => return,
    };
    let value =
        if kind == "string" { &value } else { value.split(" = ").next().unwrap_or_default() };
    all.push((kind.to_owned(), value.to_owned()));
}

/// The lines of a listing for one of them. A pattern stands for its own text, which it often matches.
fn lines(kind: &str, value: &str, place: &str) -> Vec<String> {
    let (kind, value) = match kind {
        "description" | "match" | "property" => return Vec::new(),
        _ if kind.starts_with("com/") || kind.starts_with("count(") => return Vec::new(),
        "string" if value.starts_with('/') => (
            "string",
            value
                .trim_end_matches("/i")
                .trim_matches(['/', '^', '$'])
                .replace("\\\\", "\0")
                .replace('\\', "")
                .replace('\0', "\\"),
        ),
        "substring" => ("string", format!("<{value}>")),
        _ => (kind, value.to_owned()),
    };
    let places = match kind {
        _ if GLOBAL.contains(&kind) => vec!["global: global"],
        _ if OF_A_FILE.contains(&kind) => vec!["file: 0x1"],
        "string" | "class" | "namespace" | "characteristic" => vec![place, "file: 0x1"],
        _ => vec![place],
    };
    places.iter().map(|place| format!("{place}: {kind}({value})")).collect()
}

/// Adds a rule after those that it needs.
fn gather<'a>(name: &str, rules: &'a BTreeMap<String, Yaml>, needed: &mut Vec<&'a Yaml>) {
    let is_meant = |rule: &&Yaml| {
        let namespace = rule["namespace"].as_str().and_then(|it| it.strip_prefix(name));
        rule["name"].as_str() == Some(name)
            || namespace.is_some_and(|it| it.is_empty() || it.starts_with('/'))
    };
    for rule in rules.values().filter(is_meant) {
        if !needed.iter().any(|it| std::ptr::eq(*it, rule)) {
            let mut all = Vec::new();
            named(&rule["features"][0], &mut all);
            all.iter().filter(|it| it.0 == "match").for_each(|it| gather(&it.1, rules, needed));
            needed.push(rule);
        }
    }
}

fn map<const N: usize>(pairs: [(&str, Yaml); N]) -> Yaml {
    let given = pairs.into_iter().filter(|it| !it.1.is_badvalue());
    Yaml::Hash(given.map(|(key, it)| (Yaml::from_str(key), it)).collect())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [folder, out] = &arguments[..] else {
        bail!("give the folder of rules, and one for the cases")
    };
    let mut rules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder) {
        let file = entry?.into_path();
        if file.extension().is_some_and(|it| it == "yml") {
            let read = || anyhow::Ok(YamlLoader::load_from_str(&std::fs::read_to_string(&file)?)?);
            let rule = &read()
                .with_context(|| file.display().to_string())?
                .pop()
                .unwrap_or(Yaml::Null)["rule"];
            let [name, namespace, scopes] =
                ["name", "namespace", "scopes"].map(|it| (it, rule["meta"][it].clone()));
            let stem = file.file_stem().unwrap_or_default().display().to_string();
            rules.insert(
                stem,
                map([name, namespace, scopes, ("features", rule["features"].clone())]),
            );
        }
    }
    std::fs::create_dir_all(out)?;
    let mut written = 0;
    for (stem, rule) in &rules {
        let (mut needed, mut features) = (Vec::new(), Vec::new());
        gather(
            rule["name"].as_str().with_context(|| format!("{stem} has no name"))?,
            &rules,
            &mut needed,
        );
        needed.iter().for_each(|it| named(&it["features"][0], &mut features));
        for (flavour, start, word) in [
            ("static", ["func: 0x10", "bb: 0x10: basic block"], "insn"),
            ("dynamic", ["proc: a.exe (pid=1)", "thread: 1"], "call"),
        ] {
            if rule["scopes"][flavour].as_str() == Some("unsupported") {
                continue;
            }
            // All in one place, and every other one in a place of its own.
            for (variant, step) in [("together", 1), ("apart", 2)] {
                let all =
                    features.iter().step_by(step).enumerate().flat_map(|(at, (kind, value))| {
                        lines(kind, value, &format!("{word}: {}", 16 + at * (step - 1)))
                    });
                let listing = start.map(str::to_owned).into_iter().chain(all).map(Yaml::String);
                let name = format!("{stem}-{flavour}-{variant}");
                let case = map([
                    ("name", Yaml::String(name.clone())),
                    ("rules", Yaml::Array(needed.iter().copied().cloned().collect())),
                    ("features", Yaml::Array(listing.collect())),
                ]);
                let mut text = String::new();
                YamlEmitter::new(&mut text).dump(&Yaml::Array(vec![case]))?;
                std::fs::write(
                    Path::new(out).join(name + ".yml"),
                    text.trim_start_matches("---\n"),
                )?;
                written += 1;
            }
        }
    }
    println!("{written} cases of {} rules", rules.len());
    Ok(())
}
