//! Sides that are commands, and a worker in the shell that speaks the protocol itself.

use crate::project::{Project, findings, id_with, input, rows};

#[test]
fn a_command_gets_its_input_as_text_in_a_fresh_folder_and_all_that_it_does_is_its_value() {
    let oracle = r#"use dissent::Command;
    fn script(how: &str) -> Command { Command::new("sh").path("tell.sh").arg(how) }
    dissent::main!(dissent::Oracle::text()
        .program("stdin", script("stdin"))
        .program("file", script("file").input_file("input.txt"))
        .program("argument", script("argument").input_arg()));"#;
    let project = Project::new("commands", oracle);
    project.write(
        "tell.sh",
        r#"case $1 in
            stdin) input=$(cat) ;;
            file) input=$(cat "$2") ;;
            argument) input=$2 ;;
        esac
        test -e made && echo stale
        mkdir made; printf %s "$input" > made/copy; pwd; echo "in $PWD" >&2; exit 3"#,
    );
    let golden = r#"Output { status: 3, stdout: "<dir>\n", stderr: "in <dir>\n", files: {"made/copy": "$(touch /; `x`) *"} }"#;
    project.write(
        "regressions/NAME/text.toml",
        format!("format = 1\ntext = '$(touch /; `x`) *'\nexpect.value = '{golden}'"),
    );
    let option = "format = 1\ntext = '-x'\ngolden = 'abstained'\noutcomes = { stdin = 'rejected', file = 'rejected' }";
    project.cargo("test --test NAME").exits(0).says("1 passed");
    project.write("regressions/NAME/option.toml", option);
    project.cargo("test --test NAME option").exits(101).says("argument  abstains");
}

#[test]
fn a_batch_is_one_run_and_a_fault_in_it_is_of_one_input() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("rust", |text| dissent::ok(text.len()))
        .program("sh", dissent::Command::new("sh").path("count.sh").batch(|inputs, runs| {
            let lines = Vec::from_iter(inputs.iter().map(|it| format!("{}\n", it.escape_ascii())));
            let text = runs.run(lines.concat())?.text().unwrap();
            Some(Vec::from_iter(text.lines().map(str::parse::<usize>)))
        })));"#;
    let project = Project::new("batched", oracle);
    project.write(
        "count.sh",
        r#"echo >> "$(dirname "$0")/runs"
        while read -r line; do case $line in c) kill -SEGV $$ ;; s) ;; w) echo 9 ;; *) echo ${#line} ;; esac; done"#,
    );
    let lines = String::from_iter((0..500).map(|it| format!("{it}\n")));
    project.write("lines", &lines);
    project.dissent("check NAME --lines lines").exits(0).says("500");
    assert!(project.read("runs").len() < 10);

    project.write("lines", lines + "c\ns\nw\n");
    let found = project.dissent("check NAME --lines lines --json").exits(1).oracle();
    assert_eq!(rows(&found), ["c crash [sh]", "s panic [sh]", "w mismatch [rust,sh]"]);
    assert!(found.to_string().contains(r#""files":["lines:503"]"#), "{found:#}");
}

#[test]
fn a_run_of_a_batch_has_its_own_arguments_and_files_and_none_outside_its_folder() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("rust", |text| Ok::<_, String>(text.to_owned()))
        .program("cat", dissent::Command::new("cat").batch(|inputs, runs| {
            let mut answer = |it| {
                let path = str::from_utf8(it).unwrap();
                Some(runs.file(path, path).arg(path).run("")?.text())
            };
            inputs.iter().map(|it| answer(it)).collect()
        })));"#;
    let project = Project::new("furnished", oracle);
    project.write("lines", "a\nb/c/d\n");
    project.dissent("check NAME --lines lines").exits(0);
    project.write("lines", format!("../a\nb/../../a\n{}\n", project.path("written").display()));
    let found = project.dissent("check NAME --lines lines --json").exits(1).oracle().to_string();
    assert!(found.contains("is not a path in the command's folder"), "{found}");
    assert!(["lines:1", "lines:2", "lines:3"].iter().all(|it| found.contains(it)), "{found}");
    assert!(!project.path("written").exists());
}

#[test]
fn a_driven_program_runs_on_until_it_faults_and_is_then_started_again() {
    let oracle = r#"use std::process::Stdio;
        dissent::main!(dissent::Oracle::text()
        .side("rust", |_| dissent::ok(true))
        .program("sh", dissent::Command::new("sh").path("side.sh").drive(|text: &str, process| {
            if process.place().is_none() {
                process.start(|it, _| Ok(_ = it.stdin(Stdio::null())))?;
            }
            let ready = process.place()?.1.join("ready");
            process.wait(|| ready.exists().then_some(()))?;
            match text {
                "c" => process.crash("it gave up", b"last words"),
                "h" => process.wait(|| None).or_else(|| {
                    process.stopped_at("its prompt".to_owned());
                    None
                }),
                _ => Some(dissent::ok(true)),
            }
        })));"#;
    let project = Project::new("driven", oracle);
    let script =
        "echo >> \"$(dirname \"$0\")/starts\"; : > ready; sh -c 'sleep 100; :' survivor-driven";
    project.write("side.sh", script);
    project.write("lines", String::from_iter((0..100).map(|it| format!("{it}\n"))));
    project.dissent("check NAME --lines lines").exits(0);
    assert!(project.read("starts").len() < 10);
    project.write("lines", "c\n1\nh\n2\n");
    let found =
        project.dissent("check NAME --lines lines --timeout 500ms --json").exits(1).oracle();
    assert_eq!(rows(&found), ["c crash [sh]", "h timeout [sh]"]);
    project.dissent("findings").says("sh times out at its prompt");
    assert_eq!(project.survivors(), 0);
}

#[test]
fn a_command_that_dies_hangs_floods_or_leaves_a_child_is_an_outcome_and_costs_no_worker() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("rust", |_| Ok::<_, String>(String::new()))
        .program("sh", dissent::Command::new("sh").path("side.sh").map(dissent::Output::text)));"#;
    let project = Project::new("unruly", oracle);
    project.write(
        "side.sh",
        r#"case $(cat) in
        c*) echo last words >&2; kill -SEGV $$ ;;
        h*) sh -c 'sleep 100; :' survivor-unruly ;;
        y*) yes ;;
        o*) sh -c 'sleep 100; :' survivor-unruly & ;;
    esac"#,
    );
    "chyo".chars().for_each(|it| project.write(&format!("corpus/NAME/{it}"), it.to_string()));
    let found = project.dissent("run --runs 1 --jobs 1 --timeout 2s --json").exits(1).oracle();
    assert_eq!(rows(&found), ["c crash [sh]", "h timeout [sh]", "y crash [sh]"]);
    assert_eq!((&found["restarts"], project.survivors()), (&0.into(), 0));
    project
        .dissent(&format!("show {}", id_with(&found, b'c')))
        .says("segmentation fault")
        .says("| last words");
}

#[test]
fn a_slow_side_gets_what_is_new_and_does_not_set_the_pace() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("rust", |input| dissent::ok(input.starts_with(b"needle in a haystack")))
        .program("slow", dissent::Command::new("true").map(|_| dissent::ok(false))));"#;
    let project = Project::new("slow", oracle);
    let found = project.dissent("run --time 1m --jobs 1 --stop-at-first --json").exits(1).oracle();
    assert!(input(&findings(&found)[0]).starts_with(b"needle in a haystack"));
    let [rust, slow] = [0, 1].map(|side| found["sides"][side]["inputs"].as_u64().unwrap());
    assert!(rust > slow * 10 && found["compared"] == slow, "{found:#}");
    project.dissent("run --runs 10").says("inputs by side: rust").never_says("no coverage");
}

const SHELL: &str = r#"read -r hello
    mark=${hello#*\"mark\":\"}; mark=${mark%%\"*}
    echo "$mark {\"protocol\": 1}"
    while read -r batch; do
        for input in $(echo "$batch" | tr -d '][' | tr , ' '); do
            printf 'some talk, '
            echo "$mark $(answer "$input")"
        done
    done"#;

/// Each rung has a message of its own, and chance would need 2^32 tries.
#[test]
fn outcomes_guide_where_no_side_has_coverage() {
    let oracle = r#"fn side(top: &str) -> dissent::Worker { dissent::Worker::new("sh").args(["worker.sh", top]) }
    dissent::main!(dissent::Oracle::<_, u8>::bytes().program("a", side("1")).program("b", side("2"))
        .tokens(["one", "two", "six", "ten"]));"#;
    let project = Project::new("blind", oracle);
    let answer = r#"top=$1; answer() { case $1 in
        \"6f6e6574776f736978*) echo "$mark {\"ok\": $top}" ;;
        \"6f6e6574776f*) echo "$mark {\"error\": \"second rung\"}" ;;
        \"6f6e65*) echo "$mark {\"error\": \"first rung\"}" ;;
        *) echo "$mark {\"error\": \"the ground\"}" ;;
    esac; }
    "#;
    project.write(
        "worker.sh",
        answer.to_owned()
            + &SHELL.replace(r#"echo "$mark $(answer "$input")""#, r#"answer "$input""#),
    );
    let found = project
        .dissent("run --time 2m --jobs 1 --max-len 16 --stop-at-first --json")
        .exits(1)
        .oracle();
    assert!(input(&findings(&found)[0]).starts_with(b"onetwosix"), "{found:#}");
}

#[test]
fn a_missing_program_is_ignored_with_its_install_command_but_fails_in_ci_and_goldens_replay() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("rust", |input| Ok::<_, String>(input.to_owned()))
        .reference_program("cat", dissent::Command::new("bin/cat").install("make cat").map(dissent::Output::text)));"#;
    let mut project = Project::new("missing", oracle);
    project.write("corpus/NAME/a", "a");
    project.write("regressions/NAME/agree.toml", "format = 1\ntext = 'b'");
    project.write("bin/.keep", "");
    std::os::unix::fs::symlink("/bin/cat", project.path("bin/cat")).unwrap();
    project.dissent("record NAME goldens").exits(0);
    project.cargo("test --test NAME").exits(0).says("3 passed");

    std::fs::remove_file(project.path("bin/cat")).unwrap();
    project
        .cargo("test --test NAME")
        .exits(0)
        .says("1 passed; 0 failed; 2 ignored")
        .says("to install it: make cat");
    project.dissent("run").exits(3).says("`bin/cat` is not installed; to install it: make cat");
    project.dissent("update").exits(3);
    project.environment.push(("CI", "true".to_owned()));
    project.cargo("test --test NAME").exits(101).says("1 passed; 2 failed");
    project.set_oracle(&oracle.replace("to_owned", "to_uppercase"));
    project.cargo("test --test NAME goldens").exits(101).says("+ \"A\"");
}

#[test]
fn a_worker_that_breaks_the_protocol_is_named() {
    let oracle = r#"dissent::main!(dissent::Oracle::<_, u8>::bytes().program("w", dissent::Worker::new("sh").arg("worker.sh")));"#;
    let project = Project::new("protocol", oracle);
    project.write("corpus/NAME/a", "a");
    let with = |script: &str| {
        project.write("worker.sh", script);
        project.dissent("run --runs 1 --jobs 1")
    };
    with("echo no such luck >&2; exit 7")
        .exits(3)
        .says("(exit with status 7) before it was ready")
        .says("no such luck");
    with(&SHELL.replace(": 1}", ": 9}")).exits(3).says("speaks protocol 9");
    with(&format!("answer() {{ echo '{{\"ok\": 300}}'; }}\n{SHELL}"))
        .exits(1)
        .says("does not fit the oracle's type");
}
