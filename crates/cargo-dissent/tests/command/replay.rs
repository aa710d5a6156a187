//! `keep`, and replay under plain `cargo test`.

use crate::project::{NUMBERS, Project, findings, id_with};

#[test]
fn a_kept_case_is_red_until_fixed_and_a_known_one_green_until_changed() {
    let project = Project::new("kept", NUMBERS);
    project.cargo("test").exits(0).says("corpus ... ignored");
    let oracle = project.fuzz(50_000, 1);
    let (sign, space) = (id_with(&oracle, b'+'), id_with(&oracle, b' '));
    project
        .dissent(&format!("keep {sign} plus_sign"))
        .exits(0)
        .says("regressions/kept/plus_sign.toml");
    project.dissent(&format!("keep {space} plus_sign")).exits(2).says("--force");
    project.dissent(&format!("keep {space} ../escape")).exits(2).says("cannot be a name");
    project.dissent(&format!("keep {space} space --known lenient")).exits(0);
    project.cargo("test plus_sign").exits(101).says("std (reference)").says("rejects: no sign");
    project.cargo("test space").exits(0).says("1 passed");
    let both = project.cargo("test -- space --no-capture --skip sign plus corp").exits(0);
    both.says("1 passed; 0 failed; 1 ignored; 0 measured; 1 filtered out");
    project.cargo("test -- --exact regressions::space plus").exits(0).says("2 filtered out");
    let listed = project.cargo("test -- --list --format terse").exits(0).stdout;
    assert_eq!(listed, "regressions::plus_sign: test\nregressions::space: test\ncorpus: test\n");

    // A clone has the cases but not the store.
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    project.set_oracle(&NUMBERS.replace("input.starts_with('+')", "false"));
    let oracle = project.fuzz(50_000, 0);
    assert_eq!(findings(&oracle)[0]["case"], "space");
    project.cargo("test").exits(0).says("2 passed");
    project.set_oracle(&NUMBERS.replace("' '", "\"\""));
    project.cargo("test space").exits(101).says("known difference is gone");
}

#[test]
fn a_typed_case_records_its_value_and_fails_when_the_bytes_mean_another() {
    let oracle = r#"use dissent::arbitrary::{self, Arbitrary};
    #[derive(Arbitrary, Debug)]
    struct Sum { a: u8, b: u8 }
    #[derive(Debug, PartialEq)]
    struct Total { value: u8 }
    dissent::main!(dissent::Oracle::typed::<Sum>()
        .side("wrapping", |sum| dissent::ok(Total { value: sum.a.wrapping_add(sum.b) }))
        .side("saturating", |sum| dissent::ok(Total { value: sum.a.saturating_add(sum.b) })));"#;
    let project = Project::new("typed", oracle);
    let found = project.fuzz(2000, 1);
    project
        .dissent(&format!("keep {} wraps", findings(&found)[0]["id"].as_str().unwrap()))
        .exits(0);
    assert!(project.read("regressions/NAME/wraps.toml").contains("decoded = \"Sum { a: "));
    project.cargo("test").exits(101).says("at .value").says("+ 255");
    project.set_oracle(&oracle.replace("{ a: u8", "{ _new: u8, a: u8"));
    project.cargo("test").exits(101).says("no longer decode to the recorded input");
}

#[test]
fn each_case_of_a_file_is_a_test_and_a_death_fails_only_its_own() {
    let project = Project::new("many", crate::faults::PLANTED);
    let cases = "\u{feff}format = 1\r\n[[case]]\r\nname = 'dies'\r\nhex = '73'\r\n\
        [[case]]\r\nname = 'lives'\r\ntext = 'x'\r\n\
        [[case]]\r\nname = 'exits'\r\ntext = 'e'\r\nknown = 'by design'\r\n\
        outcomes = { first.crash = 'exit with status 0', second.value = '0' }\r\n";
    project.write("regressions/NAME/some.toml", cases);
    project.write("regressions/NAME/typo.toml", "format = 1\ntxet = 'x'");
    project.write("corpus/NAME/fine", "x");
    project.write("corpus/NAME/fatal", "abort");
    (project.cargo("test").exits(101))
        .says("2 passed; 3 failed")
        .says("first   crashes")
        .says("stack overflow")
        .says("unknown field `txet`")
        .says("corpus/many/fatal");
    // As nextest runs every test.
    (project.cargo("test -- --nocapture dies").exits(101))
        .says("crashes: stack overflow")
        .says("has overflowed its stack");
    project.cargo("test -- --exact regressions::some::lives").exits(0).says("1 passed");
}

#[test]
fn seeded_mutations_are_a_test_that_gives_the_same_answer_each_time() {
    let project = Project::new("mutated", &NUMBERS.replace(".any_", ".mutations(100_000).any_"));
    project.write("corpus/NAME/seed", "12");
    let report = || {
        let output = project.cargo("test mutations").exits(101).says("rejects: no sign").stdout;
        output.split("finished in").next().unwrap().to_owned()
    };
    assert_eq!(report(), report());
    let oracle = project.fuzz(50_000, 1);
    project.dissent(&format!("keep {} sign --known design", id_with(&oracle, b'+'))).exits(0);
    project.cargo("test mutations").exits(101).says("in 1 way").never_says("no sign");
    std::fs::remove_dir_all(project.path("regressions")).unwrap();
    project.set_oracle(
        r#"dissent::main!(dissent::Oracle::text().side("one", |input| input.parse::<u8>()).mutations(500));"#,
    );
    project.cargo("test").exits(0).says("mutations ... ok");
}
