//! The long inputs that every engine starts from on a pair, where none would get to that length.

use fastrand::Rng;
use serde::Deserialize;

/// Each document ends with the first top-level element that takes it past its length.
const LENGTHS: [usize; 4] = [2 << 10, 3 << 10, 4 << 10, 6 << 10];
const WORDS: [&str; 8] = ["shelf", "book", "title", "note", "author", "page", "item", "price"];
const DEPTH: u32 = 3;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Seeds {
    /// Only elements, attributes and text, so that the rest of the syntax is left to be found.
    Xml,
}

impl Seeds {
    /// The same on every call.
    pub fn generate(self) -> Vec<String> {
        match self {
            Self::Xml => LENGTHS.map(document).into(),
        }
    }
}

fn document(length: usize) -> String {
    let mut rng = Rng::with_seed(length as u64);
    let mut text = String::from("<?xml version=\"1.0\"?>\n<library>\n");
    while text.len() < length {
        text += &element(&mut rng, DEPTH);
    }
    text + "</library>\n"
}

fn element(rng: &mut Rng, depth: u32) -> String {
    let word = |rng: &mut Rng| WORDS[rng.usize(..WORDS.len())];
    let (name, attribute, value) = (word(rng), word(rng), rng.u16(..));
    let content: String = (0..rng.u8(1..4))
        .map(|_| match depth {
            1.. if rng.bool() => element(rng, depth - 1),
            _ => format!("{} {} ", word(rng), word(rng)),
        })
        .collect();
    format!("<{name} {attribute}=\"{value}\">{content}</{name}>\n")
}

#[cfg(test)]
mod tests {
    use crate::contest::Contest;
    use crate::subject::Subject;

    #[test]
    fn seeds_repeat_and_are_long_but_within_their_pairs_limit() {
        for subject in Subject::load_all(Contest::Pairs).unwrap() {
            assert_eq!(subject.seeds(), subject.seeds());
            let lengths = 2048..=subject.max_len().unwrap();
            assert!(subject.seeds().iter().all(|seed| lengths.contains(&seed.len())));
        }
    }
}
