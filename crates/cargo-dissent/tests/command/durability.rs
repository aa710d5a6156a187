//! Kills, failing writes and concurrent runs lose nothing that was stored. `DISSENT_TEST_KILLS` sets
//! the number of kills.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use crate::project::{Output, Project, findings};

/// Keeps finding new coverage and new findings for a while, so that there is always a write going on.
const BUSY: &str = r#"dissent::main!(dissent::Oracle::bytes()
    .side("a", |input| {
        let hash = input.iter().fold(7_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x9e3779b1));
        dissent::ok((hash >> 20 == 0).then_some(hash >> 10 & 0x3ff))
    })
    .side("b", |_| dissent::ok(None))
    .key(|_, answers| format!("{:?}", answers.value("a"))));"#;

/// Each finding's id and the working corpus.
fn stored(project: &Project) -> (BTreeSet<String>, BTreeSet<Vec<u8>>) {
    let listed = project.dissent("findings --json");
    assert!(listed.code <= 1, "{}", listed.stderr);
    let ids = findings(&listed.oracle()).iter().map(|it| it["id"].to_string()).collect();
    let _ = std::fs::remove_dir_all(project.path("out"));
    project.dissent("corpus export NAME out").exits(0);
    (ids, project.contents("out").into_iter().collect())
}

fn assert_grew(project: &Project, before: &mut (BTreeSet<String>, BTreeSet<Vec<u8>>)) {
    let now = stored(project);
    assert!(now.0.is_superset(&before.0) && now.1.is_superset(&before.1));
    *before = now;
}

#[test]
fn kills_at_random_moments_lose_nothing() {
    let project = Project::new("killed", BUSY);
    project.fuzz(5000, 1);
    let (mut before, mut rng) = (stored(&project), fastrand::Rng::with_seed(1));
    let kills = std::env::var("DISSENT_TEST_KILLS").map_or(6, |count| count.parse().unwrap());
    for round in 0..kills {
        // Start again now and then, so that there are always new findings to write.
        if round % 10 == 9 {
            std::fs::remove_dir_all(project.path(".dissent")).unwrap();
            project.fuzz(5000, 1);
            before = stored(&project);
        }
        let mut child = project.command("run --time 400ms").spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("fuzzing for")));
        std::thread::sleep(Duration::from_millis(rng.u64(..450)));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_grew(&project, &mut before);
    }
    // Whatever was pending has become a finding.
    let pending = project.contents(".dissent/p-killed/NAME/pending");
    project.fuzz(1, 1);
    assert!(project.contents(".dissent/p-killed/NAME/pending").is_empty());
    let known = stored(&project).0;
    for (index, input) in pending.iter().enumerate() {
        project.write(&format!("pending/{index}"), input);
    }
    if !pending.is_empty() {
        let checked = project.dissent("check NAME pending --json").exits(1).oracle();
        let mut with_files =
            findings(&checked).iter().filter(|it| it["files"] != serde_json::json!([]));
        assert!(with_files.all(|it| known.contains(&it["id"].to_string())));
    }
}

#[test]
fn failing_writes_break_the_run_but_not_the_store() {
    let project = Project::new("full", BUSY);
    project.fuzz(5000, 1);
    let mut before = stored(&project);
    for bytes in [0, 20, 700] {
        // The limit is set once the workers have their boards. A write past it is cut short and fails.
        let inner = project.command("run --time 20s");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", "trap '' XFSZ; exec \"$@\"", "sh"])
            .arg(inner.get_program())
            .args(inner.get_args());
        shell
            .envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(&project.dir);
        let mut child = shell
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(log.any(|line| line.contains("fuzzing for")));
        std::thread::sleep(Duration::from_millis(200));
        let limit = [format!("--pid={}", child.id()), format!("--fsize={bytes}")];
        assert!(Command::new("prlimit").args(limit).status().unwrap().success());
        assert!(log.any(|line| line.contains("File too large")));
        Output::from(child.wait_with_output().unwrap()).exits(3);
        assert_grew(&project, &mut before);
    }
}

#[test]
fn two_runs_share_a_store() {
    let project = Project::new("shared", BUSY);
    project.dissent("build").exits(0);
    let children = [1, 2].map(|seed| {
        project.command(&format!("run --runs 300000 -j1 --seed {seed} --json")).spawn().unwrap()
    });
    let runs =
        children.map(|child| Output::from(child.wait_with_output().unwrap()).exits(1).oracle());
    let (ids, corpus) = stored(&project);
    for run in &runs {
        assert!(findings(run).len() > 1);
        assert!(findings(run).iter().all(|it| ids.contains(&it["id"].to_string())));
        assert!(corpus.len() as u64 >= run["corpus"].as_u64().unwrap());
    }
}
