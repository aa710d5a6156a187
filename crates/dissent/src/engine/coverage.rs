//! What inputs have reached so far. A *feature* is an edge and a class of its count, numbered
//! `edge * 8 + class`. A *variety* is a combination of the sides' outcome classes.

use super::counters;
use super::pass::{self, Pass, read};
use crate::judgement::Verdict;

/// Varieties are told apart by this many bits, which also bounds how many inputs they keep.
const VARIETY_BITS: u32 = 14;

pub(crate) struct Coverage {
    pass: Pass,
    /// The classes seen of each edge, by any input.
    by_any: Vec<u8>,
    /// The same for inputs on which the sides agree. A disagreement that comes first must not
    /// keep the agreeing input out, because only agreeing ones can be saved.
    by_agreeing: Vec<u8>,
    /// The same for disagreements. One that reaches a new edge here may have a new cause.
    by_disagreeing: Vec<u8>,
    /// Every class of each edge that has been reached.
    reached: Vec<u8>,
    varieties: Vec<bool>,
    /// The features that the last input added, those of new edges first.
    pub(super) fresh: Vec<u32>,
    /// How many of `fresh` are of new edges.
    pub(super) fresh_edges: usize,
    pub(super) edges: u64,
    /// The edges that no input had reached before the last one with fresh features.
    pub(super) first: Vec<u32>,
    /// How many inputs have reached a new edge.
    pub(super) finds: u64,
}

pub(crate) struct Collected {
    /// Whether the input added a feature or a variety.
    pub novel: bool,
    /// Whether it is the first disagreement to reach some edge.
    pub suspect: bool,
    /// The sum of its counts, a repeatable stand-in for its running time.
    pub(super) work: u64,
}

impl Collected {
    /// In rough nanoseconds: an edge takes about four, and a byte of input or of map far less.
    #[inline]
    pub(super) fn cost(&self, input_len: usize) -> f64 {
        (200 + self.work as usize * 4 + input_len + counters::len() / 48) as f64
    }
}

impl Coverage {
    pub fn new() -> Self {
        let len = counters::len();
        Self {
            pass: pass::best(),
            by_any: vec![0; len],
            by_agreeing: vec![0; len],
            by_disagreeing: vec![0; len],
            reached: vec![0; len],
            varieties: vec![false; 1 << VARIETY_BITS],
            fresh: Vec::new(),
            fresh_edges: 0,
            edges: 0,
            first: Vec::new(),
            finds: 0,
        }
    }

    /// Reads and clears the counts of the input that just ran.
    #[inline]
    pub fn collect(&mut self, verdict: Verdict, variety: u64) -> Collected {
        self.fresh.clear();
        self.fresh_edges = 0;
        let seen = match verdict {
            Verdict::Agree => &self.by_agreeing,
            Verdict::Disagree => &self.by_disagreeing,
            Verdict::Inconclusive => &self.by_any,
        };
        let work = read(self.pass, seen, &mut self.fresh);

        let suspect = !self.fresh.is_empty() && self.record(verdict);
        let variety = &mut self.varieties[variety_index(variety)];
        Collected {
            novel: !std::mem::replace(variety, true) || !self.fresh.is_empty(),
            suspect,
            work,
        }
    }

    /// Reads and clears the counts of several inputs. It is novel if any reached a new edge.
    pub(super) fn skim(&mut self) -> Collected {
        self.fresh.clear();
        let work = read(self.pass, &self.reached, &mut self.fresh);
        Collected { novel: !self.fresh.is_empty(), suspect: false, work }
    }

    #[inline]
    pub(super) fn knows(&self, variety: u64) -> bool {
        self.varieties[variety_index(variety)]
    }

    /// Marks the fresh features as seen, and returns whether the input is a suspect.
    #[cold]
    fn record(&mut self, verdict: Verdict) -> bool {
        let (agree, mut suspect) = (verdict == Verdict::Agree, false);
        if verdict == Verdict::Disagree {
            self.fresh.retain(|&feature| {
                let (edge, class) = split(feature);
                suspect |= self.by_disagreeing[edge] == 0;
                self.by_disagreeing[edge] |= class;
                self.by_any[edge] & class == 0
            });
        }
        self.first.clear();
        for at in 0..self.fresh.len() {
            let (edge, class) = split(self.fresh[at]);
            if self.by_any[edge] == 0 {
                self.edges += 1;
                self.first.push(edge as u32);
            }
            if [&self.by_any, &self.by_agreeing][usize::from(agree)][edge] == 0 {
                self.fresh.swap(at, self.fresh_edges);
                self.fresh_edges += 1;
            }
            self.by_any[edge] |= class;
            self.reached[edge] = u8::MAX;
            self.by_agreeing[edge] |= if agree { class } else { 0 };
        }
        self.finds += u64::from(self.fresh_edge());
        suspect
    }

    /// Whether the last input reached a new edge.
    pub fn fresh_edge(&self) -> bool {
        self.fresh_edges > 0
    }

    /// Adds one to `frequency` for each feature of the input that just ran.
    pub(super) fn sample(&self, frequency: &mut [u32]) {
        counters::for_each(|edge, count| {
            let times = &mut frequency[edge * 8 + pass::class(count).trailing_zeros() as usize];
            *times = times.saturating_add(1);
        });
    }
}

#[inline]
fn variety_index(variety: u64) -> usize {
    (variety >> (64 - VARIETY_BITS)) as usize
}

/// A feature's edge, and its class as a bit.
#[inline]
fn split(feature: u32) -> (usize, u8) {
    (feature as usize / 8, 1 << (feature % 8))
}
