//! Turns a known bug's folder into a subject: one probe, compiled against two releases.
//!
//! `probe.rs` is all that a fuzzer sees. `trigger.bin` (the releases differ) and `control.bin`
//! (they agree) only check the built binaries.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use toml::{Table, toml};

use crate::contest::Contest;
use crate::package::QUIET;
use crate::release::Release;
use crate::subject::{Input, Pair, Subject, read_toml};

/// Crate names with their exact versions.
type Versions = BTreeMap<String, String>;

/// What the benchmark needs of a `case.toml`. The other keys describe the bug to a reader.
#[derive(Deserialize)]
struct Case {
    #[serde(rename = "crate")]
    name: String,
    old: String,
    fixed: String,
    default_features: bool,
    features: Vec<String>,
    /// The bug, and each of `other_differences` that is known to show through the probe.
    reachable_causes: usize,
    /// For each side, dependencies held at their version of the time: a later one can hide the bug.
    #[serde(default)]
    pins: BTreeMap<String, Versions>,
    /// Further crates that the probe names.
    #[serde(default)]
    companions: Versions,
}

pub fn reachable_causes(subject: &Subject) -> Result<usize> {
    Ok(read_toml::<Case>(&subject.file("case.toml"))?.reachable_causes)
}

/// The dependencies and the oracle of a package that has only the fixed release, and the old release
/// as `--against` takes it. Nothing says which of its dependencies must be old too.
pub fn one_sided(subject: &Subject) -> Result<(Table, String, String)> {
    let mut case: Case = read_toml(&subject.file("case.toml"))?;
    let mut dependencies = toml! {
        [subject]
        package = (case.name.as_str())
        version = (format!("={}", case.fixed))
        default-features = (case.default_features)
        features = (case.features)
    };
    let exact = case.pins.remove("fixed").into_iter().flatten().chain(case.companions);
    let exact = exact.map(|(name, version)| {
        (name, toml! { version = (format!("={version}")) default-features = false }.into())
    });
    dependencies.extend(exact);
    let oracle = format!(
        "mod sides {{\n{}\npub mod quiet {{\n{QUIET}}}\npub use probe as fixed;\n}}\n\
         dissent::main!(dissent::Oracle::bytes().side(\"probe\", |input| dissent::ok({})));\n",
        fs_err::read_to_string(subject.file("probe.rs"))?,
        subject.calls()[1],
    );
    Ok((dependencies, oracle, format!("{}@{}", case.name, case.old)))
}

pub fn load(name: String, folder: PathBuf) -> Result<Subject> {
    let case: Case = read_toml(&folder.join("case.toml"))?;
    let probe = fs_err::read_to_string(folder.join("probe.rs"))?;

    let mut dependencies = Table::new();
    let mut source = String::new();
    let mut releases = Vec::new();
    for (side, version) in [("old", &case.old), ("fixed", &case.fixed)] {
        let pins = case.pins.get(side).into_iter().flatten();
        let pins = pins.map(|(name, version)| Release::new(name, version, Vec::new()));
        let release = Release::new(&case.name, version, pins.collect());
        let dependency = toml! {
            package = (case.name.as_str())
            path = (release.folder().display().to_string())
            default-features = (case.default_features)
            features = (case.features.clone())
        };
        dependencies.insert(format!("{side}_release"), dependency.into());
        source += &format!(
            "pub use {side}::probe as {side};\n\
             mod {side} {{\nuse {side}_release as subject;\n{probe}}}\n\n"
        );
        releases.push(release);
    }
    for (name, version) in case.companions {
        dependencies.insert(name, format!("={version}").into());
    }

    Ok(Subject {
        contest: Contest::Bugs,
        name,
        folder,
        pair: Pair {
            input: Input::Bytes,
            sides: ["old".into(), "fixed".into()],
            max_len: None,
            seeds: None,
            dependencies,
        },
        source,
        releases,
    })
}
