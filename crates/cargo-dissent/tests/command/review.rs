//! `review`, `update`, and cases that would otherwise rot.

use std::io::Write;
use std::process::Stdio;

use crate::project::{NUMBERS, Output, Project, id_with};

#[test]
fn flags_and_answers_make_the_same_choices() {
    let project = Project::new("reviewed", NUMBERS);
    let oracle = project.fuzz(50_000, 1);
    let (sign, space) = (id_with(&oracle, b'+'), id_with(&oracle, b' '));
    project.dissent("review --keep ffff0000").exits(2).says("no finding");
    project.dissent(&format!("review --skip {sign} --known-all lenient")).exits(1);
    assert!(project.read("regressions/NAME/std_rejects_no.toml").contains("known = \"lenient\""));
    project.dissent(&format!("show {space}")).says("The case std_rejects_no pins it");

    let mut review = project.command("review").stdin(Stdio::piped()).spawn().unwrap();
    review.stdin.take().unwrap().write_all(b"what\nn\n../bad\nwhy\nn\n\nnot needed\n").unwrap();
    Output::from(review.wait_with_output().unwrap())
        .exits(0)
        .says("[1 of 1]")
        .says("cannot be a name");
    assert!(project.read("regressions/NAME/ours_rejects_no_sign.toml").contains("not needed"));
    project.fuzz(50_000, 0);
    project.cargo("test").exits(0).says("2 passed");

    std::fs::remove_file(project.path("regressions/NAME/std_rejects_no.toml")).unwrap();
    project.fuzz(1, 1);
    project.dissent(&format!("review --keep {space}=trailing")).exits(1);
    project.cargo("test trailing").exits(101);
}

#[test]
fn update_rewrites_changed_known_cases_and_nothing_else() {
    let project = Project::new("updated", NUMBERS);
    let cases = "format = 1\r\n# Mine.\r\n[[case]]\r\nname = 'changed'\r\ntext = '+1'\r\nknown = 'why'\r\n\
        [case.outcomes]\r\nstd.value = '1'\r\nours.error = 'old words'\r\n\
        [[case]]\r\nname = 'gone'\r\ntext = '2'\r\nknown = 'once'\r\noutcomes = { std.value = '2', ours.value = '3' }\r\n\
        [[case]]\r\nname = 'red'\r\ntext = '3 '\r\n";
    project.write("regressions/NAME/all.toml", cases);
    project.cargo("test").exits(101).says("3 failed").says("recorded: { error = \"old words\" }");
    project.dissent("update").exits(1).says("updated 2 of 3").says("left all::red");
    project.cargo("test").exits(101).says("2 passed; 1 failed");
    let updated = project.read("regressions/NAME/all.toml");
    assert!(updated.contains("# Mine.\r\n") && updated.contains("Once known: once"), "{updated}");
}

#[test]
fn cases_that_no_test_would_replay_are_reported() {
    let project = Project::new("renamed", NUMBERS);
    project.write("regressions/old_name/case.toml", "format = 1\ntext = '1'");
    project.write("regressions/NAME/crash-0123", "raw bytes");
    project.write("regressions/NAME/README.md", "notes");
    project.dissent("list").exits(0).says("no oracle uses regressions/old_name");
    project
        .cargo("test")
        .exits(101)
        .says("2 failed")
        .says("no oracle replays regressions/old_name")
        .says("ends in `.toml`");
}
