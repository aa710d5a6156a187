//! One finding in full, for `show` and `review`.

use dissent::Kind;
use dissent::internal::{Form, brief, explain, is_printable, preview, printable, summary};

use super::{BOLD, grouped};
use crate::against::shortened;
use crate::cli::Sanitizer;
use crate::store::{Finding, Status};
use crate::workspace::quoted;

const SHOWN_VARIANTS: usize = 8;
const WIDTH: usize = 200;

pub fn finding(label: &str, finding: &Finding) -> String {
    let (hits, plural) = (grouped(finding.hits), if finding.hits == 1 { "" } else { "s" });
    let (id, state, kind) = (&finding.id, finding.status.name(), finding.kind);
    let mut lines =
        vec![format!("{BOLD}{id}{BOLD:#}: {state} {kind} finding of {label}, {hits} hit{plural}")];
    if !finding.against.is_empty() {
        lines.push(format!(
            "The old build is of {}.",
            printable(shortened(&finding.against).join(" and "), WIDTH)
        ));
    }
    match &finding.status {
        Status::Known(case) => lines.push(format!("The case {} pins it.", printable(case, WIDTH))),
        Status::Fixed => lines.push("It no longer reproduces. This is what it did.".to_owned()),
        Status::Open if !finding.shrunk => {
            lines.push("The next run goes on shrinking it.".to_owned())
        }
        Status::Open => {}
    }
    format!("{}\n\n{}", lines.join("\n"), explanation(finding))
}

/// The command that judges a finding's input, before that file's name.
pub fn check_command(label: &str, finding: &Finding) -> String {
    let against = String::from_iter(
        shortened(&finding.against).iter().map(|it| format!(" --against {}", quoted(it))),
    );
    let sanitizer =
        Sanitizer::behind(&finding.example.judgement).map_or("", |_| " --sanitizer address");
    format!("cargo dissent check{sanitizer}{against} {}", quoted(label))
}

/// All but its heading.
pub fn explanation(finding: &Finding) -> String {
    let (example, insight) = (&finding.example, &finding.insight);
    let mut lines = vec![explain(&example.input, finding.form, &example.judgement)];
    let mut section = |title: &str, rows: Vec<String>| {
        if !rows.is_empty() {
            lines.push(format!("{BOLD}{title}{BOLD:#}"));
            lines.extend(rows.iter().map(|row| format!("  {row}")));
        }
    };
    let again = finding
        .again
        .iter()
        .flat_map(|again| &again.reports)
        .filter(|it| finding.sides.contains(&it.side));
    let again =
        again.map(|it| format!("{}  {}", printable(&it.side, WIDTH), brief(&it.outcome, WIDTH)));
    section("the same input another time", again.collect());
    let nearest = insight.nearest.iter().map(|nearest| {
        let outcome =
            nearest.judgement.groups().first().map(|group| brief(&group[0].outcome, WIDTH));
        format!(
            "{}  {}",
            preview(&nearest.input, finding.form, &nearest.judgement, WIDTH),
            outcome.unwrap_or_default()
        )
    });
    section("nearest input on which they agree", nearest.collect());
    section("bytes that matter", Vec::from_iter(pattern(finding)));
    let places = insight.lines.iter().flatten().map(|line| printable(line, WIDTH));
    section("lines that set it apart from agreeing inputs", places.collect());

    let variants = finding.variants.iter().take(SHOWN_VARIANTS);
    let inputs = Vec::from_iter(
        variants.clone().map(|it| preview(&it.input, finding.form, &it.judgement, 40)),
    );
    let width = inputs.iter().map(|input| input.chars().count()).max().unwrap_or(0);
    let rows = inputs
        .iter()
        .zip(variants)
        .map(|(input, it)| format!("{input:width$}  {}", summary(&it.judgement)));
    let more = finding.variants.len().checked_sub(SHOWN_VARIANTS).filter(|&more| more > 0);
    section(
        "variants",
        rows.chain(more.map(|more| format!("and {more} more in --json"))).collect(),
    );
    lines.join("\n")
}

/// The input with `??`, or `·` in text, for what can be anything.
pub fn pattern(finding: &Finding) -> Option<String> {
    let (input, wild) = (&finding.example.input, &finding.insight.wild);
    if finding.form == Form::Typed
        || finding.kind == Kind::Flaky
        || !finding.shrunk
        || input.is_empty()
    {
        return None;
    }
    Some(
        match str::from_utf8(input)
            .ok()
            .filter(|_| finding.form == Form::Text || is_printable(input))
        {
            Some(text) => {
                let masked =
                    text.char_indices().map(|(at, c)| if wild.contains(&at) { '·' } else { c });
                printable(format_args!("{:?}", String::from_iter(masked.take(WIDTH))), WIDTH)
            }
            None => {
                let byte = |(at, byte): (usize, &u8)| {
                    if wild.contains(&at) { "??".to_owned() } else { format!("{byte:02x}") }
                };
                printable(
                    Vec::from_iter(input.iter().take(WIDTH).enumerate().map(byte)).join(" "),
                    WIDTH,
                )
            }
        },
    )
}
