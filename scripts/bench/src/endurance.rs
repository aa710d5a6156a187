//! Follows the rate, memory and disk of one long run, at each of its progress lines.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::engine::dissent::Dissent;
use crate::process::tree;
use crate::report::figure::{hundredths, thousands};
use crate::rig::Rig;
use crate::subject::Subject;
use crate::{checkout, markdown};

const STEP: Duration = Duration::from_millis(500);

/// The time between two progress lines.
#[derive(Clone, Copy, Default)]
struct Interval {
    /// Wall and CPU seconds of the run when it ended.
    end: f64,
    cpu_seconds: f64,
    rate: f64,
    edges: u64,
    /// The most in it, in bytes.
    memory: u64,
    store: u64,
}

pub fn measure(subject: &Subject, seconds: u32) -> Result<String> {
    let rig = Rig::new(subject)?;
    let (start, store) = (Instant::now(), Dissent.store(subject));
    let (mut intervals, mut current) = (Vec::new(), Interval::default());
    rig.follow(&mut rig.fuzzer(1, seconds, 1), STEP, |log| {
        let usage = tree::usage()?;
        current.memory = current.memory.max(usage.resident_bytes);
        current.store = current.store.max(checkout::size(&store));
        if let Some((rate, edges)) = log.lines().filter_map(progress).nth(intervals.len()) {
            let (end, cpu_seconds) = (start.elapsed().as_secs_f64(), usage.cpu_seconds);
            intervals.push(Interval {
                end,
                cpu_seconds,
                rate,
                edges,
                ..std::mem::take(&mut current)
            });
        }
        Ok(())
    })?;
    ensure!(!intervals.is_empty(), "the run printed no progress line; give it more time");
    Ok(render(&subject.name, &intervals, checkout::size(&store)))
}

/// The rate and edges of `NAME: 5s left, 1,200 inputs/s, 30 edges, 0 open findings`.
fn progress(line: &str) -> Option<(f64, u64)> {
    let number = |unit| {
        let before = line.split_once(unit)?.0;
        before.rsplit(' ').next()?.replace(',', "").parse::<u64>().ok()
    };
    Some((number(" inputs/s")? as f64, number(" edges")?))
}

fn render(name: &str, intervals: &[Interval], final_store: u64) -> String {
    let mut before = Interval::default();
    let rows = Vec::from_iter(intervals.iter().map(|it| {
        let before = std::mem::replace(&mut before, *it);
        vec![
            name.into(),
            format!("{:.0}", it.end),
            thousands(it.rate),
            hundredths((it.cpu_seconds - before.cpu_seconds) / (it.end - before.end)),
            it.edges.to_string(),
            mebibytes(it.memory),
            mebibytes(it.store),
        ]
    }));
    let last = before;
    let early = intervals.iter().find(|it| it.end >= last.end / 10.0).unwrap_or(&last);
    let notes = [
        format!(
            "From {:.0} s to {:.0} s, the rate is **{:.2}** times, memory **{:.2}** times and the \
             store **{:.2}** times what it was. The run leaves a store of {} MiB.",
            early.end,
            last.end,
            last.rate / early.rate,
            last.memory as f64 / early.memory as f64,
            last.store as f64 / early.store as f64,
            mebibytes(final_store),
        ),
        "The rate and edges are dissent's own figures. Memory, which is resident in the whole \
         process tree, and the store are the most since the row before."
            .into(),
    ];
    let titles = ["wall s", "inputs per s", "cores", "edges", "memory, MiB", "store, MiB"];
    markdown::section("One long run with one job", &titles, &rows, &notes)
}

fn mebibytes(bytes: u64) -> String {
    hundredths(bytes as f64 / f64::from(1 << 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_progress_lines() {
        let line = "json: 1m 5s left, 1,204,500 inputs/s, 1,196 edges, 0 open findings";
        assert_eq!(progress(line), Some((1_204_500.0, 1196)));
        assert_eq!(progress("json: fuzzing for 30m with --jobs 1 --seed 1"), None);
    }

    #[test]
    fn the_end_is_compared_with_a_tenth_of_the_way() {
        let at =
            |end, rate, memory| Interval { end, rate, memory, store: 1, ..Interval::default() };
        let table = render("p", &[at(2.0, 9.0, 1), at(11.0, 4.0, 2), at(100.0, 3.0, 5)], 0);
        assert!(table.contains("From 11 s to 100 s, the rate is **0.75** times, memory **2.50**"));
    }
}
