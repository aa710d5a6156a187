//! Each mistake gets one clear message and its exit code, and costs no stored file.

use crate::project::{NUMBERS, Project};

#[test]
fn wrong_usage_and_bad_files_exit_with_2() {
    let project = Project::new("usage", NUMBERS);
    project.fuzz(20_000, 1);
    let stored = project.contents(".dissent");
    project.write("regressions/NAME/bad.toml", "format = 1\nhex = 'xy'");
    for (arguments, message) in [
        ("run nope", "no oracle is named `nope`; there are: usage"),
        ("run --time soon", "like 90s"),
        ("run --jobs 0", "from 1 to 1024"),
        ("run --memory 5", "at least 32MiB"),
        ("run -p other", "no package `other`"),
        ("run", "bad.toml: `hex` at line 2"),
        ("check NAME missing", "cannot read missing"),
        ("corpus import NAME missing", "cannot read missing"),
        ("show zz", "no finding's id starts with `zz`"),
        ("list --manifest-path nowhere/Cargo.toml", "does not exist"),
    ] {
        project.dissent(arguments).exits(2).says(message);
        let document = project.dissent(&format!("{arguments} --json")).exits(2).json();
        assert!(document["error"].as_str().unwrap().contains(message), "{document}");
    }
    assert_eq!(project.contents(".dissent"), stored);
}

#[test]
fn an_oracle_that_cannot_run_exits_with_3() {
    let project =
        Project::new("broken", "dissent::main!(dissent::Oracle::bytes().side(\"a\", |_| 5));");
    project.dissent("run").exits(3).says("wrap a result that cannot fail").says("did not build");
    project.set_oracle(&NUMBERS.replace("\"ours\"", "\"std\""));
    project.dissent("run").exits(3).says("oracles/broken.rs:3").says("two sides are named \"std\"");
    let other_release = r#"fn main() {
        println!("dissent-protocol 999 9.9.9");
        std::hint::black_box(dissent::Oracle::bytes().side("a", |_| dissent::ok(())).build());
    }"#;
    project.set_oracle(other_release);
    let output =
        project.dissent("run --json").exits(3).says("dissent 9.9.9, which speaks protocol 999");
    assert_eq!(output.stderr.matches("protocol 999").count(), 1);
}

#[test]
fn a_damaged_or_newer_store_is_named_and_left_alone() {
    let project = Project::new("damaged", NUMBERS);
    let file = ".dissent/p-damaged/NAME/findings/0123456789abcdef.json";
    project.write(file, "{\"format\": 99}");
    project.dissent("findings").exits(2).says("has format 99");
    project.write(file, "{\"form");
    project.dissent("run").exits(2).says("0123456789abcdef.json is damaged");
    assert_eq!(project.read(file), "{\"form");
}
