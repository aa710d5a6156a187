//! A run's progress on standard error: one live line on a terminal, a line now and then in a log.

use std::io::Write;
use std::time::{Duration, Instant};

use humantime::format_duration;
use indicatif::{ProgressBar, ProgressStyle};

use super::grouped;

const REDRAW: Duration = Duration::from_millis(200);
/// In a log, lines come twice as far apart each time, between these gaps.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_GAP: Duration = Duration::from_secs(60);

pub struct Progress {
    label: String,
    bar: ProgressBar,
    start: Instant,
    budget: Duration,
    /// When the last line was shown, and the count of inputs then.
    last: (Duration, u64),
}

impl Progress {
    pub fn new(label: &str, budget: Duration, jobs: usize, seed: u64) -> Self {
        let time =
            format_duration(Duration::from_millis((budget.as_millis() as u64 + 50) / 100 * 100));
        log(&format!("{label}: fuzzing for {time} with --jobs {jobs} --seed {seed}"));
        let style = ProgressStyle::with_template("{prefix:.bold} {bar:12} {wide_msg}");
        let bar = ProgressBar::new(budget.as_millis() as u64).with_prefix(label.to_owned());
        bar.set_style(style.expect("the template is valid"));
        Self {
            label: label.to_owned(),
            bar,
            start: Instant::now(),
            budget,
            last: (Duration::ZERO, 0),
        }
    }

    pub fn update(&mut self, compared: u64, edges: u64, open: usize) {
        let (now, (then, compared_then)) = (self.start.elapsed(), self.last);
        let gap = if self.bar.is_hidden() { then.clamp(FIRST_LINE, LONGEST_GAP) } else { REDRAW };
        if now - then < gap {
            return;
        }
        self.last = (now, compared);
        let rate = (compared - compared_then) as f64 / (now - then).as_secs_f64();
        let left = match self.budget.checked_sub(now) {
            Some(left) => {
                format!("{} left", format_duration(Duration::from_secs(left.as_secs() + 1)))
            }
            None => "finishing".to_owned(),
        };
        let (rate, edges, plural) =
            (grouped(rate as u64), grouped(edges), if open == 1 { "" } else { "s" });
        let line = format!("{left}, {rate} inputs/s, {edges} edges, {open} open finding{plural}");
        if self.bar.is_hidden() {
            log(&format!("{}: {line}", self.label));
        }
        self.bar.set_position(now.as_millis() as u64);
        self.bar.set_message(line);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// A closed log must not end a run.
fn log(line: &str) {
    let _closed = writeln!(std::io::stderr(), "{line}");
}
