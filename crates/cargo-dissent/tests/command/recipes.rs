//! Follows each recipe of the manual to the letter, in a new package.

use crate::project::{Output, Project, library};

const MANUAL: &str = include_str!("../../../../docs/recipes.md");

/// A block that starts with a file's name in a comment is that file. Each line of a shell block is
/// a command, and one whose comment starts with "finds" or "fails" must exit with a failure.
fn follow(heading: &str, name: &str) -> String {
    let section = MANUAL.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let (mut project, mut said) = (Project::empty(name).online(), String::new());
    project.write("Cargo.toml", project.read("Cargo.toml") + "[lib]\nname = \"mine\"\n");
    project.write("src/lib.rs", "");
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-dissent")).with_file_name("");
    project
        .environment
        .push(("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap())));
    for name in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"]
    {
        project.environment.push((name, "test".to_owned()));
    }
    for block in section.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language != "sh" {
            project.write(text.split_whitespace().nth(1).unwrap(), text);
            continue;
        }
        for line in text.lines() {
            let id = said.rsplit_once("cargo dissent show ").map_or("", |(_, rest)| &rest[..8]);
            let line = line.replace(" ID", &format!(" {id}"));
            let line =
                line.replace("dissent new ", &format!("dissent new --library {:?} ", library()));
            let code = [("# finds", 1), ("# fails", 101)]
                .iter()
                .find(|it| line.contains(it.0))
                .map_or(0, |it| it.1);
            let output =
                Output::from(project.prepare("sh", "-c").arg(&line).output().unwrap()).exits(code);
            said += &output.stdout;
        }
    }
    said
}

#[test]
fn a_rewrite() {
    assert!(
        follow("A rewrite", "recipe_rewrite").contains("It changed with what is not committed")
    );
}

#[test]
#[ignore = "needs the network"]
fn a_port_from_c() {
    assert!(follow("A port from C", "recipe_c").contains("mismatch"));
}

#[test]
#[ignore = "needs python3"]
fn a_port_from_python() {
    assert!(follow("A port from Python", "recipe_python").contains("4 passed"));
}

#[test]
#[ignore = "needs the network"]
fn a_dependency_upgrade() {
    assert!(
        follow("A dependency upgrade", "recipe_upgrade")
            .contains("It changed with wildmatch@2.1.1")
    );
}

#[test]
fn two_programs() {
    assert!(follow("Two command-line programs", "recipe_programs").contains(".stdout"));
}
