//! One finding for each cause, and what `show` says about it.

use serde_json::json;

use crate::project::{Project, findings, id_with, input, rows};

/// Two bugs that give the same error, and two that differ in the same field. Each has many inputs.
const FOUR_BUGS: &str = r#"use std::hint::black_box;
fn ours(input: &[u8]) -> Result<u32, &'static str> {
    let &[op, _, flags, ..] = input else { return Err("short") };
    if op == 0xc4 && black_box(flags) == 0xa9 {
        return Err(black_box("invalid"));
    }
    if op == 0x62 && black_box(flags) & 0x40 != 0 {
        black_box(1);
        return Err("invalid");
    }
    match op {
        0x10 => Ok(black_box(u32::from(flags)) + 1),
        0x20 => Ok(black_box(u32::from(flags)) + 1000),
        _ => Ok(flags.into()),
    }
}
dissent::main!(dissent::Oracle::bytes()
    .reference("theirs", |input| input.get(2).map(|&flags| u32::from(flags)).ok_or("short"))
    .side("ours", ours));"#;

#[test]
fn causes_that_look_alike_are_told_apart_and_keep_their_ids() {
    let project = Project::new("causes", FOUR_BUGS);
    let oracle = project.fuzz(200_000, 1);
    let ids = |oracle| {
        [0xc4, 0x62, 0x10, 0x20].map(|op| {
            let found = findings(oracle).iter().find(|it| input(it)[0] == op);
            found.unwrap_or_else(|| panic!("{oracle:#}"))["id"].as_str().unwrap().to_owned()
        })
    };
    assert_eq!(findings(&oracle).len(), 4, "{oracle:#}");

    let shown = project.dissent(&format!("show {} --json", id_with(&oracle, 0xc4))).oracle();
    let shown = &findings(&shown)[0];
    assert_eq!((&shown["input"], &shown["pattern"]), (&json!("c400a9"), &json!("c4 ?? a9")));
    let nearest = hex::decode(shown["nearest"].as_str().unwrap()).unwrap();
    assert_eq!(
        nearest.iter().zip([0xc4, 0, 0xa9]).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>(),
        1
    );
    assert!(
        shown["lines"].as_array().unwrap().contains(&json!("oracles/causes.rs:5")),
        "{shown:#}"
    );
    let file = shown["debug_command"].as_str().unwrap().rsplit(' ').next().unwrap();
    project
        .cargo(&format!("test --test NAME -- --dissent-input {file}"))
        .exits(1)
        .says("rejects: invalid");

    project.set_oracle(&format!("// Every line moves.\n{FOUR_BUGS}"));
    let again = project.dissent("run --runs 200000 --seed 9 --json").exits(1).oracle();
    assert_eq!((ids(&again), findings(&again).len()), (ids(&oracle), 4));

    // A known case closes its own cause and not the one that looks like it.
    project.dissent(&format!("keep {} mine --known design", ids(&oracle)[0])).exits(0);
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    let clone = project.fuzz(200_000, 1);
    let closed: Vec<_> =
        findings(&clone).iter().filter(|it| it["open"] == false).map(input).collect();
    assert_eq!((closed, findings(&clone).len()), (vec![vec![0xc4, 0, 0xa9]], 4));
}

#[test]
fn a_key_splits_a_finding_and_what_shrinking_meets_is_its_own() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("a", |input| { assert!(input != "b", "only b"); dissent::ok(input.contains('b')) })
        .side("b", |_| dissent::ok(false))
        .key(|input, _| input.contains('k')));"#;
    let project = Project::new("keyed", oracle);
    project.write("in/1", "abc");
    project.write("in/2", "kbc");
    let oracle = project.dissent("check NAME in --json").exits(1).oracle();
    let mut rows: Vec<_> =
        findings(&oracle).iter().map(|it| format!("{} {}", it["kind"], it["files"])).collect();
    rows.sort();
    assert_eq!(rows, [r#""mismatch" ["in/1"]"#, r#""mismatch" ["in/2"]"#, r#""panic" []"#]);
}

#[test]
fn control_characters_reach_the_terminal_escaped() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("a\x1b[2J", |input| if input.contains('\x1b') { Err(format!("\x07bad {input}")) } else { Ok(()) })
        .side("b", |_| dissent::ok(())));"#;
    let project = Project::new("escapes", oracle);
    project.write("in/\x1b[31m", "\x1b]0;title\x07");
    let mut check = project.command("check NAME in");
    // Or the stream would strip what we failed to escape.
    let table = check.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    let id = id_with(&project.dissent("findings --json").oracle(), 0x1b);
    let mut show = project.command(&format!("show {id}"));
    let shown = show.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    for text in [table, shown].map(|bytes| String::from_utf8(bytes).unwrap()) {
        assert!(text.contains("\\u{1b}[2J") && text.contains("\x1b[1m"), "{text}");
        assert!(
            !text.contains('\x07') && !text.contains("\x1b[2J") && !text.contains("in/\x1b"),
            "{text:?}"
        );
    }
}

#[test]
fn an_input_that_holds_a_word_of_its_message_is_no_second_finding_when_time_is_up() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("one", |input| dissent::ok(input.starts_with(b"p") && panic!("planted"))));"#;
    let project = Project::new("echoed", oracle);
    project.write("in/p", "p");
    project.dissent("check NAME in").exits(1);
    let input = format!("planted{}", "x".repeat(2000));
    project.write(".dissent/p-NAME/NAME/pending/input", input);
    assert_eq!(rows(&project.dissent("run --time 1ms --json").oracle()), ["p panic [one]"]);
}

#[test]
fn a_case_closes_every_finding_that_has_shrunk_to_its_input() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("one", |input| dissent::ok(input.starts_with(b"p") && panic!("planted"))));"#;
    let project = Project::new("twins", oracle);
    project.write("in/p", "p");
    let id = id_with(&project.dissent("check NAME in --json").exits(1).oracle(), b'p');
    // As a slow oracle leaves it, where there was no time to shrink the word away before it was opened.
    let place = |id: &str| format!(".dissent/p-NAME/NAME/findings/{id}.json");
    let mut twin: serde_json::Value = serde_json::from_str(&project.read(&place(&id))).unwrap();
    twin["signature"] = json!(twin["signature"].as_str().unwrap().replace("planted", ""));
    (twin["id"], twin["original"]) = (json!("0".repeat(16)), json!(hex::encode("planted")));
    project.write(&place(&"0".repeat(16)), twin.to_string());

    project.dissent(&format!("keep {id} planted --known why")).exits(0);
    project.dissent("run --runs 100 --jobs 1").exits(0).says("no open findings, 2 known");
}

#[test]
fn a_named_cause_is_one_finding_that_one_case_pins() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("lax", |_| dissent::ok(0))
        .side("strict", |input| match input { [1, ..] => Err("low"), [2, ..] => Err("high"), [3, ..] => Ok(1), _ => Ok(0) })
        .cause("too_strict", "strict", |_, all| all.error("strict").is_some()));"#;
    let project = Project::new("caused", oracle);
    project.write("inputs", "\u{feff}# three ways\r\n01 ff # low\r\n\r\n02\r\n03\r\n");
    let found = project.dissent("check NAME --hex inputs --json").exits(1).oracle();
    let files = Vec::from_iter(findings(&found).iter().map(|it| it["files"].to_string()));
    assert!(
        files.len() == 2 && files.contains(&r#"["inputs:4","inputs:2"]"#.to_owned()),
        "{found:#}"
    );

    let named = findings(&found)
        .iter()
        .find(|it| it["summary"].as_str().unwrap().starts_with("too_strict: "));
    project
        .dissent(&format!("keep {} strict --known why", named.unwrap()["id"].as_str().unwrap()))
        .exits(0);
    project.dissent("run --runs 20000 --jobs 1").exits(1).says("1 open finding, 1 known");
    project.write("inputs", "01\n0x");
    project.dissent("check NAME --hex inputs").exits(2).says("inputs:2 is not hex");
}
