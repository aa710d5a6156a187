//! Sorts a program's answers into a few classes, which is all the guidance that it gives.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::side::{self, Answer, Class, Reply};
use crate::wording::mask;

/// Messages can echo their input in ways that no mask sees, and each class keeps inputs.
const MAX_MESSAGES: usize = 256;
/// How much of a value or a message is looked at.
const LOOKED_AT: usize = 256;

#[derive(Default)]
pub(super) struct Shapes {
    messages: Vec<u64>,
}

impl Shapes {
    /// The reply for an answer that a function made from what a program said.
    pub fn reply<T>(&mut self, answer: &impl Answer<T>) -> Reply {
        match answer.result() {
            Some(Err(error)) => (Class::Error, self.message(&error.to_string())),
            _ => side::reply(answer),
        }
    }

    /// By the kinds of character in it and the order of its length.
    pub fn value(text: &[u8]) -> u32 {
        let kind = |byte: &u8| match byte {
            b'0'..=b'9' => 1,
            b'a'..=b'z' | b'A'..=b'Z' => 2,
            b'-' => 4,
            b'.' => 8,
            b'[' | b'(' => 16,
            b'{' | b'<' => 32,
            b'\\' | 0x80.. => 64,
            _ => 0,
        };
        let text = &text[..text.len().min(LOOKED_AT)];
        text.iter().map(kind).fold((text.len() + 1).ilog2() << 7, |all, kind| all | kind)
    }

    /// By its words.
    pub fn message(&mut self, text: &str) -> u32 {
        let masked = mask(&text[..text.floor_char_boundary(LOOKED_AT)]);
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(masked);
        let known = self.messages.iter().position(|&known| known == hash);
        if known.is_none() && self.messages.len() < MAX_MESSAGES {
            self.messages.push(hash);
            return self.messages.len() as u32;
        }
        known.map_or(0, |index| index as u32 + 1)
    }
}
