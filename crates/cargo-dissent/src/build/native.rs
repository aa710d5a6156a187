//! This program as the C and C++ compiler of build scripts. It adds coverage to the code under
//! test, and unlike `CFLAGS` it leaves build dependencies plain and lets configure checks link.

use std::env::consts::ARCH;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_config2::Config;

use super::wrapper::{SANITIZER, STUB_PATH, is_plain};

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
        format!("{:?} {:?}", self.0, [CLANG, GCC, EITHER])
    }

    /// Makes a cargo command's build scripts compile through this program.
    pub fn install(&self, cargo: &mut Command, folder: &Path) -> Result<()> {
        let program = std::env::current_exe()?;
        for ((language, _), compiler) in LANGUAGES.into_iter().zip(&self.0) {
            // Build scripts tell compilers apart by name.
            let name = words(compiler).into_iter().take_while(|it| !it.starts_with('-')).last();
            let name = name.and_then(|name| Path::new(name).file_name()).unwrap_or("cc".as_ref());
            let link = folder.join(language).join(name);
            if std::fs::read_link(&link).ok().as_ref() != Some(&program) {
                fs_err::create_dir_all(folder.join(language))?;
                #[cfg(unix)]
                tempfile::Builder::new()
                    .make_in(folder, |path| std::os::unix::fs::symlink(&program, path))?
                    .persist(&link)?;
            }
            cargo.env(format!("DISSENT_{language}"), compiler);
            cargo.envs(variables(language)[..3].iter().map(|name| (name, &link)));
        }
        Ok(())
    }
}

/// The user's compiler with our flags, if a build script started this process as one.
pub fn command_if_asked() -> Option<Result<Command>> {
    let mut given = std::env::args_os();
    let program = PathBuf::from(given.next()?);
    let language = program.parent()?.file_name()?;
    let (language, _) = LANGUAGES.into_iter().find(|(name, _)| language == *name)?;
    Some(command(&std::env::var(format!("DISSENT_{language}")).ok()?, given.collect()))
}

fn command(compiler: &str, given: Vec<OsString>) -> Result<Command> {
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
        let macros = plain().args(["-dM", "-E", "-xc", "/dev/null"]).output();
        let macros = macros.with_context(|| format!("cannot run {compiler}"))?.stdout;
        let is_clang = String::from_utf8_lossy(&macros).contains("__clang__");
        let coverage = if is_clang { CLANG } else { GCC };
        command.args(coverage.iter().chain(EITHER).filter(|_| !is_plain())).args(sanitizer);
    } else if given.iter().any(is_object) && !["-E", "-S", "-r"].into_iter().any(has) {
        command.args(std::env::var_os(STUB_PATH)).args(sanitizer);
    }
    command.args(given);
    Ok(command)
}
