//! rsleigh's bugs that are the same for every architecture.

use dissent::{Answers, Bytes, Oracle};
use pcode_ir::AddressSpaceId::Const;

use crate::pcode::Op;
use crate::{ADDRESS, Lifted};

/// The sides have the same text, and this one has such an operation.
fn has(side: &'static str, is_it: fn(&Op) -> bool) -> impl Fn(&[u8], &Answers<Lifted>) -> bool {
    move |_, all| {
        let both = all.value("ghidra").zip(all.value("rsleigh"));
        both.is_some_and(|(a, b)| a.text == b.text)
            && all.value(side).is_some_and(|it| it.pcode.iter().any(is_it))
    }
}

pub fn add(oracle: Oracle<Bytes, Lifted>) -> Oracle<Bytes, Lifted> {
    oracle
        .cause("unimplemented_is_lifted", "rsleigh", |_, all| {
            all.value("rsleigh").is_some()
                && all.error("ghidra").is_some_and(|it| it.contains("no P-code"))
        })
        .cause(
            "subpiece_offset_divided",
            "rsleigh",
            has("ghidra", |op| op.name == "Subpiece" && op.inputs[1].offset > 0),
        )
        .cause(
            "result_of_call_lost",
            "rsleigh",
            has("ghidra", |op| op.name == "CallOther" && op.output.is_some()),
        )
        .cause(
            "branch_to_a_constant",
            "rsleigh",
            has("rsleigh", |op| {
                op.name.ends_with("Branch")
                    && op.inputs[0].space == Const
                    && op.inputs[0].offset.abs_diff(ADDRESS) < 0x100
            }),
        )
        .cause(
            "constant_assigned",
            "ghidra",
            has("ghidra", |op| op.output.is_some_and(|it| it.space == Const)),
        )
}
