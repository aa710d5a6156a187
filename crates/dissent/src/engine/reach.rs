//! Counts the edges of each side, so that one without coverage does not go unnoticed.

use std::sync::atomic::Ordering::Relaxed;

use super::{Engine, counters};

/// One side's coverage so far.
#[derive(Default)]
pub(super) struct Reach {
    /// A bit for each edge.
    reached: Vec<u64>,
    /// The first input's edges, summed, where the side accepts and where it rejects.
    paths: [Option<usize>; 2],
    /// Whether it has taken any other path. Until then, its edges are only those that call it.
    varies: bool,
}

impl Engine<'_> {
    /// Runs each side alone on an input with new edges.
    pub(super) fn measure_sides(&mut self, input: &[u8]) {
        let published = &self.link.board.header().side_edges;
        self.reaches.resize_with(self.judge.description.sides.len(), Reach::default);
        for (side, reach) in self.reaches.iter_mut().enumerate() {
            reach.reached.resize(counters::len().div_ceil(64), 0);
            let mut path = 0;
            self.link.board.begin(input);
            self.judge.run_alone(side, input, |called| {
                if called == 0 {
                    counters::clear();
                } else {
                    counters::for_each(|edge, _| {
                        reach.reached[edge / 64] |= 1 << (edge % 64);
                        path += edge + 1;
                    });
                }
            });
            let first = &mut reach.paths[usize::from(self.judge.accepted())];
            reach.varies |= *first.get_or_insert(path) != path;
            let edges = reach.reached.iter().map(|bits| bits.count_ones()).sum();
            published[side].store(if reach.varies { edges } else { 0 }, Relaxed);
        }
        counters::clear();
    }
}
