//! Known differences in a run and in replay. `crates/dissent/tests/rules.rs` tests each kind.

use serde_json::json;

use crate::project::{NUMBERS, Project, findings, id_with};

#[test]
fn rules_are_counted_stale_ones_named_and_a_swallowed_case_fails() {
    let project = Project::new("ruled", NUMBERS);
    let sign = id_with(&project.fuzz(50_000, 1), b'+');
    project.dissent(&format!("keep {sign} sign")).exits(0);

    let rules = r#".known_error("signs", "we take none", "ours", "no sign")
        .known_error("unused", "long gone", "ours", "no such text")
        .known_repair("space", "we trim", |input| input.strip_suffix(' ').map(str::to_owned))
        .any_"#;
    project.set_oracle(&NUMBERS.replace(".any_", rules));
    let run =
        project.dissent("run --runs 50000 --json").exits(0).says("`unused` explained nothing");
    let oracle = run.never_says("`signs` explained").oracle();
    let hit: Vec<_> =
        oracle["rules"].as_array().unwrap().iter().map(|rule| rule["hits"] != 0).collect();
    assert_eq!(hit, [true, false, true]);
    assert!(findings(&oracle).iter().all(|it| it["open"] == json!(false)));

    project.cargo("test").exits(101).says("the known difference `signs` swallows this case");
    project.write("regressions/NAME/sign.toml", "format = 1\ntext = '+1'\nrule = 'signs'");
    project.write("corpus/NAME/explained", "1 ");
    project.cargo("test").exits(0).says("2 passed");
}
