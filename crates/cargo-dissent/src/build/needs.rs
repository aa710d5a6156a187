//! Which build setting a failure depends on.

use dissent::internal::{SANITIZER_MARK, Setting};
use dissent::{Judgement, Outcome};

use super::Built;
use crate::cli::Sanitizer;

/// What the checks that debug assertions add to unsafe code say, before they abort.
const UNSAFE_CHECKS: [&str; 4] = [
    "unsafe precondition(s) violated",
    "misaligned pointer dereference",
    "null pointer dereference occurred",
    "trying to construct an enum from an invalid value",
];

impl Sanitizer {
    /// The one that reported a fault in this judgement, if one did.
    pub fn behind(judgement: &Judgement) -> Option<Self> {
        let reported = judgement.reports.iter().any(|report| {
            matches!(&report.outcome, Outcome::Crash { cause, .. } if cause.ends_with(SANITIZER_MARK))
        });
        reported.then_some(Self::Address)
    }
}

impl Built {
    /// The setting without which this judgement's fault would not be one.
    pub fn setting_behind(&self, judgement: &Judgement) -> Option<Setting> {
        let of_outcome = |outcome: &Outcome| match outcome {
            Outcome::Crash { output, .. } if UNSAFE_CHECKS.iter().any(|it| output.contains(it)) => {
                Some(Setting::DebugAssertions)
            }
            // A division overflows in every build.
            Outcome::Panic { message, .. }
                if message.starts_with("attempt to ")
                    && message.ends_with(" with overflow")
                    && !["divide", "remainder"].iter().any(|it| message.contains(it)) =>
            {
                Some(Setting::OverflowChecks)
            }
            Outcome::Panic { place, .. } => self
                .source_line(place)?
                .contains("debug_assert")
                .then_some(Setting::DebugAssertions),
            _ => None,
        };
        let sanitizer = Sanitizer::behind(judgement).map(|_| Setting::AddressSanitizer);
        sanitizer
            .or_else(|| judgement.reports.iter().find_map(|report| of_outcome(&report.outcome)))
    }

    /// The line at `file:line:column`, where the file is the workspace's or starts with its crate's folder.
    fn source_line(&self, place: &str) -> Option<String> {
        let mut parts = place.rsplitn(3, ':').skip(1);
        let (line, file) = (parts.next()?.parse::<usize>().ok()?, parts.next()?);
        let parents = self
            .compiled
            .artifacts
            .iter()
            .filter_map(|it| it.manifest_path.as_std_path().ancestors().nth(2));
        let mut folders = [self.compiled.root.as_path()].into_iter().chain(parents);
        let source = folders.find_map(|folder| std::fs::read_to_string(folder.join(file)).ok())?;
        source.lines().nth(line.checked_sub(1)?).map(str::to_owned)
    }
}
