//! Keeps the local store in step with a shared one, which is a set of immutable parcels.
//!
//! Under `dissent-1/PACKAGE/NAME/`, each machine adds what is new to a folder of its own. The end of
//! a campaign writes the union to `whole/` and its turns to `log/`, and only then deletes the parcels
//! that it has read. So a reader always finds everything, and nobody needs a lock.

mod absorb;
mod parcel;
mod receipts;
mod remote;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use dissent::internal::protocol::Blob;
use object_store::ObjectMeta;
use object_store::path::Path;
use parcel::{News, Parcel};
use receipts::Receipts;
pub use remote::Traffic;
use remote::{AT_ONCE, Remote};

use crate::campaign::{Journal, Shard, Turn};
use crate::cli::Sanitizer;
use crate::report::Reporter;
use crate::store::{Store, content_name};
use crate::workspace::{Oracle, Workspace};

const WHOLE: &str = "whole";
const LOG: &str = "log";
/// How often a listing is taken again because another machine has replaced what it named.
const LISTINGS: usize = 5;
/// How long a store that has failed is left alone, since each try may wait a minute for it.
const REST: Duration = Duration::from_secs(300);
/// The most bytes that are fetched at once, unless one object is larger.
const BATCH: u64 = 256 << 20;

pub struct Exchange {
    remote: Remote,
    /// As it was given, which has no credentials.
    pub place: String,
    shard: Option<Shard>,
    /// Why it is out of step, and since when. Until that is cleared, it is not tried again.
    pub failure: Option<(String, Instant)>,
    /// The objects that this process has read, skipped or written.
    seen: HashSet<Path>,
}

fn is_in(object: &ObjectMeta, folder: &str) -> bool {
    object.location.as_ref().rsplit('/').nth(1) == Some(folder)
}

impl Exchange {
    /// The one that the flag or else the settings name.
    pub fn open(
        workspace: &Workspace,
        flag: Option<&str>,
        shard: Option<Shard>,
    ) -> Result<Option<Self>> {
        let base = if flag.is_some() { std::env::current_dir()? } else { workspace.root.clone() };
        let Some(place) = flag.or(workspace.config.store.as_deref()) else { return Ok(None) };
        ensure!(!place.is_empty(), "the store's name is empty");
        let remote = Remote::new(place, &base)?;
        Ok(Some(Self {
            remote,
            place: place.to_owned(),
            shard,
            failure: None,
            seen: HashSet::new(),
        }))
    }

    pub fn traffic(&self) -> Traffic {
        self.remote.traffic
    }

    fn folder(&self, oracle: &Oracle, more: Option<&str>) -> Path {
        let parts = ["dissent-1", &oracle.package, &oracle.layout.name].into_iter().chain(more);
        self.remote.prefix.parts().chain(parts.map(Into::into)).collect()
    }

    fn own_folder(&self) -> String {
        format!("from-{}", self.shard.map_or(0, |shard| shard.index))
    }

    /// Makes requests, unless one has failed. `None` if they were not made or failed.
    fn attempt<T>(&mut self, requests: impl FnOnce(&mut Remote) -> Result<T>) -> Option<T> {
        let made = self.failure.is_none().then(|| requests(&mut self.remote))?;
        made.map_err(|error| self.failure = Some((format!("{error:#}"), Instant::now()))).ok()
    }

    /// A shard reads only the last union and its own parcels. If all read each other's, the
    /// requests would grow with the square of their number.
    fn list(&mut self, oracle: &Oracle) -> Option<Vec<ObjectMeta>> {
        let folders = match self.shard {
            Some(_) => vec![
                self.folder(oracle, Some(WHOLE)),
                self.folder(oracle, Some(&self.own_folder())),
            ],
            None => vec![self.folder(oracle, None)],
        };
        let lists = self.attempt(|remote| {
            folders.iter().map(|it| remote.list(it)).collect::<Result<Vec<_>>>()
        })?;
        let mut objects = lists.concat();
        objects.sort_by_key(|it| (!is_in(it, WHOLE), it.last_modified));
        Some(objects)
    }

    /// Takes in the parcels that are new to this machine, and returns their turns.
    pub fn pull(
        &mut self,
        oracle: &Oracle,
        store: &Store,
        reporter: &mut Reporter,
    ) -> Result<Vec<Turn>> {
        let (mut receipts, mut turns) = (Receipts::load(store, &self.place), Vec::new());
        for _ in 0..LISTINGS {
            let Some(mut objects) = self.list(oracle) else { return Ok(turns) };
            // One that will delete them reads them all, in case this machine has since lost a file.
            let is_had = |it: &Path| self.shard.is_some() && receipts.has_read(it);
            objects.retain(|it| !is_had(&it.location) && !self.seen.contains(&it.location));
            for object in objects.extract_if(.., |it| it.size > parcel::MAX_LEN) {
                self.skip(&object, "it is over the limit of 1 GiB", reporter);
            }
            let (mut intake, mut is_complete) = (absorb::Intake::new(store)?, true);
            let largest = objects.iter().map(|it| it.size).max().unwrap_or(0).max(1);
            for batch in objects.chunks(((BATCH / largest) as usize).clamp(1, AT_ONCE)) {
                let Some(contents) = self.attempt(|remote| remote.get(batch)) else {
                    return Ok(turns);
                };
                for (object, content) in batch.iter().zip(contents) {
                    let Some(content) = content else {
                        is_complete = false;
                        continue;
                    };
                    self.seen.insert(object.location.clone());
                    let is_intact = object.location.filename() == Some(&content_name(&content));
                    match is_intact
                        .then(|| Parcel::decode(&content))
                        .context("it is damaged")
                        .flatten()
                    {
                        Ok(parcel) => turns.extend(intake.add(parcel, object, &mut receipts)?),
                        Err(why) => self.skip(object, &format!("{why:#}"), reporter),
                    }
                }
                intake.flush()?;
                receipts.save(store)?;
            }
            if is_complete {
                return Ok(turns);
            }
        }
        self.failure =
            Some(("its objects keep vanishing as they are read".to_owned(), Instant::now()));
        Ok(turns)
    }

    fn skip(&mut self, object: &ObjectMeta, why: &str, reporter: &mut Reporter) {
        reporter.warn(&format!("skipped {} in the store: {why}", object.location));
        self.seen.insert(object.location.clone());
    }

    /// Returns the new objects, unless it failed.
    fn put(&mut self, folder: &Path, parcel: &Parcel) -> Result<Option<Vec<Path>>> {
        let objects = parcel.encode()?;
        Ok(self.attempt(|remote| {
            let put = |content: Vec<u8>| {
                let path: Path = folder.parts().chain([content_name(&content).into()]).collect();
                remote.put(&path, content).map(|()| path)
            };
            objects.into_iter().map(put).collect()
        }))
    }

    /// Sends what the shared store does not have from this machine.
    pub fn push(
        &mut self,
        workspace: &Workspace,
        oracle: &Oracle,
        journal: &Journal,
    ) -> Result<()> {
        self.failure.take_if(|(_, since)| since.elapsed() > REST);
        let store = Store::of(workspace, oracle);
        let mut receipts = Receipts::load(&store, &self.place);
        let parcel = receipts.unsent(everything(&store, oracle, journal)?);
        if !parcel.is_empty()
            && let Some(paths) =
                self.put(&self.folder(oracle, Some(&self.own_folder())), &parcel)?
        {
            paths.iter().for_each(|path| receipts.note_read(path));
            self.seen.extend(paths);
            receipts.save(&store)?;
        }
        Ok(())
    }

    /// Replaces all that this machine has read of an oracle by what it holds now.
    pub fn consolidate(
        &mut self,
        oracle: &Oracle,
        store: &Store,
        journal: &Journal,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let (mut receipts, mut whole) =
            (Receipts::load(store, &self.place), everything(store, oracle, journal)?);
        whole.news.findings.iter_mut().for_each(|it| _ = it.mark_reported(&journal.id));
        whole.news.reach = store.reach()?;
        let log = Parcel {
            news: News { turns: std::mem::take(&mut whole.news.turns), ..News::default() },
            ..Parcel::default()
        };
        let wholes = self.put(&self.folder(oracle, Some(WHOLE)), &whole)?;
        let Some((wholes, logs)) = wholes.zip(self.put(&self.folder(oracle, Some(LOG)), &log)?)
        else {
            return Ok(());
        };
        let (new, old) = ([wholes, logs].concat(), self.list(oracle).unwrap_or_default());
        let old = Vec::from_iter(
            old.into_iter()
                .map(|it| it.location)
                .filter(|it| receipts.has_read(it) && !new.contains(it)),
        );
        if let Err(error) = self.remote.delete(old.clone()) {
            reporter.warn(&format!(
                "the store keeps {} object(s) that it no longer needs: {error:#}",
                old.len()
            ));
        } else if self.failure.is_none() {
            receipts = Receipts::new(&self.place);
        }
        receipts.unsent(whole);
        receipts.unsent(log);
        new.iter().for_each(|path| receipts.note_read(path));
        receipts.save(store)
    }
}

fn everything(store: &Store, oracle: &Oracle, journal: &Journal) -> Result<Parcel> {
    let blobs = |inputs: Vec<Vec<u8>>| inputs.into_iter().map(Blob::from).collect();
    let turns = journal.turns.iter().filter(|turn| turn.is_of(oracle)).cloned().collect();
    let news = News { findings: store.findings()?, turns, ..News::default() };
    let pending = store.clone().sanitized(Some(Sanitizer::Address)).pending()?;
    Ok(Parcel { inputs: blobs(store.corpus()?.inputs), pending: blobs(pending), news })
}
