//! What the built-in engine must reach. Each run is bounded by a count of inputs, not by time.

use crate::project::{Project, findings, input};

#[test]
fn solves_comparisons_that_coverage_gives_no_hint_for() {
    let oracle = r#"use std::hint::black_box;
    fn hidden(input: &[u8]) -> &'static str {
        let word = input.first_chunk().copied().unwrap_or_default();
        let number = std::str::from_utf8(input).ok().and_then(|text| text.parse::<u64>().ok());
        let hash = |bytes: &[u8]| bytes.iter().fold(0_u32, |sum, &b| sum.wrapping_mul(31) ^ u32::from(b));
        if u64::from_le_bytes(word) == 0x8badf00d_deadbeef { panic!("little") }
        if u64::from_be_bytes(word) == 0x0123456789abcdef { panic!("big") }
        if input.starts_with(b"a string that is too long for any literal's dictionary") { panic!("memcmp") }
        if number == Some(7_340_119_253) { panic!("decimal") }
        if hash(input) == hash(black_box(b"sesame")) { panic!("literal") }
        if hash(input) == 0x3f9c4e21 ^ hash(&[0xe1; 9]) ^ 0x3f9c4e21 { panic!("token") }
        ""
    }
    dissent::main!(dissent::Oracle::bytes().side("one", |input| dissent::ok(hidden(input))).tokens([[0xe1; 9]]));"#;
    let oracle = Project::new("magic", oracle).fuzz(300_000, 1);
    let summaries: Vec<_> =
        findings(&oracle).iter().map(|it| it["summary"].as_str().unwrap()).collect();
    for name in ["little", "big", "memcmp", "decimal", "literal", "token"] {
        assert!(summaries.iter().any(|it| it.ends_with(name)), "no {name} in {summaries:#?}");
    }
}

#[test]
fn starts_with_the_edge_inputs_and_every_cut_of_the_seeds() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("one", |input| {
        assert!(!input.is_empty());
        assert!(input != [0x9d]);
        assert!(input != [0xff; 64]);
        assert!(input.len() != 19 || input[0] != b'T');
        dissent::ok(())
    }));"#;
    let project = Project::new("opening", oracle);
    project.write("corpus/NAME/seed", "The quick brown fox jumps");
    let oracle = project.fuzz(330, 1);
    let mut lengths: Vec<_> = findings(&oracle).iter().map(|it| input(it).len()).collect();
    lengths.sort();
    assert_eq!(lengths, [0, 1, 19, 64]);
}

#[test]
fn a_seed_repeats_a_run_and_outcomes_guide_where_coverage_cannot() {
    // A table look-up: every level takes the same path.
    let oracle = r#"#[derive(Debug, PartialEq, Clone, Copy)]
    enum Level { A, B, C, D, E }
    dissent::main!(dissent::Oracle::text().side("one", |input| {
        let byte = |at: usize| usize::from(input.as_bytes()[at % input.len()]);
        let hit = |at: usize, wanted: usize| 1 >> ((byte(at) ^ wanted).div_ceil(255));
        (!input.is_empty()).then(|| {
            let level = hit(0, 107) * (1 + hit(1, 51) * (1 + hit(2, 94) * (1 + hit(3, 70))));
            dissent::ok([Level::A, Level::B, Level::C, Level::D, Level::E][level])
        })
    }));"#;
    let project = Project::new("repeats", oracle);
    let corpus = |seed: u32| {
        let _ = std::fs::remove_dir_all(project.path(".dissent"));
        let run = format!("run --runs 500000 --jobs 1 --seed {seed} --max-len 9 --json");
        let empty_inputs = project.dissent(&run).exits(0).oracle()["inconclusive"].clone();
        let out = format!("out{}", fastrand::u64(..));
        project.dissent(&format!("corpus export NAME {out}")).exits(0);
        (project.contents(&out), empty_inputs)
    };
    let first = corpus(1);
    assert!(first.0.iter().any(|input| input.starts_with(b"k3^F")), "{first:?}");
    assert!(first.0.iter().all(|input| input.len() <= 9 && str::from_utf8(input).is_ok()));
    assert_eq!(first, corpus(1));
    assert_ne!(first, corpus(2));
}
