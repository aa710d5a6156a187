//! Once the corpus has stopped growing, searches again with all coverage forgotten. The first input
//! to reach an edge is its only representative, so a search is blind to that code in any other
//! context: another mode, byte order or enclosing construct. An excursion either starts from one
//! entry, or holds the start of every input fixed, which is where a context is most often chosen.
//! Whatever is new to the corpus too goes home.

use std::collections::HashMap;
use std::io;

use super::corpus::Entry;
use super::front::{Front, Place};
use super::mutate::cut_to;
use super::rng::Rng;
use super::{Engine, Origin, counters};
use crate::input::Form;

/// The shortest excursions end when a new entry takes this many runs for each that there is.
const PATIENCE: f64 = 20.0;
/// The most bytes that an excursion holds fixed.
const LONGEST_PREFIX: usize = 16;
/// It holds the least used of this many random contexts. Every fourth holds none.
const CHOICES: usize = 4;
/// An entry that takes more nanoseconds than this is not run again for each excursion.
const DEAREST_START: f64 = 1e6;

#[derive(Default)]
pub(super) struct Excursions {
    /// How many have begun.
    count: u64,
    /// What every input of this one starts with.
    prefix: Vec<u8>,
    /// How often each prefix has been held.
    held: HashMap<Vec<u8>, u32>,
}

impl Engine<'_> {
    /// A turn of the excursion. Returns whose.
    pub(super) fn stray(&mut self, input: &mut Vec<u8>) -> io::Result<Option<usize>> {
        // Every fourth one has twice the patience, every 16th four times, and so on.
        let doublings = self.excursions.count.trailing_zeros().min(24) / 2;
        let patience = PATIENCE * f64::from(1 << doublings);
        let away = &self.fronts[Place::Away];
        if !away.corpus.entries.is_empty()
            && away.lull.runs() < patience * away.corpus.entries.len() as f64
        {
            return self.explore(Place::Away, input).map(Some);
        }
        self.excursions.count += 1;
        self.fronts[Place::Away] = Front::new();
        self.fronts[Place::Away].corpus.favours_short = false;
        self.spent.work += (50_000 + counters::len()) as f64;
        let corpus = &self.fronts[Place::Home].corpus;
        let Excursions { count, prefix, held } = &mut self.excursions;
        let choices = (0..CHOICES)
            .filter(|_| !count.is_multiple_of(4))
            .map(|_| context(&corpus.entries, &mut self.rng));
        *prefix = choices.min_by_key(|prefix| held.get(prefix)).unwrap_or_default();
        *held.entry(prefix.clone()).or_default() += 1;
        let mut starts = vec![corpus.pick(&mut self.rng)];
        if !self.excursions.prefix.is_empty() {
            let worthy = |entry: &Entry| entry.has_edges && entry.cost < DEAREST_START;
            starts.extend((0..corpus.entries.len()).filter(|&at| worthy(&corpus.entries[at])));
            starts.sort_by_key(|&at| corpus.entries[at].input.len());
        }
        for start in starts {
            if self.go_on()? {
                input.clone_from(&self.fronts[Place::Home].corpus.entries[start].input);
                self.finish(input, Place::Away)?;
                self.try_input(input, Origin::Fresh(Place::Away))?;
            }
        }
        Ok(None)
    }

    /// Puts the excursion's prefix over the start of an input.
    #[inline]
    pub(super) fn hold_prefix(&self, input: &mut Vec<u8>) {
        let prefix = &self.excursions.prefix;
        if !prefix.is_empty() && !input.starts_with(prefix) {
            input.resize(input.len().max(prefix.len()), 0);
            input[..prefix.len()].copy_from_slice(prefix);
            cut_to(input, self.max_len, self.form == Form::Text);
        }
    }
}

/// A prefix that ends where the entries go several ways, each of which a good many take. All ways
/// are equally likely, so those that the corpus has neglected are not.
fn context(entries: &[Entry], rng: &mut Rng) -> Vec<u8> {
    let mut inputs: Vec<&[u8]> =
        entries.iter().filter(|it| it.has_edges).map(|it| &*it.input).collect();
    let (fewest, mut prefix, mut len) = (2.max(inputs.len() / 128), Vec::new(), 0);
    for at in 0..LONGEST_PREFIX {
        inputs.retain(|input| input.len() > at);
        inputs.sort_unstable_by_key(|input| input[at]);
        let ways = inputs.chunk_by(|a, b| a[at] == b[at]).filter(|way| way.len() >= fewest);
        let ways: Vec<&[&[u8]]> = ways.collect();
        let Some(way) = rng.pick(&ways) else { break };
        prefix.push(way[0][at]);
        if ways.len() > 1 {
            len = prefix.len();
            if rng.one_in(3) {
                break;
            }
        }
        // The next choice may be independent of this one, and then no entry need have made both.
        inputs = if rng.one_in(2) { way.to_vec() } else { ways.concat() };
    }
    prefix[..len].to_vec()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_context_ends_at_a_choice_that_leads_somewhere() {
        let inputs = [("mag1a.", 40), ("mag1b.", 4), ("mag2a.", 3), ("mag3a.", 1), ("x", 1)];
        let entry =
            |input: &str| Entry { input: input.into(), has_edges: true, ..Entry::default() };
        let entries = inputs.map(|(input, count)| vec![entry(input); count]).concat();
        let mut rng = Rng::new(1);
        let contexts: BTreeSet<_> = (0..100).map(|_| context(&entries, &mut rng)).collect();
        assert_eq!(
            contexts,
            ["mag1", "mag1a", "mag1b", "mag2", "mag2a", "mag2b"].map(Vec::from).into()
        );
    }
}
