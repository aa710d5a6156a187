//! `bisect`: names the commit or release at which a finding's input began to behave as it does.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use dissent::Judgement;
use dissent::internal::protocol::OLD;
use dissent::internal::{Limits, Recorded, brief, printable};
use serde_json::json;

use crate::against::{Against, Release};
use crate::build::{Built, build, releases_between};
use crate::cli::Bisect;
use crate::exit::broken;
use crate::git::Repository;
use crate::report::{BOLD, Reporter};
use crate::store::{Finding, Store};
use crate::workspace::{Oracle, Workspace};

/// One state on the way from the old build to today's, and what came with the step to it.
#[derive(Clone)]
struct Stop {
    against: Against,
    step: Step,
}

#[derive(Clone)]
enum Step {
    Start,
    Release(Release),
    /// The commit that the step makes or, on the way back to a fork, undoes.
    Commit(String),
    /// What this crate has that none of its releases does.
    Unreleased(String),
    Uncommitted,
}

struct Search<'a> {
    workspace: &'a Workspace,
    oracle: &'a Oracle,
    built: Built,
    limits: Limits,
    finding: &'a Finding,
    /// The side that changed, and what it did in the old build.
    side: String,
    then: Option<Recorded>,
    /// Whether each state behaves as the old build, or `None` if it does not build.
    tried: HashMap<Vec<String>, Option<bool>>,
}

pub fn bisect(workspace: &Workspace, options: &Bisect, reporter: &mut Reporter) -> Result<()> {
    let (oracle, finding) = Store::find(workspace, &workspace.oracles, &options.id)?;
    let words = if options.against.is_empty() { &finding.against } else { &options.against };
    let Some(against) = Against::parse(words, workspace)? else {
        bail!(
            "this finding is not from a run with `--against`: give `--against` a state without it"
        );
    };
    let (built, limits) =
        (build(workspace, oracle, None)?, workspace.limits(oracle, options.limits));
    let mut search = Search {
        workspace,
        oracle,
        built,
        limits,
        finding: &finding,
        side: String::new(),
        then: None,
        tried: HashMap::new(),
    };
    let judgement = search.judge(&against, false)?;
    let mut sides = judgement.reports.iter().filter_map(|it| it.side.strip_suffix(OLD));
    let changed = |side: &&str| {
        search.outcome(&judgement, side) != search.outcome(&judgement, &format!("{side}{OLD}"))
    };
    let side = sides
        .find(changed)
        .with_context(|| format!("its input behaves the same today as in {against}"))?;
    search.side = format!("{side}{OLD}");
    search.then = search.outcome(&judgement, &search.side);

    let (mut way, mut suspects) = (search.way_from(&against)?, Vec::new());
    while way.len() > 1 {
        suspects = search.narrow(&way, reporter);
        way = search.way_through_merge(&suspects, reporter)?;
    }
    let suspects = Vec::from_iter(suspects.iter().map(|it| search.name(&it.step)));
    let what = |side: &str| {
        judgement.reports.iter().find(|it| it.side == side).map(|it| brief(&it.outcome, 200))
    };
    reporter.say(match &suspects[..] {
        [only] => format!("{BOLD}It changed with{BOLD:#} {}", only.1),
        several => {
            let lines = String::from_iter(several.iter().map(|it| format!("\n  {}", it.1)));
            format!(
                "{BOLD}It changed with one of these{BOLD:#}, of which only the last builds:{lines}"
            )
        }
    });
    reporter.say(format_args!(
        "  old    {}\n  today  {}",
        what(&search.side).unwrap_or_default(),
        what(side).unwrap_or_default()
    ));
    let (name, package, ids) =
        (&oracle.layout.name, &oracle.package, Vec::from_iter(suspects.iter().map(|it| &it.0)));
    reporter
        .oracle(json!({"name": name, "package": package, "id": finding.id, "changed_with": ids}));
    Ok(())
}

impl Search<'_> {
    fn judge(&mut self, against: &Against, is_quiet: bool) -> Result<Judgement> {
        self.built.set_past(self.workspace, self.oracle, against, is_quiet)?;
        self.built.session(self.limits)?.judge(&self.finding.example.input).map_err(broken)
    }

    /// The words of a rejection count only if they are what changed.
    fn outcome(&self, judgement: &Judgement, side: &str) -> Option<Recorded> {
        let rejections = self.finding.example.judgement.reports.iter();
        let by_words =
            rejections.filter(|it| matches!(it.outcome, dissent::Outcome::Error(_))).count() > 1;
        let report = judgement.reports.iter().find(|report| report.side == side)?;
        Some(Recorded::loosely(&report.outcome, !by_words))
    }

    fn repository(&self) -> Result<Repository> {
        Repository::around(&self.workspace.root)
    }

    /// A step's id, and its title for people.
    fn name(&self, step: &Step) -> (String, String) {
        match step {
            Step::Release(release) => (release.to_string(), release.to_string()),
            Step::Unreleased(name) => {
                ("unreleased".to_owned(), format!("what no release of {name} has yet"))
            }
            Step::Commit(commit) => {
                let title = self.repository().and_then(|it| it.title(commit));
                (commit.clone(), printable(title.as_ref().unwrap_or(commit), 200))
            }
            Step::Start | Step::Uncommitted => {
                ("uncommitted".to_owned(), "what is not committed yet".to_owned())
            }
        }
    }

    /// One crate's releases after another's, and then the commits. The last stop is today.
    fn way_from(&self, start: &Against) -> Result<Vec<Stop>> {
        let (mut way, mut at) =
            (vec![Stop { against: start.clone(), step: Step::Start }], start.clone());
        while let Some(first) = at.releases.first().cloned() {
            let today =
                self.built.compiled.versions(&first.name).pop().unwrap_or(first.version.clone());
            let mut versions = releases_between(self.workspace, &first, &today)?;
            let is_released = self.built.compiled.has_release_of(&first.name);
            versions.extend((is_released || today != first.version).then_some(today));
            let mut before = first.version;
            for version in &versions {
                at.releases[0].version = version.clone();
                // Toward an older release, a step undoes the later one.
                let later = std::mem::replace(&mut before, version.clone()).max(version.clone());

                way.push(Stop {
                    against: at.clone(),
                    step: Step::Release(Release { name: first.name.clone(), version: later }),
                });
            }
            at.releases.remove(0);
            match way.last_mut() {
                Some(last) if is_released => last.against = at.clone(),
                _ => way.push(Stop { against: at.clone(), step: Step::Unreleased(first.name) }),
            }
        }
        if let Some(old) = &start.commit {
            let repository = self.repository()?;
            let head = repository.commit("HEAD")?;
            let stop = |commit: &String, step: &String| Stop {
                against: Against { commit: Some(commit.clone()), releases: Vec::new() },
                step: Step::Commit(step.clone()),
            };
            for undone in repository.line(&head, old)?.iter().rev() {
                way.extend(repository.parents(undone)?.first().map(|parent| stop(parent, undone)));
            }
            way.extend(repository.line(old, &head)?.iter().map(|commit| stop(commit, commit)));
            way.push(Stop { against: Against::default(), step: Step::Uncommitted });
        }
        Ok(way)
    }

    /// The branch that a lone suspect merged, if that has the change. Otherwise nothing.
    fn way_through_merge(&mut self, suspects: &[Stop], reporter: &Reporter) -> Result<Vec<Stop>> {
        let [Stop { against, step: Step::Commit(merge) }] = suspects else {
            return Ok(Vec::new());
        };
        let repository = self.repository()?;
        let [first, second] = &repository.parents(merge)?[..] else { return Ok(Vec::new()) };
        let stop = |commit: &String| Stop {
            against: Against { commit: Some(commit.clone()), releases: Vec::new() },
            step: Step::Commit(commit.clone()),
        };
        let branch = repository.line(first, second)?;
        let fork = branch.first().map(|it| repository.parents(it)).transpose()?.unwrap_or_default();
        let way = Vec::from_iter(fork.iter().take(1).chain(&branch).map(stop));
        let has_it = against.commit.as_ref() == Some(merge)
            && !fork.is_empty()
            && self.is_as_before(&stop(second), reporter) == Some(false)
            && self.is_as_before(&way[0], reporter) == Some(true);
        Ok(if has_it { way } else { Vec::new() })
    }

    fn is_as_before(&mut self, stop: &Stop, reporter: &Reporter) -> Option<bool> {
        if let Some(&known) = self.tried.get(&stop.against.words()) {
            return known;
        }
        let judged = self.judge(&stop.against, true).ok();
        let same = judged.map(|judgement| self.outcome(&judgement, &self.side) == self.then);
        let verdict =
            same.map_or("does not build", |same| if same { "as before" } else { "changed" });
        reporter.aside(format_args!("{}: {verdict}", stop.against));
        self.tried.insert(stop.against.words(), same);
        same
    }

    /// The first stop is as before and the last is not. Returns the first that is not, after any
    /// just before it that do not build.
    fn narrow(&mut self, way: &[Stop], reporter: &Reporter) -> Vec<Stop> {
        let (mut before, mut changed) = (0, way.len() - 1);
        loop {
            let mut between = Vec::from_iter(before + 1..changed);
            between.sort_by_key(|at| at.abs_diff(before.midpoint(changed)));
            match between
                .into_iter()
                .find_map(|at| Some((at, self.is_as_before(&way[at], reporter)?)))
            {
                Some((at, true)) => before = at,
                Some((at, false)) => changed = at,
                None => return way[before + 1..=changed].to_vec(),
            }
        }
    }
}
