//! Coverage, the strength of the oracles, and baselines, each against its floor.

use crate::project::Project;

const LIBRARY: &str = "pub fn kind(input: &[u8]) -> usize {
    if input.starts_with(b\"boom\") {
        std::process::abort();
    }
    if input.len() > 100 {
        return long(input);
    }
    input.len() + 1
}

fn long(input: &[u8]) -> usize {
    let mut sum = 0;
    for &byte in input {
        sum += usize::from(byte);
    }
    sum
}
";

fn project(name: &str, library: &str) -> Project {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .reference("plain", |input| dissent::ok(input.len() + 1))
        .side("ours", |input| dissent::ok(subject::kind(input))));"#;
    let project = Project::new(name, oracle);
    project.append("[lib]\nname = \"subject\"");
    project.write("src/lib.rs", library);
    project.write("corpus/NAME/a", "abc");
    project
}

#[test]
#[ignore = "needs scripts/install-tools"]
fn coverage_names_what_is_unreached_and_holds_its_floors() {
    let project = project("covered", LIBRARY);
    project.write("corpus/NAME/z", "boom");
    project.write("dissent.toml", "[coverage]\nlines = 90\nfiles = { 'src/gone.rs' = 5 }");
    let output = project.dissent("coverage").exits(1).says("1 input(s) end the process");
    let output =
        output.says("src/lib.rs:6-6, 7 lines with what it calls\n    5: if input.len() > 100 {");
    output.says("in 1 file(s)").says("is below the floor of 90%").says("src/gone.rs has a floor");
    assert!(project.read(".dissent/coverage/lcov.info").contains("DA:8,1\n"));
    assert!(project.read(".dissent/coverage/index.html").contains("lib.rs"));

    project.write("corpus/NAME/long", "x".repeat(200));
    project.write("dissent.toml", "[coverage]\nlines = 90\neach-file = 90");
    project.dissent("coverage").exits(0).says("Every floor is met");
    project.write("dissent.toml", "coverage.packages = ['p-covered', 'typo']");
    project.dissent("coverage").exits(1).says("`typo` is to be measured");
    // A worker that ends without writing its counts has not covered nothing.
    project.write(
        "src/lib.rs",
        LIBRARY.replace(
            "input.len() + 1",
            "unsafe extern \"C\" { fn atexit(f: extern \"C\" fn()); fn _exit(code: i32); }
        extern \"C\" fn leave() { unsafe { _exit(0) } } unsafe { atexit(leave) }; input.len() + 1",
        ),
    );
    project.dissent("coverage").exits(3).says("left no profile");
}

#[test]
#[ignore = "needs scripts/install-tools"]
fn survivors_are_listed_and_an_excuse_holds_only_for_its_source() {
    let library = "pub fn kind(input: &[u8]) -> usize {\n    let spare = input.len() / 1;\n    spare + 1\n}\n";
    let project = project("mutated", library);
    let excuse = "[[mutants.excused]]\nfile = 'src/lib.rs'\nmutation = 'replace / with * in kind'\nsource = 'let spare = input.len() / 1;'\nreason = 'the same'";
    let stale = excuse.replace("/ 1;", "/ 2;").replace("with *", "with %");
    project
        .write("dissent.toml", format!("[mutants]\nscore = 99\nsurvivors = 0\n{excuse}\n{stale}"));
    let document = project.dissent("mutants --json").exits(1).json();
    assert_eq!(
        (&document["mutants"]["caught"], &document["mutants"]["survivors"][0]["excuse"]),
        (&5.into(), &"the same".into())
    );
    let failures = [
        "the score: 83.3% is below the floor of 99%",
        "the excuse for `replace / with % in kind` is of source that src/lib.rs no longer has",
    ];
    assert_eq!(document["failures"], serde_json::json!(failures));

    // Every mutant would fail for want of a file that is not copied.
    project.prepare("git", "init --quiet").status().unwrap();
    project.write(".gitignore", "one");
    project.write("one", "1");
    project.write("src/lib.rs", library.replace("+ 1", "+ include!(\"../one\")"));
    project.dissent("mutants").exits(3).says("the tests fail as the code is");
}

#[test]
fn a_baseline_fails_when_a_figure_falls_and_changes_only_when_told_to() {
    let project = project(
        "measured",
        "pub fn kind(input: &[u8]) -> usize { std::hint::black_box(format!(\"{input:?}\").split(',').count()); input.len() + 1 }",
    );
    "xyzw".chars().for_each(|it| project.write(&format!("samples/{it}"), it.to_string()));
    project.write("dissent.toml", "oracle.measured.sweep = 'samples'\nbaseline.rate = 10");
    project.dissent("baseline").exits(1).says("has no baseline");
    project.dissent("baseline --update").exits(0);
    project.dissent("baseline").exits(0);
    let recorded = project.read("baselines/NAME.toml");
    project.write(
        "src/lib.rs",
        "pub fn kind(input: &[u8]) -> usize {
        std::thread::sleep(std::time::Duration::from_millis(1));
        input.len() + usize::from(input != b\"x\")
    }",
    );
    project
        .dissent("baseline")
        .exits(1)
        .says("measured: edges:")
        .says("measured: rate:")
        .says("agreement: 75.0%");
    assert_eq!(project.read("baselines/NAME.toml"), recorded);
}
