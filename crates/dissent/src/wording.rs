//! The words of a message that the program wrote, as opposed to those that it made from the input.

use std::cell::RefCell;
use std::collections::HashMap;

/// How much of a message is looked at.
const MAX_LINES: usize = 20;
const MAX_LINE: usize = 400;
/// A word of this length is not among a program's constants by chance.
const LONG_WORD: usize = 6;
/// The cache of looked-up phrases starts again at this size.
const MAX_PHRASES: usize = 1 << 16;

/// The words of a message that are in a stretch of the program's constants. A stretch opens with
/// the first word, a long word or two words. However a message encodes its input, that is left out.
pub(crate) fn fixed_words(message: &str) -> Vec<String> {
    let mut fixed = Vec::new();
    for line in message.lines().take(MAX_LINES).map(mask) {
        let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let spans = words.map(|word| (word.as_ptr().addr() - line.as_ptr().addr(), word.len()));
        let spans: Vec<_> = spans.map(|(start, len)| start..start + len).collect();
        // Where the stretch of constant text that we are in began.
        let mut stretch = None;
        for (index, span) in spans.iter().enumerate() {
            let word = &line[span.clone()];
            let alone = word.len() >= LONG_WORD || index == 0;
            let opening =
                if alone { Some(span.end) } else { spans.get(index + 1).map(|next| next.end) };
            stretch = stretch.filter(|&start| is_constant(&line[start..span.end]));
            stretch =
                stretch.or_else(|| is_constant(&line[span.start..opening?]).then_some(span.start));
            // Shorter words say little, and are in many inputs by chance.
            if stretch.is_some() && word.len() > 2 && word.is_ascii() {
                fixed.push(word.to_owned());
            }
        }
    }
    fixed
}

/// The words of another program's message, whose constants are not at hand.
pub(crate) fn masked_words(message: &str) -> Vec<String> {
    let masked = Vec::from_iter(message.lines().take(MAX_LINES).map(mask)).join(" ");
    let words = masked.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 2);
    words.map(str::to_owned).collect()
}

fn is_constant(phrase: &str) -> bool {
    thread_local! {
        static KNOWN: RefCell<HashMap<String, bool>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() == MAX_PHRASES {
            known.clear();
        }
        *known.entry(phrase.to_owned()).or_insert_with(|| {
            #[cfg(dissent_engine)]
            return crate::process::image::has_constant(phrase.as_bytes());
            // Only an instrumented build groups, so a plain one need not look.
            #[cfg(not(dissent_engine))]
            true
        })
    })
}

/// Whether the input holds this word, in any case.
pub fn occurs_in(word: &str, input: &[u8]) -> bool {
    input.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

/// Replaces what a message may have copied from the input: numbers, quotations, lone characters.
pub fn mask(message: &str) -> String {
    let mut out = String::new();
    let mut rest = message;
    while let Some(first) = rest.chars().next().filter(|_| out.len() < MAX_LINE) {
        let after_space = out.is_empty() || out.ends_with(' ');
        let after = &rest[first.len_utf8()..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        // The last quote, because the quoted text may hold quotes itself.
        let quoted = ("'\"`".contains(first) && !out.ends_with(char::is_alphanumeric))
            .then(|| after.rfind(first))
            .flatten();
        let (masked, len) = match quoted {
            Some(end) => (true, end + 2),
            None if rest[..word].contains(|c: char| c.is_ascii_digit()) => (true, word),
            None if after_space && (after.is_empty() || after.starts_with([' ', ','])) => {
                (true, first.len_utf8())
            }
            None if first == '-' && after.starts_with(|c: char| c.is_ascii_digit()) => (true, 1),
            None => (!first.is_ascii_graphic() && first != ' ', word.max(first.len_utf8())),
        };
        if !masked {
            out.push_str(&rest[..len]);
        } else if out.ends_with("_.") {
            out.pop();
        } else if !out.ends_with('_') {
            out.push('_');
        }
        rest = &rest[len..];
    }
    out
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn masks_what_comes_from_the_input() {
        assert_eq!(mask("Invalid symbol 61, offset 0x1f."), "Invalid symbol _, offset _.");
        assert_eq!(mask("bad value -1.5 for u8"), "bad value _ for _");
        assert_eq!(mask("unknown field `a`b` here"), "unknown field _ here");
        assert_eq!(mask("Unexpected character: } at (1:12)"), "Unexpected character: _ at (_:_)");
        assert_eq!(mask("can't parse 'é'"), "can't parse _");
    }
}
