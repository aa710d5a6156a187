//! Cases that say what the sides must give: recorded, written, or in a format of the oracle's own.

use crate::project::{Project, rows};

const WORDS: &str = r#"dissent::main!(dissent::Oracle::text()
    .side("split", |input| if input == "!" { Err("no") } else { Ok(Vec::from_iter(input.split(' ').map(str::len))) })
    .side("partial", |input| match input {
        "!" => Some(Err("never")),
        "odd" => Some(Ok(vec![])),
        _ => input.is_ascii().then(|| Ok(Vec::from_iter(input.split(' ').map(str::len)))),
    })
    .any_error_agrees());"#;

#[test]
fn thousands_of_goldens_replay_and_only_update_accepts_a_change() {
    let project = Project::new("goldens", WORDS);
    let lines = String::from_iter((0..3000).map(|number| format!("word {number}\r\n")));
    project.write(
        "lines.txt",
        format!("\u{feff}a bc\r\n!\r\né\r\nodd\r\n{}\r\n{lines}", "long ".repeat(99)),
    );
    project
        .dissent("record NAME set --lines lines.txt")
        .exits(1)
        .says("Recorded 3,004 new")
        .says("  odd: ");
    let file = "regressions/NAME/set.toml";
    let start = "format = 1\n\n[[case]]\nname = \"a_bc\"\ntext = \"a bc\"\ngolden = { value = \"[1, 2]\" }\n";
    assert!(project.read(file).starts_with(start), "{}", &project.read(file)[..300]);
    assert!(project.read(file).lines().all(|line| line.len() < 100));
    project.write(file, project.read(file).replacen("golden", "# Checked twice.\ngolden", 1));
    project.write("more/one.txt", "one more");
    project.write("more/again", "a bc");
    project.dissent("record NAME set more").exits(0).says("Recorded 1 new");
    project
        .cargo("test --test NAME")
        .exits(0)
        .says("3005 passed")
        .says("regressions::set::one_txt");

    let recorded = project.read(file);
    project.set_oracle(&WORDS.replace("str::len", "|it| if it == \"bc\" { 9 } else { it.len() }"));
    project
        .cargo("test --test NAME")
        .exits(101)
        .says("3004 passed; 1 failed")
        .says("at [1]\n  - 2\n  + 9");
    project.dissent("record NAME set more").exits(0);
    assert_eq!(project.read(file), recorded);
    project.dissent("update").exits(0).says("updated 1 of 3005");
    assert_eq!(project.read(file), recorded.replacen("[1, 2]", "[1, 9]", 1));
}

#[test]
fn a_written_result_binds_every_side_that_answers_and_no_command_changes_it() {
    let project = Project::new("written", WORDS);
    let cases = r#"format = 1
        case = [
            { name = "right", text = "a bc", expect.value = "[1,2]" },
            { name = "abstains", text = "é", expect.value = "[2]" },
            { name = "refused", text = "!", expect = "rejected" },
            { name = "in_other_words", text = "!", expect.error = "no" },
            { name = "all_wrong", description = "As the standard says.", text = "a", expect.value = "[2]" },
            { name = "typo", text = "a", expect.value = "[1]", outcomes.spilt = "abstained" },
        ]"#;
    project.write("regressions/NAME/all.toml", cases);
    let replay = project.cargo("test --test NAME").exits(101).says("3 passed; 3 failed");
    replay.says("As the standard says.").says("{ error = \"never\" }").says("no side `spilt`");
    project.dissent("update").exits(1).says("updated 0 of 6");
    assert_eq!(project.read("regressions/NAME/all.toml"), cases);
}

#[test]
fn typed_cases_may_be_json_and_an_oracle_may_read_its_own_fixtures() {
    let oracle = r#"use dissent::Fixture;
    dissent::main!(dissent::Oracle::typed::<(u64, u64)>()
        .side("wrapping", |&(a, b)| dissent::ok(a.wrapping_add(b)))
        .side("odd", |&(a, b)| dissent::ok(a.wrapping_add(b) ^ u64::from(a == b.wrapping_add(1) && a.to_string() == "123455")))
        .json_inputs()
        .fixtures("sums", |file| {
            let line = |(index, line): (usize, &str)| {
                let numbers = line.split(' ').map(str::parse).collect::<Result<Vec<u64>, _>>()?;
                Ok(Fixture::typed(format!("line_{}", index + 1), &(numbers[0], numbers[1])).expect(numbers[2]))
            };
            std::fs::read_to_string(file)?.lines().enumerate().map(line).collect()
        }));"#;
    let project = Project::new("fixtures", oracle);
    project.write("regressions/NAME/json.toml", "format = 1\njson = '[2, 3]'\nexpect.value = '5'");
    project.write("sums/small.txt", "1 2 3\n123455 123454 246909");
    project
        .cargo("test --test NAME")
        .exits(101)
        .says("fixtures::small::line_1 ... ok")
        .says("2 passed; 1 failed");
    assert_eq!(rows(&project.fuzz(1, 1)).len(), 1);

    project.write("sums/small.txt", "1 two 3");
    project.cargo("test --test NAME").exits(101).says("small.txt: invalid digit");
    project.dissent("run").exits(2).says("bad fixture file");
    project.write("regressions/NAME/json.toml", "format = 1\njson = '[2]'");
    project.cargo("test --test NAME json").exits(101).says("invalid length 1");
    project.set_oracle(&oracle.replace(".json_inputs()", ""));
    project.cargo("test --test NAME json").exits(101).says("needs `.json_inputs()`");
}
