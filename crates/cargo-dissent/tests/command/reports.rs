//! The page, JUnit and Markdown.

use std::path::Path;

use crate::project::{Output, Project, findings, input};

const MARKUP: &str =
    "</script><img src=x onerror=alert(1)>```\n# `]]> %s '$(touch made)' \u{1b}[2J\u{202e}";

/// A campaign with one finding whose input and message are markup of every kind.
fn reported(name: &str) -> Project {
    let oracle = format!(
        r#"dissent::main!(dissent::Oracle::text()
            .side("plain", |_| Ok::<_, String>(0))
            .side("<b>loud</b>", |input| if input == {MARKUP:?} {{ Err(input.to_owned()) }} else {{ Ok(0) }})
            .known_error("unused", "<i>never</i>", "plain", "no such text"));"#
    );
    let project = Project::new(name, &oracle);
    project.write("corpus/NAME/markup", MARKUP);
    project.dissent("campaign --time 1s --jobs 1 --out report").exits(1).never_says("\u{1b}");
    project
}

#[test]
fn inputs_stay_text_in_every_form_and_the_replay_command_works() {
    let project = reported("markup");
    let (page, junit, summary) = (
        project.read("report/index.html"),
        project.read("report/junit.xml"),
        project.read("report/summary.md"),
    );
    assert_eq!(page.matches("</script>").count(), 2);
    let junit = quick_junit::Report::deserialize_from_str(&junit).unwrap();
    assert_eq!((junit.tests, junit.failures, junit.errors), (3, 1, 0));
    let mut fence = None;
    for line in summary.lines() {
        match fence {
            Some(open) => fence = Some(open).filter(|open| !line.starts_with(open)),
            None if line.starts_with("```") && line.ends_with("text") => {
                fence = line.strip_suffix("text")
            }
            None => assert!(!line.contains("<img") || line.starts_with("````"), "{line}"),
        }
    }

    let replay = summary.lines().find(|line| line.starts_with("printf")).unwrap();
    let replay = replay.replace("cargo dissent", env!("CARGO_BIN_EXE_cargo-dissent")) + " --json";
    let checked =
        Output::from(project.prepare("sh", "-c").arg(replay).output().unwrap()).exits(1).oracle();
    assert_eq!(input(&findings(&checked)[0]), MARKUP.as_bytes());
    assert!(!project.path("made").exists());
    let id = findings(&checked)[0]["id"].as_str().unwrap();
    project
        .dissent(&format!("show {id} --markdown"))
        .exits(0)
        .says("### mismatch")
        .says("To replay it");
}

#[test]
#[ignore = "needs scripts/install-tools"]
fn the_page_works_in_a_browser_with_ten_thousand_findings() {
    let project = reported("browser");
    let folder = ".dissent/p-NAME/NAME/findings";
    let mut finding: serde_json::Value =
        serde_json::from_slice(&project.contents(folder)[0]).unwrap();
    finding["reported"]["campaign"] = "earlier".into();
    for number in 1..10_000 {
        (finding["id"], finding["hits"]) =
            (format!("{number:08}00000000").into(), (number * 1_000_000_000_u64).into());
        project.write(&format!("{folder}/{number:08}00000000.json"), finding.to_string());
    }
    project.dissent("report --out report").exits(1).says("1 new, 9999 still open");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../ci/browser/page.mjs");
    Output::from(
        project
            .prepare("node", script.to_str().unwrap())
            .arg(project.path("report/index.html"))
            .output()
            .unwrap(),
    )
    .exits(0);
}

#[test]
fn job_files_are_written_where_they_belong_and_never_replaced() {
    let project = Project::new("jobs", "");
    project.dissent("export --jobs github,slurm --check").exits(1);
    project.dissent("export --jobs github,slurm").exits(0).says("ci/dissent-slurm.sh");
    project.dissent("export --jobs github,slurm --check").exits(0);
    assert!(
        project
            .read(".github/workflows/dissent-nightly.yml")
            .contains("run: cargo install --locked")
    );
    project.write("ci/dissent-slurm.sh", "mine");
    project.dissent("export --jobs slurm").exits(2).says("so it stays");
    assert_eq!(project.read("ci/dissent-slurm.sh"), "mine");
}
