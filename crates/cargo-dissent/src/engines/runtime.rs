//! Makes each engine's runtime, as its crate ships it, into a shared library. That happens once
//! for each user, outside their workspace, so no engine enters their lock file.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;

use super::Engine;
use crate::cli::CargoFlags;
use crate::store::write_atomically;

/// Pinned, since the worker calls functions that neither promises to keep.
const LIBFUZZER: (&str, &str) = ("libfuzzer-sys", "0.4.13");
const HONGGFUZZ: (&str, &str) = ("honggfuzz", "0.5.63");

const INSTALL_CXX: &str = "sudo apt-get install g++";
const INSTALL_AFL: &str = "cargo install --locked cargo-afl --version 0.18.2";
const INSTALL_HONGGFUZZ: &str =
    "sudo apt-get install make binutils-dev libunwind-dev libblocksruntime-dev liblzma-dev";

pub struct Runtime {
    pub library: PathBuf,
    /// The engine's own program, if it has one.
    pub program: Option<PathBuf>,
}

/// Something that is not installed.
#[derive(Debug)]
pub struct Missing {
    pub what: &'static str,
    pub install: &'static str,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "it needs {}: {}", self.what, self.install)
    }
}

impl std::error::Error for Missing {}

/// A folder in the user's cache, and a lock that keeps other processes out of it.
pub fn cache(name: &str) -> Result<(PathBuf, fs_err::File)> {
    let dir = dirs::cache_dir().context("there is no cache folder: set XDG_CACHE_HOME")?;
    let dir = dir.join("dissent").join(format!("{name}-{}", std::env::consts::ARCH));
    fs_err::create_dir_all(&dir)?;
    let lock = fs_err::File::create(dir.join("lock"))?;
    lock.lock()?;
    Ok((dir, lock))
}

impl Runtime {
    pub fn of(engine: Engine, flags: &CargoFlags) -> Result<Option<Self>> {
        match engine {
            Engine::Builtin => Ok(None),
            Engine::Libfuzzer => libfuzzer(flags).map(Some),
            Engine::Afl => afl().map(Some),
            Engine::Honggfuzz => honggfuzz(flags).map(Some),
        }
    }
}

fn libfuzzer(flags: &CargoFlags) -> Result<Runtime> {
    let (dir, _lock) = cache(&format!("libfuzzer-{}", LIBFUZZER.1))?;
    let library = dir.join("runtime.so");
    if !library.exists() {
        let missing = Missing { what: "a C++ compiler", install: INSTALL_CXX };
        require(Command::new("c++").arg("--version"), missing)?;
        let archive = build_crate(&dir, LIBFUZZER, flags)?.join("libfuzzer.a");
        // libc goes first, or the archive's own `memcmp` is linked, which only a program can start.
        let words = ["-Wl,-u,LLVMFuzzerRunDriver", "-Wl,--no-as-needed,-lc"].map(OsString::from);
        link("c++", words.into_iter().chain([archive.into()]), &library)?;
    }
    Ok(Runtime { library, program: None })
}

/// cargo-afl has built AFL++ into its data folder, once for each release and compiler.
fn afl() -> Result<Runtime> {
    let inside = |dir: PathBuf| std::fs::read_dir(dir).into_iter().flatten().flatten();
    let compilers = inside(dirs::data_dir().unwrap_or_default().join("afl.rs"));
    let releases = compilers.flat_map(|compiler| inside(compiler.path())).map(|it| it.path());
    let complete = releases.filter_map(|dir| {
        let (object, program) =
            (dir.join("afl-llvm/afl-compiler-rt.o"), dir.join("afl/bin/afl-fuzz"));
        Some((
            program.metadata().ok()?.modified().ok()?,
            std::fs::read(&object).ok()?,
            object,
            program,
        ))
    });
    let (_, content, object, program) =
        complete.max().ok_or(Missing { what: "cargo-afl", install: INSTALL_AFL })?;
    let (dir, _lock) = cache(&format!("afl-{:016x}", xxhash_rust::xxh3::xxh3_64(&content)))?;
    let library = dir.join("runtime.so");
    if !library.exists() {
        link("cc", [object.into()], &library)?;
    }
    Ok(Runtime { library, program: Some(program) })
}

fn honggfuzz(flags: &CargoFlags) -> Result<Runtime> {
    let (dir, _lock) = cache(&format!("honggfuzz-{}", HONGGFUZZ.1))?;
    let library = dir.join("runtime.so");
    if !library.exists() {
        let missing = || Missing { what: "make and some C libraries", install: INSTALL_HONGGFUZZ };
        require(Command::new("make").arg("--version"), missing())?;
        let mut headers = Command::new("cc");
        headers.args(["-E", "-DPACKAGE", "-xc", "/dev/null"]);
        let wanted = ["bfd.h", "libunwind-ptrace.h", "lzma.h"];
        require(headers.args(wanted.into_iter().flat_map(|name| ["-include", name])), missing())?;
        let built = build_crate(&dir, HONGGFUZZ, flags)?;
        let (runtime, common) = (built.join("libhfuzz.a"), built.join("libhfcommon.a"));
        let (whole, end) = ("-Wl,--whole-archive".into(), "-Wl,--no-whole-archive".into());
        link("cc", [whole, runtime.into(), end, common.into()], &library)?;
    }
    Ok(Runtime { library, program: Some(dir.join("honggfuzz")) })
}

fn require(probe: &mut Command, missing: Missing) -> Result<(), Missing> {
    probe.output().is_ok_and(|output| output.status.success()).then_some(()).ok_or(missing)
}

/// Builds a package that depends on one crate, and returns where that crate's build script wrote.
fn build_crate(dir: &Path, (name, version): (&str, &str), flags: &CargoFlags) -> Result<PathBuf> {
    let manifest = format!(
        "[workspace]\n[package]\nname = \"engine\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{name} = \"={version}\"\n"
    );
    write_atomically(&dir.join("Cargo.toml"), manifest.as_bytes())?;
    write_atomically(&dir.join("lib.rs"), b"")?;
    eprintln!("building {name} {version}, which is done once");
    let mut cargo = crate::build::cargo();
    cargo.args([
        "build",
        "--release",
        "--target-dir=target",
        "--message-format=json-render-diagnostics",
    ]);
    cargo.args(flags.is_offline().then_some("--offline")).current_dir(dir);
    // What cargo-hfuzz tells its crate: to build, and where to put the program.
    cargo.env("CARGO_HONGGFUZZ_TARGET_DIR", dir).env("CRATE_ROOT", dir);
    cargo.env("CARGO_HONGGFUZZ_BUILD_VERSION", HONGGFUZZ.1);
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "{name} did not build; cargo's message is above");
    let folder = Message::parse_stream(&output.stdout[..]).find_map(|message| match message {
        Ok(Message::BuildScriptExecuted(script)) if !script.linked_libs.is_empty() => {
            Some(script.out_dir.into())
        }
        _ => None,
    });
    folder.with_context(|| format!("{name} built no library"))
}

fn link(driver: &str, words: impl IntoIterator<Item = OsString>, library: &Path) -> Result<()> {
    let staged = library.with_extension("new");
    let mut linker = Command::new(driver);
    // Bound to itself, since the oracle defines the same callbacks.
    linker.args(["-shared", "-Wl,-Bsymbolic", "-o"]).arg(&staged).args(words);
    let output = linker.args(["-pthread", "-ldl", "-lrt", "-lm"]).output();
    let output = output.with_context(|| format!("cannot run {driver}"))?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cannot link {}:\n{message}", library.display());
    Ok(fs_err::rename(staged, library)?)
}
