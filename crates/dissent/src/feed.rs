//! An input as a stream that comes whole or in pieces.

use std::io::{self, BufRead, Read};

use crate::engine::rng::Rng;
use crate::side::Call;

/// The input of a [`stream`](crate::Oracle::stream) side. A read may be short, or fail as
/// [`Interrupted`](io::ErrorKind::Interrupted), which means that it should be tried again.
pub struct Feed<'a> {
    rest: &'a [u8],
    /// How much of `rest` has arrived.
    arrived: usize,
    call: Call,
    interrupted: bool,
    rng: Rng,
}

impl<'a> Feed<'a> {
    pub(crate) fn new(input: &'a [u8], call: Call) -> Self {
        // By the length alone, so that an input repeats its chunks, and most changes keep them.
        let rng = Rng::new(input.len() as u64);
        Self { rest: input, arrived: 0, call, interrupted: false, rng }
    }
}

impl BufRead for Feed<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.arrived == 0 {
            self.interrupted = self.call == Call::Uneven && !self.interrupted;
            self.arrived = match self.call {
                _ if self.interrupted => return Err(io::ErrorKind::Interrupted.into()),
                Call::First | Call::Again => self.rest.len(),
                Call::ByteByByte => self.rest.len().min(1),
                Call::Uneven => {
                    self.rest.len().min(self.rng.length(usize::MAX) + self.rng.below(4))
                }
            };
        }
        Ok(&self.rest[..self.arrived])
    }

    fn consume(&mut self, amount: usize) {
        let amount = amount.min(self.arrived);
        (self.rest, self.arrived) = (&self.rest[amount..], self.arrived - amount);
    }
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buffer)?;
        self.consume(len);
        Ok(len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_feeding_gives_the_whole_input() {
        let mut rng = Rng::new(5);
        for round in 0..600 {
            let input = Vec::from_iter((0..rng.below(300)).map(|_| rng.next() as u8));
            let call = [Call::First, Call::ByteByByte, Call::Uneven][round % 3];
            let mut read = Vec::new();
            Feed::new(&input, call).read_to_end(&mut read).unwrap();
            assert_eq!(read, input);
        }
    }
}
