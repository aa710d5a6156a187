//! Reads `Debug` output into a [`Value`]. It never fails: anyone can implement `Debug`, so
//! what does not look like the standard builders' output is kept whole as `Value::Other`.

use super::{Item, Shape, Value};

/// Parts nested deeper than this stay text, which bounds the stack of everything that walks a tree.
const MAX_DEPTH: usize = 300;

pub(super) fn parse(text: &str) -> Value {
    let mut parser = Parser { text, at: 0 };
    match parser.value(0, false) {
        Some(value) if parser.at == text.len() => value,
        _ => Value::Other(text.to_owned()),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip_space(&mut self) {
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
    }

    /// Whether a value ends here. `in_key` makes a colon and a space end it too.
    fn at_end(&self, in_key: bool) -> bool {
        match self.rest() {
            [] | [b',' | b')' | b']' | b'}', ..] => true,
            [b':', b' ', ..] => in_key,
            _ => false,
        }
    }

    /// Steps over one byte or one quoted literal.
    fn advance(&mut self) {
        let rest = self.rest();
        self.at += match rest[0] {
            b'"' => string_len(rest),
            b'\'' => char_len(&self.text[self.at..]),
            _ => None,
        }
        .unwrap_or(1);
    }

    fn value(&mut self, depth: usize, in_key: bool) -> Option<Value> {
        self.skip_space();
        let start = self.at;
        while !self.at_end(in_key) && !b"([{".contains(&self.rest()[0]) {
            self.advance();
        }
        let head = self.text[start..self.at].trim_ascii_end();
        if self.at_end(in_key) {
            return Some(leaf(head));
        }
        if depth < MAX_DEPTH {
            let (shape, items) = self.items(depth + 1)?;
            self.skip_space();
            if self.at_end(in_key) {
                return Some(Value::Node { name: head.to_owned(), shape, items });
            }
        }
        let mut open = 0_usize;
        while open > 0 || !self.at_end(in_key) {
            match self.rest().first()? {
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open -= 1,
                _ => {}
            }
            self.advance();
        }
        Some(Value::Other(self.text[start..self.at].trim_ascii_end().to_owned()))
    }

    fn items(&mut self, depth: usize) -> Option<(Shape, Vec<Item>)> {
        let (shape, close) = match self.rest() {
            [b'(', ..] => (Shape::Tuple, b')'),
            [b'[', ..] => (Shape::List, b']'),
            // `debug_struct` pads its braces, and `debug_map` and `debug_set` do not.
            [b'{', b' ', ..] => (Shape::Struct, b'}'),
            _ => (Shape::Map, b'}'),
        };
        self.at += 1;
        let mut items = Vec::new();
        loop {
            self.skip_space();
            if *self.rest().first()? == close {
                self.at += 1;
                break;
            }
            if self.at_end(close == b'}') {
                return None;
            }
            let mut item = Item { key: None, value: self.value(depth, close == b'}')? };
            if self.rest().first() == Some(&b':') {
                self.at += 1;
                item = Item { key: Some(item.value), value: self.value(depth, false)? };
            }
            items.push(item);
            self.at += usize::from(self.rest().first() == Some(&b','));
        }
        if shape == Shape::Map {
            items.sort();
        }
        Some((shape, items))
    }
}

fn string_len(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += 1 + usize::from(text[at] == b'\\');
    }
    Some(at + 1)
}

/// The length of a `char` literal whose content could be taken for punctuation.
fn char_len(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'\'', b'\\', _, b'\'', ..] => Some(4),
        [b'\'', _, b'\'', ..] => Some(3),
        _ => {
            let digits = text.strip_prefix("'\\u{")?;
            let count = digits.bytes().take_while(u8::is_ascii_hexdigit).count();
            digits[count..].starts_with("}'").then_some(count + 6)
        }
    }
}

fn leaf(text: &str) -> Value {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    if let Some(text) = unquote(text) {
        Value::Text(text)
    } else if text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && text.parse::<f64>().is_ok()
    {
        Value::Number(text.to_owned())
    } else if text == "-inf" || text.starts_with(char::is_alphabetic) && text.chars().all(is_name) {
        Value::Word(text.to_owned())
    } else {
        Value::Other(text.to_owned())
    }
}

/// Undoes `str`'s `Debug`.
fn unquote(text: &str) -> Option<String> {
    let mut chars = text.strip_prefix('"')?.strip_suffix('"')?.chars();
    let mut out = String::new();
    while let Some(c) = chars.next() {
        out.push(match c {
            '"' => return None,
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                'u' => {
                    let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
                    chars = rest.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                }
                c @ ('\\' | '"' | '\'') => c,
                _ => return None,
            },
            c => c,
        });
    }
    Some(out)
}
