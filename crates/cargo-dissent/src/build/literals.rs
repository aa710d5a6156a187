//! A dictionary from the code under test: the short string literals of its source files.
//!
//! Rust's strings have no terminator, so the binary alone does not say where one ends. The source
//! does, and the binary says which literals were really linked, leaving out those of tests.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use anyhow::Result;

use dissent::internal::protocol::{Blob, Literals};
use litrs::Literal;
use object::{Object, ObjectSection};
use proc_macro2::{TokenStream, TokenTree};

use super::Compiled;

/// The library and what it brings into every oracle.
const OWN_CRATES: [&str; 9] = [
    "dissent",
    "arbitrary",
    "libc",
    "memmap2",
    "postcard",
    "postcard_core",
    "serde",
    "serde_bytes",
    "serde_core",
];

/// The literals of an oracle's builds, remembered beside the last one's binary.
pub fn load(builds: &[&Compiled]) -> Result<Literals> {
    let cache = builds[builds.len() - 1].program.with_extension("literals");
    let built = builds.iter().map(|it| fs_err::metadata(&it.program)?.modified());
    let built = built.collect::<Result<Vec<_>, _>>()?;
    let cached = std::fs::read(&cache).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
    if let Some((_, literals)) =
        cached.filter(|(of, _): &(Vec<std::time::SystemTime>, _)| *of == built)
    {
        return Ok(literals);
    }
    // Each crate's literals, with one list for each of its releases.
    let mut crates = BTreeMap::<&str, Vec<Vec<Vec<u8>>>>::new();
    for build in builds {
        for artifact in build.artifacts.iter().filter(|it| !OWN_CRATES.contains(&&*it.target.name))
        {
            // Build scripts and macros are compiled into another folder.
            if artifact.filenames.iter().any(|output| output.starts_with(build.profile_folder())) {
                let mut found = Vec::new();
                for source in build
                    .sources(artifact)
                    .iter()
                    .filter(|it| it.extension().is_some_and(|it| it == "rs"))
                {
                    let text = std::fs::read_to_string(source).unwrap_or_default();
                    collect(text.parse().unwrap_or_default(), &mut found);
                }
                crates.entry(&artifact.target.name).or_default().push(found);
            }
        }
    }
    // Cargo lists them as they finish, and a seed must repeat a run.
    crates.values_mut().for_each(|releases| releases.sort());
    let mut seen = HashSet::new();
    let found: Vec<&Vec<u8>> =
        crates.values().flatten().flatten().filter(|it| seen.insert(*it)).collect();
    let (search, mut linked) = (AhoCorasick::new(&found)?, BTreeSet::new());
    for build in builds {
        let binary = fs_err::read(&build.program)?;
        let constants =
            object::File::parse(&*binary)?.section_by_name(".rodata").map(|it| it.data());
        let hits = search.find_overlapping_iter(constants.transpose()?.unwrap_or_default());
        linked.extend(hits.map(|hit| hit.pattern().as_usize()));
    }
    let all: Vec<Blob> = linked.into_iter().map(|index| found[index].clone().into()).collect();
    let changed: HashSet<&Vec<u8>> =
        crates.values().flat_map(|releases| changes(releases)).collect();
    let changed =
        all.iter().filter(|literal| changed.contains::<Vec<u8>>(literal)).cloned().collect();
    let literals = Literals { all, changed };
    crate::store::write_atomically(&cache, &postcard::to_vec(&(built, &literals))?)?;
    Ok(literals)
}

/// The literals that some of a crate's releases lack.
fn changes(releases: &[Vec<Vec<u8>>]) -> impl Iterator<Item = &Vec<u8>> {
    let sets: Vec<HashSet<&Vec<u8>>> = releases.iter().map(HashSet::from_iter).collect();
    releases.iter().flatten().filter(move |literal| sets.iter().any(|set| !set.contains(literal)))
}

fn collect(tokens: TokenStream, found: &mut Vec<Vec<u8>>) {
    for token in tokens {
        let literal = match token {
            TokenTree::Group(group) => {
                collect(group.stream(), found);
                continue;
            }
            TokenTree::Literal(literal) => literal.to_string(),
            TokenTree::Ident(_) | TokenTree::Punct(_) => continue,
        };
        let bytes = match Literal::parse(literal) {
            Ok(Literal::String(text)) => text.value().as_bytes().to_vec(),
            Ok(Literal::ByteString(bytes)) => bytes.value().to_vec(),
            _ => continue,
        };
        // Anything longer or wordier is a message.
        if (2..=32).contains(&bytes.len()) && bytes.iter().filter(|&&byte| byte == b' ').count() < 2
        {
            found.push(bytes);
        }
    }
}
