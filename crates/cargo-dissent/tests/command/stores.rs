//! Stores that outlive a machine: shards, their merge, bundles, and stores that fail.

use std::path::PathBuf;

use serde_json::Value;

use crate::campaigns::{BUGS, news};
use crate::project::{Output, Project, findings};

fn objects(project: &Project) -> Vec<PathBuf> {
    dissent::internal::files_if_any(&project.path("store")).unwrap()
}

fn ids(oracle: &Value) -> std::collections::BTreeSet<String> {
    findings(oracle).iter().map(|it| it["id"].to_string()).collect()
}

#[test]
fn shards_run_from_a_bundle_and_their_merge_has_each_finding_once() {
    let project = Project::new("sharded", BUGS);
    project.write("bugs", "am");
    project.write("dissent.toml", "bundle = ['bugs']\ntime = '1s'\njobs = 1");
    project.dissent("bundle oracles").exits(2).says("is no bundle");
    project.dissent("bundle made").exits(0);
    std::fs::rename(project.path("made"), project.path("moved")).unwrap();
    // Each is a new machine, with no Rust.
    let node = |arguments: &str, bugs: &str| {
        project.write("moved/bugs", bugs);
        let _ = std::fs::remove_dir_all(project.path("node"));
        let mut command = project.prepare(
            project.path("moved/cargo-dissent").to_str().unwrap(),
            &format!("{arguments} --store store --state node --json"),
        );
        Output::from(command.env_clear().output().unwrap())
    };
    node("campaign --shard 1/3 --id monday", "am").exits(1);
    node("campaign --shard 2/3 --id monday", "abm").exits(1);
    // One that has spent its time only reports.
    let again =
        node("campaign --shard 2/3 --id monday", "abm").exits(1).never_says("fuzzing for").oracle();
    let monday = node("merge --id monday", "abm").exits(1).says("shard 3/3 sent nothing").oracle();
    assert_eq!(news(&monday), "a new, b new, m new");
    assert!(monday["compared"].as_u64() > again["compared"].as_u64());
    assert_eq!(objects(&project).len(), 2, "the union and its log");
    assert_eq!(news(&node("merge --id monday", "abm").oracle()), "a new, b new, m new");

    node("campaign --shard 1/1 --id tuesday", "bcm").exits(1);
    let tuesday = node("merge --id tuesday", "bcm").exits(1).oracle();
    assert_eq!(news(&tuesday), "a fixed, b open, c new, m open");
    assert!(ids(&tuesday).is_superset(&ids(&monday)));
    node("merge --id never", "bcm").exits(3).says("it was not fuzzed");
}

#[test]
fn damaged_and_malformed_objects_are_named_and_skipped() {
    let project = Project::new("damaged", BUGS);
    project.write("bugs", "a");
    let night = || {
        let _ = std::fs::remove_dir_all(project.path(".dissent"));
        project.dissent("campaign --time 1s --jobs 1 --store store --json").exits(1)
    };
    let id = findings(&night().oracle())[0]["id"].as_str().unwrap().to_owned();
    let whole =
        objects(&project).into_iter().find(|it| it.parent().unwrap().ends_with("whole")).unwrap();
    let mut content = std::fs::read(&whole).unwrap();
    std::fs::write(whole.with_file_name("0".repeat(32)), &content).unwrap();
    let at = content.windows(16).position(|it| it == id.as_bytes()).unwrap();
    content[at..at + 16].copy_from_slice(b"../../../../leak");
    std::fs::write(
        whole.with_file_name(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&content))),
        content,
    )
    .unwrap();
    let output =
        night().says("00000000 in the store: it is damaged").says("a finding in it is malformed");
    assert_eq!(news(&output.oracle()), "a open");
    assert!(!project.path("leak.json").exists() && whole.with_file_name("0".repeat(32)).exists());
}

#[test]
fn a_store_that_fails_loses_nothing_and_its_credentials_reach_no_output_and_no_side() {
    let oracle = BUGS.replace(
        "let bugs",
        r#"assert!(std::env::vars().all(|(name, _)| !name.starts_with("AWS_"))); let bugs"#,
    );
    let mut project = Project::new("unreachable", &oracle);
    project.write("bugs", "a");
    // A server that refuses everything, and quotes each request as S3 does.
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            use std::io::{BufRead, Write};
            let lines = std::io::BufReader::new(&stream).lines().map_while(Result::ok);
            let body = String::from_iter(lines.take_while(|line| !line.is_empty()));
            let _ = write!(
                stream,
                "HTTP/1.1 403 Forbidden\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    let secrets = [
        ("AWS_ACCESS_KEY_ID", "KEY4711"),
        ("AWS_SECRET_ACCESS_KEY", "SECRET4711"),
        ("AWS_SESSION_TOKEN", "TOKEN4711"),
    ];
    project.environment.extend(secrets.map(|(name, value)| (name, value.to_owned())));
    project.environment.push(("AWS_ENDPOINT_URL", endpoint));
    let night = |store: &str| {
        project.dissent(&format!("campaign --time 1s --jobs 1 --json --store {store}"))
    };
    let output = night("s3://bucket/prefix")
        .exits(3)
        .says("403")
        .says("[hidden]")
        .never_says("Y4711")
        .never_says("T4711")
        .never_says("N4711");
    assert_eq!(news(&output.oracle()), "a new");
    assert!(
        project.contents(".dissent").iter().all(|it| !it.windows(7).any(|it| it == b"KEY4711"))
    );
    night("s3://KEY4711:SECRET4711@bucket")
        .exits(2)
        .never_says("Y4711")
        .never_says("T4711")
        .never_says("N4711");
    night("unmounted/store").exits(3).says("cannot create");

    assert_eq!(news(&night("store").exits(1).oracle()), "a new");
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    assert_eq!(news(&night("store").exits(1).oracle()), "a open");
}

#[test]
fn a_merge_keeps_what_only_a_shard_can_reproduce() {
    // One panic, on whichever byte the file names, and a side that is slow on `s`.
    let oracle = r#"dissent::main!({
        let bugs = std::fs::read("bugs").unwrap();
        dissent::Oracle::bytes().side("only", move |input| {
            assert!(input != &bugs[..1]);
            if input == b"s" && bugs.len() > 1 { std::thread::sleep(std::time::Duration::from_secs(1)) }
            dissent::ok(())
        })
    });"#;
    let project = Project::new("reopened", oracle);
    let night = |bugs: &str, flags: &str| {
        project.write("bugs", bugs);
        project.write("corpus/NAME/seed", &bugs[bugs.len() - 1..]);
        let _ = std::fs::remove_dir_all(project.path(".dissent"));
        let common = format!("--store store --id {bugs}");
        project.dissent(&format!("campaign --shard 1/1 --jobs 1 {flags} {common}")).exits(1);
        news(&project.dissent(&format!("merge --json {common}")).exits(1).oracle())
    };
    assert_eq!(night("a", "--time 1s"), "a new");
    let next = night("b", "--time 1s");
    assert!(next.contains("b open") || next.contains("b new"), "{next}");
    assert!(night("bs", "--time 3s --timeout 100ms").contains("s new"));
}

#[test]
fn neither_a_broken_build_nor_a_lost_file_costs_the_store_its_corpus() {
    let oracle = r#"dissent::main!({
        let is_broken = std::path::Path::new("broken").exists();
        dissent::Oracle::text().side("only", move |text| {
            dissent::ok((!is_broken).then(|| (text.parse::<std::net::IpAddr>().ok(), text.split("ab").map(|it| it.trim().chars().rev().count()).max())))
        })
    });"#;
    let project = Project::new("mended", oracle);
    let night = |time: &str| {
        project.dissent(&format!("campaign --time {time} --jobs 1 --store store")).exits(0)
    };
    let corpus = || {
        let _ = std::fs::remove_dir_all(project.path("inputs"));
        project.dissent("corpus export NAME inputs").exits(0);
        std::collections::BTreeSet::from_iter(project.contents("inputs"))
    };
    night("1s");
    let before = corpus();
    project.write("broken", "");
    std::fs::remove_dir_all(project.path(".dissent/p-NAME/NAME/corpus")).unwrap();
    for _ in 0..2 {
        night("1s").says("so it is not minimized");
        std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    }
    night("1s");
    assert!(before.len() > 10 && corpus().is_superset(&before));
}

#[test]
fn two_findings_that_share_an_input_stay_two() {
    let project = Project::new("twofold", BUGS);
    project.write("bugs", "m");
    let night =
        || project.dissent("campaign --time 1s --jobs 1 --store store --json").exits(1).oracle();
    let (id, other) = (findings(&night())[0]["id"].as_str().unwrap().to_owned(), "f".repeat(16));
    let file = |id: &str| format!(".dissent/p-NAME/NAME/findings/{id}.json");
    project.write(&file(&other), project.read(&file(&id)).replace(&id, &other));
    let before = ids(&night());
    std::fs::remove_dir_all(project.path(".dissent")).unwrap();
    assert!(before.len() >= 2 && ids(&night()).is_superset(&before));
}
