//! The modules that make a function of Python or JavaScript a side.

use crate::project::{Project, id_with, rows};

const FAULTS: &str = r#"dissent::main!(dissent::Oracle::text()
    .side("rust", |input| if input.starts_with('r') { Err("refused") } else { Ok(input.len()) })
    .program("other", WORKER));"#;

fn faults_are_outcomes(language: &str, file: &str, source: &str, line: &str) {
    let worker = format!("dissent::Worker::{language}({file:?}, \"side\")");
    let project = Project::new(&format!("faults_{language}"), &FAULTS.replace("WORKER", &worker));
    project.write(file, source);
    for input in
        ["mistake", "exit", "hang", "print", "child", "refuse", "abstain", "wrong", "é\u{2028}\n"]
    {
        project.write(&format!("in/{}", &input[..2]), input);
    }
    let found = project.dissent("check NAME in --timeout 2s --json").exits(1).oracle();
    assert_eq!(
        rows(&found),
        ["e crash [other]", "h timeout [other]", "m panic [other]", "w mismatch [rust,other]"]
    );
    assert_eq!((&found["inconclusive"], project.survivors()), (&1.into(), 0));
    project
        .dissent(&format!("show {}", id_with(&found, b'm')))
        .says(&format!("panics at {file}:{line}"));
    project
        .dissent(&format!("show {}", id_with(&found, b'e')))
        .says("exit with status 5")
        .says("| leaving");
}

#[test]
#[ignore = "needs python3"]
fn python_faults_are_outcomes() {
    let source = "import json, os, subprocess, sys
def refuse(): raise ValueError('refused')
def side(text):
    if text[:1] == 'm': eval(compile('[][0]', f'<made of {text}>', 'eval'))
    if text[:1] == 'e': print('leaving'); sys.exit(5)
    while text[:1] == 'h': pass
    if text[:1] == 'p': print('{\"ok\": 0}'); os.write(1, b'x' * 200000); sys.stdin.read()
    if text[:1] == 'c': subprocess.Popen(['sh', '-c', 'sleep 100; :', 'survivor-faults_python'])
    if text[:1] == 'r': return (refuse() for _ in text)
    if text[:1] == 'a': raise NotImplementedError
    return json.loads('0') if text[:1] == 'w' else len(text.encode())";
    faults_are_outcomes("python", "oracles/json.py", source, "4");
}

#[test]
#[ignore = "needs node"]
fn node_faults_are_outcomes() {
    let source = "const { spawn } = require('child_process');
exports.side = async (text) => {
    if (text[0] == 'm') null.field;
    if (text[0] == 'e') { console.log('leaving'); process.exit(5); }
    while (text[0] == 'h');
    if (text[0] == 'p') { console.log('{\"ok\": 0}'); require('fs').writeSync(1, 'x'.repeat(20000)); }
    if (text[0] == 'c') spawn('sh', ['-c', 'sleep 100; :', 'survivor-faults_node'], { stdio: 'inherit' });
    if (text[0] == 'r') throw new Error('refused');
    if (text[0] != 'a') return text[0] == 'w' ? 0 : Buffer.byteLength(text);
};";
    faults_are_outcomes("node", "oracles/side.js", source, "3");
}

#[test]
#[ignore = "needs python3 and node"]
fn any_typed_input_comes_back_as_it_went_and_a_missing_module_is_a_missing_program() {
    let oracle = r#"use dissent::{Worker, arbitrary};
    #[derive(arbitrary::Arbitrary, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Any { #[serde(rename = "then")] Then(u8), #[serde(rename = "toJSON")] To(u8), Unit, Numbers(f32, f64, i128, u64), Text { text: String, bytes: Option<Vec<u8>> } }
    dissent::main!(dissent::Oracle::typed::<Any>()
        .side("rust", |input| dissent::ok(input.clone()))
        .program("python", Worker::python("same.py", "same").install("pip install elsewhere"))
        .program("node", Worker::node("same.mjs", "same")));"#;
    let project = Project::new("echoes", oracle);
    project.append("[dependencies]\nserde = { version = \"1\", features = [\"derive\"] }");
    project.write("same.py", "def same(value): return value");
    project.write("same.mjs", "export const same = (value) => value;");
    assert!(project.fuzz(200_000, 0)["compared"].as_u64() > Some(2000));

    project.write("corpus/NAME/a", "a");
    project.write("same.py", "import not_installed_anywhere");
    project.write("same.mjs", "import 'not-installed-anywhere';");
    let replay = project.cargo("test --test NAME").exits(0).says("1 ignored");
    replay
        .says("no module `not_installed_anywhere`; to install it: pip")
        .says("no module `not-installed-anywhere`");
    project.write("same.py", "def same(:");
    project.cargo("test --test NAME").exits(101).says("SyntaxError");
}

#[test]
#[ignore = "needs python3 and node"]
fn an_endless_recursion_is_one_finding_wherever_it_meets_the_limit() {
    let python = "def a(n): return b(n)\ndef b(n): return c(n)\ndef c(n): return a(n)
def side(text): return [a, b, c][len(text) % 3](0)";
    let node = "const a = (n) => b(n) + 1;\nconst b = (n) => c(n) + 1;\nconst c = (n) => a(n) + 1;
exports.side = (text) => [a, b, c][text.length % 3](0);";
    for (language, file, source) in [("python", "side.py", python), ("node", "side.cjs", node)] {
        let worker = format!("dissent::Worker::{language}({file:?}, \"side\")");
        let project = Project::new(&format!("deep_{language}"), &FAULTS.replace("WORKER", &worker));
        project.write(file, source);
        project.write("lines", "a\naa\naaa\n");
        let found = project.dissent("check NAME --lines lines --json").exits(1).oracle();
        assert_eq!(crate::project::findings(&found).len(), 1, "{found:#}");
    }
}
