//! protobuf's generated code, and its dynamic messages.

use protobuf::reflect::{FileDescriptor, MessageDescriptor, ReflectFieldRef, ReflectValueRef};
use protobuf::{CodedInputStream, MessageDyn, MessageFull};

use crate::{Codec, DESCRIPTOR, Member, Message, Read};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/protobuf/mod.rs"));
}

pub struct Protobuf(MessageDescriptor);

impl Protobuf {
    pub fn generated() -> Self {
        Self(generated::sample::Sample::descriptor())
    }

    pub fn dynamic() -> Self {
        let schema = generated::sample::file_descriptor().proto().clone();
        let file = FileDescriptor::new_dynamic(schema, &[]).expect("the schema is sound");
        Self(file.message_by_package_relative_name("Sample").expect("the schema has it"))
    }

    pub fn read_stream(&self, mut stream: CodedInputStream) -> Result<Read, String> {
        let mut it = self.0.new_instance();
        let merged = it.merge_from_dyn(&mut stream).and_then(|()| stream.check_eof());
        merged.map_err(|error| error.to_string())?;
        let written = it.write_to_bytes_dyn().expect("it cannot write what it has read");
        Ok(Read { message: of_message(&*it), written })
    }
}

fn of_value(value: ReflectValueRef) -> Member {
    match value {
        ReflectValueRef::U32(it) => Member::Integer(it.into()),
        ReflectValueRef::U64(it) => Member::Integer(it.into()),
        ReflectValueRef::I32(it) | ReflectValueRef::Enum(_, it) => Member::Integer(it.into()),
        ReflectValueRef::I64(it) => Member::Integer(it.into()),
        ReflectValueRef::F32(it) => Member::float(it),
        ReflectValueRef::F64(it) => Member::float(it),
        ReflectValueRef::Bool(it) => Member::Bool(it),
        ReflectValueRef::String(it) => Member::Text(it.to_owned()),
        ReflectValueRef::Bytes(it) => Member::Bytes(it.to_vec()),
        ReflectValueRef::Message(it) => Member::Message(of_message(&*it)),
    }
}

fn of_message(message: &dyn MessageDyn) -> Message {
    let descriptor = message.descriptor_dyn();
    let members = descriptor.fields().map(|field| {
        let member = match field.get_reflect(message) {
            ReflectFieldRef::Optional(it) => it.value().map(of_value),
            ReflectFieldRef::Repeated(it) => {
                Some(Member::List(it.into_iter().map(of_value).collect()))
            }
            ReflectFieldRef::Map(it) => {
                Some(Member::map((&it).into_iter().map(|(key, it)| (of_value(key), of_value(it)))))
            }
        };
        let number = field.number() as u32;
        let has_presence = || DESCRIPTOR.get_field(number).is_some_and(|it| it.supports_presence());
        (number, member.and_then(|it| if has_presence() { Some(it) } else { it.unless_default() }))
    });
    Message::new(members, Some(message.unknown_fields_dyn().iter().map(|it| it.0).collect()))
}

impl Codec for Protobuf {
    fn read(&self, bytes: &[u8]) -> Result<Read, String> {
        self.read_stream(CodedInputStream::from_bytes(bytes))
    }

    fn read_delimited(&self, bytes: &[u8], count: usize) -> Vec<Option<Message>> {
        let mut stream = CodedInputStream::from_bytes(bytes);
        (0..count).map(|_| Some(of_message(&*stream.read_message_dyn(&self.0).ok()?))).collect()
    }
}
