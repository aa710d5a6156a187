//! The packages that people really have. Each change of compiler flags costs a cold build, so the
//! fixtures that need one share it.

use crate::project::{NUMBERS, Output, Project, findings, input, library};

const RUN: &str = "run --runs 50000 --seed 1 --jobs 1";

fn member(project: &Project, name: &str, rest: &str) {
    let manifest = format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}\n\
         [[test]]\nname = \"numbers\"\npath = \"oracles/numbers.rs\"\nharness = false\n"
    );
    project.write(&format!("{name}/Cargo.toml"), manifest);
    project.write(&format!("{name}/oracles/numbers.rs"), NUMBERS);
}

#[test]
fn a_virtual_workspace_with_two_oracles_of_one_name_works_from_any_folder() {
    let project = Project::empty("virtual déjà vu");
    let root =
        "[workspace]\nresolver = \"3\"\nmembers = [\"one\", \"two\"]\n[workspace.dependencies]";
    project.write("Cargo.toml", format!("{root}\ndissent.path = {:?}", library()));
    member(&project, "one", "[dev-dependencies]\ndissent.workspace = true");
    member(&project, "two", "[dev-dependencies]\ndissent.workspace = true");
    project.dissent("run numbers").exits(2).says("one/numbers, two/numbers");
    project.dissent("new third").exits(2).says("choose the package with -p");
    let mut run = project.command(&format!("{RUN} --json"));
    let report = Output::from(run.current_dir(project.path("two/oracles")).output().unwrap())
        .exits(1)
        .json();
    let id = |index: usize| crate::project::id_with(&report["oracles"][index], b'+');
    assert_ne!(id(0), id(1));
    project
        .dissent(&format!("keep {} sign", id(1)))
        .exits(0)
        .says("cargo test -p two --test numbers");
    assert!(project.path("two/regressions/numbers/sign.toml").exists());
    project.cargo("test -p one").exits(0);
    project.cargo("test -p two").exits(101);
}

#[test]
fn a_member_may_depend_on_another_release_of_itself() {
    let project = Project::empty("twice");
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"3\"\nmembers = [\"new\"]\nexclude = [\"old\"]",
    );
    project.write(
        "old/Cargo.toml",
        "[package]\nname = \"new\"\nversion = \"0.1.0\"\nedition = \"2024\"",
    );
    project.write("old/src/lib.rs", "");
    let old = "old = { package = \"new\", path = \"../old\" }";
    member(&project, "new", &format!("[dev-dependencies]\n{old}\ndissent.path = {:?}", library()));
    let id = crate::project::id_with(&project.fuzz(50_000, 1), b'+');
    let next = "test --manifest-path new/Cargo.toml --test numbers sign";
    project.dissent(&format!("keep {id} sign")).exits(0).says(next);
    project.cargo(next).exits(101).says("rejects: no sign");
}

#[test]
fn required_features_are_turned_on_and_the_library_may_be_renamed() {
    let project = Project::empty("renamed");
    project.append(&format!(
        "[dev-dependencies]\nmy-fuzzer = {{ package = \"dissent\", path = {:?} }}",
        library()
    ));
    project.append("[features]\nslow = []");
    project.write("src/lib.rs", "#[cfg(feature = \"slow\")] pub fn slow() {}");
    project.dissent("new NAME").exits(0).never_says("warning");
    project.set_oracle(&(project.read("oracles/NAME.rs") + "const _: fn() = p_renamed::slow;"));
    project.append("required-features = [\"slow\"]");
    let found = project.fuzz(50_000, 1);
    let keep =
        project.dissent(&format!("keep {} sign", findings(&found)[0]["id"].as_str().unwrap()));
    keep.exits(0).says("cargo test -F slow --test renamed sign");
}

#[test]
fn lto_abort_a_cdylib_a_program_a_build_script_and_a_macro() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("library", |input| dissent::ok(p_everything::check(input))));"#;
    let project = Project::new("everything", oracle);
    project.append(
        "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n[dependencies]\nword.path = \"word\"\n\
         [profile.release]\nlto = true\npanic = \"abort\"\nstrip = true\n[profile.dev]\npanic = \"abort\"",
    );
    project.write(
        "word/Cargo.toml",
        "[package]\nname = \"word\"\nedition = \"2024\"\n[lib]\nproc-macro = true",
    );
    let word = "use proc_macro::TokenStream;\n\
        #[proc_macro] pub fn word(_: TokenStream) -> TokenStream { \"b\\\"made\\\"\".parse().unwrap() }";
    project.write("word/src/lib.rs", word);
    project.write("build.rs", "fn main() { println!(\"cargo::rustc-env=END=up\") }");
    let check = "pub fn check(input: &[u8]) {\n\
        assert!(input.strip_prefix(word::word!()) != Some(env!(\"END\").as_bytes()));\n}";
    project.write("src/lib.rs", check);
    project.write(
        "src/main.rs",
        "fn main() { p_everything::check(&[std::env::args().count() as u8]) }",
    );
    let found = project.fuzz(50_000, 1);
    assert_eq!((input(&findings(&found)[0]), &found["restarts"]), (b"madeup".to_vec(), &0.into()));
    project
        .dissent(&format!("show {}", findings(&found)[0]["id"].as_str().unwrap()))
        .says("src/lib.rs:2");
}

#[test]
fn a_package_with_only_a_program_is_told_what_to_do() {
    let project = Project::empty("program");
    project.write("src/main.rs", "mod parser;\nfn main() { parser::parse(&[]); }");
    project.write("src/parser.rs", "pub fn parse(input: &[u8]) -> bool { input == b\"x\" }");
    project.dissent("new NAME").exits(0).says("has no library");
    let sides = "dissent::main!(dissent::Oracle::bytes().side(\"a\", |it| dissent::ok(parser::parse(it))));";
    project.set_oracle(&format!("use p_program::parser;\n{sides}"));
    project.dissent("run").exits(3).says("#[path = \"../src/parser.rs\"] mod parser;");
    project.set_oracle(&format!("#[path = \"../src/parser.rs\"] mod parser;\n{sides}"));
    project.fuzz(1000, 0);
}

/// It builds only with the cfg, and panics on one input.
const NEEDS_FLAG: &str = r#"#[cfg(mine)]
    dissent::main!(dissent::Oracle::bytes().side("a", |input| dissent::ok(assert!(input != b"p"))));"#;

#[test]
fn cargos_configuration_holds_with_vendored_sources_and_a_target_folder() {
    use std::os::unix::fs::PermissionsExt;
    let mut project = Project::new("configured", NEEDS_FLAG);
    project.dissent("build --locked").exits(3).says("--locked");
    project = project.online();
    let sources = project.cargo("vendor").exits(0).stdout;
    let build = "[build]\nrustflags = [\"--cfg\", \"mine\"]\nrustc-wrapper = \"./wrap\"\nbuild-dir = \"shared\"";
    project.write(".cargo/config.toml", format!("{sources}\n{build}"));
    project.write("wrap", "#!/bin/sh\necho \"$3\" >>\"$(dirname \"$0\")/wrapped\"\nexec \"$@\"");
    std::fs::set_permissions(project.path("wrap"), PermissionsExt::from_mode(0o755)).unwrap();
    let lock = project.read("Cargo.lock");
    let run = project.dissent(&format!("{RUN} --locked --offline --target-dir elsewhere"));
    run.exits(1).says("a panics");
    assert_eq!(project.read("Cargo.lock"), lock);
    assert!(project.read("wrapped").contains("\nconfigured\n"));
    assert!(project.path("elsewhere/dissent").exists() && !project.path("target").exists());
    // Builds with other instrumentation would take each other's crates there.
    assert!(!project.path("shared").exists());
}

#[test]
fn rustflags_from_the_environment_hold_but_panics_still_unwind() {
    let mut project = Project::new("flagged", NEEDS_FLAG);
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("flagged é build");
    project.environment.push(("CARGO_TARGET_DIR", target.display().to_string()));
    project.environment.push(("RUSTFLAGS", "--cfg mine -Cpanic=abort".to_owned()));
    project.write("src/main.rs", "fn main() {}");
    let found = project.fuzz(1000, 1);
    assert_eq!((&findings(&found)[0]["kind"], &found["restarts"]), (&"panic".into(), &0.into()));
}
