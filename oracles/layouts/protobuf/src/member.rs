//! A message member by member, whichever library read it.

use std::collections::BTreeMap;
use std::fmt;

use dissent::Partial;

#[derive(PartialEq)]
pub enum Member {
    Integer(i128),
    Bool(bool),
    /// The bits of an `f64`, so that NaN equals itself and the zeros differ.
    Float(u64),
    Text(String),
    Bytes(Vec<u8>),
    Message(Message),
    List(Vec<Member>),
    /// By the keys' `Debug` text.
    Map(BTreeMap<String, Member>),
}

#[derive(PartialEq)]
pub struct Message {
    members: BTreeMap<u32, (&'static str, Member)>,
    /// The numbers of its unknown fields, sorted, where the library keeps them.
    unknown: Partial<Vec<u32>>,
}

impl Member {
    pub fn float(float: impl Into<f64>) -> Self {
        Self::Float(float.into().to_bits())
    }

    pub fn map(entries: impl Iterator<Item = (Self, Self)>) -> Self {
        Self::Map(entries.map(|(key, value)| (format!("{key:?}"), value)).collect())
    }

    /// Nothing if it is the default, for a field that cannot tell that from being absent.
    pub fn unless_default(self) -> Option<Self> {
        let is_default = match &self {
            Self::Integer(0) | Self::Bool(false) | Self::Float(0) => true,
            Self::Text(text) => text.is_empty(),
            Self::Bytes(bytes) => bytes.is_empty(),
            Self::List(list) => list.is_empty(),
            Self::Map(map) => map.is_empty(),
            _ => false,
        };
        (!is_default).then_some(self)
    }
}

impl Message {
    pub fn new(
        members: impl IntoIterator<Item = (u32, Option<Member>)>,
        mut unknown: Option<Vec<u32>>,
    ) -> Self {
        unknown.iter_mut().for_each(|numbers| numbers.sort_unstable());
        let named = |(number, member): (u32, Option<Member>)| {
            member.map(|it| (number, (&*crate::NAMES[&number], it)))
        };
        Self { members: members.into_iter().filter_map(named).collect(), unknown: Partial(unknown) }
    }

    /// Whether a member at any depth passes the test, which gets its field's name too.
    pub fn any(&self, test: &dyn Fn(&str, &Member) -> bool) -> bool {
        fn within(name: &str, it: &Member, test: &dyn Fn(&str, &Member) -> bool) -> bool {
            test(name, it)
                || match it {
                    Member::Message(message) => message.any(test),
                    Member::List(all) => all.iter().any(|it| within(name, it, test)),
                    Member::Map(all) => all.values().any(|it| within(name, it, test)),
                    _ => false,
                }
        }
        self.members.values().any(|(name, it)| within(name, it, test))
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(it) => it.fmt(f),
            Self::Bool(it) => it.fmt(f),
            Self::Float(bits) => f64::from_bits(*bits).fmt(f),
            Self::Text(it) => it.fmt(f),
            Self::Bytes(it) => it.fmt(f),
            Self::Message(it) => it.fmt(f),
            Self::List(it) => it.fmt(f),
            Self::Map(it) => it.fmt(f),
        }
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut message = f.debug_struct("Sample");
        self.members.values().for_each(|(name, member)| _ = message.field(name, member));
        message.field("unknown", &self.unknown).finish()
    }
}
