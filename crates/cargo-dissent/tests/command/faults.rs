//! Sides that panic, die, hang, print or leave processes behind.

use crate::project::{Project, findings, id_with, input, rows};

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

pub const PLANTED_ROWS: [&str; 7] = [
    "a crash [second]",
    "d mismatch [first,second]",
    "e crash [first]",
    "l timeout [second]",
    "m memory [second]",
    "p panic [first]",
    "s crash [first]",
];

#[test]
fn every_fault_is_one_finding_of_its_kind_and_side() {
    let project = Project::new("planted", PLANTED);
    let run = project.dissent("run --runs 320 --jobs 1 --timeout 1s --memory 100MiB --json");
    let oracle = run.exits(1).oracle();
    assert_eq!(rows(&oracle), PLANTED_ROWS);
    for (byte, place) in [
        (b's', ":2: stack overflow"),
        (b'p', ":5:23: planted"),
        (b'e', ":7: exit with status 0"),
        (b'a', ":13: abort"),
        (b'l', ":14"),
        (b'm', ":15"),
    ] {
        project
            .dissent(&format!("show {}", id_with(&oracle, byte)))
            .says(&format!("at oracles/planted.rs{place}"));
    }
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

#[test]
fn a_deep_mismatch_is_found_behind_shallow_deaths_and_a_long_crash_is_shrunk() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("a", |input| {
            if input.windows(4).any(|it| it == b"segv") { unsafe { std::ptr::without_provenance_mut::<u8>(1).write_volatile(0) } }
            if input.starts_with(b"!") { std::process::abort() }
            dissent::ok(input.starts_with(b"deep") && input.ends_with(b"down") && input.len() == 12)
        })
        .side("b", |_| dissent::ok(false)));"#;
    let project = Project::new("behind", oracle);
    project.write("corpus/NAME/seed", "a long input with segv somewhere in it");
    let oracle = project.fuzz(300_000, 1);
    let rows: Vec<_> = findings(&oracle).iter().map(|it| input(it)[0]).collect();
    assert_eq!(rows, b"!sd", "{oracle:#}");
    assert_eq!(input(&findings(&oracle)[1]), b"segv");
    assert!(oracle["restarts"].as_u64().unwrap() < 200, "{oracle:#}");
    project.dissent("findings").says("oracles/behind.rs:3: segmentation fault");
}

#[test]
fn a_side_that_disagrees_with_itself_is_flaky() {
    let oracle = r#"dissent::main!({
        let mut calls = 0_u32;
        dissent::Oracle::bytes()
            .side("steady", |_| dissent::ok(0))
            .side("coin", |input| dissent::ok(u64::from(input == [1]) & std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)))
            .side("counter", move |input| { calls += u32::from(input != [1]); if calls == 5000 && input != [1] { Err("tired") } else { Ok(0) } })
    });"#;
    let project = Project::new("flaky", oracle);
    let oracle = project.fuzz(100_000, 1);
    let mut rows: Vec<_> =
        findings(&oracle).iter().map(|it| format!("{} {}", it["kind"], it["sides"])).collect();
    rows.sort();
    assert_eq!(rows, [r#""flaky" ["coin"]"#, r#""flaky" ["counter"]"#]);
}

#[test]
fn a_death_in_the_generator_is_blamed_on_it() {
    let oracle = r#"use dissent::arbitrary::{Arbitrary, Result, Unstructured};
    #[derive(Debug)]
    struct Input;
    impl Arbitrary<'_> for Input {
        fn arbitrary(u: &mut Unstructured) -> Result<Self> {
            match u.arbitrary::<u8>()? { 1 => std::process::abort(), 2 => panic!("no"), _ => Ok(Input) }
        }
    }
    dissent::main!(dissent::Oracle::typed::<Input>().side("a", |_| dissent::ok(())));"#;
    let oracle = Project::new("generator", oracle).fuzz(300, 1);
    let rows: Vec<_> =
        findings(&oracle).iter().map(|it| format!("{} {}", it["kind"], it["sides"])).collect();
    assert_eq!(rows, [r#""crash" ["(generator)"]"#, r#""panic" ["(generator)"]"#]);
}

#[test]
fn a_crash_on_the_empty_input_does_not_take_the_whole_run() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("a", |input| if input.is_empty() { std::process::abort() } else { dissent::ok(false) })
        .side("b", |input| dissent::ok(input.starts_with("magic"))));"#;
    let oracle = Project::new("nothing", oracle).fuzz(50_000, 1);
    assert_eq!(Vec::from_iter(findings(&oracle).iter().map(input)), [&b""[..], b"magic"]);
    assert!(oracle["restarts"].as_u64().unwrap() < 200, "{oracle:#}");
}
