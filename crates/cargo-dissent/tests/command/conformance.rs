//! What must be the same under every engine.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::Value;

use crate::faults::{PLANTED, PLANTED_ROWS};
use crate::project::{NUMBERS, Output, Project, findings, input, rows};

fn project(name: &str, engine: &str, oracle: &str) -> Project {
    Project::new(&format!("{name}_{engine}"), oracle).online()
}

/// Runs until the progress has this text, and then presses Ctrl-C.
fn run_until(project: &Project, flags: &str, text: &str) -> Value {
    let mut child = project.command(&format!("run --time 1m --json {flags}")).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let before = Vec::from_iter(log.by_ref().take_while(|line| !line.contains(text)));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let after = Vec::from_iter(log);
    let stderr = [before, after].concat().join("\n");
    let output = Output { stderr, ..child.wait_with_output().unwrap().into() };
    let oracle = output.exits(1).oracle();
    assert_eq!(oracle["interrupted"], true, "{oracle:#}");
    oracle
}

fn faults_get_the_same_names(engine: &str) {
    let project = project("faults", engine, PLANTED);
    let limits = "--jobs 1 --timeout 1500ms --memory 200MiB";
    let found = run_until(&project, &format!("--engine {engine} {limits}"), "7 open findings");
    assert_eq!(found["engines"][0]["name"], engine);
    // Whatever shrinking was cut short is finished now.
    let found = project.dissent(&format!("run --runs 0 --json {limits}")).oracle();
    assert_eq!(rows(&found), PLANTED_ROWS);

    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    "adelmps".chars().for_each(|byte| project.write(&format!("in/{byte}"), byte.to_string()));
    let checked = project.dissent("check NAME in --timeout 1500ms --memory 200MiB --json").oracle();
    let ids = |oracle: &Value| {
        std::collections::BTreeSet::from_iter(
            findings(oracle).iter().map(|it| it["id"].to_string()),
        )
    };
    assert_eq!(ids(&found), ids(&checked));
    assert_eq!(project.survivors(), 0);
}

/// Chance would need 2^48 tries.
fn coverage_leads_past_mismatches_and_panics(engine: &str) {
    let oracle = r#"use std::hint::black_box;
    fn climb(input: &[u8]) -> u8 {
        macro_rules! rungs { ($($at:literal $byte:literal),*) => { $(
            if input.get($at).is_none_or(|byte| black_box(byte ^ 0x20) != $byte) { return $at }
        )* } }
        rungs!(0 b'L', 1 b'A', 2 b'D', 3 b'D', 4 b'E', 5 b'R');
        6
    }
    dissent::main!(dissent::Oracle::text()
        .side("a", |input| if climb(input.as_bytes()) == 6 { Err("top") } else { Ok(input.starts_with('1')) })
        .side("b", |input| dissent::ok(input.starts_with('2') && panic!("planted"))));"#;
    let project = project("ladder", engine, oracle);
    let found = run_until(&project, &format!("--engine {engine} --jobs 1"), "3 open findings");
    assert!(findings(&found).iter().any(|it| input(it).starts_with(b"ladder")), "{found:#}");
    assert_eq!((&found["restarts"], &found["inconclusive"]), (&0.into(), &0.into()));
    assert!(found["sides"][0]["edges"].as_u64().unwrap() >= 6, "{found:#}");
}

/// The sides' paths are the same on every input, so only their outcomes show each of 16 steps.
fn outcomes_are_fed_back(engine: &str) {
    let oracle = r#"#[derive(Clone, Copy, Debug)]
    enum Step { A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P }
    use Step::*;
    impl std::fmt::Display for Step {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str("no") }
    }
    static STEPS: [Result<(), Step>; 17] = [Err(A), Err(B), Err(C), Err(D), Err(E), Err(F), Err(G), Err(H),
        Err(I), Err(J), Err(K), Err(L), Err(M), Err(N), Err(O), Err(P), Ok(())];
    const WANTED: u128 = 0x0103_0202_0301_0302_0101_0203_0102_0301;
    dissent::main!(dissent::Oracle::typed::<u128>()
        .side("a", |word| STEPS[((word ^ WANTED) & u128::from_le_bytes([3; 16])).trailing_zeros() as usize / 8])
        .side("b", |_| Err("no"))
        .any_error_agrees());"#;
    let project = project("outcomes", engine, oracle);
    let run = project
        .dissent(&format!("run --engine {engine} --jobs 1 --max-len 16 --time 1m --stop-at-first"));
    run.exits(1).says("1 open finding");
}

fn generators_and_fix_ups_apply(engine: &str) {
    let oracle = r#"fn sum(bytes: &[u8]) -> [u8; 4] {
        bytes.iter().fold(7_u32, |sum, &byte| sum.wrapping_mul(65599) ^ u32::from(byte)).to_le_bytes()
    }
    dissent::main!(dissent::Oracle::bytes()
        .side("a", |input| dissent::ok(input.len() == 36 && sum(&input[4..]) == input[..4] && sum(&input[4..35]) == sum(&[9; 31])))
        .side("b", |_| dissent::ok(false))
        .generator(|choices| Ok([&[9; 35][..], &[choices.arbitrary()?]].concat()))
        .fix_up(|input| if input.len() > 4 { let sum = sum(&input[4..]); input[..4].copy_from_slice(&sum) }));"#;
    let project = project("makers", engine, oracle);
    let run = project.dissent(&format!("run --engine {engine} --jobs 1 --runs 2000 --json"));
    let found = run.exits(1).oracle();
    assert_eq!(input(&findings(&found)[0]).len(), 36);
    assert!(found["compared"].as_u64().unwrap().abs_diff(2000) < 10, "{found:#}");
}

/// Every engine tries one such input as it starts.
fn fatal_seeds_do_not_take_the_run(engine: &str) {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("a", |input| if input == b"\0" || input == b"\n" || input.is_empty() { std::process::abort() } else { dissent::ok(false) })
        .side("b", |input| dissent::ok(input.len() > 1)));"#;
    let mut project = project("seeds", engine, oracle);
    project.environment.push(("LSAN_OPTIONS", "verbosity=0".to_owned()));
    let found = run_until(&project, &format!("--engine {engine} --jobs 1"), "2 open findings");
    assert!(found["restarts"].as_u64().unwrap() < 200, "{found:#}");
}

/// Only the old build has the comparison, and only the command has the other difference.
fn old_builds_and_programs_are_sides(engine: &str) {
    let oracle = r#"#[path = "../src/lib.rs"] mod lib;
    dissent::main!(dissent::Oracle::bytes().side("a", |input| dissent::ok(lib::is_magic(input))));"#;
    let project = project("outside", engine, oracle);
    let rungs = "matches!(input, [b'g', b'o', b'n', b'e', ..])";
    project.write("src/lib.rs", format!("pub fn is_magic(input: &[u8]) -> bool {{ {rungs} }}"));
    project.commit("old");
    project.write("src/lib.rs", "pub fn is_magic(_: &[u8]) -> bool { false }");
    let run = format!("run --engine {engine} --jobs 1 --time 1m --stop-at-first --json");
    let found = project.dissent(&format!("{run} --against HEAD")).exits(1).oracle();
    assert!(input(&findings(&found)[0]).starts_with(b"gone"), "{found:#}");

    project.set_oracle(r#"dissent::main!(dissent::Oracle::bytes()
        .side("a", |input| dissent::ok(input.len().min(1)))
        .program("wc", dissent::Command::new("wc").arg("-c").map(|it| it.text().unwrap().trim().parse())));"#);
    assert_eq!(findings(&project.dissent(&run).exits(1).oracle())[0]["kind"], "mismatch");
}

macro_rules! suite {
    ($engine:ident $(, $attribute:meta)?) => {
        mod $engine {
            suite!(@ $engine, faults_get_the_same_names $(, $attribute)?);
            suite!(@ $engine, coverage_leads_past_mismatches_and_panics $(, $attribute)?);
            suite!(@ $engine, fatal_seeds_do_not_take_the_run $(, $attribute)?);
            suite!(@ $engine, outcomes_are_fed_back $(, $attribute)?);
            suite!(@ $engine, generators_and_fix_ups_apply $(, $attribute)?);
            suite!(@ $engine, old_builds_and_programs_are_sides $(, $attribute)?);
        }
    };
    (@ $engine:ident, $test:ident $(, $attribute:meta)?) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            super::$test(stringify!($engine));
        }
    };
}

suite!(builtin);
suite!(libfuzzer, ignore = "needs scripts/install-engines");
suite!(afl, ignore = "needs scripts/install-engines");
suite!(honggfuzz, ignore = "needs scripts/install-engines");

#[test]
#[ignore = "needs scripts/install-engines"]
fn all_engines_take_turns_on_one_corpus() {
    let project = project("turns", "all", NUMBERS);
    let found = project.dissent("run --engine all --jobs 1 --runs 5000 --json").exits(1).oracle();
    let engines = found["engines"].as_array().unwrap();
    let column = |name: &str| Vec::from_iter(engines.iter().map(|it| it[name].as_u64().unwrap()));
    let names = Vec::from_iter(engines.iter().map(|it| &it["name"]));
    assert_eq!(names, ["builtin", "libfuzzer", "afl", "honggfuzz"]);
    assert!(column("compared").iter().all(|&count| count >= 5000), "{found:#}");
    assert_eq!(found["edges"], column("edges").iter().sum::<u64>());
    assert_eq!(column("findings").iter().sum::<u64>(), findings(&found).len() as u64);
    project.dissent("run --engine all --jobs 2 --time 2s").exits(1).says("\nhonggfuzz");
    assert_eq!(project.survivors(), 0);
}

#[test]
fn a_missing_engine_is_named_with_its_install_command() {
    let mut project = Project::new("engineless", NUMBERS);
    project.environment.push(("XDG_DATA_HOME", project.path("nothing").display().to_string()));
    project.dissent("run --engine afl").exits(3).says("cargo install --locked cargo-afl");
}

#[test]
#[ignore = "needs scripts/install-engines"]
fn doctor_finds_the_canarys_bug_with_everything() {
    let project = Project::empty("doctor").online();
    let report = project.dissent("doctor --json").exits(0).json();
    let checks = report["checks"].as_array().unwrap();
    assert!(checks.len() == 10 && checks.iter().all(|it| it["state"] == "ok"), "{report:#}");
}
