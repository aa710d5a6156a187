//! All that a report shows, gathered once for the terminal, the page, JUnit and Markdown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use dissent::Kind;
use dissent::internal::printable;
use serde::Serialize;

use super::{BOLD, Listing, Record, Reporter, detail, junit, markdown, page, shown};
use crate::campaign::{Journal, Shard};
use crate::exit::broken;
use crate::store::{Finding, News, Row, Store, remove_if_present, write_atomically};
use crate::workspace::{Oracle, Workspace, quoted};

/// The characters of a finding's explanation.
const EXPLAINED: usize = 6000;
/// An input of up to this many bytes is written out in its command, and up to the second is in the page.
const INLINE_INPUT: usize = 256;
const EMBEDDED_INPUT: usize = 64 << 10;
/// The points of a plot.
const POINTS: usize = 120;

#[derive(Serialize)]
pub struct Night {
    pub id: String,
    pub workspace: String,
    pub ended: String,
    /// The seconds that the busiest machine fuzzed, and how many machines there were.
    pub seconds: f64,
    pub machines: usize,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub oracles: Vec<Section>,
    #[serde(skip)]
    is_campaign: bool,
}

#[derive(Serialize)]
pub struct Section {
    #[serde(flatten)]
    pub record: Record,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// Seconds, and the most edges and open findings that any machine had by then.
    pub points: Vec<(f32, u64, usize)>,
    pub entries: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    pub id: String,
    pub news: News,
    pub kind: Kind,
    pub hits: u64,
    pub sides: Vec<String>,
    pub size: usize,
    pub preview: String,
    pub summary: String,
    /// Its input, the outcomes and the difference.
    pub explanation: String,
    pub hex: Option<String>,
    pub replay: String,
}

impl Entry {
    pub fn new(oracle: &Oracle, finding: &Finding, news: News) -> Self {
        let (Row { id, kind, hits, sides, preview, summary, .. }, input) =
            (Row::from(finding), &finding.example.input);
        let explanation = anstream::adapter::strip_str(&detail::explanation(finding)).to_string();
        let explanation = match explanation.char_indices().nth(EXPLAINED) {
            Some((end, _)) => format!("{}…", &explanation[..end]),
            None => explanation,
        };
        let file = format!("{}.bin", &id[..8]);
        // Nothing of the input may mean anything to the shell or to `printf`.
        let escape = |&byte: &u8| match byte {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let write = (input.len() <= INLINE_INPUT).then(|| {
            format!("printf '{}' > {file} && ", String::from_iter(input.iter().map(escape)))
        });
        let replay = format!(
            "{}{} {file}",
            write.unwrap_or_default(),
            detail::check_command(&oracle.label, finding)
        );
        let hex = (input.len() <= EMBEDDED_INPUT).then(|| hex::encode(input));
        let sides = sides.iter().map(|side| printable(side, 80)).collect();
        Self {
            id,
            news,
            kind,
            hits,
            sides,
            size: input.len(),
            preview,
            summary,
            explanation,
            hex,
            replay,
        }
    }
}

impl Section {
    fn gather(workspace: &Workspace, oracle: &Oracle, journal: &Journal) -> Result<Self> {
        let findings = Store::of(workspace, oracle).findings()?;
        let rows = Row::rank(findings.iter().map(Row::from).collect());
        let by_id: BTreeMap<&String, &Finding> = findings.iter().map(|it| (&it.id, it)).collect();
        let entry =
            |row: &Row| Some(Entry::new(oracle, by_id[&row.id], by_id[&row.id].news(&journal.id)?));
        let mut entries = Vec::from_iter(rows.iter().filter_map(entry));
        entries.sort_by_key(|entry| entry.news);
        let (record, mut errors) =
            (Record { findings: rows, ..journal.record(oracle) }, journal.errors(oracle));
        if errors.is_empty() && journal.is_campaign && record.fuzzed.is_none() {
            errors.push("it was not fuzzed".to_owned());
        }
        errors.extend(record.emptiness().filter(|_| errors.is_empty()));

        let turns = journal.turns.iter().filter(|turn| turn.is_of(oracle));
        let points = turns.flat_map(|turn| {
            turn.points.iter().map(|&(at, edges, open)| (turn.start as f32 + at, edges, open))
        });
        let (mut points, mut most) = (Vec::from_iter(points), (0, 0));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        for point in &mut points {
            most = (most.0.max(point.1), most.1.max(point.2));
            (point.1, point.2) = most;
        }
        let step = points.len().div_ceil(POINTS).max(1);
        let points = points.into_iter().rev().step_by(step).rev().collect();
        Ok(Self { warnings: record.warnings(), record, errors, points, entries })
    }

    pub fn count(&self, news: News) -> usize {
        self.entries.iter().filter(|entry| entry.news == news).count()
    }
}

const FILES: [&str; 3] = ["index.html", "junit.xml", "summary.md"];

fn folder(workspace: &Workspace, chosen: Option<&Path>) -> PathBuf {
    chosen.map_or(workspace.state.join("report"), Path::to_owned)
}

/// What is wrong with the shards as a whole.
fn absences(spent: &BTreeMap<Option<Shard>, (f64, f64)>) -> Vec<String> {
    let count = spent.keys().flatten().map(|shard| shard.count).max().unwrap_or(0);
    let shards = (1..=count).map(|index| Shard { index, count });
    let absence = |shard: Shard| match spent.get(&Some(shard)) {
        None => Some(format!("shard {shard} sent nothing")),
        Some((spent, budget)) => (*spent < budget * 0.8)
            .then(|| format!("shard {shard} sent only its first {spent:.0} s of {budget:.0}")),
    };
    shards.filter_map(absence).collect()
}

impl Night {
    pub fn gather(workspace: &Workspace, oracles: &[&Oracle], journal: &Journal) -> Result<Self> {
        let mut spent = BTreeMap::<_, (f64, f64)>::new();
        for turn in journal.turns.iter().filter(|turn| turn.seconds > 0.0) {
            let machine = spent.entry(turn.shard).or_default();
            *machine = (machine.0 + turn.seconds, turn.budget.as_secs_f64());
        }
        Ok(Self {
            id: printable(&journal.id, 200),
            workspace: workspace.name(),
            ended: humantime::format_rfc3339_seconds(journal.saved).to_string(),
            seconds: spent.values().map(|it| it.0).fold(0.0, f64::max),
            machines: spent.len(),
            errors: journal.faults().collect(),
            warnings: if journal.shard.is_none() { absences(&spent) } else { Vec::new() },
            oracles: oracles
                .iter()
                .map(|it| Section::gather(workspace, it, journal))
                .collect::<Result<_>>()?,
            is_campaign: journal.is_campaign,
        })
    }

    /// The counts of findings, such as "2 new, 1 back again".
    pub fn totals(&self) -> String {
        let count = |news: News| self.oracles.iter().map(|it| it.count(news)).sum::<usize>();
        let parts = News::ALL.into_iter().filter(|&it| it == News::New || count(it) > 0);
        Vec::from_iter(parts.map(|news| format!("{} {news}", count(news)))).join(", ")
    }

    /// Gives the reporter each oracle, and so the exit code.
    pub fn announce(&self, listing: Listing, reporter: &mut Reporter) {
        self.errors.iter().for_each(|error| reporter.error(&broken(error)));
        self.warnings.iter().for_each(|warning| reporter.warn(warning));
        for section in &self.oracles {
            let (label, news) =
                (&section.record.label, section.entries.iter().map(|it| (it.id.clone(), it.news)));
            if !reporter.has_failed(label) {
                reporter.record_with(&section.record, listing, &news.collect());
                let errors = section
                    .errors
                    .iter()
                    .filter(|it| Some(*it) != section.record.emptiness().as_ref());
                errors.for_each(|error| reporter.error(&broken(format!("{label}: {error}"))));
            }
        }
        reporter.field("id", self.id.as_str());
        if self.is_campaign {
            reporter.say(format_args!("{BOLD}Since the last campaign{BOLD:#}: {}", self.totals()));
        }
    }

    /// Removes the last report, which a campaign that dies would otherwise leave as its own.
    pub fn remove(workspace: &Workspace, dir: Option<&Path>) -> Result<()> {
        FILES.iter().try_for_each(|name| remove_if_present(&folder(workspace, dir).join(name)))
    }

    /// Writes its files, with all that the reporter has said of no one oracle.
    pub fn write(
        mut self,
        workspace: &Workspace,
        dir: Option<&Path>,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let is_general = |it: &&String| {
            !self.oracles.iter().any(|oracle| it.starts_with(&format!("{}: ", oracle.record.label)))
        };
        let [errors, warnings] =
            reporter.said().map(|all| all.iter().filter(is_general).cloned().collect());
        (self.errors, self.warnings) = (errors, warnings);
        let dir = folder(workspace, dir);
        let texts = [page::write(&self)?, junit::write(&self)?, markdown::write(&self)];
        FILES
            .iter()
            .zip(texts)
            .try_for_each(|(name, text)| write_atomically(&dir.join(name), text.as_bytes()))?;
        reporter.field("report", dir.to_string_lossy());
        reporter
            .say(format_args!("{BOLD}Report{BOLD:#}  {}", quoted(&shown(&dir.join("index.html")))));
        Ok(())
    }
}
