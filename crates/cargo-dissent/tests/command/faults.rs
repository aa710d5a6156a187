//! Sides that panic, die, hang, print or leave processes behind.

use crate::project::{Project, findings, input};

pub const PLANTED: &str = r#"use std::hint::black_box;
fn recurse(depth: u64) -> u64 { black_box(recurse(black_box(depth + 1))) + 1 }
fn first(input: &[u8]) -> u8 {
    match input {
        [b'p', ..] => panic!("planted"),
        [b's', ..] => recurse(0) as u8,
        [b'e', ..] => std::process::exit(0),
        _ => 0,
    }
}
fn second(input: &[u8]) -> u8 {
    match input {
        [b'a', ..] => std::process::abort(),
        [b'l', ..] => loop { black_box(()); },
        [b'm', ..] => loop { black_box(vec![1_u8; 1 << 20].leak()); },
        [b'd', ..] => 1,
        _ => 0,
    }
}
dissent::main!(dissent::Oracle::bytes()
    .side("first", |input| dissent::ok(first(input)))
    .side("second", |input| dissent::ok(second(input))));"#;

#[test]
fn every_fault_is_one_finding_of_its_kind_and_side() {
    let project = Project::new("planted", PLANTED);
    let run = project.dissent("run --runs 320 --jobs 1 --timeout 1s --memory 100MiB --json");
    let oracle = run.exits(1).oracle();
    let row = |it: &serde_json::Value| {
        format!("{} {} {}", input(it).escape_ascii(), it["kind"], it["sides"])
    };
    let mut rows: Vec<String> =
        findings(&oracle).iter().map(|it| row(it).replace('"', "")).collect();
    rows.sort();
    let expected = [
        "a crash [second]",
        "d mismatch [first,second]",
        "e crash [first]",
        "l timeout [second]",
        "m memory [second]",
        "p panic [first]",
        "s crash [first]",
    ];
    assert_eq!(rows, expected);
    project.dissent("findings").says("stack overflow").says("exit with status 0").says("planted");
}

#[test]
fn a_hang_that_outlasts_the_budget_is_still_reported() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("one", |input| {
        while input == [7] { std::hint::black_box(()); }
        dissent::ok(())
    }));"#;
    Project::new("late", oracle)
        .dissent("run --time 700ms --timeout 1s")
        .exits(1)
        .says("times out");
}

#[test]
fn what_sides_print_read_and_start_stays_inside_the_worker() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("one", |input| {
        print!("{}", "NOISE".repeat(2000));
        eprintln!("{}", "NOISE");
        assert_eq!(std::io::stdin().lines().count(), 0);
        if input == [1] {
            let child = std::process::Command::new("sleep").arg("1000").spawn().unwrap();
            std::fs::write("grandchild", child.id().to_string()).unwrap();
        }
        dissent::ok(())
    }));"#;
    let project = Project::new("noisy", oracle);
    project.dissent("run --runs 100 --jobs 1").exits(0).never_says("NOISE");
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", project.read("grandchild")));
    assert!(stat.as_ref().map_or(true, |stat| stat.contains(") Z ")), "{stat:?}");
}
