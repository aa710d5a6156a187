//! `new` and `list`.

use crate::project::{Project, findings, input};

#[test]
fn writes_a_working_oracle_into_a_package_with_a_program() {
    let project = Project::empty("fresh");
    project
        .write("src/main.rs", "fn main() { std::process::exit(std::env::args().count() as i32) }");
    project.write(
        "Cargo.toml",
        format!("# Mine.\n{}", project.read("Cargo.toml")).replace('\n', "\r\n"),
    );
    project.dissent("run").exits(2).says("cargo dissent new NAME");
    project.dissent("new my-number").exits(0);
    project.dissent("new my-number").exits(2).says("exists already");
    project.dissent("new ../up").exits(2).says("cannot be a name");
    let manifest = project.read("Cargo.toml");
    assert!(manifest.starts_with("# Mine.\r\n") && manifest.ends_with("harness = false\r\n"));
    assert_eq!(project.dissent("list --json").exits(0).oracle()["name"], "my-number");
    project.dissent("build").exits(0).never_says("warning");
    let oracle = project.fuzz(50_000, 1);
    assert_eq!(input(&findings(&oracle)[0])[0], b'+');
    project.cargo("test").exits(0);
}
