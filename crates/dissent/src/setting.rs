//! The settings of a build without which a failure may not show.

use std::fmt;
use std::hint::black_box;

use serde::{Deserialize, Serialize};

use crate::process::system;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    OverflowChecks,
    DebugAssertions,
    AddressSanitizer,
}

impl Setting {
    /// Those that this build has off. An instrumented build has the first two on for all but us.
    pub(crate) fn lacking() -> Vec<Self> {
        let overflows = || crate::panic::catch(|| black_box(u8::MAX) + 1).is_err();
        let settings = [
            (Self::OverflowChecks, cfg!(dissent_engine) || overflows()),
            (Self::DebugAssertions, cfg!(any(dissent_engine, debug_assertions))),
            (Self::AddressSanitizer, system::is_sanitized()),
        ];
        settings.into_iter().filter(|(_, on)| !on).map(|(setting, _)| setting).collect()
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OverflowChecks => "overflow-checks",
            Self::DebugAssertions => "debug-assertions",
            Self::AddressSanitizer => "address-sanitizer",
        })
    }
}
