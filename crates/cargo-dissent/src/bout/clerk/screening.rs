//! Runs each input of the corpus once with the sanitizer, while the jobs fuzz without it.

use anyhow::Result;
use dissent::internal::protocol::Sieve;
use dissent::internal::{Expectation, GoOn};
use dissent::{Judgement, Kind};

use super::Clerk;
use crate::interrupt;

/// How many inputs go through the sanitizer between two looks at what the jobs have sent.
const SCREENED_AT_ONCE: usize = 32;

impl Clerk<'_> {
    /// However long it takes: this is the only test of a case that needs the sanitizer.
    pub(super) fn screen_cases_and_seeds(&mut self) -> Result<()> {
        let bout = self.shared.bout;
        let cases =
            bout.cases.iter().filter(|it| !matches!(it.expectation, Expectation::Known { .. }));
        let inputs = cases.map(|case| &case.input).chain(&bout.seeds.own).cloned().collect();
        self.screen(inputs, &|| !interrupt::requested())
    }

    pub(super) fn screen_some(&mut self, may_start: GoOn) -> Result<()> {
        let batch =
            self.unscreened.split_off(self.unscreened.len().saturating_sub(SCREENED_AT_ONCE));
        self.screen(batch, may_start)
    }

    /// Queues the corpus's new inputs for the sanitizer, and returns whether to run some.
    pub(super) fn screening_is_due(&mut self, may_start: GoOn) -> bool {
        if self.shared.sanitized.is_none() {
            return false;
        }
        // The newest come first, since an earlier run may have screened the others.
        self.unscreened.extend(self.shared.pool().lessons(&mut self.screened));
        !self.unscreened.is_empty() && !self.is_answered() && !interrupt::requested() && may_start()
    }

    fn screen(&mut self, batch: Vec<Vec<u8>>, may_start: GoOn) -> Result<()> {
        let mut faults = Vec::new();
        self.triage.session.sweep(&batch, Sieve::Off, |index, swept| {
            let is_fatal = |it: &Judgement| it.kind().is_some_and(Kind::is_fatal);
            faults
                .extend(swept.judgement.filter(is_fatal).map(|seen| (batch[index].clone(), seen)));
        })?;
        for (input, seen) in faults {
            self.shared.bout.store.add_pending(&input)?;
            self.shared.pool().mark_fatal(&input);
            self.settle(input, seen, may_start)?;
        }
        Ok(())
    }
}
