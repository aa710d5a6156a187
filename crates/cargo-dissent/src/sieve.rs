//! Sweeps of a whole corpus: which inputs it needs, and how its sides agree on it.

use std::collections::HashSet;

use anyhow::Result;
use dissent::internal::protocol::Sieve;
use dissent::internal::{Session, signature};
use serde::{Deserialize, Serialize};

use crate::exit::broken;
use crate::store::Store;

/// The most inputs that a matrix is of, and the most where a side is a program.
const MATRIX_INPUTS: [usize; 2] = [20_000, 1000];

/// For each pair of sides: on how many inputs both were compared, and on how many they agreed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Matrix {
    pub sides: Vec<String>,
    pub pairs: Vec<Vec<(u64, u64)>>,
}

pub fn matrix(session: &mut Session, inputs: &[Vec<u8>]) -> Result<Matrix> {
    let sides = session.description.sides.clone();
    let most = MATRIX_INPUTS[usize::from(!session.description.programs.is_empty())];
    let sample = Vec::from_iter(inputs.iter().step_by(inputs.len().div_ceil(most).max(1)));
    let mut pairs = vec![vec![(0, 0); sides.len()]; sides.len()];
    let swept = session.sweep(&sample, Sieve::Off, |_, swept| {
        let groups =
            || swept.groups.iter().enumerate().filter_map(|(side, it)| Some((side, (*it)?)));
        for ((a, ours), (b, theirs)) in groups().flat_map(|a| groups().map(move |b| (a, b))) {
            pairs[a][b] = (pairs[a][b].0 + 1, pairs[a][b].1 + u64::from(ours == theirs));
        }
    });
    swept.map(|()| Matrix { sides, pairs }).map_err(broken)
}

/// Drops what adds nothing from the working corpus, and returns its size before and after.
pub fn minimize(session: &mut Session, store: &Store) -> Result<(usize, usize)> {
    let before = store.corpus()?;
    let kept = sift(session, &[], before.inputs.iter().collect(), Sieve::Features)?;
    store.add_pack(kept.iter().copied(), &before.packs)?;
    Ok((before.inputs.len(), kept.len()))
}

/// The inputs that add something to `baseline` and to each other. A second pass, backwards, drops
/// early ones that later ones cover.
pub fn sift<'a>(
    session: &mut Session,
    baseline: &[Vec<u8>],
    mut inputs: Vec<&'a Vec<u8>>,
    sieve: Sieve,
) -> Result<Vec<&'a Vec<u8>>> {
    for _ in 0..2 {
        session.forget();
        session.sweep(baseline, sieve, |_, _| {}).map_err(broken)?;
        let (mut kept, mut signatures) = (Vec::new(), HashSet::new());
        let swept = session.sweep(&inputs, sieve, |index, swept| {
            // Imported inputs may not have been triaged yet, so each way to disagree keeps one.
            let disagreement = swept.judgement.filter(|_| sieve == Sieve::Features);
            if disagreement.is_some_and(|it| signatures.insert(signature(&it, inputs[index])))
                || swept.novel
            {
                kept.push(inputs[index]);
            }
        });
        swept.map_err(broken)?;
        kept.reverse();
        inputs = kept;
    }
    Ok(inputs)
}
