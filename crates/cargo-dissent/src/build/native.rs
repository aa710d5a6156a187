//! This program as the C and C++ compiler of build scripts. It adds coverage to the code under
//! test, and unlike `CFLAGS` it leaves build dependencies plain and lets configure checks link.

use std::env::consts::ARCH;
use std::ffi::{OsStr, OsString};

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use cargo_config2::Config;

use super::assembly;
use super::wrapper::{SANITIZER, STUB_PATH, is_plain, run};

const CLANG: &[&str] = &[
    "-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp",
    // Assembly files take none of these.
    "-Wno-unused-command-line-argument",
];
const GCC: &[&str] = &["-fsanitize-coverage=trace-pc,trace-cmp"];
/// Or else a short constant `memcmp` becomes loads, and its string is never seen.
const EITHER: &[&str] = &["-fno-builtin-memcmp", "-fno-builtin-bcmp"];

/// Each language's variable for the `cc` crate, and its usual compiler.
const LANGUAGES: [(&str, &str); 2] = [("CC", "cc"), ("CXX", "c++")];

/// The folder in which GCC finds this program as `as`, and the variable for the real one.
const ASSEMBLER: &str = "AS";
const REAL_ASSEMBLER: &str = "DISSENT_AS";

/// The user's compiler for each language, as they wrote it.
pub struct Compilers([String; 2]);

/// The variables that the `cc` crate reads, the strongest first.
fn variables(language: &str) -> [String; 4] {
    let target = format!("{language}_{ARCH}-unknown-linux-gnu");
    let plain = target.replace('-', "_");
    [target, plain, format!("HOST_{language}"), language.to_owned()]
}

/// A path, or else a command with its arguments, as the `cc` crate reads it.
fn words(compiler: &str) -> Vec<&str> {
    if Path::new(compiler).exists() {
        vec![compiler]
    } else {
        compiler.split_whitespace().collect()
    }
}

impl Compilers {
    pub fn of_user(config: &Config) -> Self {
        let value = |name: &String| {
            let configured = config.env.get(name);
            let forced = configured.filter(|it| it.force).map(|it| it.value.clone());
            let value = forced.or(std::env::var_os(name)).or(configured.map(|it| it.value.clone()));
            value?.into_string().ok().filter(|value| !value.trim().is_empty())
        };
        Self(LANGUAGES.map(|(language, usual)| {
            variables(language).iter().find_map(value).unwrap_or(usual.to_owned())
        }))
    }

    /// All that decides what they do.
    pub fn describe(&self) -> String {
        format!("{:?} {:?} {}", self.0, [CLANG, GCC, EITHER], assembly::sample())
    }

    /// Makes a cargo command's build scripts compile through this program.
    pub fn install(&self, cargo: &mut Command, folder: &Path) -> Result<()> {
        link_to_self(folder, ASSEMBLER, "as".as_ref())?;
        for ((language, _), compiler) in LANGUAGES.into_iter().zip(&self.0) {
            // Build scripts tell compilers apart by name.
            let name = words(compiler).into_iter().take_while(|it| !it.starts_with('-')).last();
            let name = name.and_then(|name| Path::new(name).file_name()).unwrap_or("cc".as_ref());
            let link = link_to_self(folder, language, name)?;
            cargo.env(format!("DISSENT_{language}"), compiler);
            cargo.envs(variables(language)[..3].iter().map(|name| (name, &link)));
        }
        Ok(())
    }
}

fn link_to_self(folder: &Path, role: &str, name: &OsStr) -> Result<PathBuf> {
    let (program, link) = (std::env::current_exe()?, folder.join(role).join(name));
    if std::fs::read_link(&link).ok().as_ref() != Some(&program) {
        fs_err::create_dir_all(folder.join(role))?;
        #[cfg(unix)]
        tempfile::Builder::new()
            .make_in(folder, |path| std::os::unix::fs::symlink(&program, path))?
            .persist(&link)?;
    }
    Ok(link)
}

/// Runs the user's compiler or assembler, if this process was started as one.
pub fn run_if_asked() -> Option<Result<ExitStatus>> {
    let mut given = std::env::args_os();
    let program = PathBuf::from(given.next()?);
    let role = program.parent()?.file_name()?;
    if role == ASSEMBLER {
        return Some(assemble(&std::env::var_os(REAL_ASSEMBLER)?, given.collect()));
    }
    let (language, _) = LANGUAGES.into_iter().find(|(name, _)| role == *name)?;
    let compiler = std::env::var(format!("DISSENT_{language}")).ok()?;
    let assembler = program.parent()?.with_file_name(ASSEMBLER);
    Some(command(&compiler, &assembler, given.collect()).and_then(|mut it| run(&mut it)))
}

/// GCC names its output last, unless that comes through a pipe.
fn assemble(real: &OsStr, given: Vec<OsString>) -> Result<ExitStatus> {
    if let [flags @ .., before, path] = &given[..]
        && before != "-o"
        && let Ok(source) = std::fs::read_to_string(path)
    {
        let file = tempfile::NamedTempFile::new()?;
        fs_err::write(&file, assembly::rewrite(&source))?;
        let mut command = Command::new(real);
        let status = run(command.args(flags).arg(before).arg(file.path()).stderr(Stdio::null()))?;
        // Binutils before 2.35 have no linked sections, and any message must be of GCC's own file.
        if status.success() {
            return Ok(status);
        }
    }
    run(Command::new(real).args(given))
}

fn command(compiler: &str, assembler: &Path, given: Vec<OsString>) -> Result<Command> {
    let plain = || {
        let words = words(compiler);
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command
    };
    let has = |flag: &str| given.iter().any(|word| word == flag);
    let (mut command, variable) = (plain(), |name| std::env::var(name).unwrap_or_default());
    // Build dependencies are compiled into a folder that is not named for the target.
    if !variable("OUT_DIR").contains(&format!("/{}/dissent/build/", variable("TARGET"))) {
        command.args(given);
        return Ok(command);
    }
    let sanitizer = std::env::var(SANITIZER).ok().map(|name| format!("-fsanitize={name}"));
    let is_object =
        |word: &OsString| Path::new(word).extension().is_some_and(|it| it == "o" || it == "a");
    if has("-c") {
        let ask = |question: &[&str]| {
            let answer = plain().args(question).output();
            let answer = answer.with_context(|| format!("cannot run {compiler}"))?.stdout;
            anyhow::Ok(String::from_utf8_lossy(&answer).into_owned())
        };
        let is_clang = ask(&["-dM", "-E", "-xc", "/dev/null"])?.contains("__clang__");
        if !is_clang && ARCH == "x86_64" {
            command.arg("-B").arg(assembler);
            command.env(REAL_ASSEMBLER, ask(&["-print-prog-name=as"])?.trim());
        }
        let coverage = if is_clang { CLANG } else { GCC };
        command.args(coverage.iter().chain(EITHER).filter(|_| !is_plain())).args(sanitizer);
    } else if given.iter().any(is_object) && !["-E", "-S", "-r"].into_iter().any(has) {
        command.args(std::env::var_os(STUB_PATH)).args(sanitizer);
    }
    // With `-pipe`, the assembler would get no file to rewrite.
    command.args(given.iter().filter(|it| *it != "-pipe"));
    Ok(command)
}
