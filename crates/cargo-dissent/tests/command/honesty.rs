//! Ways in which a run or a test could be green for no good reason.

use crate::project::{NUMBERS, Project, findings, id_with};

#[test]
fn a_side_that_is_never_compared_is_named_and_no_comparison_at_all_is_broken() {
    let three = r#"dissent::main!(dissent::Oracle::bytes()
        .reference("truth", |_| None::<Result<u8, String>>)
        .side("a", |_| dissent::ok(1))
        .side("b", |_| Ok::<_, &str>(1)));"#;
    let project = Project::new("absent", three);
    project
        .dissent("run --runs 500")
        .exits(0)
        .says("`truth` was never compared")
        .never_says("`a` was");
    project.set_oracle(
        &three.replace(
            "Ok::<_, &str>(1))",
            "Err(\"no\")).known_error(\"all\", \"why\", \"b\", \"no\")",
        ),
    );
    project.dissent("run --runs 500").exits(3).says("nothing was compared");
}

#[test]
fn a_finding_that_only_became_inconclusive_is_not_called_fixed_in_silence() {
    let project = Project::new("dodged", NUMBERS);
    let sign = id_with(&project.fuzz(50_000, 1), b'+');
    project.set_oracle(
        &NUMBERS
            .replace("true => Err(\"no sign\")", "true => None")
            .replace("false => input", "false => Some(input")
            .replace("\"no\"),\n    })", "\"no\")),\n    })"),
    );
    project.dissent("run --runs 1").says(&format!("{sign} is closed, but only because"));
}

const SLOW: &str = r#"dissent::main!(dissent::Oracle::bytes()
    .side("a", |_| dissent::ok(0))
    .side("b", |input| {
        let nap = |millis| std::thread::sleep(std::time::Duration::from_millis(millis));
        match input {
            [1] => nap(1500),
            [2] if std::fs::exists("wrong").unwrap() => { nap(150); return dissent::ok(1) }
            _ => {}
        }
        dissent::ok(0)
    }));"#;

#[test]
fn a_kept_timeout_holds_its_limit_and_a_known_one_hides_no_slow_bug() {
    let project = Project::new("slow", SLOW);
    let run = "run --runs 300 --jobs 1 --timeout 400ms --json";
    let hang = id_with(&project.dissent(run).exits(1).oracle(), 1);
    project.dissent(&format!("keep {hang} stall")).exits(0).says("fails until");
    project.cargo("test").exits(101).says("times out");
    project.dissent(&format!("keep {hang} stall --force --known slow")).exits(0);
    project.cargo("test").exits(0);
    project.write("wrong", "");
    let oracle = project.dissent(run).exits(1).oracle();
    assert_eq!((findings(&oracle).len(), &findings(&oracle)[0]["input"]), (2, &"02".into()));
}

#[test]
fn a_message_that_encodes_its_input_is_still_one_finding() {
    let oracle = r#"dissent::main!(dissent::Oracle::bytes()
        .side("a", |input| {
            if let &[1, a, b, c, ..] = input { panic!("bad magic {:x}", u32::from_le_bytes([a, b, c, 0xab])) }
            let letters = input.iter().map(|byte| char::from(b'a' + byte % 26));
            if input.len() > 2 && input[0] == 2 { Err(format!("unknown name {} here", String::from_iter(letters))) } else { Ok(()) }
        })
        .side("b", |_| dissent::ok(())));"#;
    let oracle = Project::new("encoded", oracle).fuzz(100_000, 1);
    assert_eq!(findings(&oracle).len(), 2, "{oracle:#}");
}
