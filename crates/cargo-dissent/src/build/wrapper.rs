//! This program as cargo's `rustc` wrapper. It instruments every crate but dissent's own, and
//! unlike `RUSTFLAGS` it leaves the user's flags in force.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

/// Set for cargo, to the user's own wrapper or to nothing.
const MARKER: &str = "DISSENT_INNER_WRAPPER";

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
const ORACLE: &[&str] = &["-Clink-arg=-Wl,--wrap=memcmp,--wrap=bcmp"];

/// Cargo also links the package's programs, which have no engine to define the callbacks.
const STUB: &str = r#"#![no_std]
core::arch::global_asm!(
    ".irp name, 8bit_counters_init, pcs_init, trace_switch, trace_cmp1, trace_cmp2, trace_cmp4, \
        trace_cmp8, trace_const_cmp1, trace_const_cmp2, trace_const_cmp4, trace_const_cmp8",
    ".weak __sanitizer_cov_\\name",
    ".hidden __sanitizer_cov_\\name",
    "__sanitizer_cov_\\name:",
    ".endr",
    "ret",
);"#;

/// Changes whenever what the wrapper adds does.
pub fn fingerprint() -> u64 {
    xxhash_rust::xxh3::xxh3_64(
        [INSTRUMENTED, ENGINE, ORACLE, &[STUB]].concat().join(" ").as_bytes(),
    )
}

/// Makes a cargo command compile through this wrapper, and then through the user's.
pub fn install(cargo: &mut Command) -> Result<()> {
    let inner = cargo_config2::Config::load()?.build.rustc_wrapper.unwrap_or_default();
    cargo.env("RUSTC_WRAPPER", std::env::current_exe()?).env(MARKER, inner);
    Ok(())
}

/// Runs the compiler, if cargo started this process as its wrapper.
pub fn run_if_asked() -> Option<ExitCode> {
    let inner = std::env::var_os(MARKER)?;
    let mut words: Vec<OsString> = std::env::args_os().skip(1).collect();
    if words.first()? == "dissent" {
        return None;
    }
    let compiled = added_flags(&words).and_then(|flags| {
        words.extend(flags);
        if !inner.is_empty() {
            words.insert(0, inner);
        }
        let status = Command::new(&words[0]).args(&words[1..]).status();
        status.with_context(|| format!("cannot run {}", words[0].display()))
    });
    Some(match compiled {
        Ok(status) => ExitCode::from(status.code().unwrap_or(1) as u8),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    })
}

fn added_flags(words: &[OsString]) -> Result<Vec<OsString>> {
    let values = |flag: &'static str| {
        words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    };
    let has = |flag, value: &str| values(flag).any(|it| it == value);
    let owned = |flags: &[&str]| Vec::from_iter(flags.iter().map(OsString::from));
    let Some(target) = values("--target").next() else { return Ok(Vec::new()) };
    // `___` is cargo asking which cfgs hold, which decides the library's dependencies.
    let is_library = std::env::var_os("CARGO_PKG_NAME").is_some_and(|name| name == "dissent");
    if has("--crate-name", "___") || is_library && has("--crate-name", "dissent") {
        return Ok(owned(ENGINE));
    }
    let mut flags = owned(INSTRUMENTED);
    if has("--cfg", "test") {
        flags.extend(owned(ORACLE));
    } else if let Some(out_dir) = values("--out-dir").next()
        && ["bin", "cdylib", "dylib"].iter().any(|kind| has("--crate-type", kind))
    {
        let stub = Path::new(out_dir).join("dissent-stub.o");
        let source = tempfile::Builder::new().suffix(".rs").tempfile_in(out_dir)?;
        let object = tempfile::Builder::new().suffix(".o").tempfile_in(out_dir)?;
        fs_err::write(&source, STUB)?;
        let mut rustc = Command::new(&words[0]);
        rustc.args(["--crate-name=stub", "--crate-type=lib", "--edition=2021", "--emit=obj"]);
        rustc.arg("--target").arg(target).arg("-o").arg(object.path()).arg(source.path());
        ensure!(rustc.status()?.success(), "cannot compile the stub for coverage callbacks");
        object.persist(&stub)?;
        flags.push(OsString::from_iter(["-Clink-arg=".as_ref(), stub.as_os_str()]));
    }
    Ok(flags)
}
