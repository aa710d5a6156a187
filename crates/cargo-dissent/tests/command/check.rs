//! `check`: every file is accounted for.

use serde_json::json;

use crate::project::{NUMBERS, Project, findings, input};

#[test]
fn groups_files_and_names_the_inconclusive_ones() {
    let project = Project::new("files", NUMBERS);
    let files: [(&str, &[u8]); 5] =
        [("a", b"12"), ("b", b"+0123"), ("deep/c", b"+77"), ("d", b"\xff"), ("e", b"x")];
    files.iter().for_each(|(name, content)| project.write(&format!("in/{name}"), content));
    let oracle = project.dissent("check NAME in --json").exits(1).oracle();
    assert_eq!((&oracle["compared"], &oracle["inconclusive"]), (&json!(4), &json!(1)));
    assert_eq!(oracle["inconclusive_files"], json!([{"path": "in/d", "reason": "not UTF-8"}]));
    let [finding] = findings(&oracle) else { panic!("{oracle:#}") };
    assert_eq!((&finding["files"], input(finding).len()), (&json!(["in/deep/c", "in/b"]), 2));
    project.dissent("check NAME in/a in/d").exits(0).says("not UTF-8: in/d");
    project.dissent("check NAME in/d").exits(3).says("nothing was compared");
}

#[test]
fn a_file_that_kills_the_worker_costs_only_its_own_result() {
    let project = Project::new("deadly", crate::faults::PLANTED);
    for (name, content) in
        [("1", "ok"), ("2", "stack"), ("3", "fine"), ("4", "differ"), ("5", "abort")]
    {
        project.write(&format!("in/{name}"), content);
    }
    let oracle =
        project.dissent("check NAME in --timeout 500ms --memory 100MiB --json").exits(1).oracle();
    let mut rows: Vec<_> =
        findings(&oracle).iter().map(|it| (input(it), it["files"].clone())).collect();
    rows.retain(|row| row.1 != json!([]));
    rows.sort_by_key(|row| row.0.clone());
    let expected = [("a", "in/5"), ("d", "in/4"), ("s", "in/2")];
    assert_eq!(rows, expected.map(|(input, file)| (input.into(), json!([file]))));
    assert_eq!(oracle["compared"], 5);
}
