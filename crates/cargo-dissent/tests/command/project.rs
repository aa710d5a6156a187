//! A throw-away package with one oracle. All share a target folder, so the library builds once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// Two ways to read a number: a leading `+` and a trailing space are the only differences.
pub const NUMBERS: &str = r#"dissent::main!(dissent::Oracle::text()
    .reference("std", |input| input.parse::<u8>().map_err(|_| "no"))
    .side("ours", |input| match input.starts_with('+') {
        true => Err("no sign"),
        false => input.strip_suffix(' ').unwrap_or(input).parse().map_err(|_| "no"),
    })
    .any_error_agrees());"#;

pub struct Project {
    pub name: String,
    pub dir: PathBuf,
    /// Set for every command, over the usual ones.
    pub environment: Vec<(&'static str, String)>,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn library() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../dissent").canonicalize().unwrap()
}

impl Project {
    /// A package without an oracle. The name must be unique among the tests.
    pub fn empty(name: &str) -> Self {
        let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(name);
        let _ = fs::remove_dir_all(&dir);
        let project = Self { name: name.to_owned(), dir, environment: Vec::new() };
        let manifest = format!("[workspace]\n[package]\nname = \"p-{name}\"\nedition = \"2024\"\n");
        project.write("Cargo.toml", manifest);
        project.write("Cargo.lock", fs::read(library().join("../../Cargo.lock")).unwrap());
        project
    }

    pub fn new(name: &str, oracle: &str) -> Self {
        let project = Self::empty(name);
        let entries = format!(
            "[dev-dependencies]\ndissent.path = {:?}\n\
             [[test]]\nname = \"{name}\"\npath = \"oracles/{name}.rs\"\nharness = false\n",
            library()
        );
        project.write("Cargo.toml", project.read("Cargo.toml") + &entries);
        project.set_oracle(oracle);
        project
    }

    /// Adds another oracle, whose name must be unique among the tests.
    pub fn add_oracle(&self, name: &str, source: &str) {
        self.append(&format!(
            "[[test]]\nname = \"{name}\"\npath = \"oracles/{name}.rs\"\nharness = false"
        ));
        self.write(&format!("oracles/{name}.rs"), source);
    }

    /// Adds to the manifest, whose last table is the oracle's.
    pub fn append(&self, tables: &str) {
        self.write("Cargo.toml", self.read("Cargo.toml") + tables + "\n");
    }

    /// Lets cargo download crates that this workspace does not use.
    pub fn online(mut self) -> Self {
        self.environment.push(("CARGO_NET_OFFLINE", "false".to_owned()));
        self
    }

    pub fn set_oracle(&self, source: &str) {
        self.write(&format!("oracles/{}.rs", self.name), source);
    }

    /// `NAME` in a path stands for the oracle's name.
    pub fn path(&self, path: &str) -> PathBuf {
        self.dir.join(path.replace("NAME", &self.name))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// The contents of a folder's files, sorted.
    pub fn contents(&self, dir: &str) -> Vec<Vec<u8>> {
        let files = dissent::internal::files_if_any(&self.path(dir)).unwrap();
        let mut contents: Vec<_> = files.iter().map(|file| fs::read(file).unwrap()).collect();
        contents.sort();
        contents
    }

    /// Arguments are split at spaces, and `NAME` stands for the oracle's name.
    pub fn prepare(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.replace("NAME", &self.name).split(' ')).current_dir(&self.dir);
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("build"));
        command.env("CARGO_NET_OFFLINE", "true").env("CARGO_TERM_COLOR", "never");
        command.env("NO_COLOR", "1").stdout(Stdio::piped()).stderr(Stdio::piped());
        // A user's builds have what CI leaves out of its own.
        command.env_remove("CARGO_PROFILE_DEV_DEBUG");
        command.env_remove("CI").envs(self.environment.iter().cloned());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.prepare(env!("CARGO_BIN_EXE_cargo-dissent"), &format!("dissent {arguments}"))
    }

    pub fn dissent(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap().into()
    }

    pub fn cargo(&self, arguments: &str) -> Output {
        self.prepare(env!("CARGO"), arguments).output().unwrap().into()
    }

    /// Runs git in the project, which it makes a repository if need be.
    pub fn git(&self, arguments: &str) -> String {
        if !self.path(".git").exists() {
            self.prepare("git", "init --initial-branch=main").output().unwrap();
        }
        let arguments = format!("-c user.name=Test -c user.email=test@example.com {arguments}");
        let mut git = self.prepare("git", &arguments);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        Output::from(git.output().unwrap()).exits(0).stdout.trim().to_owned()
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self, subject: &str) -> String {
        self.git("add --all");
        self.git(&format!("commit --allow-empty --message={subject}"));
        self.git("rev-parse HEAD")
    }

    /// How many processes run in the project's folder, or have `survivor-NAME` in their command line.
    pub fn survivors(&self) -> usize {
        let (own, mark) = (self.dir.canonicalize().unwrap(), format!("survivor-{}\0", self.name));
        let is_ours = |process: &PathBuf| {
            process.join("cwd").read_link().is_ok_and(|folder| folder == own)
                || fs::read_to_string(process.join("cmdline"))
                    .is_ok_and(|line| line.contains(&mark))
        };
        // A killed process takes a moment to go.
        let count = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            fs::read_dir("/proc").unwrap().flatten().map(|it| it.path()).filter(is_ours).count()
        };
        (0..300).map(count).find(|&count| count == 0).unwrap_or_else(|| count(0))
    }

    /// A repeatable run with one job. Returns the oracle's entry in the JSON.
    #[track_caller]
    pub fn fuzz(&self, runs: u64, code: i32) -> Value {
        self.dissent(&format!("run --runs {runs} --seed 1 --jobs 1 --json")).exits(code).oracle()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap_or(-1);
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Output {
    fn all(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value = serde_json::from_str(&self.stdout).expect(&self.stdout);
        assert_eq!(document["format"], 1);
        document
    }

    #[track_caller]
    pub fn oracle(&self) -> Value {
        self.json()["oracles"][0].clone()
    }
}

pub fn findings(oracle: &Value) -> &[Value] {
    oracle["findings"].as_array().unwrap()
}

/// Each finding's input, kind and sides, sorted.
pub fn rows(oracle: &Value) -> Vec<String> {
    let row = |it: &Value| format!("{} {} {}", input(it).escape_ascii(), it["kind"], it["sides"]);
    let mut rows: Vec<String> =
        findings(oracle).iter().map(|it| row(it).replace('"', "")).collect();
    rows.sort();
    rows
}

pub fn input(finding: &Value) -> Vec<u8> {
    hex::decode(finding["input"].as_str().unwrap()).unwrap()
}

/// The id of the one finding whose input has this byte.
#[track_caller]
pub fn id_with(oracle: &Value, byte: u8) -> String {
    let matching: Vec<_> = findings(oracle).iter().filter(|it| input(it).contains(&byte)).collect();
    assert_eq!(matching.len(), 1, "{oracle:#}");
    matching[0]["id"].as_str().unwrap().to_owned()
}
