//! What a release stored opens, whole, in every later one. The files in `store-1/` never change.

use std::path::Path;

use crate::project::{NUMBERS, Project, findings};

#[test]
fn a_store_of_format_1_opens() {
    let project = Project::new("stored", NUMBERS);
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/store-1");
    for file in dissent::internal::files_under(&store).unwrap() {
        let name = file.strip_prefix(&store).unwrap().display();
        project.write(&format!(".dissent/p-stored/NAME/{name}"), std::fs::read(&file).unwrap());
    }
    let oracle = project.dissent("findings --json").exits(1).oracle();
    let mut kinds: Vec<_> =
        findings(&oracle).iter().map(|it| it["kind"].as_str().unwrap()).collect();
    kinds.sort();
    assert_eq!(kinds, ["crash", "crash", "crash", "memory", "mismatch", "panic", "timeout"]);
    for finding in findings(&oracle) {
        project
            .dissent(&format!("show {}", finding["id"].as_str().unwrap()))
            .exits(0)
            .says("outcomes");
    }
    project.dissent("corpus export NAME out").exits(0);
    assert!(project.contents("out").iter().any(|input| input.starts_with(b"wrong")));
}
