//! Brings stored findings up to date with today's build and today's cases.

use anyhow::Result;
use dissent::internal::{Case, Expectation, GoOn, Launch, Session, Setting, signature};
use dissent::{Kind, Verdict};

use super::examine::Confirmation;
use super::{Effort, Index, Triage};
use crate::cli::Sanitizer;
use crate::store::{Example, Status};

impl Triage<'_> {
    /// Judges each finding again. One that still fails keeps its id, even if its lines have moved.
    pub fn recheck(&mut self, go_on: GoOn) -> Result<()> {
        for index in (0..self.ledger.len()).take_while(|_| go_on()) {
            let finding = self.ledger[index].clone();
            if Sanitizer::behind(&finding.example.judgement).is_some()
                && self.session.description.lacks.contains(&Setting::AddressSanitizer)
            {
                self.notes.extend(finding.is_open().then(|| "only a run with `--sanitize-corpus address` or `--sanitizer address` can close a sanitizer's finding".to_owned()));
                continue;
            }
            // Each look at a hang costs the whole timeout.
            if finding.kind != Kind::Timeout || finding.build != self.ledger.build {
                let variants = finding.variants.iter().map(|variant| &variant.input);
                let mut inputs = Vec::from_iter(
                    [&finding.example.input].into_iter().chain(variants).chain([&finding.original]),
                );
                inputs.dedup();
                self.recheck_inputs(index, &inputs)?;
            }
            if !self.ledger[index].shrunk && self.ledger[index].status != Status::Fixed {
                self.rough.push(index);
            }
        }
        Ok(())
    }

    fn recheck_inputs(&mut self, index: Index, inputs: &[&Vec<u8>]) -> Result<()> {
        let limits = self.session.launch.limits;
        let (kind, build) = (self.ledger[index].kind, self.ledger.build.clone());
        for (position, &input) in inputs.iter().enumerate() {
            if kind.is_fatal() {
                self.session.restart();
            }
            let judgement = match kind {
                Kind::Flaky => match self.confirm(input, None)? {
                    Confirmation::Flaky(..) => self.ledger[index].example.judgement.clone(),
                    // That it does not vary now says little, unless the code has changed.
                    _ if self.ledger[index].build == build => return Ok(()),
                    _ => continue,
                },
                _ => self.session.judge(input)?,
            };
            let finding = &self.ledger[index];
            let mut signature = signature(&judgement, input);
            // Its own may lack a word that the input held by chance until it was shrunk.
            if kind == Kind::Flaky || position == 0 && signature == finding.example.signature() {
                signature.clone_from(&finding.signature);
            }
            let same_sides = judgement.kind() == Some(kind) && judgement.blamed() == finding.sides;
            let moved = position == 0 && same_sides && self.ledger.live(&signature).is_empty();
            if signature == finding.signature || moved {
                let against = self.ledger.against.clone();
                return self.ledger.change(index, |finding| {
                    if finding.status == Status::Fixed {
                        finding.status = Status::Open;
                    }
                    (finding.limits, finding.against) = (limits, against);
                    if finding.build != build {
                        (finding.build, finding.insight.lines) = (build, None);
                    }
                    finding.signature = signature;
                    match position {
                        0 => finding.example.judgement = judgement,
                        _ => finding.adopt(Example { input: input.clone(), judgement }),
                    }
                });
            }
            if judgement.verdict == Verdict::Inconclusive
                && position == 0
                && finding.status != Status::Fixed
            {
                self.notes.insert(format!(
                    "finding {} is closed, but only because its input is now inconclusive",
                    finding.id
                ));
            }
            if judgement.verdict == Verdict::Disagree {
                self.session.strays.push((input.clone().into(), judgement));
            }
        }
        self.ledger
            .change(index, |finding| (finding.status, finding.build) = (Status::Fixed, build))
    }

    /// Closes the findings that known cases pin, and opens those whose case is gone or has changed.
    pub fn pin(&mut self, cases: &[Case], go_on: GoOn) -> Result<()> {
        // Against an old build, a golden says that today's answer is meant.
        let (mut pins, is_against, mut today) = (Vec::new(), !self.ledger.against.is_empty(), None);
        let known = |case: &&Case| match case.expectation {
            Expectation::Known { .. } => true,
            Expectation::Gives(_) => is_against,
            Expectation::Agreement | Expectation::Rule(_) => false,
        };
        // A case that this build cannot judge goes on pinning what it did.
        let (unjudged, cases): (Vec<_>, Vec<_>) =
            cases.iter().filter(known).partition(|case| self.session.lack(case).is_some());
        for case in cases {
            let judgement = self.session.judge_case(case)?;
            let holds = match &mut today {
                _ if judgement.verdict != Verdict::Disagree => false,
                _ if !is_against => case.check(&judgement).is_ok(),
                Some(today) => case.check(&Session::judge_case(today, case)?).is_ok(),
                None => {
                    let alone =
                        Session::start(Launch { past: None, ..self.session.launch.clone() })?;
                    case.check(&today.insert(alone).judge_case(case)?).is_ok()
                }
            };
            if holds {
                pins.push((case, Example { input: case.input.clone(), judgement }));
            }
        }
        for index in 0..self.ledger.len() {
            if let Status::Known(name) = &self.ledger[index].status
                && pins.iter().map(|(case, _)| case).chain(&unjudged).all(|case| case.name != *name)
            {
                self.ledger.change(index, |finding| finding.status = Status::Open)?;
            }
        }
        for (case, example) in pins {
            let status = Status::Known(case.name.clone());
            let peers = self.ledger.live(&example.signature());
            // Two findings may have shrunk to this one input.
            let mut pinned = Vec::from_iter((0..self.ledger.len()).filter(|&at| {
                self.ledger[at].kind != Kind::Flaky && self.ledger[at].example.input == case.input
            }));
            if !peers.iter().chain(&pinned).any(|&peer| self.ledger[peer].status == status) {
                pinned.push(self.place(example, Effort::Full, go_on)?);
            }
            for index in pinned {
                if self.ledger[index].is_open() {
                    self.ledger.change(index, |finding| finding.status = status.clone())?;
                }
            }
        }
        Ok(())
    }
}
