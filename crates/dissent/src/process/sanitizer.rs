//! AddressSanitizer's settings, and its report as an outcome.

use super::launch::Locate;
use crate::outcome::Outcome;

/// What follows the kind of error in the cause of a crash.
pub const SANITIZER_MARK: &str = " (AddressSanitizer)";

/// Signals and failed allocations are left to us, so that they read as they do in any build. Leaks
/// are not looked for, since a worker never ends normally.
const OPTIONS: &str = "abort_on_error=1:detect_leaks=0:allocator_may_return_null=1:\
    handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:detect_odr_violation=0:\
    quarantine_size_mb=64:print_legend=0:color=never";
/// The lines kept of each of a report's call stacks.
const LINES: usize = 4;

/// The value of `ASAN_OPTIONS`. The user's own come last, and so win.
pub(super) fn options(symbolize: bool) -> String {
    let own = std::env::var("ASAN_OPTIONS").unwrap_or_default();
    format!("{OPTIONS}:symbolize={}:{own}", u8::from(symbolize))
}

/// The crash that a worker's output reports, if it does.
pub(super) fn outcome(output: &str, locate: Option<&Locate>) -> Option<Outcome> {
    let (_, report) = output.rsplit_once("ERROR: AddressSanitizer: ")?;
    let (report, summary) = report.split_once("SUMMARY: AddressSanitizer: ")?;
    let cause = format!("{}{SANITIZER_MARK}", summary.split_whitespace().next()?);
    // How the thread began says nothing about the input.
    let lines = report.lines().take_while(|line| !line.starts_with("Thread T"));
    let lines = Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty()));
    let (mut kept, mut place) = (Vec::new(), None);
    for block in lines.chunk_by(|a, b| a.starts_with('#') && b.starts_with('#')) {
        match locate.filter(|_| block[0].starts_with('#')) {
            Some(locate) => {
                let places = locate(&Vec::from_iter(block.iter().filter_map(|it| address(it))));
                place = place.or(places.first().cloned());
                kept.extend(places.iter().take(LINES).map(|place| format!("  at {place}")));
            }
            None => kept.extend(block.iter().take(LINES * 2).map(|line| (*line).to_owned())),
        }
    }
    Some(Outcome::Crash { cause, place: place.unwrap_or_default(), output: kept.join("\n") })
}

/// The return address of a frame such as `#0 0x55d0  (/bin/oracle+0x1f2e) (BuildId: 9a)`, if it is
/// in the program. The report has already stepped back into the call.
fn address(frame: &str) -> Option<u64> {
    let (module, rest) = frame.rsplit_once("+0x")?;
    let is_shared = module.rsplit('/').next()?.contains(".so");
    let offset = u64::from_str_radix(rest.split_once(')')?.0, 16).ok()?;
    (!is_shared).then_some(offset + 1)
}
