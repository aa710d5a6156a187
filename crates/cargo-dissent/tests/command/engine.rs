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
    assert_panics(&oracle, &["little", "big", "memcmp", "decimal", "literal", "token"]);
}

#[track_caller]
fn assert_panics(oracle: &serde_json::Value, names: &[&str]) {
    let summaries: Vec<_> =
        findings(oracle).iter().map(|it| it["summary"].as_str().unwrap()).collect();
    for name in names {
        assert!(summaries.iter().any(|it| it.ends_with(name)), "no {name} in {summaries:#?}");
    }
}

#[test]
fn solves_comparisons_of_values_that_are_computed_from_the_input() {
    let oracle = r#"use std::hint::black_box;
    dissent::main!(dissent::Oracle::bytes().side("one", |input| {
        let word = |at: usize| Some(u32::from_be_bytes(*input.get(at..)?.first_chunk()?) as u64);
        let (Some(a), Some(b)) = (word(1), word(5)) else { return dissent::ok(()) };
        let text = std::str::from_utf8(&input[1..]).unwrap_or_default();
        match input[0] {
            b'L' if black_box(a * 3 + 77) == 9_111_222_410 => panic!("linear"),
            b'S' if black_box(a + b) == 0x1_7e57_ab1e => panic!("sum"),
            b'Q' if black_box(a.isqrt()) == 54_321 => panic!("root"),
            b'N' if input.iter().filter(|&&it| it == b'/').count() == 777 => panic!("count"),
            b'C' if text.chars().next().is_some_and(|it| black_box((it as u32).wrapping_sub(0x1_d7c3)) < 2) => panic!("range"),
            b'O' => drop(black_box(u64::from_le_bytes(input[1..9].try_into().unwrap())).checked_add(2).expect("overflow")),
            _ => {}
        }
        dissent::ok(())
    }));"#;
    let oracle = Project::new("computed", oracle).fuzz(4_000_000, 1);
    assert_panics(&oracle, &["linear", "sum", "root", "count", "range", "overflow"]);
}

/// A ladder that only coverage can climb, with another answer for each key, and other code to cover.
const LADDER: &str = r#"use std::hint::black_box;
    macro_rules! rungs { ($bytes:ident $key:ident $($at:literal)*) => {$(
        let right = |byte: u8|  black_box(&FITS)[usize::from((byte / 16) ^ $key ^ $at)];
        if !$bytes.get($at).is_some_and(|&byte| right(byte)) { return black_box($at) }
    )*} }
    static FITS: [bool; 16] = { let mut fits = [false; 16]; fits[6] = true; fits };
    #[inline(never)]
    fn height<const SIDE: u8>(bytes: &[u8], key: u8) -> u8 {
        for byte in bytes.iter().skip(8) {
            match byte % 8 { 0 => black_box(SIDE), 1 => black_box(1) + 1, 2 => black_box(2) * 3, 3 => black_box(9) / 2, _ => 0 };
        }
        rungs!(bytes key 0 1 2 3 4 5 6 7);
        8
    }"#;

#[test]
fn searches_known_code_again_where_the_paths_of_like_sides_part() {
    let oracle = r#"#[inline(never)]
    fn detour() { (0..black_box(40)).for_each(|it: u8| drop(black_box(format!("{:?}", [it].iter().map(|&it| it / black_box(3)).max())))) }
    fn side<const NEW: u8>(input: &[u8]) -> bool {
        let marked = input.len() > 8 && input.ends_with(b"@");
        if NEW == 1 && marked { detour() }
        (height::<NEW>(input, u8::from(marked) * 9) == 8) & (NEW == 1) & marked
    }
    dissent::main!(dissent::Oracle::bytes()
        .side("old", |input| dissent::ok(side::<0>(input)))
        .side("new", |input| dissent::ok(side::<1>(input))));"#;
    let project = Project::new("parting", &format!("{LADDER}{oracle}"));
    project.write("corpus/NAME/seed", "`p@P 0\0\x10");
    let found = input(&findings(&project.fuzz(1_000_000, 1))[0]);
    assert!(found.len() == 9 && found[..8].iter().zip(0..).all(|(byte, at)| byte / 16 == 15 ^ at));
}

#[test]
fn searches_known_code_again_in_another_mode() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("one", |input| {
        let [mode @ (1 | 2), rest @ ..] = input else { return dissent::ok(()) };
        if *mode == 2 && rest.len() > 1 { (0..black_box(rest[0] % 4)).for_each(|it| if it == 1 { black_box(it); }) }
        assert!(black_box(&[1, 0])[usize::from(height::<0>(rest, (mode - 1) * 9) * mode / 16)] > 0, "second");
        dissent::ok(())
    }));"#;
    let project = Project::new("modes", &format!("{LADDER}{oracle}"));
    project.write("corpus/NAME/seed", "\x01`p@P 0\0\x10");
    // Most seeds need under half a million runs, and where the code lies changes which do.
    let run = project.dissent("run --runs 10000000 --seed 1 --jobs 1 --stop-at-first --json");
    assert_panics(&run.exits(1).oracle(), &["second"]);
}

#[test]
fn builds_long_lists_of_typed_items() {
    let oracle = r#"use dissent::arbitrary::{self, Arbitrary};
    #[derive(Arbitrary, Debug)]
    enum Step { Push(u16), Pop, Swap(u8, bool), Clear }
    dissent::main!(dissent::Oracle::typed::<Vec<Step>>().side("one", |steps| {
        let (mut depth, mut deepest) = (0, 0);
        for step in steps {
            match step {
                Step::Push(_) => depth += 1,
                Step::Pop if depth > 0 => depth -= 1,
                Step::Swap(..) | Step::Clear | Step::Pop => (depth, deepest) = (0, 0),
            }
            deepest = depth.max(deepest);
            assert!(!(deepest >= 40 && depth == 0), "emptied");
        }
        dissent::ok(())
    }));"#;
    let project = Project::new("items", oracle);
    let first = project.fuzz(1_500_000, 1);
    assert_panics(&first, &["emptied"]);
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    assert_eq!(project.fuzz(1_500_000, 1)["corpus"], first["corpus"], "a seed repeats a run");
}

#[test]
fn a_large_seed_neither_stalls_a_run_nor_passes_the_length_limit() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("one", |input| {
        assert!(std::env::var("SHORT").is_err() || input.len() <= 8 || input.len() == 1 << 20);
        let words = input.as_chunks::<4>().0.iter().take(3000).map(|word| u32::from_le_bytes(*word));
        dissent::ok(words.take_while(|word| std::hint::black_box(word.wrapping_mul(77)) != 12345).count())
    }));"#;
    let (project, mut rng) = (Project::new("large", oracle), fastrand::Rng::with_seed(1));
    project.write("corpus/NAME/seed", Vec::from_iter((0..1 << 20).map(|_| rng.u8(..))));
    assert!(project.fuzz(100_000, 0)["compared"].as_u64() > Some(100_000));
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    let short = project.command("run --runs 100000 --max-len 8").env("SHORT", "").output();
    crate::project::Output::from(short.unwrap()).exits(0);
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
