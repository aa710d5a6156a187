//! Whether two mismatches with one signature have one cause. `docs/findings.md` gives the reasons.

use std::collections::BTreeSet;

use dissent::internal::protocol::Census;
use dissent::internal::{Mend, occurs_in, symbols};
use dissent::{Judgement, Outcome, Value};

// Each is the share that two sets must have in common. On the labelled pairs, any of them can move
// by a third either way without hiding a cause.
const SAME_SITE: f64 = 0.5;
const SAME_MENDS: f64 = 0.6;
const SAME_PATHS: f64 = 0.4;
/// Lower, for what only corroborates other evidence.
const RELATED: f64 = 0.2;

/// Which edges are reached by inputs on which the sides agree.
pub struct Background {
    /// How many inputs of the corpus all sides accept, and how many of them reach each edge.
    inputs: u32,
    accepted: Vec<u32>,
    /// How many that all sides reject reach each edge.
    rejected: Vec<u32>,
    /// Whether an accepted input reaches it, be it of the corpus or a failing input's neighbour.
    reached: Vec<bool>,
}

/// What is known of one failing input.
#[derive(Clone, Default)]
pub struct Evidence {
    /// The edges of the sides that rejected it, and of the others. Sorted.
    rejecting: Vec<u32>,
    accepting: Vec<u32>,
    /// How many groups of sides have a value.
    values: usize,
    symbols: Vec<String>,
    /// The first parts in which two values differ.
    parts: Option<[Option<Value>; 2]>,
    pub mends: BTreeSet<Mend>,
}

impl Evidence {
    /// `edges` has a list for each side.
    pub fn new(input: &[u8], judgement: &Judgement, edges: Vec<Vec<u32>>) -> Self {
        let (mut rejecting, mut accepting) = (BTreeSet::new(), BTreeSet::new());
        for (report, edges) in
            judgement.reports.iter().zip(edges).filter(|(it, _)| it.is_compared())
        {
            let accepts = matches!(report.outcome, Outcome::Value(_));
            if accepts { &mut accepting } else { &mut rejecting }.extend(edges);
        }
        let values: Vec<&Value> = judgement.values().collect();
        let difference =
            values.get(1).and_then(|other| judgement.differences(values[0], other, 1).pop());
        let mut symbols = symbols(judgement);
        symbols.retain(|symbol| !occurs_in(symbol, input));
        Self {
            rejecting: rejecting.into_iter().collect(),
            accepting: accepting.into_iter().collect(),
            values: values.len(),
            symbols,
            parts: difference.map(|it| [it.left.cloned(), it.right.cloned()]),
            mends: BTreeSet::new(),
        }
    }
}

impl Background {
    pub fn new(counters: usize) -> Self {
        Self {
            inputs: 0,
            accepted: vec![0; counters],
            rejected: vec![0; counters],
            reached: vec![false; counters],
        }
    }

    pub fn add_corpus(&mut self, census: &Census) {
        self.inputs += census.inputs[0];
        for &(edge, [accepted, rejected]) in &census.edges {
            self.accepted[edge as usize] += accepted;
            self.rejected[edge as usize] += rejected;
        }
        self.add_neighbours(census);
    }

    /// Neighbours come in hundreds that are nearly alike, so they say nothing of how common an edge is.
    pub fn add_neighbours(&mut self, census: &Census) {
        census
            .edges
            .iter()
            .for_each(|&(edge, counts)| self.reached[edge as usize] |= counts[0] > 0);
    }

    /// The edges that no accepted input reaches.
    fn unusual(&self, edges: &[u32]) -> Vec<u32> {
        edges.iter().copied().filter(|&edge| !self.reached[edge as usize]).collect()
    }

    /// How much it says about an input that it reaches this edge.
    fn weight(&self, edge: u32) -> f64 {
        (f64::from(self.inputs + 2) / f64::from(self.accepted[edge as usize] + 1)).ln().powi(2)
    }

    /// The edges that set an input apart, the most telling first.
    pub fn telling_edges(&self, evidence: &Evidence) -> Vec<u32> {
        let mut edges = self.unusual(&evidence.rejecting);
        edges.sort_by_key(|&edge| self.rejected[edge as usize]);
        edges.extend(self.unusual(&evidence.accepting));
        if edges.is_empty() {
            // Nothing is unique to it, so take what at most one accepted input in ten reaches.
            let all = evidence.rejecting.iter().chain(&evidence.accepting);
            edges.extend(all.filter(|&&edge| self.accepted[edge as usize] <= self.inputs / 10));
            edges.sort_by_key(|&edge| self.accepted[edge as usize]);
        }
        edges
    }

    /// The same for inputs that are unlikely to differ in cause. It needs no shrinking.
    pub fn profile(&self, evidence: &Evidence) -> impl std::hash::Hash + use<> {
        let symbols = if evidence.values > 1 { evidence.symbols.clone() } else { Vec::new() };
        (self.unusual(&evidence.rejecting), self.unusual(&evidence.accepting), symbols)
    }

    /// How alike two shrunk inputs are, from 0 to 2. From 1 up they have one cause.
    pub fn likeness(&self, a: &Evidence, b: &Evidence) -> f64 {
        let paths = overlap(&a.accepting, &b.accepting, |edge| self.weight(edge));
        let same_cause = match a.values {
            0 | 1 => self.same_rejection(a, b, paths),
            _ => self.same_difference(a, b, paths),
        };
        let rejections = overlap(&a.rejecting, &b.rejecting, |edge| self.weight(edge));
        f64::from(same_cause) + (paths + rejections) * 0.49
    }

    /// For inputs that some sides reject, and others accept or reject in other words.
    fn same_rejection(&self, a: &Evidence, b: &Evidence, paths: f64) -> bool {
        // Every rejection takes the same way out, which says nothing of where it began.
        let rarity = |edge: u32| f64::from(self.rejected[edge as usize] + 1).recip();
        let shared_site = overlap(&self.unusual(&a.rejecting), &self.unusual(&b.rejecting), rarity);
        let site = shared_site >= SAME_SITE;
        let shared = a.mends.intersection(&b.mends).count();
        let deletes = |it: &Evidence| matches!(it.mends.first(), Some(Mend::Delete(_)));
        match (a.symbols.first(), b.symbols.first()) {
            // One missing check shows at many sites, and one change mends them all.
            _ if shared > 0 => {
                site || shared as f64 >= SAME_MENDS * a.mends.union(&b.mends).count() as f64
            }
            // Each has a byte too many, though not the same one.
            _ if shared_site >= RELATED && deletes(a) && deletes(b) => true,
            // A default arm is the site of everything that is missing, so ask what was accepted.
            (Some(ours), Some(theirs)) => site && (ours == theirs || paths >= RELATED),
            _ => {
                site && overlap(&self.unusual(&a.accepting), &self.unusual(&b.accepting), |_| 1.0)
                    >= RELATED
            }
        }
    }

    /// For inputs on which the sides give different values.
    fn same_difference(&self, a: &Evidence, b: &Evidence, paths: f64) -> bool {
        if let (Some([a1, a2]), Some([b1, b2])) = (&a.parts, &b.parts)
            && !a.symbols.is_empty()
        {
            // The same symbols are one cause, and a symbol that changes sides is two.
            if (a1, a2) == (b1, b2) || a1 == b2 || a2 == b1 {
                return a1 == b1;
            }
        }
        let (ours, theirs) = (self.unusual(&a.accepting), self.unusual(&b.accepting));
        if ours.is_empty() || theirs.is_empty() {
            return paths >= SAME_PATHS;
        }
        ours.iter().any(|edge| theirs.contains(edge))
    }
}

/// The weight of what two sorted sets share, over that of all in them. It is 1 if both are empty.
fn overlap(a: &[u32], b: &[u32], weight: impl Fn(u32) -> f64) -> f64 {
    let total: f64 = a.iter().chain(b).map(|&edge| weight(edge)).sum();
    let shared: f64 =
        a.iter().filter(|edge| b.binary_search(edge).is_ok()).map(|&edge| weight(edge)).sum();
    if total == 0.0 { 1.0 } else { shared / (total - shared) }
}
