//! Turns failing inputs into findings: confirms, groups, stores and shrinks them. It is the same
//! whatever the inputs came from.

mod cause;
mod examine;
mod ledger;
mod recheck;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::Result;
use cause::{Background, Evidence};
use dissent::internal::{GoOn, Session, signature};
use dissent::{Judgement, Kind};
use examine::{Confirmation, unsteady_sides};
pub use ledger::Ledger;

use crate::store::{Example, Insight, Status};

/// Beyond this many findings with one signature, a new input joins the one most like it.
const MAX_CAUSES: usize = 256;
/// The source lines kept for a finding, and the edges looked up to get them.
const MAX_LINES: usize = 6;
const MAX_TELLING_EDGES: usize = 40;
/// Nearly every input is shrunk in far less.
const LEAST_SHRINKING: Duration = Duration::from_millis(500);

/// A finding's place in the ledger.
pub type Index = usize;

pub struct Triage<'a> {
    pub session: Session,
    pub ledger: Ledger<'a>,
    /// What the user should know besides the findings.
    pub notes: BTreeSet<String>,
    pub shrink_time: Duration,
    background: Background,
    /// Of the findings' smallest inputs, in this build.
    evidence: HashMap<Index, Evidence>,
    /// Findings that wait to be shrunk and surveyed.
    rough: Vec<Index>,
    /// The finding of each shrunk input, and of each profile, that has been met.
    by_reproducer: HashMap<Vec<u8>, Index>,
    by_profile: HashMap<u64, Index>,
    /// The signatures of strays that have been looked at.
    strays: HashSet<String>,
}

/// How hard to look at an input whose signature is not new.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Shrink and survey it.
    Full,
    /// The same, unless one with its profile has been.
    Screened,
}

impl<'a> Triage<'a> {
    pub fn new(session: Session, ledger: Ledger<'a>) -> Self {
        let background = Background::new(session.counters);
        let (notes, shrink_time, evidence, rough, by_reproducer, by_profile, strays) =
            Default::default();
        Self {
            session,
            ledger,
            notes,
            shrink_time,
            background,
            evidence,
            rough,
            by_reproducer,
            by_profile,
            strays,
        }
    }

    /// Learns from inputs of the corpus which code is usual where the sides agree.
    pub fn learn(&mut self, inputs: &[Vec<u8>]) -> Result<()> {
        for batch in inputs.chunks(512) {
            self.background.add_corpus(&self.session.census(batch)?);
        }
        Ok(())
    }

    /// Judges an input and, if it fails, counts it toward its finding, which may be a new one.
    /// `seen` is what the input gave earlier.
    pub fn admit(
        &mut self,
        input: &[u8],
        seen: Option<&Judgement>,
        effort: Effort,
        go_on: GoOn,
    ) -> Result<Option<Index>> {
        let index = match self.confirm(input, seen)? {
            Confirmation::Passes => return Ok(None),
            Confirmation::Flaky(judgement, again) => {
                self.admit_flaky(Example { input: input.to_vec(), judgement }, *again)?
            }
            Confirmation::Fails(judgement) => {
                self.place(Example { input: input.to_vec(), judgement }, effort, go_on)?
            }
        };
        self.ledger.count(index, 1);
        Ok(Some(index))
    }

    /// The finding of a law or a named cause, if this input would add nothing to it.
    pub fn only_finding(&self, input: &[u8], seen: &Judgement) -> Option<Index> {
        let index = *self.ledger.live(&signature(seen, input)).first()?;
        let finding = &self.ledger[index];
        let is_settled =
            finding.kind == Kind::Law || seen.cause.is_some() && !finding.has_room_for_variants();
        (is_settled && finding.example.input.len() <= input.len()).then_some(index)
    }

    /// As `admit`, for an input that was seen to hang. It is shrunk first, under a short limit, so
    /// that the whole timeout is waited out only once.
    pub fn admit_hang(
        &mut self,
        input: &[u8],
        seen: &Judgement,
        go_on: GoOn,
    ) -> Result<Option<Index>> {
        let end = Instant::now() + examine::SHRINK_LIMIT;
        let small = self.session.shrink(input, seen, true, &|| go_on() && Instant::now() < end)?;
        self.session.restart();
        let count = self.ledger.len();
        match self.admit(&small, None, Effort::Screened, go_on)? {
            Some(index) if self.ledger[index].kind == Kind::Timeout => {
                if index >= count {
                    self.ledger.change(index, |finding| finding.original = input.to_vec())?;
                }
                Ok(Some(index))
            }
            other if small == input => Ok(other),
            _ => self.admit(input, None, Effort::Screened, go_on),
        }
    }

    fn admit_flaky(&mut self, example: Example, again: Judgement) -> Result<Index> {
        let mut sides = unsteady_sides(&example.judgement, &again);
        if sides.is_empty() {
            sides = example.judgement.blamed().into_iter().map(str::to_owned).collect();
        }
        let signature = format!("{} flaky", sides.join(", "));
        let index = match self.ledger.live(&signature).first() {
            Some(&index) if self.ledger[index].example.input.len() <= example.input.len() => {
                return Ok(index);
            }
            Some(&index) => index,
            None => self.ledger.open(signature, example.clone())?,
        };
        self.ledger.change(index, |finding| {
            (finding.kind, finding.sides, finding.shrunk) = (Kind::Flaky, sides, true);
            (finding.example, finding.again) = (example, Some(again));
        })?;
        Ok(index)
    }

    /// Finds or opens the finding of a confirmed failure.
    fn place(&mut self, example: Example, effort: Effort, go_on: GoOn) -> Result<Index> {
        let (signature, whole) = (example.signature(), signature(&example.judgement, b""));
        let peers = self.ledger.live(&signature);
        let Some(&first) = peers.first() else {
            // A word of the message may be in the input by chance, and then shrinking removes it.
            // That is worth a moment even when time is up, or one cause would become two findings.
            if signature != whole {
                let end = Instant::now() + LEAST_SHRINKING;
                let small = self.shrink(&example, false, &|| go_on() || Instant::now() < end)?;
                if small.signature() != signature {
                    return self.place(small, effort, go_on);
                }
            }
            let index = self.ledger.open(signature, example)?;
            self.rough.push(index);
            return Ok(index);
        };
        if let Some(&index) = peers.iter().find(|&&index| self.ledger[index].holds(&example.input))
        {
            return Ok(index);
        }
        // A fault's signature has its place in the code, which is cause enough.
        let is_named = example.judgement.cause.is_some();
        if example.judgement.kind() != Some(Kind::Mismatch) || is_named {
            if example.input.len() < self.ledger[first].example.input.len() {
                self.ledger.change(first, |finding| finding.adopt(example))?;
                self.rough.push(first);
            } else if is_named && self.ledger[first].has_room_for_variants() {
                self.ledger.change(first, |finding| finding.add_variant(example))?;
            }
            return Ok(first);
        }
        let (evidence, mut profile) = (self.trace(&example)?, DefaultHasher::new());
        (&signature, self.background.profile(&evidence)).hash(&mut profile);
        if let Some(&index) =
            self.by_profile.get(&profile.finish()).filter(|_| effort == Effort::Screened)
        {
            return Ok(index);
        }
        self.ledger.store.add_pending(&example.input)?;
        let index = self.classify(&example, signature, &peers, go_on)?;
        self.ledger.store.remove_pending(&example.input)?;
        self.by_profile.insert(profile.finish(), index);
        Ok(index)
    }

    /// Shrinks and surveys a mismatch, and compares it with the findings of its signature.
    fn classify(
        &mut self,
        original: &Example,
        signature: String,
        peers: &[Index],
        go_on: GoOn,
    ) -> Result<Index> {
        for &peer in peers {
            self.refine(peer, go_on)?;
        }
        let mut small = self.shrink(original, false, go_on)?;
        let reproducer = small.input.clone();
        if let Some(&index) = self.by_reproducer.get(&reproducer) {
            return Ok(index);
        }
        // Its path alone often settles it, and the survey costs ten times as much as all before.
        let mut evidence = self.trace(&small)?;
        let (mut likeness, mut nearest) = self.most_alike(&evidence, peers)?;
        let mut insight = Insight::default();
        if likeness < 1.0 {
            small = self.shrink(&small, true, go_on)?;
            insight = self.survey(&small, go_on)?;
            evidence = self.trace(&small)?;
            evidence.mends.clone_from(&insight.mends);
            (likeness, nearest) = self.most_alike(&evidence, peers)?;
            self.tidy(&mut small, &mut insight)?;
        }
        // An input that is only half shrunk is unlike anything.
        let joins = likeness >= 1.0
            || peers.len() >= MAX_CAUSES
            || !go_on() && self.ledger[nearest].is_open();
        let index = if joins {
            self.ledger.change(nearest, |finding| finding.add_variant(small))?;
            nearest
        } else {
            let index = self.ledger.open(signature, original.clone())?;
            self.evidence.insert(index, evidence);
            self.settle(index, small, insight, go_on())?;
            index
        };
        self.by_reproducer.insert(reproducer, index);
        Ok(index)
    }

    fn most_alike(&mut self, evidence: &Evidence, peers: &[Index]) -> Result<(f64, Index)> {
        let mut best = (-1.0, peers[0]);
        for &peer in peers {
            self.load_evidence(peer)?;
            let likeness = self.background.likeness(evidence, &self.evidence[&peer]);
            if likeness > best.0 {
                best = (likeness, peer);
            }
        }
        Ok(best)
    }

    fn load_evidence(&mut self, index: Index) -> Result<()> {
        if !self.evidence.contains_key(&index) {
            let mut evidence = self.trace(&self.ledger[index].example.clone())?;
            evidence.mends.clone_from(&self.ledger[index].insight.mends);
            self.evidence.insert(index, evidence);
        }
        Ok(())
    }

    /// Counts hits of a signature toward the finding that one of their inputs is most like.
    pub fn attribute(&mut self, signature: &str, sample: Example, hits: u64) -> Result<()> {
        let index = match self.ledger.live(signature)[..] {
            [] => return Ok(()),
            [only] => only,
            ref peers => {
                let evidence = self.trace(&sample)?;
                self.most_alike(&evidence, peers)?.1
            }
        };
        self.ledger.count(index, hits);
        Ok(())
    }

    /// Whether there are findings to refine or strays to look at.
    pub fn has_work(&self) -> bool {
        !self.rough.is_empty() || !self.session.strays.is_empty()
    }

    /// Does one piece of that work, for as long as `go_on` holds. What costs no process goes first.
    pub fn work(&mut self, go_on: GoOn) -> Result<()> {
        self.admit_strays(go_on)?;
        match self.rough.iter().min_by_key(|&&index| self.ledger[index].kind) {
            Some(&index) => self.refine(index, go_on),
            None => Ok(()),
        }
    }

    /// Opens a finding for each failure with a new signature that was met on the way, or else
    /// leaves it pending.
    pub fn admit_strays(&mut self, go_on: GoOn) -> Result<()> {
        for (input, seen) in std::mem::take(&mut self.session.strays) {
            let signature = signature(&seen, &input);
            if self.ledger.live(&signature).is_empty() && self.strays.insert(signature) {
                self.ledger.store.add_pending(&input)?;
                if !go_on() {
                    continue;
                }
                // It may have been stopped for a time far below the limit.
                self.admit(
                    &input,
                    Some(&seen).filter(|it| it.kind() <= Some(Kind::Panic)),
                    Effort::Screened,
                    go_on,
                )?;
                self.ledger.store.remove_pending(&input)?;
            }
        }
        Ok(())
    }

    fn refine(&mut self, index: Index, go_on: GoOn) -> Result<()> {
        if !self.rough.contains(&index) {
            return Ok(());
        }
        self.rough.retain(|&other| other != index);
        let mut small = self.shrink(&self.ledger[index].example.clone(), true, go_on)?;
        let mut insight = self.survey(&small, go_on)?;
        let mut evidence = self.trace(&small)?;
        evidence.mends.clone_from(&insight.mends);
        self.evidence.insert(index, evidence);
        self.by_reproducer.insert(small.input.clone(), index);
        self.tidy(&mut small, &mut insight)?;
        insight.fatal = self.fatal_part(&small, &insight.wild)?;
        self.settle(index, small, insight, go_on())
    }

    /// Makes a shrunk input the finding's reproducer, if it fails in a fresh process too.
    fn settle(
        &mut self,
        index: Index,
        small: Example,
        insight: Insight,
        finished: bool,
    ) -> Result<()> {
        let confirmed = self.fails_when_fresh(&small)?;
        self.ledger.change(index, |finding| {
            finding.shrunk = finished;
            if confirmed {
                (finding.example, finding.insight) = (small, insight);
            }
        })
    }

    /// Looks up the source lines of the findings that lack them for this build, and stores the hits.
    pub fn finish(&mut self, go_on: GoOn) -> Result<()> {
        for index in (0..self.ledger.len()).take_while(|_| go_on()) {
            let finding = &self.ledger[index];
            let wanted =
                finding.status != Status::Fixed && finding.kind == Kind::Mismatch && finding.shrunk;
            if !wanted || finding.insight.lines.is_some() {
                continue;
            }
            self.load_evidence(index)?;
            let mut edges = self.background.telling_edges(&self.evidence[&index]);
            edges.truncate(MAX_TELLING_EDGES);
            // A worker knows where a block from GCC is only once it has run it.
            self.session.trace(&self.ledger[index].example.input)?;
            let (addresses, mut lines) = (self.session.addresses(edges)?, Vec::new());
            let locate = self.session.launch.locate.as_ref().expect("the command symbolizes");
            // Each is the start of a block, and `locate` steps back from a return address.
            for line in addresses
                .into_iter()
                .filter_map(|address| locate(&[address + 1]).into_iter().next())
            {
                if !lines.contains(&line) && lines.len() < MAX_LINES {
                    lines.push(line);
                }
            }
            self.ledger.change(index, |finding| finding.insight.lines = Some(lines))?;
        }
        self.ledger.save_hits()
    }
}
