//! `--against` a revision, what is kept of its findings, and `bisect`.

use crate::project::{Project, findings, id_with, input, rows};

/// The package's crate is `subject`.
fn project(name: &str, oracle: &str, library: &str) -> Project {
    let project = Project::new(name, oracle);
    project.append("[lib]\nname = \"subject\"");
    project.write("src/lib.rs", library);
    project
}

const PARSE: &str = r#"dissent::main!(dissent::Oracle::text().side("parse", subject::parse));"#;

/// A value of the crate's own type, with a map that prints in any order.
fn library(more: &str) -> String {
    format!(
        "#![deny(warnings)]
        #[derive(Debug, PartialEq)]
        pub struct Count {{ pub letters: std::collections::HashSet<char>, pub len: usize }}
        pub fn parse(text: &str) -> Result<Count, String> {{
            {more}
            Ok(Count {{ letters: text.chars().collect(), len: text.len() }})
        }}"
    )
}

#[test]
fn a_revision_from_before_the_oracle_is_compared_and_nothing_of_the_users_is_touched() {
    let project = project("past", PARSE, &library(r#"fn unused() {} assert!(text != "legacy");"#));
    let manifest = project.read("Cargo.toml");
    project.write(
        "Cargo.toml",
        "[workspace]\n[package]\nname = \"p-past\"\n[lib]\nname = \"subject\"",
    );
    project.git("add Cargo.toml src");
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml").replace("[lib]", "edition = \"2021\"\n[lib]"),
    );
    project.git("commit --all --message=old");
    project.write("Cargo.toml", manifest);
    project.write("src/lib.rs", library(r##"let text = if text == "#" { "" } else { text };"##));
    project.git("add src");
    project.dissent("build").exits(0);
    let state = || {
        (
            [".git/index", "Cargo.lock"].map(|it| std::fs::read(project.path(it)).unwrap()),
            project.contents("src"),
        )
    };
    let before = state();

    let run = "run --against HEAD --runs 100000 --seed 1 --jobs 1 --locked --json";
    let output = project.dissent(run).exits(1).says("p-past: its source or features");
    let found = output.oracle();
    assert_eq!(rows(&found), ["# mismatch [parse,parse@old]", "legacy panic [parse@old]"]);
    assert!(
        found["sides"].as_array().unwrap().iter().all(|it| it["edges"].as_u64() > Some(5)),
        "{found:#}"
    );
    assert_eq!(state(), before);
    project.dissent(run).exits(1).never_says("Compiling");
    let (changed, fixed) = (id_with(&found, b'#'), id_with(&found, b'y'));
    project.dissent(&format!("show {fixed}")).says("panics at src/lib.rs:5").says("bisect");

    // They are neither open nor fixed for a run that has no old build.
    assert_eq!(findings(&project.fuzz(1000, 0)).len(), 0);
    project.dissent(&format!("keep {changed} hash")).says("fails until it answers as it used to");
    project.dissent(&format!("keep {fixed} legacy")).says("passes while");
    project.cargo("test --test NAME").exits(101).says("1 passed; 1 failed").says("at .len");
    project.dissent("update").exits(1).says("left hash");
    assert_eq!(
        findings(&project.dissent(run).exits(1).oracle())
            .iter()
            .filter(|it| it["open"] == true)
            .count(),
        1
    );
    project.dissent(&format!("keep {changed} hash --force --known meant")).exits(0);
    project.cargo("test --test NAME").exits(0);
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    project.dissent(run).exits(0);
}

#[test]
fn builds_that_cannot_be_compared_say_why() {
    let project = project("unfit", PARSE, "");
    project.commit("empty");
    project.write("src/lib.rs", library(""));
    project.dissent("build").exits(0);
    project.commit("parse");
    project.write("README.md", "A change that no build reads.");
    project.dissent("run --against HEAD").exits(3).says("nothing differs");
    project.dissent("run --against HEAD --skip-unchanged").exits(0);
    project.dissent("run --against HEAD~1").exits(3).says("the oracle does not build against");
    project.dissent("run --against nowhere").exits(2).says("no revision `nowhere`");
    project.dissent("run --against HEAD --against main").exits(2).says("at most one revision");
    project.dissent("run --against regex@1.9").exits(2).says("whole version");
    project.dissent("run --against regex@1.9.2").exits(2).says("does not depend on regex");
}

#[test]
fn each_side_is_held_against_itself_and_no_rule_between_sides_hides_a_change() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("constant", |_| dissent::ok(vec![f32::NAN]))
        .side("ours", |input| Some(dissent::ok(vec![helper::first(input)?, f32::NAN])))
        .side("new", |_| dissent::ok(newer::all()))
        .known_when("apart", "they are unlike", "ours", |_, _| true));"#;
    let project = project("twins", oracle, "");
    let helper = |dir: &str, byte: &str| {
        project.write(
            &format!("{dir}/Cargo.toml"),
            "[package]\nname = \"helper\"\nedition = \"2024\"",
        );
        let body = format!(
            "match input {{ [{byte}] => Some(1.0), [{byte}, {byte}] => None, _ => Some(0.0) }}"
        );
        project.write(
            &format!("{dir}/src/lib.rs"),
            format!("pub fn first(input: &[u8]) -> Option<f32> {{ {body} }}"),
        );
    };
    helper("helper", "b'x'");
    project.append("[dependencies]\nhelper.path = \"helper\"");
    project.commit("old");
    std::fs::remove_dir_all(project.path("helper")).unwrap();
    helper("moved/helper", "b'x'");
    project.write("moved/helper/src/lib.rs", "pub fn first(_: &[u8]) -> Option<f32> { Some(0.0) }");
    project.write(
        "newer/Cargo.toml",
        "[package]\nname = \"newer\"\n[dependencies]\nhelper.path = \"../moved/helper\"",
    );
    project.write("newer/src/lib.rs", "pub fn all() -> Vec<f32> { Vec::new() }");
    project
        .write("Cargo.toml", project.read("Cargo.toml").replace("\"helper\"", "\"moved/helper\""));
    project.append("newer.path = \"newer\"");
    let run = project.dissent("run --against HEAD --runs 50000 --seed 1 --jobs 1 --json").exits(1);
    let found = run.says("today's in both: newer").says("ours@old abstains").oracle();
    assert_eq!(rows(&found), ["x mismatch [ours,ours@old]", "xx mismatch [ours,ours@old]"]);
}

#[test]
fn c_in_a_submodule_and_the_packages_own_program_are_old_too() {
    let oracle = r#"unsafe extern "C" { safe fn shade(byte: u8) -> u8; }
    dissent::main!(dissent::Oracle::bytes()
        .side("c", |input| { subject::link(); dissent::ok(input.first().map(|&it| shade(it).to_string())) })
        .program("tool", dissent::Command::new(env!("CARGO_BIN_EXE_shades")).map(|it| it.text().map(Some)))
        .program("cat", dissent::Command::new("cat").map(|it| it.text().map(Some))));"#;
    let project = project("submodule", oracle, "pub fn link() {}");
    project.append("[build-dependencies]\ncc = \"1\"");
    project.write("build.rs", r#"fn main() { println!("cargo::rerun-if-changed=vendor/shade.c"); cc::Build::new().file("vendor/shade.c").compile("shade") }"#);
    let tool = |text: &str| {
        format!(
            "fn main() {{ if std::io::read_to_string(std::io::stdin()).is_ok_and(|it| it == \"a\") {{ print!({text:?}) }} }}"
        )
    };
    let shade = |body: &str| {
        project.write(
            "vendor/shade.c",
            format!("unsigned char shade(unsigned char byte) {{ {body} }}"),
        )
    };
    shade("if (byte == 'z') *(volatile char *)0 = 0; return byte;");
    project.write("src/bin/shades.rs", tool("old"));
    for step in ["init", "add shade.c", "commit --message=c"] {
        project.git(&format!("-C vendor {step}"));
    }
    project.commit("old");
    shade("return byte;");
    let run = "run --against HEAD --runs 2000 --seed 1 --jobs 1 --json";
    project.git("-C vendor commit --all --message=fixed");
    let found = project.dissent(run).exits(1).oracle();
    assert_eq!(rows(&found), ["z crash [c@old]"]);
    project.dissent(&format!("show {}", id_with(&found, b'z'))).says("vendor/shade.c:1@old");
    project.commit("fixed");
    project.write("src/bin/shades.rs", tool("new"));
    project.write("corpus/NAME/a", "a");
    assert_eq!(rows(&project.dissent(run).exits(1).oracle())[0], "a mismatch [tool,tool@old]");
}

#[test]
fn bisect_names_the_commit_among_fifty_and_steps_over_one_that_does_not_build() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("sum", |it| dissent::ok(subject::sum(it))));"#;
    let project = project("bisect", oracle, "");
    let write = |number: usize, skipped: &str| {
        let body = format!("input.iter().filter(|it| !b\"{skipped}\".contains(it)).count()");
        let broken = if number == 25 { "broken" } else { "" };
        project.write(
            "src/lib.rs",
            format!("// {number}\npub fn sum(input: &[u8]) -> usize {{ {body} }} {broken}"),
        );
    };
    let commit = |number: usize| {
        write(
            number,
            match number {
                ..26 => "",
                26..31 => "p",
                _ => "pq",
            },
        );
        project.commit(&format!("number-{number}"))
    };
    let commits = Vec::from_iter((0..50).map(commit));
    project.git("switch --create branch");
    write(50, "pqr");
    let on_branch = project.commit("on-branch");
    project.commit("after");
    project.git("switch main");
    project.git("merge --no-ff --message=merge branch");
    write(51, "pqrs");
    "pqrs".chars().for_each(|it| project.write(&format!("in/{it}"), it.to_string()));
    let culprits = |file: &str| {
        let _ = std::fs::remove_dir_all(project.path(".dissent"));
        let found = project
            .dissent(&format!("check NAME in/{file} --against {} --json", commits[0]))
            .exits(1)
            .oracle();
        assert_eq!(input(&findings(&found)[0]), file.as_bytes());
        let output = project
            .dissent(&format!("bisect {} --json", findings(&found)[0]["id"].as_str().unwrap()));
        serde_json::from_value::<Vec<String>>(output.exits(0).oracle()["changed_with"].clone())
            .unwrap()
    };
    assert_eq!(culprits("q"), commits[31..32]);
    assert_eq!(culprits("p"), commits[25..27]);
    assert_eq!(culprits("r"), [on_branch]);
    assert_eq!(culprits("s"), ["uncommitted"]);
}
