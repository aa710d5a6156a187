//! Four readers and writers of `sample.proto`: generated and runtime, of prost and of protobuf.

mod by_prost;
mod by_protobuf;
mod member;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use by_prost::{Prost, ProstReflect};
pub use by_protobuf::Protobuf;
pub use member::{Member, Message};
use prost_reflect::{DescriptorPool, MessageDescriptor};

static DESCRIPTOR: LazyLock<MessageDescriptor> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/sample.descriptors"));
    let pool = DescriptorPool::decode(&bytes[..]).expect("protox wrote it");
    pool.get_message_by_name("sample.Sample").expect("the schema has it")
});

static NAMES: LazyLock<BTreeMap<u32, String>> =
    LazyLock::new(|| DESCRIPTOR.fields().map(|it| (it.number(), it.name().to_owned())).collect());

/// A message, and what its library writes for it.
pub struct Read {
    pub message: Message,
    pub written: Vec<u8>,
}

pub trait Codec {
    fn read(&self, bytes: &[u8]) -> Result<Read, String>;
    /// Reads `count` messages that each have their length before them.
    fn read_delimited(&self, bytes: &[u8], count: usize) -> Vec<Option<Message>>;
}

/// Writers may order a map's entries as they like.
impl PartialEq for Read {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message
    }
}

impl std::fmt::Debug for Read {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message.fmt(f)
    }
}
