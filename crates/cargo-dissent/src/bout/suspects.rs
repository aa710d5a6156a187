//! Failing inputs that wait to be examined, in a bounded queue for each signature.

use std::collections::BTreeMap;
use std::time::Duration;

/// The bytes that wait under one signature.
const MAX_WAITING: usize = 16 << 20;

#[derive(Default)]
pub struct Suspects(BTreeMap<String, Queue>);

#[derive(Default)]
pub struct Queue {
    pub inputs: Vec<Vec<u8>>,
    bytes: usize,
    /// The time given to this signature so far.
    pub spent: Duration,
}

fn footprint(input: &[u8]) -> usize {
    input.len() + size_of::<Vec<u8>>()
}

impl Suspects {
    pub fn push(&mut self, signature: String, input: Vec<u8>) {
        let queue = self.0.entry(signature).or_default();
        if queue.bytes < MAX_WAITING {
            queue.bytes += footprint(&input);
            queue.inputs.push(input);
        }
    }

    /// The shortest input of a signature.
    pub fn pop(&mut self, signature: &str) -> Option<Vec<u8>> {
        let queue = self.0.get_mut(signature)?;
        let shortest = (0..queue.inputs.len()).min_by_key(|&at| queue.inputs[at].len())?;
        queue.bytes -= footprint(&queue.inputs[shortest]);
        Some(queue.inputs.swap_remove(shortest))
    }

    pub fn charge(&mut self, signature: String, time: Duration) {
        self.0.entry(signature).or_default().spent += time;
    }

    pub fn spent(&self) -> Duration {
        self.0.values().map(|queue| queue.spent).sum()
    }

    pub fn waiting(&self) -> impl Iterator<Item = (&String, &Queue)> {
        self.0.iter().filter(|(_, queue)| !queue.inputs.is_empty())
    }
}
