//! `--against` other releases of a dependency, from a registry that is a folder.

use crate::project::{Project, findings, rows};

/// The registry `own` is the folder `registry/`, and its address is never asked.
fn with_registry(name: &str, oracle: &str) -> Project {
    let project = Project::new(name, oracle);
    project.write(
        "Cargo.toml",
        project
            .read("Cargo.toml")
            .replace("[package]", "[package]\nversion = \"0.2.0\"\npublish = [\"own\"]"),
    );
    project.write("src/lib.rs", "");
    let config = format!(
        "registries.own.index = {INDEX:?}\nsource.own = {{ registry = {INDEX:?}, replace-with = 'folder' }}\nsource.folder.directory = 'registry'"
    );
    project.write(".cargo/config.toml", config);
    project
}

const INDEX: &str = "sparse+http://127.0.0.1:1/";

fn publish(project: &Project, name: &str, version: &str, dependencies: &str, source: &str) {
    let write =
        |file: &str, text: &str| project.write(&format!("registry/{name}-{version}/{file}"), text);
    let package = format!("[package]\nname = {name:?}\nversion = {version:?}\nedition = \"2021\"");
    write("Cargo.toml", &format!("{package}\n[dependencies]\n{dependencies}"));
    write("src/lib.rs", source);
    write(".cargo-checksum.json", r#"{"files": {}}"#);
}

#[test]
fn a_fix_in_a_dependency_of_the_release_shows_and_bisect_names_its_release() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes().side("len", |it| dissent::ok(outer::len(it))));"#;
    let project = with_registry("releases", oracle);
    let count = |skipped: &str| {
        format!(
            "pub fn len(input: &[u8]) -> usize {{ input.iter().filter(|it| !b{skipped:?}.contains(it)).count() }}"
        )
    };
    publish(&project, "inner", "0.3.5", "", &count("i"));
    publish(&project, "inner", "0.3.6", "", &count(""));
    publish(&project, "steady", "1.0.0", "", "");
    let needs = |name: &str, version: &str| {
        format!("{name} = {{ version = {version:?}, registry-index = {INDEX:?} }}\n")
    };
    for (version, inner) in
        [("0.9.0", 5), ("1.0.0", 5), ("1.1.0", 5), ("1.2.0", 6), ("1.3.0", 6), ("1.4.0", 6)]
    {
        let source = if version == "1.0.0" {
            "broken"
        } else {
            "#![deny(warnings)] fn unused() {} pub use inner::len;"
        };
        publish(
            &project,
            "outer",
            version,
            &[needs("inner", &format!("0.3.{inner}")), needs("steady", "1")].concat(),
            source,
        );
    }
    project.append("[dependencies]\nouter = { version = \"=1.4.0\", registry = \"own\" }");
    project.dissent("build").exits(0);
    let lock = project.read("Cargo.lock");

    let run = project.dissent("run --against outer@0.9.0 --runs 2000 --jobs 1 --json").exits(1);
    let found = run
        .says("inner: 0.3.5, now 0.3.6")
        .says("outer: 0.9.0, now 1.4.0")
        .says("shows: steady")
        .oracle();
    assert_eq!(rows(&found), ["i mismatch [len,len@old]"]);
    let id = findings(&found)[0]["id"].as_str().unwrap();
    project.dissent(&format!("bisect {id}")).exits(0).says("It changed with outer@1.2.0");

    project
        .dissent("run --against outer@0.9.0 --against inner@0.3.6 --runs 2000")
        .exits(0)
        .says("1 fixed");
    project.dissent("run --against inner@0.3.5 --runs 2000").exits(1).never_says("outer:");
    project.dissent("run --against outer@1.4.0").exits(3).says("nothing differs");
    project
        .dissent("run --against outer@1.0.0")
        .exits(3)
        .says("does not build against outer@1.0.0");
    project.dissent("run --against outer@7.0.0").exits(2).says("cannot get outer@7.0.0");
    assert_eq!(project.read("Cargo.lock"), lock);

    // The package's own last release.
    publish(&project, "p-releases", "0.1.0", "", &count("o"));
    project.write("src/lib.rs", count(""));
    project.set_oracle(&oracle.replace("outer", "p_releases"));
    let found = project
        .dissent("run --against p-releases@0.1.0 --runs 2000 --jobs 1 --json")
        .exits(1)
        .oracle();
    assert_eq!(rows(&found), ["o mismatch [len,len@old]"]);
    let id = findings(&found)[0]["id"].as_str().unwrap();
    publish(&project, "p-releases", "0.2.0", "", &count("o"));
    project.dissent(&format!("bisect {id}")).exits(0).says("what no release of p-releases has yet");

    // A build script that writes among the sources does so in a copy.
    let script =
        r#"fn main() { std::fs::write("src/made.rs", outer::len(b"i").to_string()).unwrap() }"#;
    project.write(
        "build.rs",
        script.replace("() {", "() { println!(\"cargo::rerun-if-changed=build.rs\");"),
    );
    project.append("[build-dependencies]\nouter = { version = \"1\", registry = \"own\" }");
    project.write("src/lib.rs", "pub fn len(_: &[u8]) -> usize { include!(\"made.rs\") }");
    project
        .dissent("run --against outer@0.9.0 --runs 10")
        .exits(1)
        .says("1 from len; 0 from len@old");
    assert_eq!(project.read("src/made.rs"), "1");
}

#[test]
#[ignore = "needs the network"]
fn a_yanked_release_can_be_had() {
    let oracle =
        r#"dissent::main!(dissent::Oracle::text().side("len", |it| dissent::ok(it.len())));"#;
    let project = Project::new("yanked", oracle).online();
    project.append("[dependencies]\ncfg-if = \"1.0.3\"");
    project.dissent("run --against cfg-if@1.0.2 --runs 100").exits(0).says("cfg-if: 1.0.2, now");
}
