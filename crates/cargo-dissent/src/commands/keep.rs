//! `keep`: writes a finding as a named case.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use dissent::internal::protocol::OLD;
use dissent::internal::{
    Case, Expectation, Recorded, Session, Setting, Wanted, mask, signature, summary, symbols,
};
use dissent::{Judgement, Kind, Outcome, Verdict};

use crate::against::shortened;
use crate::build::{Built, build};
use crate::cli::{Keep, Sanitizer};
use crate::exit::broken;
use crate::report::{BOLD, Reporter, shown};
use crate::store::{Finding, Status, Store, write_atomically};
use crate::workspace::{Oracle, Workspace};

pub fn keep(workspace: &Workspace, options: &Keep, reporter: &mut Reporter) -> Result<()> {
    let (oracle, mut finding) = Store::find(workspace, &workspace.oracles, &options.id)?;
    let request = Request::new(oracle, &options.case, options.known.as_deref(), options.force)?;
    let built = build(workspace, oracle, Sanitizer::behind(&finding.example.judgement))?;
    let mut session = built.session(workspace.limits(oracle, options.limits))?;
    request.write(&built, &mut session, &Store::of(workspace, oracle), &mut finding, reporter)?;
    let next = match Sanitizer::behind(&finding.example.judgement) {
        Some(_) => format!("cargo dissent run {} --sanitize-corpus address", oracle.label),
        None => format!("{} {}", workspace.test_command(oracle), request.name),
    };
    reporter.say(format_args!("{BOLD}Next{BOLD:#}  {next}"));
    reporter.field("path", request.path.to_string_lossy());
    Ok(())
}

/// A case that may be written.
pub struct Request {
    name: String,
    pub path: PathBuf,
    known: Option<String>,
}

impl Request {
    pub fn new(oracle: &Oracle, name: &str, known: Option<&str>, force: bool) -> Result<Self> {
        let name = name.strip_suffix(".toml").unwrap_or(name);
        super::check_name(name, "_-.")?;
        ensure!(
            known.is_none_or(|reason| !reason.trim().is_empty()),
            "a known case needs a reason"
        );
        let path = oracle.layout.regressions().join(format!("{name}.toml"));
        if path.symlink_metadata().is_ok() && !force {
            bail!(
                "{} exists: choose another name, or replace it with `keep --force`",
                shown(&path)
            );
        }
        Ok(Self { name: name.to_owned(), path, known: known.map(str::to_owned) })
    }

    /// Writes the case as it holds for today's code, which may not be what was fuzzed.
    pub fn write(
        &self,
        built: &Built,
        session: &mut Session,
        store: &Store,
        finding: &mut Finding,
        reporter: &Reporter,
    ) -> Result<()> {
        let (example, flaky) = (&finding.example, finding.kind == Kind::Flaky);
        ensure!(!flaky || self.known.is_none(), "a flaky finding has no one outcome to pin");
        let mut case = Case {
            name: self.name.clone(),
            path: self.path.clone(),
            description: match (&self.known, shortened(&finding.against).join(" and ")) {
                (Some(_), against) if against.is_empty() => None,
                (Some(reason), _) => Some(reason.clone()),
                (None, against) if against.is_empty() => {
                    Some(format!("Found as: {}", summary(&example.judgement)))
                }
                (None, against) => {
                    Some(format!("Found against {against} as: {}", summary(&example.judgement)))
                }
            },
            input: example.input.clone(),
            // Under a laxer limit it would pass with nothing fixed.
            timeout_ms: (finding.kind == Kind::Timeout)
                .then_some(finding.limits.timeout.as_millis() as u64),
            memory_mib: (finding.kind == Kind::Memory).then_some(finding.limits.memory >> 20),
            needs: built.setting_behind(&example.judgement),
            ..Case::default()
        };
        let judgement = session.judge_case(&case).map_err(broken)?;
        if let (Some(then), Some(now)) = (&example.judgement.decoded, &judgement.decoded) {
            ensure!(
                now == then,
                "the input type has changed, and the finding's bytes no longer decode to {then}\nfuzz for it again"
            );
        }
        let is_change = !finding.against.is_empty() && !flaky;
        let (expectation, effect) = match (&self.known, judgement.verdict, judgement.rules.first())
        {
            _ if is_change => self.of_change(
                &example.judgement,
                &judgement,
                session.description.any_error_agrees,
            )?,
            (_, Verdict::Inconclusive, _) => {
                bail!("the finding's input is now inconclusive, so it would test nothing")
            }
            (None, ..) if flaky => {
                (Expectation::Agreement, "fails whenever the sides disagree on it")
            }
            (None, Verdict::Agree, None) => (Expectation::Agreement, "passes: the sides agree now"),
            (None, Verdict::Agree, Some(rule)) => {
                (Expectation::Rule(rule.clone()), "passes while a known difference explains it")
            }
            (None, Verdict::Disagree, _) => (Expectation::Agreement, "fails until the sides agree"),
            (Some(_), Verdict::Agree, _) => {
                bail!("the sides agree on this input now: keep it without --known")
            }
            (Some(reason), Verdict::Disagree, _) => {
                (Expectation::known(reason.clone(), &judgement), "passes until an outcome changes")
            }
        };
        (case.decoded, case.expectation) = (judgement.decoded.clone(), expectation);
        write_atomically(&case.path, case.to_toml(session.description.form).as_bytes())?;
        let (passes, pinned) = (case.check(&judgement).is_ok(), Status::Known(case.name));
        match self.known {
            _ if flaky => {}
            _ if is_change => finding.status = if passes { pinned } else { Status::Open },
            _ if judgement.verdict == Verdict::Agree => finding.status = Status::Fixed,
            Some(_) => {
                (finding.status, finding.signature) = (pinned, signature(&judgement, &case.input))
            }
            None if finding.status == pinned => finding.status = Status::Open,
            None => {}
        }
        store.save(finding, 0)?;
        reporter.say(format_args!("Wrote {}, a test that {effect}.", shown(&case.path)));
        match case.needs {
    Some(Setting::AddressSanitizer) => reporter.say("Only a build with the sanitizer shows this fault, so plain `cargo test` ignores it."),
    Some(setting) => reporter.say(format_args!("A build without {setting}, such as `--release`, ignores it.")),
    None => {}
        }
        Ok(())
    }

    /// What to expect of a side that has changed, so that the case needs no old build: its old
    /// answer, unless the change is meant or it had none.
    fn of_change(
        &self,
        found: &Judgement,
        today: &Judgement,
        any_error_agrees: bool,
    ) -> Result<(Expectation, &'static str)> {
        let blamed = found.blamed();
        let side = blamed.first().map_or("", |side| side.trim_end_matches(OLD));
        // Under `any_error_agrees`, the words are not what changed.
        let outcome = |judgement: &Judgement, side: &str| {
            let report = judgement.reports.iter().find(|report| report.side == side);
            report.map(|report| Recorded::loosely(&report.outcome, any_error_agrees))
        };
        let now = outcome(today, side)
            .with_context(|| format!("the oracle has no side `{side}` today"))?;
        let old = outcome(found, &format!("{side}{OLD}")).filter(Recorded::is_answer);
        let (wanted, effect) = match (old, &self.known) {
            (Some(old), None) if old == now => (old, "passes: it answers as it used to"),
            (Some(old), None) => (old, "fails until it answers as it used to"),
            (None, None) if !now.is_answer() => {
                return Ok((Expectation::Agreement, "fails until the fault is fixed"));
            }
            _ => (now, "passes while it answers as it does today"),
        };
        let others = today.reports.iter().filter(|report| report.side != side);
        let others =
            others.map(|it| (it.side.clone(), Recorded::loosely(&it.outcome, any_error_agrees)));
        // A side that may have changed with it is wanted back too.
        let then = outcome(found, side);
        let others = others.filter(|(_, it)| *it != wanted && Some(it) != then.as_ref());
        // Only a side that is named may not abstain.
        let own = (then == Some(Recorded::Abstained)).then(|| (side.to_owned(), wanted.clone()));
        let exceptions = others.chain(own).collect();
        Ok((
            Expectation::Gives(Wanted {
                outcome: wanted,
                exceptions,
                is_golden: self.known.is_some(),
            }),
            effect,
        ))
    }
}

/// A name that says what happens, such as `json_rejects_unexpected_end` or `movd_vs_movq`.
pub fn suggested_name(finding: &Finding) -> String {
    const MOST_WORDS: usize = 7;
    let judgement = &finding.example.judgement;
    let law = judgement.breach.as_ref().map(|breach| format!("breaks {}", breach.law));
    let last_line = |text: &str| mask(text.trim_end().lines().next_back().unwrap_or_default());
    let odd = judgement
        .reports
        .iter()
        .filter(|it| it.is_compared() && !matches!(it.outcome, Outcome::Value(_)));
    let odd = odd.min_by_key(|report| report.outcome.fault().is_none());
    let symbols = symbols(judgement);
    let values = Vec::from_iter(judgement.values());
    let difference =
        values.get(1).and_then(|other| judgement.differences(values[0], other, 1).pop());
    let parts = Vec::from_iter(
        difference.iter().flat_map(|it| [it.left, it.right]).flatten().map(|it| it.to_string()),
    );
    let is_symbol = |part: &String| symbols.iter().any(|symbol| symbol == part.trim_matches('"'));
    let words = match odd.map(|report| (&report.side, &report.outcome)) {
        _ if law.is_some() => law.unwrap_or_default(),
        _ if finding.kind == Kind::Flaky => format!("{} flaky", finding.sides.join(" ")),
        Some((side, Outcome::Error(text))) => {
            format!(
                "{side} rejects {}",
                symbols.first().cloned().unwrap_or_else(|| last_line(text).replace("error:", ""))
            )
        }
        Some((side, Outcome::Panic { message, .. })) => {
            format!("{side} panics {}", last_line(message))
        }
        Some((side, Outcome::Crash { cause, .. })) => format!("{side} {}", mask(cause)),
        Some((side, _)) => format!("{side} {}", finding.kind),
        None if parts.len() == 2 && parts.iter().all(is_symbol) => parts.join(" vs "),
        None => format!(
            "{} differs",
            finding
                .signature
                .rsplit("differs in")
                .next()
                .unwrap_or_default()
                .split('(')
                .next()
                .unwrap_or_default()
        ),
    };
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.take_while(|word| *word != "at").take(MOST_WORDS).collect();
    if words.len() < 2 {
        words.insert(0, "value");
    }
    words.join("_").to_lowercase()
}
