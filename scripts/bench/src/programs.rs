//! How many inputs a program that does nothing is given, and how soon a real one shows its differences.

use anyhow::{Context, Result};
use serde_json::Value;
use toml::toml;

use crate::checkout;
use crate::markdown;
use crate::report::figure::{hundredths, thousands, whole};
use crate::solo::Solo;
use crate::statistics::Estimate;

const SECONDS: u32 = 10;
const IDLE: &str = r#"dissent::Oracle::text().side("rust", |_| dissent::ok(0))"#;

/// Each subject's name and oracle.
fn subjects() -> [(&'static str, String); 4] {
    let python = |function: &str| {
        format!(r#".program("python", dissent::Worker::python("sides.py", {function:?}))"#)
    };
    let json = r#"dissent::Oracle::text().any_error_agrees()
        .side("serde_json", |text| serde_json::from_str::<serde_json::Value>(text))"#;
    [
        ("idle_python", format!("{IDLE}{}", python("nothing"))),
        (
            "idle_node",
            format!(r#"{IDLE}.program("node", dissent::Worker::node("sides.mjs", "nothing"))"#),
        ),
        (
            "idle_command",
            format!(
                r#"{IDLE}.program("true", dissent::Command::new("true").map(|_| dissent::ok(0)))"#
            ),
        ),
        ("json_python", format!("{json}{}", python("parse"))),
    ]
}

pub fn measure(seeds: u32) -> Result<String> {
    crate::engine::dissent::build_tool()?;
    let mut rows = Vec::new();
    for (name, oracle) in subjects() {
        let solo =
            Solo::new(name, toml! { serde_json = "1" }, &format!("dissent::main!({oracle});"))?;
        let python = b"import json\nparse = json.loads\ndef nothing(text): return 0\n";
        checkout::update(&solo.folder.join("sides.py"), python)?;
        checkout::update(&solo.folder.join("sides.mjs"), b"export const nothing = () => 0;\n")?;
        solo.time("build")?;
        let run = |seed: u32| {
            let run = solo.time(&format!("run --jobs 1 --time {SECONDS} --seed {seed}"))?;
            let report: Value = serde_json::from_str(&run.stdout)?;
            let findings = report["oracles"][0]["findings"].as_array().context("no findings")?;
            findings.iter().for_each(|it| eprintln!("{name} {seed}: {}", it["summary"]));
            Ok(report["oracles"][0].clone())
        };
        let runs = (1..=seeds).map(run).collect::<Result<Vec<_>>>()?;
        let cell = |figure: &dyn Fn(&Value) -> Option<f64>, format: fn(f64) -> String| {
            Estimate::median(runs.iter().filter_map(figure))
                .map_or("-".into(), |it| it.format(format))
        };
        let rate = |side: usize| {
            cell(&|it| Some(it["sides"][side]["inputs"].as_f64()? / f64::from(SECONDS)), thousands)
        };
        rows.push(vec![
            name.into(),
            rate(1),
            rate(0),
            cell(&|it| Some(it["findings"].as_array()?.len() as f64), whole),
            cell(&|it| it["first_finding_seconds"].as_f64(), hundredths),
        ]);
    }
    let note = format!(
        "Medians (min-max) over seeds 1 to {seeds} of a run of {SECONDS} s with one job, by wall time."
    );
    let titles = ["the program's inputs/s", "the Rust side's", "findings", "the first after, s"];
    Ok(markdown::section("Programs as sides", &titles, &rows, &[note]))
}
