//! Puts a judgement into words, for test failures and for the command. The text holds colour
//! codes, so print it through `anstream`. Everything from an input or a side is escaped.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::input::Form;
use crate::judgement::{Judgement, Kind, Report};
use crate::outcome::Outcome;

use crate::value::{Difference, Value};

const BOLD: Style = Style::new().bold();
const FIRST: Style = AnsiColor::Green.on_default();
const OTHER: Style = AnsiColor::Red.on_default();

/// The most characters shown of one input, value or message.
const SHOWN: usize = 2000;
const SHOWN_DIFFERENCES: usize = 10;

/// Text that is safe on one line of a terminal, cut with a mark at `most` characters.
pub fn printable(text: impl Display, most: usize) -> String {
    let text = text.to_string();
    let mut escaped = text.chars().flat_map(|c| {
        // Of what `escape_debug` changes, only these are harmless as they are.
        c.escape_debug().skip(usize::from("\"'\\".contains(c)))
    });
    let mut shown: String = escaped.by_ref().take(most).collect();
    if escaped.next().is_some() {
        shown.pop();
        shown.push('…');
    }
    shown
}

/// The input as people read it best: its decoded value, a quoted string or hex.
pub fn preview(input: &[u8], form: Form, judgement: &Judgement, most: usize) -> String {
    let plain = input.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    match (&judgement.decoded, str::from_utf8(input)) {
        (Some(decoded), _) => printable(decoded, most),
        (None, Ok(text))
            if form == Form::Text || plain && form == Form::Bytes || text.is_empty() =>
        {
            printable(format_args!("{:?}", &text[..text.ceil_char_boundary(most * 4)]), most)
        }
        _ => spaced_hex(input, most),
    }
}

pub fn spaced_hex(input: &[u8], most: usize) -> String {
    printable(Vec::from_iter(input.chunks(1).take(most).map(hex::encode)).join(" "), most)
}

/// Parsers that echo their input put the cause last.
fn last_line(text: &str) -> &str {
    text.trim_end().lines().next_back().unwrap_or_default()
}

/// An outcome on one line.
pub fn brief(outcome: &Outcome, most: usize) -> String {
    let at = |place: &str| if place.is_empty() { String::new() } else { format!(" at {place}") };
    let text = match outcome {
        Outcome::Value(value) => value.to_string(),
        Outcome::Error(text) if most < SHOWN => format!("rejects: {}", last_line(text)),
        Outcome::Error(text) => format!("rejects: {text}"),
        Outcome::Abstained => "abstains".to_owned(),
        Outcome::Panic { message, .. } if most < SHOWN => format!("panics: {message}"),
        Outcome::Panic { message, place } => format!("panics{}: {message}", at(place)),
        Outcome::Crash { cause, place, .. } => format!("crashes{}: {cause}", at(place)),
        Outcome::Timeout { place } => format!("times out{}", at(place)),
        Outcome::Memory { place } => format!("runs out of memory{}", at(place)),
    };
    printable(text, most)
}

fn names(group: &[&Report]) -> String {
    printable(Vec::from_iter(group.iter().map(|report| report.side.as_str())).join(", "), SHOWN)
}

fn path(difference: &Difference) -> String {
    printable(String::from_iter(difference.path.iter().map(ToString::to_string)), 200)
}

fn part(value: Option<&Value>, most: usize) -> String {
    value.map_or("(nothing)".to_owned(), |value| printable(value, most))
}

/// Of a breach that is not between outcomes: what the law or its encoder said.
fn reason(breach: &Judgement) -> Option<&str> {
    match &breach.reports[..] {
        [Report { outcome: Outcome::Error(text), .. }] => Some(text),
        _ => None,
    }
}

/// What happened, on one line without colour.
pub fn summary(judgement: &Judgement) -> String {
    const EACH: usize = 60;
    if let Some(breach) = &judgement.breach {
        let how = reason(&breach.judgement)
            .map_or_else(|| summary(&breach.judgement), |it| printable(it, EACH * 2));
        let colon = if how.is_empty() { "" } else { ": " };
        return format!("breaks `{}`{colon}{how}", printable(&breach.law, EACH));
    }
    if let Some(cause) = &judgement.cause {
        let rest = summary(&Judgement { cause: None, ..judgement.clone() });
        return format!("{}: {rest}", printable(cause, EACH));
    }
    let mut groups = judgement.groups();
    if let [first, other] = &groups[..]
        && let (Outcome::Value(a), Outcome::Value(b)) = (&first[0].outcome, &other[0].outcome)
        && let [difference] = &judgement.differences(a, b, 1)[..]
    {
        let (a, b) = (part(difference.left, EACH), part(difference.right, EACH));
        let place =
            if difference.path.is_empty() { String::new() } else { path(difference) + ": " };
        return format!("{place}{a} from {}; {b} from {}", names(first), names(other));
    }
    if judgement.kind() > Some(Kind::Mismatch) {
        groups.retain(|group| group[0].outcome.fault().is_some());
    }
    // A rejection says more than the value that it is set against.
    groups.sort_by_key(|group| matches!(group[0].outcome, Outcome::Value(_)));
    let describe = |group: &Vec<&Report>| {
        let verb = if matches!(group[0].outcome, Outcome::Value(_)) { "gives " } else { "" };
        format!("{} {verb}{}", names(group), brief(&group[0].outcome, EACH * 2))
    };
    Vec::from_iter(groups.iter().map(describe)).join("; ")
}

/// The input, every side's outcome grouped by agreement, and where the values differ.
pub fn explain(input: &[u8], form: Form, judgement: &Judgement) -> String {
    let size = format!("{} byte{}", input.len(), if input.len() == 1 { "" } else { "s" });
    let (shown, hex) = (preview(input, form, judgement, SHOWN), spaced_hex(input, SHOWN));
    let mut lines = vec![format!("{BOLD}input{BOLD:#} ({size})"), format!("  {shown}")];
    if shown != hex && !input.is_empty() && input.len() <= 64 {
        lines.push(format!("  {hex}"));
    }
    lines.extend(outcomes(judgement));
    if let Some(breach) = &judgement.breach {
        lines.push(format!("{BOLD}breaks the law{BOLD:#} {}", printable(&breach.law, SHOWN)));
        let (detail, reason) = (Some(&*breach.detail), reason(&breach.judgement));
        let said = detail.into_iter().chain(reason).filter(|text| !text.is_empty());
        lines.extend(said.map(|text| format!("  {}", printable(text, SHOWN))));
        if reason.is_none() {
            lines.extend(outcomes(&breach.judgement));
        }
    }
    lines.join("\n")
}

fn outcomes(judgement: &Judgement) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(repaired) = &judgement.repaired {
        let rules = printable(judgement.rules.join(", "), SHOWN);
        lines.push(format!("{BOLD}still differs after its repair{BOLD:#} ({rules})"));
        lines.push(format!("  {}", printable(repaired, SHOWN)));
    }
    lines.extend(
        judgement.cause.iter().map(|it| format!("{BOLD}cause{BOLD:#} {}", printable(it, SHOWN))),
    );
    if let Some(reason) = &judgement.reason {
        lines.push(format!("{BOLD}inconclusive{BOLD:#}: {}", printable(reason, SHOWN)));
    }
    let groups = judgement.groups();
    let abstaining = judgement.reports.iter().filter(|it| !it.is_compared());
    let abstaining: Vec<_> = abstaining.collect();
    let width = judgement.reports.iter().map(|it| label(it).chars().count()).max().unwrap_or(0);
    if !judgement.reports.is_empty() {
        lines.push(format!("{BOLD}outcomes{BOLD:#}"));
    }
    for (index, group) in groups.iter().chain([&abstaining]).enumerate() {
        for (member, report) in group.iter().enumerate() {
            let style = match index {
                _ if !report.is_compared() => Style::new(),
                0 if report.outcome.fault().is_none() => FIRST,
                _ => OTHER,
            };
            let outcome = match &report.outcome {
                Outcome::Value(_) if member > 0 && report.outcome == group[0].outcome => {
                    "the same".to_owned()
                }
                outcome => brief(outcome, SHOWN),
            };
            lines.push(format!("  {style}{:width$}{style:#}  {outcome}", label(report)));
            if let Outcome::Crash { output, .. } = &report.outcome {
                lines
                    .extend(output.lines().map(|line| format!("    | {}", printable(line, SHOWN))));
            }
        }
    }
    let mut values = groups.iter().filter_map(|group| match &group[0].outcome {
        Outcome::Value(value) => Some((names(group), value)),
        _ => None,
    });
    if let Some(first) = values.next() {
        values.for_each(|other| lines.extend(difference(judgement, &first, &other)));
    }
    lines
}

/// Two parts for display. Long ones start a little before where they differ.
fn from_first_difference(left: Option<&Value>, right: Option<&Value>) -> (String, String) {
    const CONTEXT: usize = 40;
    let (left, right) = (part(left, usize::MAX), part(right, usize::MAX));
    let common = left.chars().zip(right.chars()).take_while(|(a, b)| a == b).count();
    let skip = if common > CONTEXT * 2 { common - CONTEXT } else { 0 };
    let cut = |text: String| {
        let rest = String::from_iter(text.chars().skip(skip).take(SHOWN + 1));
        format!("{}{}", if skip > 0 { "…" } else { "" }, printable(rest, SHOWN))
    };
    (cut(left), cut(right))
}

/// Where two named values differ, without colour.
pub(crate) fn value_difference(first: (&str, &Value), other: (&str, &Value)) -> String {
    let [first, other] = [first, other].map(|(name, value)| (printable(name, 80), value));
    let lines = difference(&Judgement::default(), &first, &other).join("\n");
    anstream::adapter::strip_str(&lines).to_string()
}

fn label(report: &Report) -> String {
    let note = if report.reference { " (reference)" } else { "" };
    let excuse = report.excused.as_ref().map_or(String::new(), |rule| format!(" (known: {rule})"));
    printable(format_args!("{}{note}{excuse}", report.side), 80)
}

fn difference(
    judgement: &Judgement,
    first: &(String, &Value),
    other: &(String, &Value),
) -> Vec<String> {
    let key = format!("{FIRST}- {}{FIRST:#}, {OTHER}+ {}{OTHER:#}", first.0, other.0);
    let mut lines = vec![format!("{BOLD}difference{BOLD:#} ({key})")];
    let differences = judgement.differences(first.1, other.1, SHOWN_DIFFERENCES + 1);
    if differences.is_empty() {
        lines.push(
            "  the values are not equal, but as much of their `Debug` output as is kept is"
                .to_owned(),
        );
    }
    for difference in differences.iter().take(SHOWN_DIFFERENCES) {
        if !difference.path.is_empty() {
            lines.push(format!("  at {}", path(difference)));
        }
        let (left, right) = from_first_difference(difference.left, difference.right);
        lines.push(format!("  {FIRST}- {left}{FIRST:#}"));
        lines.push(format!("  {OTHER}+ {right}{OTHER:#}"));
    }
    if differences.len() > SHOWN_DIFFERENCES {
        lines.push("  and more".to_owned());
    }
    lines
}
