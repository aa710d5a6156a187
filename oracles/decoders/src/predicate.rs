//! The conditions of most rules and causes.

use dissent::Answers;

use crate::Instruction;

pub type Predicate = Box<dyn FnMut(&[u8], &Answers<Instruction>) -> bool>;

/// The side gives an instruction, and this holds of it and the input.
pub fn gives(
    side: &'static str,
    holds: impl Fn(&Instruction, &[u8]) -> bool + 'static,
) -> Predicate {
    Box::new(move |input, all| all.value(side).is_some_and(|it| holds(it, input)))
}

/// One side rejects what another gives, and this holds of that and the input.
pub fn rejects(
    side: &'static str,
    other: &'static str,
    holds: impl Fn(&Instruction, &[u8]) -> bool + 'static,
) -> Predicate {
    let mut gives = gives(other, holds);
    Box::new(move |input, all| {
        all.value(side).is_none() && gives(input, all) && all.error(side).is_some()
    })
}

/// Both sides give instructions, which are not equal, and this holds of them.
pub fn differs(
    side: &'static str,
    other: &'static str,
    holds: impl Fn(&Instruction, &Instruction) -> bool + 'static,
) -> Predicate {
    Box::new(move |_, all| {
        all.value(side).zip(all.value(other)).is_some_and(|(a, b)| a != b && holds(a, b))
    })
}

/// The side gives one of these mnemonics, with spaces between, with other operands than `other` does.
pub fn operands_of(side: &'static str, other: &'static str, mnemonics: &'static str) -> Predicate {
    differs(side, other, move |a, b| a.mnemonic() == b.mnemonic() && a.is_one_of(mnemonics))
}
