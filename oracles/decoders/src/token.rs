//! The parts of an instruction's text.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Token<'a> {
    Word(&'a str),
    Number(i64),
    Real(f64),
    /// One of [`MARKS`]. No other punctuation has a meaning that all libraries give it.
    Mark(u8),
}

/// `$` is the instruction's own address.
const MARKS: &[u8] = b",[]!^*-:$";

fn number(text: &str) -> Option<Token<'static>> {
    let whole = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    whole.map(|it| Token::Number(it as i64)).ok().or_else(|| text.parse().map(Token::Real).ok())
}

/// Appends the tokens of a text. A `$` before a name is dropped.
pub fn split<'a>(text: &'a str, tokens: &mut Vec<Token<'a>>) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_part = |at: usize| {
        bytes.get(at).is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_' || it == b'.')
    };
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        if !is_part(start) {
            if MARKS.contains(&first) && !(first == b'$' && is_part(at)) {
                tokens.push(Token::Mark(first));
            }
            continue;
        }
        let is_exponent = |at: usize| {
            matches!(bytes[at - 1..], [b'e', b'+' | b'-', ..]) && text[start..at].contains('.')
        };
        while is_part(at) || first.is_ascii_digit() && is_exponent(at) {
            at += 1;
        }
        let part = &text[start..at];
        let token = first.is_ascii_digit().then(|| number(part)).flatten();
        let is_negated = token.is_some() && tokens.pop_if(|it| *it == Token::Mark(b'-')).is_some();
        tokens.push(match token {
            Some(Token::Number(it)) if is_negated => Token::Number(it.wrapping_neg()),
            Some(Token::Real(it)) if is_negated => Token::Real(-it),
            token => token.unwrap_or(Token::Word(part)),
        });
    }
}

/// Empty operands are left out.
pub fn join(tokens: &[Token]) -> String {
    let (mut text, mut comma, mut space) = (String::with_capacity(48), false, false);
    for &token in tokens {
        if token == Token::Mark(b',') {
            comma = !text.is_empty();
            continue;
        }
        let is_mark = matches!(token, Token::Mark(_));
        if std::mem::take(&mut comma) && token != Token::Mark(b']') {
            text.push_str(", ");
        } else if space && !is_mark {
            text.push(' ');
        }
        space = !is_mark;
        match token {
            Token::Word(word) => text.push_str(word),
            Token::Mark(mark) => text.push(mark.into()),
            Token::Real(real) => _ = write!(text, "{real:?}"),
            Token::Number(number) => push_number(&mut text, number),
        }
    }
    text
}

/// By hand, since `format!` here would take as long as a decoder does.
fn push_number(text: &mut String, number: i64) {
    let size = number.unsigned_abs();
    text.push_str(["", "0x", "-", "-0x"][usize::from(number < 0) * 2 + usize::from(size > 9)]);
    let digits = (0..=size.checked_ilog2().unwrap_or(0) / 4).rev();
    text.extend(digits.map(|at| char::from(b"0123456789abcdef"[(size >> (at * 4)) as usize & 15])));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str) -> String {
        let mut tokens = Vec::new();
        split(text, &mut tokens);
        join(&tokens)
    }

    #[test]
    fn only_what_has_a_meaning_is_left() {
        assert_eq!(plain("{ v4.b,$t0 }, [x22 , #-96]!, - r7"), "v4.b, t0, [x22, -0x60]!, -r7");
        assert_eq!(plain("#-1.25000e+00, 0x1e-3, 1to8,, $+4"), "-1.25, 0x1e -3, 1to8, $4");
    }

    #[test]
    fn a_number_reads_the_same_in_either_base() {
        let mut rng = fastrand::Rng::with_seed(1);
        for number in (0..2000).map(|_| rng.i64(..) >> rng.u32(..64)).chain([i64::MIN]) {
            let (text, mut tokens) = (plain(&number.to_string()), Vec::new());
            split(&text, &mut tokens);
            assert_eq!(
                (tokens, plain(&format!("{number:#x}"))),
                (vec![Token::Number(number)], text.clone())
            );
        }
    }
}
