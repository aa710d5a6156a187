//! Laws, each with findings of its own.

use crate::project::{Project, findings, id_with, rows};

/// One planted fault for each law.
const LAWFUL: &str = r#"use std::io::Read;
fn read(stream: &mut impl Read) -> Result<String, String> {
    let mut start = [0; 2];
    let mut text = Vec::new();
    let len = loop { if let Ok(len) = stream.read(&mut start) { break len } };
    if start[0] == b's' && len == 1 && stream.read(&mut [0]).is_ok_and(|len| len > 0) {
        return Err("short read".into());
    }
    text.extend(&start[..len]);
    stream.read_to_end(&mut text).unwrap();
    Ok(String::from_utf8(text).unwrap())
}
dissent::main!(dissent::Oracle::text()
    .stream("reader", |stream| read(stream))
    .side("whole", |input| dissent::ok(if input == "t" { String::new() } else { input.to_owned() }))
    .round_trip("printed", |text| dissent::ok(if text == "r" { String::new() } else { text.clone() }))
    .law("short", |input, _| if input.starts_with('p') { Err("it has a p") } else { Ok(()) })
    .truncation());"#;

#[test]
fn each_broken_law_is_a_shrunk_finding_that_replays() {
    let project = Project::new("laws", LAWFUL);
    let found = project.fuzz(30_000, 1);
    let laws = Vec::from_iter(findings(&found).iter().filter(|it| it["kind"] == "law"));
    let mut summaries = Vec::from_iter(
        laws.iter().map(|it| it["summary"].as_str().unwrap().split(':').next().unwrap()),
    );
    summaries.sort();
    summaries.dedup();
    assert_eq!(
        summaries,
        ["breaks `printed`", "breaks `short`", "breaks `stream`", "breaks `truncation`"]
    );
    assert!(rows(&found).contains(&"p law [reader,whole]".to_owned()), "{found:#}");
    let show = |law: &str| {
        let finding = laws.iter().find(|it| it["summary"].as_str().unwrap().contains(law)).unwrap();
        project.dissent(&format!("show {}", finding["id"].as_str().unwrap()))
    };
    show("stream").says("input (2 bytes)").says("reader byte by byte");
    show("printed").says("encoded as \"\"");
    show("truncation").says("cut to 1 of 2 bytes");

    project.dissent(&format!("keep {} p", id_with(&found, b'p'))).exits(0);
    project.cargo("test --test NAME").exits(101).says("a law is broken").says("it has a p");
    project.dissent(&format!("keep {} p --force --known meant", id_with(&found, b'p'))).exits(0);
    project.cargo("test --test NAME").exits(0);
    project.dissent("findings").never_says("breaks `short`");
}
