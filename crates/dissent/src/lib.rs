//! Finds where implementations of one thing disagree, and keeps each case as a test.
//!
//! An *oracle* names the implementations, its *sides*. It is an ordinary test target:
//!
//! ```toml
//! [[test]]
//! name = "number"
//! path = "oracles/number.rs"
//! harness = false
//! ```
//!
//! ```no_run
//! dissent::main!(dissent::Oracle::text()
//!     .reference("std", |input| input.parse::<u8>())
//!     .side("trimming", |input| input.trim().parse::<u8>())
//!     .any_error_agrees());
//! ```
//!
//! `cargo dissent run` fuzzes it, `cargo dissent keep` turns a finding into a file under
//! `regressions/number/`, and plain `cargo test` replays those files and `corpus/number/`.
//!
//! Verdicts are data, so an oracle also works inside any other test:
//!
//! ```
//! use dissent::{Oracle, Verdict};
//!
//! let mut judge = Oracle::text()
//!     .reference("std", |input| input.parse::<u8>())
//!     .side("trimming", |input| input.trim().parse::<u8>())
//!     .build();
//! assert_eq!(judge.judge(b"7").verdict, Verdict::Agree);
//! assert_eq!(judge.judge(b" 7").blamed(), ["trimming"]);
//! ```

mod assertion;
mod dictionary;
mod engine;
mod feed;
mod fixed_up;
mod fixture;
mod grammar;
#[cfg(not(dissent_engine))]
mod harness;
mod input;
mod judge;
mod judgement;
mod likeness;
mod oracle;
mod outcome;
mod panic;
mod process;
mod program;
mod recorded;
mod rule;
mod setting;
mod shrink;
mod side;
mod signature;
mod survey;
mod value;
mod wording;

#[cfg(not(dissent_engine))]
mod case;
#[cfg(not(dissent_engine))]
mod explain;
#[cfg(not(dissent_engine))]
mod layout;
#[cfg(not(dissent_engine))]
mod replay;

pub use arbitrary;
pub use assertion::assert_agrees;
pub use feed::Feed;
pub use fixture::Fixture;
pub use input::{Bytes, Input, Raw, Text, Typed};
pub use judge::Judge;
pub use judgement::{Breach, Judgement, Kind, Report, Verdict};
pub use oracle::{Answers, Holds, Oracle};
pub use outcome::Outcome;
pub use program::{
    Batched, Command, Driven, Mapped, Output, Process, Program, Runs, Sendable, Worker,
};
pub use rule::Tolerance;
pub use side::{Answer, ok};
pub use value::{Difference, Item, Partial, Shape, Step, Value};

/// Makes the file an oracle: a test target that replays under `cargo test` and that
/// `cargo dissent` can fuzz. The argument is an [`Oracle`], built once per process.
#[macro_export]
macro_rules! main {
    ($oracle:expr $(,)?) => {
        /// Builds this file's oracle.
        pub fn dissent_oracle() -> $crate::Judge {
            $crate::Oracle::build($oracle)
        }

        $crate::export_to_later_builds!(dissent_oracle);

        fn main() -> ::std::process::ExitCode {
            $crate::internal::main(
                dissent_oracle,
                ::std::file!(),
                ::std::env!("CARGO_MANIFEST_DIR"),
            )
        }
    };
}

/// Lets a later build of the oracle load this one, for `--against`.
#[cfg(dissent_engine)]
#[doc(hidden)]
#[macro_export]
macro_rules! export_to_later_builds {
    ($oracle:path) => {
        #[unsafe(no_mangle)]
        extern "C" fn dissent_past() -> &'static $crate::internal::Export {
            $crate::internal::export($oracle)
        }
    };
}

#[cfg(not(dissent_engine))]
#[doc(hidden)]
#[macro_export]
macro_rules! export_to_later_builds {
    ($oracle:path) => {};
}

/// What [`main!`] and `cargo dissent` share with this crate. It changes without notice.
#[doc(hidden)]
pub mod internal {
    use std::process::ExitCode;

    pub use crate::dictionary::parse as parse_dictionary;
    pub use crate::engine::Fatal;
    pub use crate::input::{Form, MAX_INPUT};
    #[cfg(dissent_engine)]
    pub use crate::judge::past::{Export, export};
    pub use crate::likeness::{Bench, Goal, Relation, symbols};
    pub use crate::panic::portable_path;
    pub use crate::process::protocol;
    pub use crate::program::json::JSON_MARK;
    pub use crate::recorded::Recorded;
    pub use crate::rule::Rule;
    pub use crate::setting::Setting;
    pub use crate::shrink::shrink;
    pub use crate::signature::signature;
    pub use crate::survey::{Mend, Survey, is_printable};
    pub use crate::wording::{mask, occurs_in};
    #[cfg(not(dissent_engine))]
    pub use crate::{
        case::{Case, Expectation, Wanted, file_of, load_cases, parse_cases},
        explain::{brief, explain, preview, printable, spaced_hex, summary},
        layout::{Layout, files_if_any, files_under, read_input},
        process::death::Death,
        process::host::Guest,
        process::inquiry::GoOn,
        process::launch::{Launch, Limits, Locate, Output, withhold_credentials},
        process::sanitizer::SANITIZER_MARK,
        process::session::Session,
        process::system::fix_addresses,
        process::worker::{Heard, Worker},
        replay::INPUT_FLAG,
    };

    /// Where this crate was compiled from, so that `new` can depend on the same source.
    pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");

    /// Serves as a worker when asked to, and replays otherwise.
    pub fn main(oracle: fn() -> crate::Judge, file: &str, manifest_dir: &str) -> ExitCode {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        match &arguments[..] {
            [flag, board, guest @ ..] if flag == protocol::WORKER_FLAG => {
                crate::process::serve::serve(oracle, board.into(), guest.to_vec())
            }
            #[cfg(not(dissent_engine))]
            [flag, path] if flag == INPUT_FLAG => crate::replay::judge_here(oracle, path.as_ref()),
            #[cfg(not(dissent_engine))]
            _ => crate::replay::replay(file, manifest_dir),
            #[cfg(dissent_engine)]
            _ => {
                eprintln!("this is the instrumented build of {file} in {manifest_dir}");
                eprintln!("run it with `cargo dissent run`, or replay with `cargo test`");
                ExitCode::from(2)
            }
        }
    }
}
