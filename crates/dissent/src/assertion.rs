//! An oracle as an assertion, for fuzzers and property tests that know only panics.

use std::cell::RefCell;

use crate::judge::Judge;
use crate::judgement::Verdict;

/// Panics, with the input and each side's outcome, if the sides disagree and no known difference
/// explains it. The oracle is built once for each thread.
///
/// [`main!`](crate::main) defines such a function as `dissent_oracle`.
///
/// ```should_panic
/// fn oracle() -> dissent::Judge {
///     dissent::Oracle::text()
///         .side("std", |input| input.parse::<u8>())
///         .side("trimming", |input| input.trim().parse::<u8>())
///         .build()
/// }
/// dissent::assert_agrees(oracle, b" 7");
/// ```
#[track_caller]
pub fn assert_agrees(oracle: fn() -> Judge, input: &[u8]) {
    thread_local!(static BUILT: RefCell<Vec<(usize, Judge)>> = const { RefCell::new(Vec::new()) });
    let disagreement = BUILT.with_borrow_mut(|built| {
        let index = built.iter().position(|(of, _)| *of == oracle as usize).unwrap_or_else(|| {
            built.push((oracle as usize, oracle()));
            built.len() - 1
        });
        let judge = &mut built[index].1;
        (judge.run(input, false) == Verdict::Disagree).then(|| describe(judge, input))
    });
    if let Some(disagreement) = disagreement {
        panic!("the sides disagree: {disagreement}");
    }
}

#[cfg(not(dissent_engine))]
fn describe(judge: &Judge, input: &[u8]) -> String {
    use crate::explain::{explain, summary};
    let judgement = judge.judgement();
    let explained = explain(input, judge.description.form, &judgement);
    format!("{}\n{}", summary(&judgement), anstream::adapter::strip_str(&explained))
}

/// An instrumented build has no code for explaining.
#[cfg(dissent_engine)]
fn describe(judge: &Judge, input: &[u8]) -> String {
    crate::signature::signature(&judge.judgement(), input)
}
