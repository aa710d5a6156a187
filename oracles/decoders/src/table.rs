//! The files in `tables/`: exact lists of the words of one architecture.
//!
//! A line `[NAME]` starts a list, `#` starts a comment, and `a{b,c}` stands for `ab ac`.
//!
//! | list | its words |
//! |---|---|
//! | `spelling` | `a=b`: `a` is read as `b` |
//! | `alias` | `a=b`: two mnemonics for one encoding, whose operands then differ |
//! | `silent` | are dropped from the operands |
//! | `prefix` | are dropped before the mnemonic |
//! | `implicit` | are mnemonics whose operands are not compared |
//! | any other | are for the oracle to ask about |

use std::cell::RefCell;

use rustc_hash::FxHashMap;

/// What a table says of one word.
#[derive(Default)]
pub struct Entry {
    /// As it is compared.
    pub word: &'static str,
    pub aliases: Vec<&'static str>,
    /// The lists that have it, one bit each.
    pub lists: u64,
}

pub struct Table {
    names: Vec<&'static str>,
    entries: RefCell<FxHashMap<&'static str, &'static Entry>>,
}

pub const SILENT: u64 = 1;
pub const IMPLICIT: u64 = 2;
pub const PREFIX: u64 = 4;

fn expand(pattern: &str) -> Vec<&'static str> {
    let Some((before, rest)) = pattern.split_once('{') else {
        return vec![pattern.to_owned().leak()];
    };
    let (choices, after) = rest.split_once('}').expect("a brace in a table is not closed");
    choices.split(',').flat_map(|it| expand(&[before, it, after].concat())).collect()
}

/// The words of the two sides pair up in order, unless one side has only one.
fn pairs(item: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let (left, right) = item.split_once('=').unwrap_or_else(|| panic!("`{item}` needs an `=`"));
    let (left, right) = (expand(left), expand(right));
    assert!(left.len() == right.len() || left.len().min(right.len()) == 1, "`{item}` is uneven");
    (0..left.len().max(right.len())).map(move |at| (left[at % left.len()], right[at % right.len()]))
}

impl Table {
    pub fn parse(text: &'static str) -> Self {
        let (mut names, mut list) = (vec!["silent", "implicit", "prefix"], "");
        let (mut entries, mut spellings) = (FxHashMap::<_, Entry>::default(), Vec::new());
        for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()) {
            if let Some(name) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                list = name;
                names.extend((!names.contains(&name)).then_some(name));
                continue;
            }
            for item in line.split_whitespace() {
                let bit = 1 << names.iter().position(|it| *it == list).expect("a list has a name");
                match list {
                    "spelling" => spellings.extend(pairs(item)),
                    "alias" => {
                        pairs(item).flat_map(|(a, b)| [(a, b), (b, a)]).for_each(|(a, b)| {
                            entries.entry(a).or_default().aliases.push(b);
                        })
                    }
                    _ => expand(item)
                        .iter()
                        .for_each(|it| entries.entry(*it).or_default().lists |= bit),
                }
            }
        }
        let leak = |(word, entry)| (word, &*Box::leak(Box::new(Entry { word, ..entry })));
        let this = Self { names, entries: RefCell::new(entries.into_iter().map(leak).collect()) };
        for (word, meant) in spellings {
            let meant = this.entry(meant);
            let earlier = this.entries.borrow_mut().insert(word, meant);
            assert!(earlier.is_none(), "`{word}` is respelled, and so must be nowhere else");
        }
        this
    }

    /// Every word that a decoder prints gets an entry, of which there are some thousands.
    pub fn entry(&self, word: &str) -> &'static Entry {
        let known = self.entries.borrow().get(word).copied();
        known.unwrap_or_else(|| {
            let word: &'static str = word.to_owned().leak();
            let lower = word.to_lowercase();
            let entry = match lower == word {
                true => Box::leak(Box::new(Entry { word, ..Entry::default() })),
                false => self.entry(&lower),
            };
            self.entries.borrow_mut().insert(word, entry);
            entry
        })
    }

    /// The bit of a list.
    pub fn list(&self, name: &str) -> u64 {
        1 << self.names.iter().position(|it| *it == name).unwrap_or_else(|| panic!("no [{name}]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_expand_and_pair_up() {
        let table =
            Table::parse("[spelling]\n{j,set}z={j,set}e # why\n[alias]\nmov={or,add}\n[x]\nje");
        assert_eq!(["jz", "SETZ", "ja"].map(|it| table.entry(it).word), ["je", "sete", "ja"]);
        assert_eq!(
            [&table.entry("mov").aliases[..], &table.entry("or").aliases].concat(),
            ["or", "add", "mov"]
        );
        assert_eq!(["jz", "setz"].map(|it| table.entry(it).lists), [table.list("x"), 0]);
    }
}
