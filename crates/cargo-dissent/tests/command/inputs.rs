//! What an oracle gives the engine to make inputs with. Each target is hashed, and so out of the
//! engine's own reach.

use crate::project::{Project, findings, input};

const HASH: &str = "fn hash(bytes: &[u8]) -> u32 {
    bytes.iter().fold(7_u32, |sum, &b| (sum ^ u32::from(b)).wrapping_mul(0x9e37_79b9).rotate_left(9))
}";

fn hash(bytes: &[u8]) -> u32 {
    bytes.iter().fold(7, |sum, &b| (sum ^ u32::from(b)).wrapping_mul(0x9e37_79b9).rotate_left(9))
}

#[test]
fn a_dictionary_gives_words_and_a_bad_one_names_its_line() {
    let oracle = format!(
        r#"{HASH} dissent::main!(dissent::Oracle::bytes()
        .side("one", |input| dissent::ok(assert_ne!(hash(input), {})))
        .dictionary(include_bytes!("words.dict")));"#,
        hash(b"\xf0\"zq\\w\x01k")
    );
    let project = Project::new("dictionary", &oracle);
    project.write("oracles/words.dict", "# magic\r\nfirst=\"\\xF0\\\"zq\\\\\"\r\n\"w\\x01k\"\r\n");
    assert_eq!(input(&findings(&project.fuzz(200_000, 1))[0]), b"\xf0\"zq\\w\x01k");
    project.write("oracles/words.dict", "\"fine\"\nbare\n");
    project.dissent("run --runs 10").exits(3).says("dictionary: line 2 does not end with a value");
}

#[test]
fn a_grammar_gives_sentences() {
    let oracle = format!(
        r#"{HASH} dissent::main!(dissent::Oracle::text()
        .side("one", |input| dissent::ok(assert_ne!(hash(input.as_bytes()), {})))
        .grammar(&[("e", &["<n>", "<<<e>|<e>>"]), ("n", &["q", "z"])]));"#,
        hash(b"<<q|z>|<z|q>>")
    );
    let oracle = Project::new("grammar", &oracle).fuzz(100_000, 1);
    assert_eq!(input(&findings(&oracle)[0]), b"<<q|z>|<z|q>>");
}

#[test]
fn a_generator_is_guided_through_its_own_bytes() {
    let oracle = r#"fn spell(byte: u8) -> [u8; 4] { (u32::from(byte) + 1).wrapping_mul(0x9e37_79b9).to_le_bytes() }
    dissent::main!(dissent::Oracle::bytes()
        .side("one", |input| {
            let read = |at: usize| Some(u32::from_le_bytes(*input.get(at * 4..)?.first_chunk()?).wrapping_mul(0x144c_bc89));
            let fits = |at: usize, byte: u32| std::hint::black_box(read(at).is_some_and(|it| (it ^ (byte + 1)).leading_zeros() / 32 == 1));
            if fits(0, 7) && fits(1, 9) && fits(2, 14) && fits(3, 3) && fits(4, 11) && fits(5, 5) { panic!() }
            dissent::ok(())
        })
        .generator(|choices| Ok(choices.arbitrary::<[u8; 6]>()?.map(|it| spell(it % 16)).concat())));"#;
    let oracle = Project::new("generator", oracle).fuzz(500_000, 1);
    assert_eq!(input(&findings(&oracle)[0]).len(), 24);
}

#[test]
fn a_fix_up_gets_mutants_and_shrinking_past_a_checksum() {
    let oracle = format!(
        r#"{HASH}
        fn side(input: &[u8], faulty: bool) -> Result<bool, &'static str> {{
            let (sum, body) = input.split_first_chunk::<4>().ok_or("short")?;
            let sum = hash(sum);
            if hash(&hash(body).to_le_bytes()) != sum {{ return Err("checksum") }}
            if faulty && body.len() > 2 && body.ends_with(b"die") {{ std::process::abort() }}
            Ok(faulty && body.windows(3).any(|it| it == b"bug"))
        }}
        dissent::main!(dissent::Oracle::bytes()
            .side("good", |input| side(input, false))
            .side("bad", |input| side(input, true))
            .fix_up(|input| if let Some((sum, body)) = input.split_first_chunk_mut() {{
                *sum = hash(body).to_le_bytes();
            }}));"#
    );
    let project = Project::new("checksum", &oracle);
    let sealed = |body: &[u8]| [&hash(body).to_le_bytes(), body].concat();
    let reproducers = |oracle: serde_json::Value| {
        let mut inputs: Vec<_> = findings(&oracle).iter().map(input).collect();
        inputs.sort_by(|a, b| a[4..].cmp(&b[4..]));
        inputs
    };
    project.write("long/a", sealed(b"there is a bug in here"));
    project.write("long/b", sealed(b"this one will die"));
    project.write("long/unsealed", b"....bug");
    let checked = project.dissent("check NAME long --json").exits(1).oracle();
    assert_eq!(reproducers(checked), [sealed(b"bug"), sealed(b"die")]);
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    assert_eq!(reproducers(project.fuzz(100_000, 1)), [sealed(b"bug"), sealed(b"die")]);
}

#[test]
fn a_fault_in_a_fix_up_or_a_generator_breaks_the_run() {
    let oracle = r#"dissent::main!(dissent::Oracle::text()
        .side("one", |input| dissent::ok(input.len()))
        .fix_up(|input| match &*std::env::var("FAULT").unwrap() {
            "panic" => assert!(input.len() > 1, "too short"),
            "hang" => std::thread::sleep(std::time::Duration::MAX),
            "abort" => std::process::abort(),
            "greed" => loop { input.push_str(&"x".repeat(9999)) },
            _ => input.push_str(&"é".repeat(50)),
        })
        .generator(|_| match std::env::var("FAULT").ok().filter(|it| it != "generator").unwrap() {
            fault if fault == "barren" => Err(dissent::arbitrary::Error::IncorrectFormat),
            fault => Ok(fault),
        }));"#;
    let project = Project::new("makers", oracle);
    let run = |fault: &str| -> crate::project::Output {
        let mut command = project
            .command("run --runs 50000 --jobs 1 --max-len 9 --timeout 500ms --memory 200MiB");
        command.env("FAULT", fault).output().unwrap().into()
    };
    run("panic").exits(3).says("fix-up panicked at oracles/makers.rs:4").says("too short");
    run("generator").exits(3).says("generator panicked at oracles/makers.rs:10");
    run("hang").exits(3).says("generator or fix-up hung on");
    run("abort").exits(3).says("generator or fix-up crashed on");
    run("greed").exits(3).says("generator or fix-up ran out of memory on");
    run("barren").exits(3).says("generator made no input in 5000 tries");
    run("none").exits(0).never_says("inconclusive");
    project.dissent("corpus export NAME out").exits(0);
    assert!(project.contents("out").iter().all(|input| input.len() <= 9));
}
