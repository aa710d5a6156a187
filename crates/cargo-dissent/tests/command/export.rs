//! `export`, and the subcommands that run what it writes.

use crate::project::{Output, Project};

/// A rule explains the shallow difference, and one panic is caught by the side itself.
const ORACLE: &str = r#"//! An oracle.
dissent::main!(dissent::Oracle::bytes()
    .side("library", |input| dissent::ok(LIBRARY::starts(input)))
    .side("calm", |input| dissent::ok(input.len() == 1 && std::panic::catch_unwind(|| panic!()).is_err()))
    .known_when("short", "by design", "calm", |input, _| input.len() == 1));"#;
const MESSAGE: &str = "the sides disagree: true from library; false from calm";

const UNOPTIMIZED: [(&str, &str); 3] = [
    ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
    ("CARGO_PROFILE_FUZZ_OPT_LEVEL", "0"),
    ("RUSTFLAGS", "-Copt-level=0"),
];

fn project(name: &str) -> Project {
    let project = Project::new(name, &ORACLE.replace("LIBRARY", &format!("p_{name}")));
    project.append("required-features = [\"on\"]\n[features]\non = []");
    let starts = "#[cfg(feature = \"on\")] pub fn starts(input: &[u8]) -> bool { matches!(input, [b'A', _, ..]) }";
    project.write("src/lib.rs", starts);
    project
}

#[test]
fn replaces_only_its_own_files_and_says_when_they_are_stale() {
    let project = project("exported");
    project.write("fuzz/Cargo.toml", "# Mine.");
    project.dissent("export").exits(2).says("--out");
    assert_eq!(project.contents("fuzz"), [b"# Mine."]);
    project.dissent("export --out a/b --check").exits(1);
    project.dissent("export --out a/b").exits(0).says("--fuzz-dir a/b exported");
    project.write("a/b/build.rs", project.read("a/b/build.rs").replace('\n', "\r\n"));
    project.dissent("export --out a/b --check").exits(0);
    assert!(
        project
            .read("a/b/Cargo.toml")
            .contains(r#"p-exported = { path = "../..", features = ["on"] }"#)
    );

    project.dissent("export --out a/b -F dissent/extra").exits(0);
    assert!(project.read("a/b/Cargo.toml").contains(r#"features = ["extra"]"#));

    project.write("a/b/fuzz_targets/mine.rs", "// Mine.");
    project.dissent("new second").exits(0);
    project.dissent("export --out a/b --check").exits(1).says("fuzz_targets/second.rs");
    project.dissent("export --out a/b second").exits(0);
    assert!(!project.path("a/b/fuzz_targets/NAME.rs").exists());
    assert_eq!(project.read("a/b/fuzz_targets/mine.rs"), "// Mine.");
}

/// The project, and a way to run cargo in its exported package.
fn exported(name: &str) -> (Project, impl Fn(&Project, &str) -> Output) {
    let mut project = project(name).online();
    project.dissent("export").exits(0);
    // Each sets its own flags, and so would undo the others' builds.
    project.environment.push(("CARGO_TARGET_DIR", "target".to_owned()));
    // Optimizing would take most of the time. Some ask for it by a profile, and some by a flag.
    project.environment.extend(UNOPTIMIZED.map(|(name, value)| (name, value.to_owned())));
    let settings = ["AFL_NO_UI", "AFL_NO_AFFINITY", "AFL_SKIP_CPUFREQ", "AFL_BENCH_UNTIL_CRASH"];
    let settings = settings.into_iter().chain(["AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"]);
    project.environment.extend(settings.map(|name| (name, "1".to_owned())));
    project
        .environment
        .push(("HFUZZ_RUN_ARGS", "-n1 -v --exit_upon_crash --run_time 60".to_owned()));
    (project, |project: &Project, arguments: &str| {
        let mut cargo = project.prepare("cargo", arguments);
        let output = cargo.current_dir(project.path("fuzz")).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Output { code: output.status.code().unwrap_or(-1), stdout, stderr }
    })
}

/// The folder that the front end wrote has the difference, and nothing but inputs.
fn moves_back(mut project: Project, folder: &str) {
    project.environment.clear();
    let checked = project.dissent(&format!("check NAME {folder} --json")).exits(1).oracle();
    assert_eq!(crate::project::rows(&checked).len(), 1, "{checked:#}");
    assert_eq!(crate::project::input(&checked["findings"][0])[0], b'A');
}

#[test]
#[ignore = "needs scripts/install-engines"]
fn cargo_fuzz_finds_the_difference() {
    let (project, cargo) = exported("by_fuzz");
    cargo(&project, "fuzz run -s none NAME -- -max_total_time=60").exits(1).says(MESSAGE);
    moves_back(project, "fuzz");
}

#[test]
#[ignore = "needs scripts/install-engines"]
fn cargo_afl_finds_the_difference() {
    let (project, cargo) = exported("by_afl");
    project.write("fuzz/in/seed", "seed");
    cargo(&project, "afl build").exits(0);
    cargo(&project, "afl fuzz -V 60 -i in -o out target/debug/NAME").exits(0);
    moves_back(project, "fuzz/out");
}

#[test]
#[ignore = "needs scripts/install-engines"]
fn cargo_hfuzz_finds_the_difference() {
    let (project, cargo) = exported("by_hfuzz");
    cargo(&project, "hfuzz run NAME").exits(0).says("crashes_count:1");
    moves_back(project, "fuzz/hfuzz_workspace/NAME");
}

#[test]
#[ignore = "needs scripts/install-engines"]
fn cargo_bolero_finds_the_difference() {
    let (project, cargo) = exported("by_bolero");
    cargo(&project, "bolero test -s NONE -T 60s NAME").exits(1).says(MESSAGE);
    moves_back(project, "fuzz");
}
