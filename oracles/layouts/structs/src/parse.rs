//! Reads a target's name and a record in C. It refuses what the standard does.

use std::collections::HashMap;

use repc::layout::{Annotation, BuiltinType as B};

use crate::{Declaration, Field, Kind, MAX_SCALARS, Record, TARGETS};

/// How each may be written, the first for the compilers, and its most bits as a bit-field. The
/// longer of two names comes first.
const SCALARS: [(&[&str], B, u64); 14] = [
    (&["_Bool"], B::Bool, 1),
    (&["char"], B::Char, 8),
    (&["signed char", "int8_t"], B::SignedChar, 8),
    (&["unsigned char", "uint8_t"], B::UnsignedChar, 8),
    (&["short", "int16_t"], B::Short, 16),
    (&["unsigned short", "uint16_t"], B::UnsignedShort, 16),
    (&["int", "int32_t"], B::Int, 32),
    (&["long long", "int64_t"], B::LongLong, 64),
    (&["unsigned long long", "uint64_t"], B::UnsignedLongLong, 64),
    (&["long"], B::Long, 64),
    (&["unsigned", "uint32_t"], B::UnsignedInt, 32),
    (&["float"], B::Float, 0),
    (&["double"], B::Double, 0),
    (&["void *"], B::Pointer, 0),
];
const MAX_DEPTH: usize = 8;
const MAX_ALIGN: u64 = 64;

struct Parser<'a> {
    rest: &'a str,
    long: u64,
    /// The records that have a tag, with how many scalars each has.
    tagged: HashMap<&'a str, (Record, u64)>,
}

fn is_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Declaration {
    /// The last record is the one that is laid out.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser { rest: text, long: 0, tagged: HashMap::new() };
        let target = TARGETS.iter().position(|it| parser.take(it.0))?;
        parser.long = TARGETS[target].3;
        let pack = match parser.take("# pragma pack (") {
            true => Some(parser.power_of_two(16)?),
            false => None,
        };
        loop {
            let record = parser.record(0)?.0;
            parser.take(";");
            if parser.rest.trim_start().is_empty() {
                return Some(Self { target, pack, record });
            }
        }
    }
}

impl<'a> Parser<'a> {
    /// Takes all of these tokens, or none.
    fn take(&mut self, tokens: &str) -> bool {
        let rest = tokens.split(' ').try_fold(self.rest, |rest, token| {
            let rest = rest.trim_start().strip_prefix(token)?;
            (!token.ends_with(is_part) || !rest.starts_with(is_part)).then_some(rest)
        });
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn need(&mut self, tokens: &str) -> Option<()> {
        self.take(tokens).then_some(())
    }

    fn word(&mut self) -> Option<&'a str> {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(is_part);
        Some(&start[..start.len() - self.rest.len()]).filter(|it| !it.is_empty())
    }

    fn number(&mut self) -> Option<u64> {
        let word = self.word()?;
        word.strip_prefix("0x").map_or(word.parse(), |it| u64::from_str_radix(it, 16)).ok()
    }

    /// And the bracket after it.
    fn power_of_two(&mut self, most: u64) -> Option<u64> {
        self.number().filter(|it| it.is_power_of_two() && *it <= most && self.take(")"))
    }

    fn attributes(&mut self) -> Option<Vec<Annotation>> {
        let mut all = Vec::new();
        while self.take("__attribute__ ( (") {
            all.push(match self.take("aligned (") {
                true => Annotation::Align(Some(self.power_of_two(MAX_ALIGN)? * 8)),
                false => self.need("packed").map(|()| Annotation::AttrPacked)?,
            });
            self.need(") )")?;
        }
        Some(all)
    }

    /// Also gives how many scalars it has, with those that have no name.
    fn record(&mut self, depth: usize) -> Option<(Record, u64)> {
        let is_union = self.take("union");
        (depth < MAX_DEPTH && (is_union || self.take("struct"))).then_some(())?;
        let (attributes, tag) = (self.attributes()?, self.word());
        if !self.take("{") {
            return self.tagged.get(tag?).cloned();
        }
        let (mut fields, mut scalars) = (Vec::new(), 0);
        while !self.take("}") {
            let (field, count) = self.field(depth)?;
            scalars = Some(scalars + count).filter(|it| *it <= MAX_SCALARS as u64)?;
            fields.push(field);
        }
        fields.iter().find(|it| it.name.is_some())?;
        let record = (Record { is_union, attributes, fields }, scalars);
        self.tagged.extend(tag.map(|tag| (tag, record.clone())));
        Some(record)
    }

    fn field(&mut self, depth: usize) -> Option<(Field, u64)> {
        let scalar = SCALARS.iter().find(|it| it.0.iter().any(|name| self.take(name)));
        let (kind, most_bits, mut count) = match scalar {
            Some(&(names, B::Long, _)) => (Kind::Scalar(B::Long, names[0]), self.long, 1),
            Some(&(names, builtin, bits)) => (Kind::Scalar(builtin, names[0]), bits, 1),
            None if self.take("enum {") => {
                let value = self.word().and(self.need("=")).and(self.number())?;
                self.need("}")?;
                (Kind::Enum(i32::try_from(value).ok()?.into()), 32, 1)
            }
            None => self.record(depth + 1).map(|(it, count)| (Kind::Record(it), 0, count))?,
        };
        let (name, mut lengths) = (self.word().map(str::to_owned), Vec::new());
        name.iter().all(|it| !it.starts_with(char::is_numeric)).then_some(())?;
        while self.take("[") {
            lengths.push(self.number().filter(|it| (1..=MAX_SCALARS as u64).contains(it))?);
            count = Some(count * lengths.last()?).filter(|it| *it <= MAX_SCALARS as u64)?;
            self.need("]")?;
        }
        let bits = if self.take(":") { Some(self.number()?) } else { None };
        let is_valid = match bits {
            Some(bits) => (name.iter().len() as u64..=most_bits).contains(&bits) && most_bits > 0,
            None => name.is_some(),
        };
        let attributes = self.attributes()?;
        (is_valid && (bits.is_none() || lengths.is_empty()) && self.take(";")).then_some(())?;
        Some((Field { name, kind, lengths, bits, attributes }, count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_are_found_through_tags_and_arrays() {
        let text = "i686 struct in { long a:3; int :0; }; union { struct in b[2]; void *c[1][2]; }";
        let scalars = Declaration::parse(text).unwrap().record.scalars();
        let paths = Vec::from_iter(scalars.iter().map(|it| &*it.written));
        assert_eq!(paths, ["b[0].a", "b[1].a", "c[0][0]", "c[0][1]"]);
    }

    #[test]
    fn what_no_compiler_takes_is_refused() {
        for field in ["long a:33", "int a:0", "float a:1", "int :3", "int a[2]:1", "int", "inta"] {
            assert!(
                Declaration::parse(&format!("i686 struct {{ {field}; }}")).is_none(),
                "{field}"
            );
        }
    }
}
