//! JSON on one line, with `NaN`, `Infinity` and `-Infinity` as Python writes them.
//!
//! Not serde_json: it has no such numbers, and the feature that makes its floats exact would
//! change it for the users who test it. The json5 crate reads them all, but writes what no JSON
//! parser reads, so the writer is here.

use std::fmt::{self, Write};

use serde::de::value::Error;
use serde::ser::{self, Serialize, Serializer};

/// In a typed input, what follows this is JSON.
pub const JSON_MARK: &[u8] = b"\xff\x00json\x00\xff";

/// The text after that mark. It compares byte by byte, or the engine would learn the mark.
#[inline(never)]
pub(crate) fn marked(input: &[u8]) -> Option<&str> {
    let (start, rest) = input.split_at_checked(JSON_MARK.len())?;
    let same = start.iter().zip(JSON_MARK).all(|(a, b)| std::hint::black_box(a) == b);
    str::from_utf8(same.then_some(rest)?).ok()
}

pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            // Some languages end a line at the last three.
            '\0'..' ' | '\u{85}' | '\u{2028}' | '\u{2029}' => {
                write!(out, "\\u{:04x}", u32::from(c)).expect("writing to a string");
            }
            _ => out.push(c),
        }
    }
    out + "\""
}

/// # Panics
/// If the value refuses to be written.
pub(crate) fn written(value: &impl Serialize) -> String {
    let mut out = String::new();
    match value.serialize(Writer(&mut out)) {
        Ok(()) => out,
        Err(error) => panic!("the input cannot be written as JSON: {error}"),
    }
}

type Done = Result<(), Error>;

/// Lays values out as serde_json does.
struct Writer<'a>(&'a mut String);

/// An open array or object, and the brackets that end it.
struct Parts<'a>(&'a mut String, &'static str);

impl<'a> Writer<'a> {
    fn put(self, text: impl fmt::Display) -> Done {
        write!(self.0, "{text}").map_err(ser::Error::custom)
    }

    fn open(self, start: &str, end: &'static str) -> Result<Parts<'a>, Error> {
        self.0.push_str(start);
        Ok(Parts(self.0, end))
    }
}

impl Parts<'_> {
    fn item(&mut self, value: &(impl Serialize + ?Sized)) -> Done {
        value.serialize(Writer(self.0)).map(|()| self.0.push(','))
    }

    /// A key that is not a string becomes one.
    fn key(&mut self, key: &(impl Serialize + ?Sized)) -> Done {
        let mut text = String::new();
        key.serialize(Writer(&mut text))?;
        self.0.extend([&if text.starts_with('"') { text } else { quoted(&text) }, ":"]);
        Ok(())
    }

    fn close(self) -> Done {
        self.0.truncate(self.0.strip_suffix(',').unwrap_or(self.0).len());
        Writer(self.0).put(self.1)
    }
}

/// Methods that write their one argument as an expression gives it.
macro_rules! simple {
    ($($($method:ident $type:ty),* => |$value:pat_param| $text:expr;)*) => {
        $($(fn $method(self, $value: $type) -> Done { self.put($text) })*)*
    };
}

type Name = &'static str;

impl<'a> Serializer for Writer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    simple! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64,
        serialize_i128 i128, serialize_u128 u128, serialize_bool bool => |value| value;
        serialize_f64 f64 => |value| format!("{value:?}").replace("inf", "Infinity");
        serialize_char char => |letter| quoted(&letter.to_string());
        serialize_str &str => |text| quoted(text);
        serialize_bytes &[u8] => |bytes| format_args!("{bytes:?}");
        serialize_unit_struct Name => |_| "null";
    }

    fn serialize_f32(self, value: f32) -> Done {
        self.serialize_f64(value.into())
    }

    fn serialize_none(self) -> Done {
        self.put("null")
    }

    fn serialize_unit(self) -> Done {
        self.put("null")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Done {
        self.put(quoted(variant))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Done {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        self.open("[", "]")
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, Error> {
        self.open("[", "]")
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Parts<'a>, Error> {
        self.open("[", "]")
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Parts<'a>, Error> {
        self.open(&format!("{{{}:[", quoted(variant)), "]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'a>, Error> {
        self.open("{", "}")
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Parts<'a>, Error> {
        self.open("{", "}")
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Parts<'a>, Error> {
        self.open(&format!("{{{}:{{", quoted(variant)), "}}")
    }
}

/// Implements each trait's methods, which take a value and perhaps a field's name, by one of ours.
macro_rules! parts {
    ($($trait:ident { $($method:ident($($field:ident)?) => $ours:ident),* })*) => {$(
        impl ser::$trait for Parts<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Done {
                $(self.key($field)?;)?
                self.$ours(value)
            })*

            fn end(self) -> Done {
                self.close()
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() => item }
    SerializeTuple { serialize_element() => item }
    SerializeTupleStruct { serialize_field() => item }
    SerializeTupleVariant { serialize_field() => item }
    SerializeMap { serialize_key() => key, serialize_value() => item }
    SerializeStruct { serialize_field(name) => item }
    SerializeStructVariant { serialize_field(name) => item }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use arbitrary::{Arbitrary, Unstructured};

    use super::*;
    use crate::engine::rng::Rng;

    #[derive(Arbitrary, Debug, serde::Serialize, serde::Deserialize)]
    enum Any {
        Unit,
        Numbers(f32, f64, i128, u64),
        Text(String),
        Named { letter: char, maybe: Option<bool> },
        List(Vec<Any>),
        Map(BTreeMap<i8, Any>),
    }

    #[test]
    fn any_value_is_one_line_that_reads_back() {
        let mut rng = Rng::new(9);
        for _ in 0..3000 {
            let bytes = Vec::from_iter(
                (0..rng.below(200)).map(|_| [rng.next() as u8, 0xff, 0x7f][rng.length(3) - 1]),
            );
            let value = Any::arbitrary_take_rest(Unstructured::new(&bytes)).unwrap();
            let line = written(&value);
            assert!(!line.contains(['\n', '\r']));
            assert_eq!(
                format!("{:?}", json5::from_str::<Any>(&line).unwrap()),
                format!("{value:?}")
            );
        }
        let value = Any::List(vec![Any::Unit, Any::Numbers(1.0, f64::NEG_INFINITY, -1, 2)]);
        assert_eq!(written(&value), r#"{"List":["Unit",{"Numbers":[1.0,-Infinity,-1,2]}]}"#);
    }
}
