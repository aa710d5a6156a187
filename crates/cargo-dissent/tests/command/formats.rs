//! What a release stored opens, whole, in every later one. The files in `store-1/` never change.

use std::path::Path;

use crate::project::{NUMBERS, Project, findings};

#[test]
fn a_list_follows_the_findings_whatever_its_cache_holds() {
    let project = Project::new("listed", NUMBERS);
    project.fuzz(20_000, 1);
    let list = || findings(&project.dissent("findings --json").exits(1).oracle()).to_vec();
    // The cache leaves out what has only just been written.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let before = list();
    assert!(before.len() == 2 && list() == before);
    project.write(".dissent/p-listed/NAME/rows.cache", "dissent-rows 1 0.1.0\n\x7f");
    assert_eq!(list(), before);

    let file = |at: usize| {
        format!(".dissent/p-listed/NAME/findings/{}.json", before[at]["id"].as_str().unwrap())
    };
    project.write(&file(0), project.read(&file(0)).replace("mismatch", "flaky"));
    assert!(list().iter().any(|it| it["kind"] == "flaky"));
    std::fs::remove_file(project.path(&file(0))).unwrap();
    assert_eq!(list(), before[1..]);
    project.write(&file(1), "{");
    project.dissent("findings").exits(2).says("is damaged");
}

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
