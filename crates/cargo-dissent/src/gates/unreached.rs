//! The biggest stretches of code that no input reaches, each with the branch that leads there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Debug, PartialEq, Serialize)]
pub struct Stretch {
    pub file: PathBuf,
    pub first: usize,
    pub last: usize,
    /// Its lines of code, and those of the unreached functions that it seems to call.
    pub weight: usize,
    /// The line that is reached and decides against it, and its text.
    pub branch: usize,
    pub source: String,
}

struct File<'a> {
    path: &'a str,
    text: String,
    counts: BTreeMap<usize, u64>,
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The words that come before an opening bracket.
fn called(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('(')
        .filter_map(|(at, _)| text[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next())
}

impl File<'_> {
    /// Each function's name and lines, taking the source to be indented as usual.
    fn functions<'a>(&self, lines: &[&'a str]) -> Vec<(&'a str, RangeInclusive<usize>)> {
        let function = |&first: &usize| {
            let line = lines.get(first - 1)?;
            let name = line
                .split_once("fn ")?
                .1
                .split(['(', '<'])
                .next()
                .filter(|it| !it.is_empty() && !it.contains(' '))?;
            let ends = |it: &&str| it.trim_end().ends_with('}') && indent(it) <= indent(line);
            Some((name, first..=first + lines[first - 1..].iter().position(ends)?))
        };
        self.counts.keys().filter(|&&line| line > 0).filter_map(function).collect()
    }

    fn is_reached(&self, line: usize) -> bool {
        self.counts.get(&line).is_some_and(|&count| count > 0)
    }

    /// The nearest reached line whose block this one is in, or else the one that left before it.
    fn branch(&self, lines: &[&str], function: usize, first: usize) -> usize {
        let own = lines[first - 1];
        let depth = indent(own) + usize::from(own.trim_start().starts_with('}'));
        let mut before = (function..first).rev().filter(|&line| self.is_reached(line));
        let is_head = |line: usize| {
            indent(lines[line - 1]) < depth
                && !lines[line - 1].trim_start().starts_with(['}', ')', '{'])
        };
        let head = before.clone().find(|&line| is_head(line)).filter(|&line| line > function);
        head.or(before.next()).unwrap_or(function)
    }
}

/// `read` gives a file's text.
pub fn biggest(lcov: &str, read: impl Fn(&str) -> String, most: usize) -> Vec<Stretch> {
    let mut files = Vec::new();
    for line in lcov.lines() {
        if let Some(path) = line.strip_prefix("SF:") {
            files.push(File { path, text: read(path), counts: BTreeMap::new() });
        } else if let Some(((line, count), file)) =
            line.strip_prefix("DA:").and_then(|it| it.split_once(',')).zip(files.last_mut())
        {
            file.counts.extend(line.parse::<usize>().ok().zip(count.parse::<u64>().ok()));
        }
    }
    // A name that several functions have says nothing of which is called.
    let (mut idle, mut stretches) = (HashMap::<&str, Option<(usize, String)>>::new(), Vec::new());
    for file in &files {
        let lines = Vec::from_iter(file.text.lines());
        let text = |first: usize, last: usize| lines[first - 1..last].join("\n");
        for (name, range) in file.functions(&lines) {
            let (start, code) = (*range.start(), Vec::from_iter(file.counts.range(range.clone())));
            let body = (!file.is_reached(start)).then(|| (code.len(), text(start, *range.end())));
            idle.entry(name).and_modify(|it| *it = None).or_insert(body);
            let runs = code.chunk_by(|a, b| (*a.1 == 0) == (*b.1 == 0));
            for run in runs.filter(|run| *run[0].1 == 0 && file.is_reached(start)) {
                let (first, last) = (*run[0].0, *run[run.len() - 1].0);
                let branch = file.branch(&lines, start, first);
                let source = lines[branch - 1].trim().to_owned();
                stretches.push((
                    Stretch {
                        file: file.path.into(),
                        first,
                        last,
                        weight: run.len(),
                        branch,
                        source,
                    },
                    text(first, last),
                ));
            }
        }
    }
    for (stretch, text) in &mut stretches {
        let (mut next, mut met) = (Vec::from_iter(called(text)), HashSet::new());
        while let Some(name) = next.pop() {
            if let Some(Some((lines, body))) = idle.get(name).filter(|_| met.insert(name)) {
                stretch.weight += lines;
                next.extend(called(body));
            }
        }
    }
    stretches.sort_by_key(|(stretch, _)| std::cmp::Reverse(stretch.weight));
    // A function within another gives its stretches twice.
    let mut seen = HashSet::new();
    let distinct =
        stretches.into_iter().map(|it| it.0).filter(|it| seen.insert((it.file.clone(), it.first)));
    distinct.take(most).collect()
}
