//! Campaigns on one machine: settings, the budget, resuming, and what each night calls new.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::project::{Output, Project, findings, input};

/// Its second side panics on each of the bytes that the file `bugs` has, in a place of its own.
pub const BUGS: &str = r#"dissent::main!({
    let bugs = std::fs::read("bugs").unwrap();
    dissent::Oracle::bytes().side("right", |_| dissent::ok(0)).side("wrong", move |input| match input {
        [b'a'] if bugs.contains(&b'a') => panic!("first"),
        [b'b'] if bugs.contains(&b'b') => panic!("second"),
        [b'c'] if bugs.contains(&b'c') => panic!("third"),
        _ => dissent::ok(u8::from(input.starts_with(b"m") && bugs.contains(&b'm'))),
    })
});"#;

/// Each finding's input and what the campaign says of it, sorted.
pub fn news(oracle: &Value) -> String {
    let told = findings(oracle)
        .iter()
        .filter_map(|it| Some(format!("{} {}", input(it).escape_ascii(), it["news"].as_str()?)));
    Vec::from_iter(std::collections::BTreeSet::from_iter(told)).join(", ")
}

#[test]
fn each_night_says_what_is_new_still_open_fixed_and_back() {
    let project = Project::new("nights", BUGS);
    project.write("dissent.toml", "time = '1h'\n[profile.short]\ntime = '1s'\njobs = 1");
    let night = |bugs: &str, code: i32| {
        project.write("bugs", bugs);
        news(&project.dissent("campaign --profile short --json").exits(code).oracle())
    };
    assert_eq!(night("ab", 1), "a new, b new");
    assert_eq!(night("bc", 1), "a fixed, b open, c new");
    assert_eq!(news(&project.dissent("report --json").exits(1).oracle()), "a fixed, b open, c new");
    assert_eq!(night("ac", 1), "a back, b fixed, c open");
    assert_eq!(night("", 0), "a fixed, c fixed");
    assert_eq!(night("", 0), "");
}

#[test]
fn a_campaign_outlives_a_broken_oracle_a_kill_and_a_signal() {
    let project = Project::new("resumed", BUGS);
    project.add_oracle("resumed_unbuilt", "not Rust");
    project.write("bugs", "a");
    project.dissent("build").exits(3);
    let journal = || {
        serde_json::from_slice::<Value>(
            &std::fs::read(project.path(".dissent/campaign.json")).ok()?,
        )
        .ok()
    };
    let spent = || {
        Some(
            journal()?["turns"]
                .as_array()?
                .iter()
                .filter_map(|it| it["seconds"].as_f64())
                .sum::<f64>(),
        )
    };
    let stop = |signal: &str, after: f64| {
        let child = project.command("campaign --time 12s --jobs 1").spawn().unwrap();
        while spent().is_none_or(|spent| spent < after) {
            std::thread::sleep(Duration::from_millis(20));
        }
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        Output::from(child.wait_with_output().unwrap())
    };
    stop("KILL", 1.0);
    let (id, before) = (journal().unwrap()["id"].clone(), spent().unwrap());
    stop("TERM", before + 0.5)
        .exits(3)
        .says("resuming the campaign")
        .says("the same command resumes it");
    project.dissent("report").exits(3).says("was interrupted");
    let output =
        project.dissent("campaign --time 12s --jobs 1 --json").exits(3).says("did not build");
    let document = output.json();
    let oracle =
        document["oracles"].as_array().unwrap().iter().find(|it| it["name"] == "resumed").unwrap();
    assert_eq!((&document["id"], news(oracle).as_str(), project.survivors()), (&id, "a new", 0));
    assert!(oracle["seconds"].as_f64() > Some(before + 1.0), "{oracle:#}");
    assert!(
        project
            .read(".dissent/report/summary.md")
            .contains("resumed_unbuilt: the oracle did not build")
    );
}

#[test]
fn settings_reach_the_commands_and_mistakes_in_them_stop_everything() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("long", |input| dissent::ok(assert!(input.len() < 9))));"#;
    let project = Project::new("configured", oracle);
    project.write("dissent.toml", "oracle.configured.max-len = 8");
    project.fuzz(5000, 0);
    project.dissent("run --runs 5000 --max-len 9").exits(1);
    project.add_oracle("configured_unbuilt", "not Rust");
    project.write("dissent.toml", "skip = ['configured_unbuilt']");
    project.dissent("build").exits(0);
    project.dissent("build configured_unbuilt").exits(3);
    for (text, message) in [
        ("skip = ['other']", "`other`, which is no oracle"),
        ("max_len = 8", "unknown field `max_len`"),
        ("oracle.other.max-len = 8", "`other`, which is no oracle"),
        ("oracles = ['other']", "no oracle is named `other`"),
        ("floor = '2m'", "floors come to 4m"),
    ] {
        project.write("dissent.toml", text);
        project.dissent("campaign").exits(2).says(message);
    }
    project.dissent("campaign --shard 0/2 --id x").exits(2).says("from 1 to N");
    project.dissent("campaign --shard 1/2 --id x").exits(2).says("needs `--store`");
}
