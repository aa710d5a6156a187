//! prost's generated code, and prost-reflect.

use std::collections::HashMap;

use prost::Message as _;
use prost_reflect::{DynamicMessage, ReflectMessage, Value};

use crate::{Codec, DESCRIPTOR, Member, Message, Read};

#[allow(clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/sample.rs"));
}
use generated::Sample;
use generated::sample::Choice;

pub struct Prost;
pub struct ProstReflect;

/// The type of a generated field.
trait Field {
    fn member(&self) -> Member;
}

macro_rules! fields {
    ($($($type:ty),* => |$it:ident| $member:expr;)*) => {$($(
        impl Field for $type {
            fn member(&self) -> Member {
                let $it = self;
                $member
            }
        }
    )*)*};
}

fields! {
    i32, i64, u32, u64 => |it| Member::Integer((*it).into());
    f32, f64 => |it| Member::float(*it);
    bool => |it| Member::Bool(*it);
    String => |it| Member::Text(it.clone());
    Vec<u8> => |it| Member::Bytes(it.clone());
    Sample => |it| Member::Message(of_generated(it));
    Vec<i32>, Vec<i64>, Vec<u32>, Vec<f64>, Vec<bool>, Vec<String>, Vec<Sample> =>
        |it| Member::List(it.iter().map(Field::member).collect());
    HashMap<String, i32>, HashMap<i32, Sample>, HashMap<bool, i32> =>
        |it| Member::map(it.iter().map(|(key, value)| (key.member(), value.member())));
}

/// The pattern names every field, so one that the schema gains does not compile until it is here.
fn of_generated(sample: &Sample) -> Message {
    macro_rules! message {
        ($($number:literal $name:ident)*) => {{
            let Sample { $($name,)* child, maybe, choice } = sample;
            let choice = choice.as_ref().map(|it| match it {
                Choice::ChosenInt(it) => (32, Some(it.member())),
                Choice::ChosenString(it) => (33, Some(it.member())),
                Choice::ChosenChild(it) => (34, Some(it.member())),
                Choice::ChosenColour(it) => (35, Some(it.member())),
            });
            let members = [
                $(($number, $name.member().unless_default()),)*
                (15, child.as_ref().map(|it| it.member())),
                (19, maybe.map(|it| it.member())),
            ];
            Message::new(members.into_iter().chain(choice), None)
        }};
    }
    message! {
        1 a_double 2 a_float 3 an_int32 4 an_int64 5 a_uint32 6 a_uint64 7 a_sint32 8 a_sint64
        9 a_fixed32 10 a_fixed64 11 a_bool 12 a_string 13 some_bytes 16 an_sfixed32 17 an_sfixed64
        18 colour 20 packed_ints 21 packed_sints 22 packed_fixed 23 packed_doubles 24 packed_bools
        25 packed_colours 26 unpacked 27 strings 28 children 29 by_name 30 by_number 31 by_bool
        536870911 far
    }
}

fn of_value(value: &Value) -> Member {
    match value {
        Value::Bool(it) => it.member(),
        Value::I32(it) | Value::EnumNumber(it) => it.member(),
        Value::I64(it) => it.member(),
        Value::U32(it) => it.member(),
        Value::U64(it) => it.member(),
        Value::F32(it) => it.member(),
        Value::F64(it) => it.member(),
        Value::String(it) => it.member(),
        Value::Bytes(it) => Member::Bytes(it.to_vec()),
        Value::Message(it) => Member::Message(of_dynamic(it)),
        Value::List(it) => Member::List(it.iter().map(of_value).collect()),
        Value::Map(it) => {
            Member::map(it.iter().map(|(key, it)| (of_value(&key.clone().into()), of_value(it))))
        }
    }
}

fn of_dynamic(message: &DynamicMessage) -> Message {
    let descriptor = message.descriptor();
    let members = descriptor.fields().map(|field| {
        let member = || of_value(&message.get_field(&field));
        let member = match field.supports_presence() {
            true => message.has_field(&field).then(member),
            false => member().unless_default(),
        };
        (field.number(), member)
    });
    Message::new(members, Some(message.unknown_fields().map(|it| it.number()).collect()))
}

impl Codec for Prost {
    fn read(&self, bytes: &[u8]) -> Result<Read, String> {
        let sample = Sample::decode(bytes).map_err(|error| error.to_string())?;
        Ok(Read { message: of_generated(&sample), written: sample.encode_to_vec() })
    }

    fn read_delimited(&self, mut bytes: &[u8], count: usize) -> Vec<Option<Message>> {
        let next = |_| Some(of_generated(&Sample::decode_length_delimited(&mut bytes).ok()?));
        (0..count).map(next).collect()
    }
}

impl Codec for ProstReflect {
    fn read(&self, bytes: &[u8]) -> Result<Read, String> {
        let it = DynamicMessage::decode(DESCRIPTOR.clone(), bytes).map_err(|it| it.to_string())?;
        Ok(Read { message: of_dynamic(&it), written: it.encode_to_vec() })
    }

    fn read_delimited(&self, mut bytes: &[u8], count: usize) -> Vec<Option<Message>> {
        let next = |_| {
            let mut it = DynamicMessage::new(DESCRIPTOR.clone());
            it.merge_length_delimited(&mut bytes).ok().map(|()| of_dynamic(&it))
        };
        (0..count).map(next).collect()
    }
}
