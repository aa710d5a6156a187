//! The engines that make inputs, and the command line of each that is not our own.

mod runtime;
mod scratch;

use std::ffi::{OsStr, OsString};
use std::fmt;

use anyhow::Result;
use clap::ValueEnum;
use dissent::internal::Guest;
use dissent::internal::protocol::Plan;
pub use runtime::{Missing, Runtime, cache};
pub use scratch::Scratch;
use serde::{Deserialize, Serialize};

use crate::cli::{CargoFlags, EngineChoice};
use crate::exit::broken;
use crate::report::Reporter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Builtin,
    Libfuzzer,
    Afl,
    Honggfuzz,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// An engine that is ready to run.
pub struct Ready {
    pub engine: Engine,
    /// `None` for the built-in one.
    pub runtime: Option<Runtime>,
}

/// Builds what the chosen engines need. Of all of them, those that cannot be built are left out.
pub fn prepare(
    choice: EngineChoice,
    flags: &CargoFlags,
    reporter: &mut Reporter,
) -> Result<Vec<Ready>> {
    let mut ready = Vec::new();
    for &engine in choice.one().as_ref().map_or(Engine::value_variants(), std::slice::from_ref) {
        match Runtime::of(engine, flags) {
            Ok(runtime) => ready.push(Ready { engine, runtime }),
            Err(error) if choice.one().is_none() => {
                reporter.warn(&format!("going on without {engine}: {error:#}"));
            }
            Err(error) => return Err(broken(error.context(format!("cannot use {engine}")))),
        }
    }
    Ok(ready)
}

/// We enforce the limits and attribute deaths, so its own handlers and timers are off.
const LIBFUZZER: &[&str] = &[
    "-verbosity=0",
    "-timeout=0",
    "-rss_limit_mb=0",
    "-detect_leaks=0",
    "-reload=0",
    "-report_slow_units=1000000",
    "-handle_segv=0",
    "-handle_bus=0",
    "-handle_abrt=0",
    "-handle_ill=0",
    "-handle_fpe=0",
    "-handle_int=0",
    "-handle_term=0",
    "-handle_trap=0",
    "-handle_xfsz=0",
];
/// The same binary logs comparisons. The timeout is an hour, to leave hangs to us.
const AFL: &[&str] = &["-c", "0", "-t", "3600000"];
const AFL_ENVIRONMENT: &[(&str, &str)] = &[
    ("AFL_NO_UI", "1"),
    // Or it demands a core of its own, and changes to the system's settings.
    ("AFL_TRY_AFFINITY", "1"),
    ("AFL_SKIP_CPUFREQ", "1"),
    ("AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", "1"),
    ("AFL_IGNORE_SEED_PROBLEMS", "1"),
    ("AFL_IGNORE_UNKNOWN_ENVS", "1"),
    // It starts again after each death and with each turn, and is never resumed.
    ("AFL_FAST_CAL", "1"),
    ("AFL_CMPLOG_ONLY_NEW", "1"),
    ("AFL_NO_FASTRESUME", "1"),
];
const HONGGFUZZ: &[&str] = &["--persistent", "--threads=1", "--timeout=0", "--quiet", "--verbose"];
const HONGGFUZZ_ENVIRONMENT: &[(&str, &str)] = &[
    // It would have glibc fill new memory, and the sides must act as they do in triage.
    ("MALLOC_PERTURB_", "0"),
    ("MALLOC_CHECK_", "0"),
    // Its runtime has more thread-local data than glibc sets aside for a library that is loaded late.
    ("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=16384"),
];
/// The longest inputs that they can make.
const AFL_MAX_LEN: usize = 1 << 20;
const HONGGFUZZ_MAX_LEN: usize = 8 << 20;

impl Ready {
    /// How to start a worker under this engine, in a scratch folder that is filled for `plan`.
    pub fn guest(&self, scratch: &Scratch, plan: &Plan) -> Option<Guest> {
        let runtime = self.runtime.as_ref()?;
        let words = |words: &[&str]| Vec::from_iter(words.iter().map(OsString::from));
        let joined = |flag: &str, value: &dyn AsRef<OsStr>| {
            OsString::from_iter([flag.as_ref(), value.as_ref()])
        };
        let (seeds, output, dictionary) = (scratch.seeds(), scratch.output(), scratch.dictionary());
        // libFuzzer takes zero to mean the clock.
        let (seed, max_len) = ((plan.seed as u32 >> 1).max(1).to_string(), plan.max_len);
        let mut arguments = vec![self.engine.to_string().into(), runtime.library.clone().into()];
        let (flags, environment) = match self.engine {
            Engine::Builtin => return None,
            Engine::Libfuzzer => {
                arguments.extend(words(LIBFUZZER));
                arguments.extend([
                    joined("-seed=", &seed),
                    joined("-max_len=", &max_len.to_string()),
                    joined("-artifact_prefix=", &output.join("")),
                    joined("-dict=", &dictionary),
                    output.into(),
                    seeds.into(),
                ]);
                (Vec::new(), &[][..])
            }
            Engine::Afl => {
                let flags = vec![
                    joined("-s", &seed),
                    joined("-G", &max_len.min(AFL_MAX_LEN).to_string()),
                    joined("-i", &seeds),
                    joined("-o", &output),
                    joined("-x", &dictionary),
                ];
                ([words(AFL), flags].concat(), AFL_ENVIRONMENT)
            }
            Engine::Honggfuzz => {
                let flags = vec![
                    joined("--max_file_size=", &max_len.min(HONGGFUZZ_MAX_LEN).to_string()),
                    joined("--input=", &seeds),
                    joined("--output=", &output),
                    joined("--workspace=", &output),
                    joined("--dict=", &dictionary),
                ];
                ([words(HONGGFUZZ), flags].concat(), HONGGFUZZ_ENVIRONMENT)
            }
        };
        let host = match &runtime.program {
            Some(program) => [vec![program.into()], flags, vec!["--".into()]].concat(),
            None => Vec::new(),
        };
        // Settings that suit the user's own afl-fuzz can keep ours from starting.
        let is_afls = |name: &OsString| {
            name.as_encoded_bytes().starts_with(b"AFL_")
                || name == "LSAN_OPTIONS"
                || name == "MSAN_OPTIONS"
        };
        let unset = std::env::vars_os().map(|(name, _)| name).filter(is_afls).collect();
        Some(Guest {
            arguments,
            host,
            unset,
            environment: environment.to_vec(),
            log: scratch.log(),
        })
    }
}
