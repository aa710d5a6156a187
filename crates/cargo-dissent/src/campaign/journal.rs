//! What a campaign has done so far, turn by turn. It is what a killed one resumes from.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};
use dissent::internal::Limits;
use serde::{Deserialize, Serialize};

use super::Shard;
use super::schedule::{self, Standing};
use crate::bout::Pulse;
use crate::report::{Fuzzed, Record};
use crate::store::{self, Counts, read_json, write_json};
use crate::workspace::{Oracle, Workspace};

/// How much of the journal a kill can cost.
const SAVE_EVERY: Duration = Duration::from_secs(2);
/// An unfinished campaign that has rested longer than this is last night's, and is not resumed.
const RESUMABLE: Duration = Duration::from_secs(12 * 3600);
/// A turn has fewer than twice this many points for its plots.
const POINTS: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub id: String,
    /// A plain run is neither resumed nor compared with the last.
    pub is_campaign: bool,
    pub shard: Option<Shard>,
    pub budget: Duration,
    /// The full names of its oracles.
    pub oracles: Vec<String>,
    pub is_finished: bool,
    /// Why its store was left out of step.
    pub store_failure: Option<String>,
    pub saved: SystemTime,
    pub turns: Vec<Turn>,
    /// Whether each oracle has one turn, of an equal share.
    #[serde(skip)]
    pub is_one_round: bool,
    #[serde(skip)]
    file: Option<File>,
}

struct File {
    path: PathBuf,
    written: Instant,
    _lock: Option<fs_err::File>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    /// Tells it from every other, in any store.
    pub id: u64,
    pub campaign: String,
    pub shard: Option<Shard>,
    pub budget: Duration,
    pub began: SystemTime,
    /// The seconds of the budget that were spent before it, and by it.
    pub start: f64,
    pub seconds: f64,
    /// Seconds into the turn, edges and open findings.
    pub points: Vec<(f32, u64, usize)>,
    /// Those that it fuzzed under.
    pub limits: Option<Limits>,
    pub error: Option<String>,
    /// Without its findings, which are in the store.
    pub record: Record,
}

impl Turn {
    /// Whether one from elsewhere is safe to count with.
    pub fn is_sound(&self) -> bool {
        let is_time = |seconds: f64| (0.0..1e9).contains(&seconds);
        self.shard.is_none_or(|it| it.is_sound()) && is_time(self.start) && is_time(self.seconds)
    }

    pub fn is_of(&self, oracle: &Oracle) -> bool {
        self.record.name == oracle.layout.name && self.record.package == oracle.package
    }
}

impl Journal {
    /// One with a new id, which is never saved.
    pub fn new(oracles: &[&Oracle], budget: Duration) -> Self {
        let (saved, oracles) =
            (SystemTime::now(), oracles.iter().map(|it| it.full_name()).collect());
        let id = humantime::format_rfc3339_millis(saved).to_string();
        Self {
            id,
            is_campaign: false,
            shard: None,
            budget,
            oracles,
            is_finished: false,
            store_failure: None,
            saved,
            turns: Vec::new(),
            is_one_round: false,
            file: None,
        }
    }

    /// Has it saved as the last plain run.
    pub fn of_run(self, workspace: &Workspace) -> Self {
        let path = workspace.state.join("run.json");
        Self { file: Some(File { path, written: Instant::now(), _lock: None }), ..self }
    }

    /// Makes it the store's campaign. If that is unfinished and is this one by its `id` or, without
    /// one, by its oracles and budget, it is resumed.
    pub fn of_campaign(
        self,
        workspace: &Workspace,
        id: Option<&str>,
        shard: Option<Shard>,
        is_fresh: bool,
    ) -> Result<Self> {
        store::create(&workspace.state)?;
        let (path, lock) = (
            workspace.state.join("campaign.json"),
            fs_err::File::create(workspace.state.join("campaign.lock"))?,
        );
        if lock.try_lock().is_err() {
            bail!("another campaign is running on {}", workspace.state.display());
        }
        let last: Option<Self> =
            (path.exists() && !is_fresh).then(|| read_json(&path)).transpose()?;
        let is_it = |last: &Self| match id {
            Some(id) => last.id == id,
            None => {
                let is_recent = last.saved.elapsed().unwrap_or_default() < RESUMABLE;
                !last.is_finished
                    && is_recent
                    && (last.budget, &last.oracles) == (self.budget, &self.oracles)
            }
        };
        let (id, turns) = match last.filter(is_it) {
            Some(last) => (last.id, last.turns),
            None => (id.map_or(self.id.clone(), str::to_owned), Vec::new()),
        };
        let file = Some(File { path, written: Instant::now(), _lock: Some(lock) });
        Ok(Self { id, is_campaign: true, shard, turns, file, ..self })
    }

    /// That of the last campaign or run, whichever is later.
    pub fn last(workspace: &Workspace) -> Result<Option<Self>> {
        let files = ["campaign.json", "run.json"].map(|name| workspace.state.join(name));
        let all = files.iter().filter(|file| file.exists()).map(|file| read_json::<Self>(file));
        Ok(all.collect::<Result<Vec<_>>>()?.into_iter().max_by_key(|it| it.saved))
    }

    pub fn save(&mut self) -> Result<()> {
        self.saved = SystemTime::now();
        let Some(file) = &mut self.file else { return Ok(()) };
        file.written = Instant::now();
        let path = file.path.clone();
        store::create(&path.with_file_name(""))?;
        write_json(&path, self)
    }

    /// Adds those of these turns that are of this campaign and new.
    pub fn adopt(&mut self, turns: Vec<Turn>) {
        let mut known: HashSet<u64> = self.turns.iter().map(|turn| turn.id).collect();
        self.turns
            .extend(turns.into_iter().filter(|it| it.campaign == self.id && known.insert(it.id)));
    }

    pub fn own_turns<'a>(&'a self, oracle: &'a Oracle) -> impl Iterator<Item = &'a Turn> {
        self.turns
            .iter()
            .filter(|turn| turn.shard == self.shard && turn.is_of(oracle) && turn.seconds > 0.0)
    }

    /// The seconds of the budget that this machine has spent.
    pub fn spent(&self) -> f64 {
        self.turns
            .iter()
            .filter(|turn| turn.shard == self.shard)
            .map(|turn| turn.seconds)
            .sum::<f64>()
            + 0.0
    }

    pub(super) fn next_turn(
        &self,
        workspace: &Workspace,
        oracles: &[&Oracle],
    ) -> Option<(usize, Duration)> {
        let (budget, count) = (self.budget.as_secs_f64(), oracles.len() as f64);
        let (index, seconds) = if self.is_one_round {
            let index = oracles.iter().position(|it| self.own_turns(it).next().is_none())?;
            // One that overran does not take the others' whole turn.
            (index, ((budget - self.spent()) / (count - index as f64)).max(budget / count / 2.0))
        } else {
            let floors = schedule::floors(workspace, oracles, self.budget).ok()?;
            let standing = |(oracle, floor): (&&Oracle, f64)| {
                let mut standing = Standing::with_floor(floor);
                for Turn { seconds, record, .. } in self.own_turns(oracle) {
                    let engines = record.fuzzed.iter().flat_map(|it| &it.engines);
                    let (edges, findings) =
                        engines.fold((0, 0), |all, it| (all.0 + it.edges, all.1 + it.findings));
                    standing.add_turn(*seconds, edges, findings);
                }
                standing
            };
            schedule::next(
                &Vec::from_iter(oracles.iter().zip(floors).map(standing)),
                budget,
                self.spent(),
            )?
        };
        Some((index, Duration::from_secs_f64(seconds)))
    }

    pub(super) fn begin(&mut self, oracle: &Oracle) -> &mut Turn {
        let record = Record::new(oracle, Counts::default(), Vec::new());
        let (campaign, shard, budget, start) =
            (self.id.clone(), self.shard, self.budget, self.spent());
        let (id, began) = (fastrand::u64(..), SystemTime::now());
        self.turns.push(Turn {
            id,
            campaign,
            shard,
            budget,
            began,
            start,
            seconds: 0.0,
            points: Vec::new(),
            limits: None,
            error: None,
            record,
        });
        self.current()
    }

    fn current(&mut self) -> &mut Turn {
        self.turns.last_mut().expect("a turn has begun")
    }

    /// Keeps the current turn up to date, so that a kill costs little of it.
    pub(super) fn note(&mut self, Pulse { elapsed, counts, edges, open }: Pulse) -> Result<()> {
        let turn = self.current();
        let (seconds, last) = (elapsed.as_secs_f64(), turn.points.last().map_or(0.0, |it| it.0));
        if edges > 0 && seconds as f32 - last >= (seconds as f32 / POINTS as f32).max(0.25) {
            turn.points.push((seconds as f32, edges, open));
        }
        if turn.points.len() == POINTS * 2 {
            turn.points = turn.points.iter().copied().step_by(2).collect();
        }
        (turn.seconds, turn.record.counts) = (seconds, counts);
        turn.record.fuzzed = Some(Fuzzed { seconds, edges, ..Fuzzed::default() });
        let is_due = self.is_campaign
            && self.file.as_ref().is_some_and(|it| it.written.elapsed() > SAVE_EVERY);
        if is_due { self.save() } else { Ok(()) }
    }

    pub(super) fn end(&mut self, record: Record, took: Duration) {
        let turn = self.current();
        let (edges, open) = record.fuzzed.as_ref().map_or((0, 0), |it| (it.edges, it.open));
        turn.points.push((took.as_secs_f32(), edges, open));
        (turn.seconds, turn.record) = (took.as_secs_f64(), record);
    }

    /// All of an oracle's turns as one record, without findings.
    pub fn record(&self, oracle: &Oracle) -> Record {
        let mut turns = Vec::from_iter(self.turns.iter().filter(|turn| turn.is_of(oracle)));
        turns.sort_by_key(|turn| turn.began);
        let start =
            Record { sides_met: false, ..Record::new(oracle, Counts::default(), Vec::new()) };
        turns.into_iter().fold(start, |all, turn| all.and(&turn.record))
    }

    /// The limits of an oracle's latest turn on any machine.
    pub fn limits(&self, oracle: &Oracle) -> Option<Limits> {
        let turns = self.turns.iter().filter(|turn| turn.is_of(oracle) && turn.limits.is_some());
        turns.max_by_key(|turn| turn.began)?.limits
    }

    /// What is wrong with a campaign as a whole.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        let is_cut_short = self.is_campaign && !self.is_finished;
        let cut =
            is_cut_short.then_some("the campaign was interrupted; the same command resumes it");
        self.store_failure.clone().into_iter().chain(cut.map(str::to_owned))
    }

    /// What ended an oracle's latest turn on each machine, if that failed.
    pub fn errors(&self, oracle: &Oracle) -> Vec<String> {
        let mut latest = std::collections::BTreeMap::new();
        let mut turns = Vec::from_iter(self.turns.iter().filter(|turn| turn.is_of(oracle)));
        turns.sort_by_key(|turn| turn.began);
        latest.extend(turns.into_iter().map(|turn| (turn.shard, turn.error.as_ref())));
        let errors = std::collections::BTreeSet::from_iter(latest.into_values().flatten().cloned());
        errors.into_iter().collect()
    }
}
