//! `run`, `findings` and `show`: what they report, and how a run ends.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::json;

use crate::project::{NUMBERS, Output, Project, findings, id_with, input};

#[test]
fn reports_each_difference_once_and_shrunk_until_it_is_fixed() {
    let project = Project::new("report", NUMBERS);
    let oracle = project.fuzz(50_000, 1);
    assert_eq!((&oracle["name"], &oracle["inconclusive"]), (&json!("report"), &json!(0)));
    assert_eq!(oracle["compared"], 50_000);
    assert_eq!(findings(&oracle).len(), 2, "{oracle:#}");
    for finding in findings(&oracle) {
        assert_eq!(finding["id"].as_str().unwrap().len(), 16);
        assert_eq!((&finding["kind"], &finding["open"]), (&json!("mismatch"), &json!(true)));
        assert_eq!((input(finding).len(), &finding["sides"]), (2, &json!(["ours"])));
        assert!(finding["hits"].as_u64().unwrap() > 1);
    }
    let (sign, space) = (id_with(&oracle, b'+'), id_with(&oracle, b' '));
    assert_eq!(
        project.dissent("findings --json").exits(1).oracle()["findings"],
        oracle["findings"]
    );
    project.dissent("findings").says(&sign[..8]).says("Next  cargo dissent show");
    project.dissent(&format!("show {}", &sign[..6])).exits(0).says("rejects: no sign");
    assert_eq!(project.read(".dissent/.gitignore"), "*\n");

    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    let again = project.dissent("run --runs 50000 --seed 2 --jobs 2 --json").exits(1).oracle();
    assert_eq!((id_with(&again, b'+'), id_with(&again, b' ')), (sign.clone(), space));

    project.set_oracle(&NUMBERS.replace("input.starts_with('+')", "false").replace("' '", "\"\""));
    let fixed = project.fuzz(1000, 0);
    assert!(findings(&fixed).iter().all(|it| it["open"] == false && it["status"] == "fixed"));
    project.dissent("findings").exits(0).says("2 fixed").never_says(&sign[..8]);
    project.set_oracle(NUMBERS);
    project.fuzz(1, 1);
}

#[test]
fn a_run_that_compares_nothing_is_broken() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("a", |input| dissent::ok(input.len()))
        .side("b", |_| None::<Result<usize, String>>));"#;
    let project = Project::new("abstains", oracle);
    project.dissent("run --runs 500").exits(3).says("every input was inconclusive");
}

#[test]
fn stops_at_the_first_finding_or_when_the_time_is_up() {
    let project = Project::new("stops", NUMBERS);
    let first = project.dissent("run --time 1h --stop-at-first --json").exits(1).oracle();
    assert!(first["first_finding_seconds"].is_f64());
    project.dissent("run --time 1s").exits(1).says("open finding").says("inputs compared in");
}

#[test]
fn ctrl_c_ends_the_run_with_everything_saved() {
    let project = Project::new("interrupted", NUMBERS);
    let mut child = project.command("run --time 1h --json").spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("2 open findings")));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let oracle = Output::from(child.wait_with_output().unwrap()).exits(1).oracle();
    assert_eq!(oracle["interrupted"], true);
    assert_eq!(project.dissent("findings --json").oracle()["findings"], oracle["findings"]);
    project.dissent("corpus export NAME out").exits(0);
    assert_eq!(oracle["corpus"], project.contents("out").len());
}
