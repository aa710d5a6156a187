//! This program as cargo's `rustc` wrapper. It instruments every crate but dissent's own, and
//! unlike `RUSTFLAGS` it leaves the user's flags in force.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

use super::compile::Purpose;
use super::native::{self, Compilers};
use crate::cli::Sanitizer;
use crate::store::write_atomically;

/// Set for cargo: to the user's own wrapper or to nothing, to the stub's file, and to the
/// sanitizer if there is one.
const MARKER: &str = "DISSENT_INNER_WRAPPER";
pub(super) const STUB_PATH: &str = "DISSENT_STUB";
pub(super) const SANITIZER: &str = "DISSENT_SANITIZER";

/// And to what the build is for, and the packages that it leaves plain, with commas between.
const PURPOSE: &str = "DISSENT_PURPOSE";
const PLAIN: &str = "DISSENT_UNINSTRUMENTED";

const INSTRUMENTED: &[&str] = &[
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "-Cllvm-args=-sanitizer-coverage-gated-trace-callbacks",
    // Or else a short constant `memcmp` becomes loads, and its string is never seen.
    "-Cllvm-args=-max-loads-per-memcmp=0",
    // Or else short branches become arithmetic, and coverage cannot see which way they went.
    "-Cllvm-args=-simplifycfg-branch-fold-threshold=0",
    "-Cllvm-args=-phi-node-folding-threshold=0",
    "-Cllvm-args=-two-entry-phi-node-folding-threshold=0",
    "-Cpanic=unwind",
];
const ENGINE: &[&str] =
    &["--cfg=dissent_engine", "-Cdebug-assertions=off", "-Coverflow-checks=off", "-Cpanic=unwind"];
const COVERED: &[&str] = &["-Cpanic=unwind", "-Cinstrument-coverage"];
const ORACLE: &[&str] = &["-Clink-arg=-Wl,--wrap=memcmp,--wrap=bcmp"];

/// An old build's oracle. It exports only its own symbols, so the linker drops what it does not use,
/// and it binds to its own copy of each.
const PAST_ORACLE: &[&str] =
    &["--crate-type=cdylib", "-Clink-arg=-Wl,--exclude-libs=ALL,-Bsymbolic"];
/// Callbacks that do nothing, for the programs that cargo and build scripts link beside the oracle.
const STUB: &str = "\
.irp name, 8bit_counters_init, pcs_init, trace_pc, trace_switch, trace_cmpf, trace_cmpd, \
    trace_cmp1, trace_cmp2, trace_cmp4, trace_cmp8, \
    trace_const_cmp1, trace_const_cmp2, trace_const_cmp4, trace_const_cmp8
.weak __sanitizer_cov_\\name
.hidden __sanitizer_cov_\\name
__sanitizer_cov_\\name:
.endr
ret
.bss
.weak __sancov_should_track
__sancov_should_track: .zero 8

.section .note.GNU-stack, \"\", %progbits
";

/// Makes a cargo command compile through this program, and then through the user's wrapper.
/// Returns the folder under `parent` to build in: cargo does not rebuild when what a wrapper adds
/// changes, so each set of flags has its own.
pub(super) fn install(
    cargo: &mut Command,
    parent: &Path,
    sanitizer: Option<Sanitizer>,
    purpose: Purpose,
    plain: &[String],
) -> Result<PathBuf> {
    let config = cargo_config2::Config::load()?;
    let compilers = Compilers::of_user(&config);
    let flags = format!(
        "{:?} {sanitizer:?} {}{}",
        [INSTRUMENTED, ENGINE, ORACLE, PAST_ORACLE, &[STUB]],
        compilers.describe(),
        plain.join(",")
    );
    let folder =
        parent.join(format!("{:08x}", xxhash_rust::xxh3::xxh3_64(flags.as_bytes()) as u32));
    // The user's own would be shared by all those sets.
    if config.build.build_dir.is_some() {
        cargo.env("CARGO_BUILD_BUILD_DIR", &folder);
    }
    let stub = folder.join("stub.s");
    if !stub.exists() {
        write_atomically(&stub, STUB.as_bytes())?;
    }
    if purpose != Purpose::Coverage {
        compilers.install(cargo, &folder)?;
    }
    cargo.env("RUSTC_WRAPPER", std::env::current_exe()?).env(STUB_PATH, stub);
    cargo.env(MARKER, config.build.rustc_wrapper.unwrap_or_default());
    match sanitizer {
        Some(Sanitizer::Address) => cargo.env(SANITIZER, "address"),
        None => cargo.env_remove(SANITIZER),
    };
    cargo.env(PURPOSE, format!("{purpose:?}")).env(PLAIN, plain.join(","));
    Ok(folder)
}

/// Runs a compiler, if this process was started in its place.
pub fn run_if_asked() -> Option<ExitCode> {
    let status = native::run_if_asked().or_else(|| rustc_if_asked().map(|mut it| run(&mut it)))?;
    Some(match status {
        Ok(status) => ExitCode::from(status.code().unwrap_or(1) as u8),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    })
}

pub(super) fn run(command: &mut Command) -> Result<ExitStatus> {
    command.status().with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn is_for(purpose: Purpose) -> bool {
    std::env::var(PURPOSE).is_ok_and(|it| it == format!("{purpose:?}"))
}

/// Whether the package that is being compiled is to get no coverage.
pub(super) fn is_plain() -> bool {
    let [all, this] = [PLAIN, "CARGO_PKG_NAME"].map(|it| std::env::var(it).unwrap_or_default());
    all.split(',').any(|name| name == this)
}

fn rustc_if_asked() -> Option<Command> {
    let inner = std::env::var_os(MARKER)?;
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    if words.first()? == "dissent" {
        return None;
    }
    let mut flags = added_flags(&words);
    // Cargo does so only for what it downloads, and old code may deny today's warnings.
    if is_for(Purpose::Past)
        && !words.iter().any(|it| it.as_encoded_bytes().starts_with(b"--cap-lints"))
    {
        flags.push("--cap-lints=allow".into());
    }
    if !inner.is_empty() {
        words.insert(0, inner);
    }
    let mut command = Command::new(&words[0]);
    // The runtime ships with stable Rust, but the flag is unstable. Build scripts still see stable.
    if flags.iter().any(|flag| flag.as_encoded_bytes().starts_with(b"-Z")) {
        command.env("RUSTC_BOOTSTRAP", "1");
    }
    command.args(&words[1..]).args(flags);
    Some(command)
}

/// The flags that make a test a shared library, in the file where cargo expects a program.
fn as_library(words: &[OsString]) -> Option<Vec<OsString>> {
    let after = |flag: &str| words.iter().skip_while(|word| *word != flag).nth(1);
    let suffix = words.iter().find_map(|word| word.to_str()?.strip_prefix("extra-filename="))?;
    let mut output = OsString::from("--emit=link=");
    output.extend([
        Path::new(after("--out-dir")?).join(after("--crate-name")?).as_os_str(),
        suffix.as_ref(),
    ]);
    Some(PAST_ORACLE.iter().map(OsString::from).chain([output]).collect())
}

fn added_flags(words: &[OsString]) -> Vec<OsString> {
    let has = |flag: &str, value: &str| words.windows(2).any(|it| it[0] == flag && it[1] == value);
    let owned = |flags: &[&str]| Vec::from_iter(flags.iter().map(OsString::from));
    let from_variable = |flag: &str, name: &str| {
        std::env::var_os(name).map(|value| OsString::from_iter([flag.into(), value]))
    };
    if !words.iter().any(|word| word == "--target") {
        return Vec::new();
    }
    // `___` is cargo asking which cfgs hold, which decides the library's dependencies.
    let is_library = std::env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == "dissent");
    let is_plain = is_plain() && !has("--cfg", "test");
    if is_for(Purpose::Coverage) {
        return owned(if is_library || is_plain { &COVERED[..1] } else { COVERED });
    }
    if has("--crate-name", "___") || is_library && has("--crate-name", "dissent") {
        return owned(ENGINE);
    }
    // A build script is finding out what the compiler can do, and must not be told of nightly's.
    if std::env::var_os("CARGO_CRATE_NAME").is_none() {
        return Vec::new();
    }
    let mut flags = owned(if is_plain { &["-Cpanic=unwind"] } else { INSTRUMENTED });
    flags.extend(from_variable("-Zsanitizer=", SANITIZER));
    if has("--cfg", "test") {
        flags.extend(owned(ORACLE));
        flags.extend(as_library(words).filter(|_| is_for(Purpose::Past)).into_iter().flatten());
    } else if ["bin", "cdylib", "dylib"].iter().any(|kind| has("--crate-type", kind)) {
        flags.extend(from_variable("-Clink-arg=", STUB_PATH));
    }
    flags
}
