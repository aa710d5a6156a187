//! `campaign` and `merge`: a night's fuzzing on one machine or many, which ends in a report.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use humantime::format_duration;

use crate::campaign::{self, Campaign, Journal};
use crate::cli::{self, FuzzFlags, Merge, Outlets};
use crate::exchange::Exchange;

use crate::interrupt;
use crate::report::{Listing, Night, Reporter, grouped, shown};
use crate::store::Store;
use crate::workspace::{Oracle, Workspace};

pub fn campaign(
    workspace: &Workspace,
    options: &cli::Campaign,
    reporter: &mut Reporter,
) -> Result<()> {
    let cli::Campaign { fuzz, shard, fresh, outlets } = options;
    ensure!(fuzz.build.against.is_empty(), "a campaign takes no `--against`; `run` does");
    let exchange = Exchange::open(workspace, outlets.store.as_deref(), *shard)?;
    ensure!(
        shard.is_none() || exchange.is_some(),
        "a shard needs `--store`, through which it is merged"
    );
    let (mut oracles, budget) =
        (campaign::chosen(workspace, &fuzz.names)?, campaign::budget(workspace, fuzz));
    if let Some(shard) = shard {
        oracles = shard.deal(&oracles, |it| workspace.settings(it).floor, budget);
    }
    campaign::floors(workspace, &oracles, budget)?;
    let journal = Journal::new(&oracles, budget).of_campaign(
        workspace,
        outlets.id.as_deref(),
        *shard,
        *fresh,
    )?;
    Night::remove(workspace, outlets.out.as_deref())?;
    let mut campaign = Campaign::prepare(workspace, &oracles, fuzz, journal, reporter)?;
    campaign.exchange = exchange;
    campaign.pull(reporter)?;
    let (id, spent) =
        (&campaign.journal.id, Duration::from_secs(campaign.journal.spent().ceil() as u64));
    match spent.is_zero() {
        true => reporter.aside(format_args!("starting the campaign {id}")),
        false => reporter
            .aside(format_args!("resuming the campaign {id} after {}", format_duration(spent))),
    }
    // What a killed turn left is sent before the next can be killed too.
    campaign.push(&oracles)?;
    campaign.fuzz(fuzz.seed(), reporter)?;
    end(workspace, &oracles, campaign, outlets, reporter)
}

pub fn merge(workspace: &Workspace, options: &Merge, reporter: &mut Reporter) -> Result<()> {
    let Merge { names, outlets } = options;
    let exchange = Exchange::open(workspace, outlets.store.as_deref(), None)?
        .context("a merge needs `--store`")?;
    let id = outlets.id.as_deref().context("a merge needs the `--id` that its shards had")?;
    let oracles = campaign::chosen(workspace, names)?;
    let journal =
        Journal::new(&oracles, Duration::ZERO).of_campaign(workspace, Some(id), None, false)?;
    Night::remove(workspace, outlets.out.as_deref())?;
    let mut flags = FuzzFlags::default();
    flags.build.engine = Some(Default::default());
    let mut campaign = Campaign::prepare(workspace, &oracles, &flags, journal, reporter)?;
    campaign.exchange = Some(exchange);
    end(workspace, &oracles, campaign, outlets, reporter)
}

/// Brings the store into step and reports. Unless it is a shard or was interrupted, what it reports
/// is then what the next campaign is compared with.
fn end(
    workspace: &Workspace,
    oracles: &[&Oracle],
    mut campaign: Campaign,
    outlets: &Outlets,
    reporter: &mut Reporter,
) -> Result<()> {
    campaign.exchange.iter_mut().for_each(|exchange| exchange.failure = None);
    let is_last = campaign.journal.shard.is_none() && !interrupt::requested();
    if is_last {
        campaign.pull(reporter)?;
        campaign.settle(reporter);
    }
    campaign.push(oracles)?;
    let is_in_step = campaign.exchange.as_ref().is_none_or(|it| it.failure.is_none());
    let concludes = is_last && is_in_step && !interrupt::requested();
    for oracle in campaign.entrants.iter().map(|it| it.bout.oracle).filter(|_| concludes) {
        // An oracle that no shard fuzzed would lose its last log to an empty one.
        if campaign.journal.record(oracle).fuzzed.is_some() {
            let store = Store::of(workspace, oracle);
            if let Some(exchange) = &mut campaign.exchange {
                exchange.consolidate(oracle, &store, &campaign.journal, reporter)?;
                if exchange.failure.is_some() {
                    break;
                }
            }
            store.mark_reported(&campaign.journal.id)?;
        }
    }
    campaign.journal.is_finished = !interrupt::requested();
    if let Some(exchange) = &campaign.exchange {
        let (traffic, place) = (exchange.traffic(), &exchange.place);
        let requests = grouped(traffic.lists + traffic.gets + traffic.puts + traffic.deletes);
        let [read, written] = [traffic.bytes_read, traffic.bytes_written].map(bytesize::ByteSize);
        reporter
            .aside(format_args!("{place}: {requests} requests, {read} read, {written} written"));
        reporter.field("store", serde_json::json!(traffic));
        campaign.journal.store_failure = exchange.failure.as_ref().map(|(why, _)| {
            let state = shown(&workspace.state);
            format!("the store {place} failed, and all stays in {state} for the next campaign to send: {why}")
        });
    }
    campaign.journal.save()?;
    let night = Night::gather(workspace, oracles, &campaign.journal)?;
    night.announce(Listing::Brief, reporter);
    night.write(workspace, outlets.out.as_deref(), reporter)
}
