//! Runs P-code on a few states, to tell a harmless difference of shape from one of meaning.
//!
//! Integer operations are computed. Any other gives a hash of its name and its inputs, so it equals
//! only itself. Varnodes are read as little-endian on both sides.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use pcode_ir::AddressSpaceId::{self, Const, Ram, Unique};
use pcode_ir::Varnode;
use rustc_hash::FxBuildHasher;

use crate::pcode::Op;

/// All zeros, all ones, and two of noise.
const STATES: u8 = 4;
/// A loop is followed for this many operations.
const MOST_STEPS: usize = 2000;

#[derive(Default, PartialEq)]
struct Machine {
    state: u8,
    written: BTreeMap<(AddressSpaceId, u64), u8>,
    /// What leaves the instruction: its calls to others and its jump.
    events: Vec<(&'static str, Vec<u128>)>,
}

pub fn are_same(a: &[Op], b: &[Op]) -> bool {
    (0..STATES).all(|state| run(a, state) == run(b, state))
}

fn noise(of: impl Hash) -> u128 {
    let low = FxBuildHasher.hash_one(of);
    u128::from(FxBuildHasher.hash_one(low)) << 64 | u128::from(low)
}

fn cut(value: u128, size: u32) -> u128 {
    if size >= 16 { value } else { value & ((1 << (size * 8)) - 1) }
}

fn signed(value: u128, size: u32) -> i128 {
    let unused = 128 - size.clamp(1, 16) * 8;
    (value << unused) as i128 >> unused
}

impl Machine {
    fn initial(&self, place: (AddressSpaceId, u64)) -> u8 {
        match (place.0, self.state) {
            (Unique, _) | (_, 0) => 0,
            (_, 1) => 0xff,
            _ => (noise((self.state, place)) >> 80) as u8,
        }
    }

    fn byte(&self, from: Varnode, at: u32) -> u8 {
        let place = (from.space, from.offset.wrapping_add(at.into()));
        match from.space {
            Const => from.offset.checked_shr(at * 8).unwrap_or(0) as u8,
            _ => self.written.get(&place).copied().unwrap_or_else(|| self.initial(place)),
        }
    }

    /// What is beyond 16 bytes is folded in.
    fn read(&self, from: Varnode) -> u128 {
        (0..from.size).fold(0, |value, at| value ^ u128::from(self.byte(from, at)) << (at % 16 * 8))
    }

    fn write(&mut self, to: Varnode, bytes: impl IntoIterator<Item = u8>) {
        let places = (0..to.size).map(|at| (to.space, to.offset.wrapping_add(at.into())));
        self.written.extend(places.zip(bytes.into_iter().chain(std::iter::repeat(0))));
    }

    fn copy(&mut self, to: Varnode, from: Varnode, first: u32) {
        self.write(to, Vec::from_iter((first..from.size).map(|at| self.byte(from, at))));
    }
}

fn compute(op: &Op, values: &[u128]) -> u128 {
    let ([a, b], size) = (
        [0, 1].map(|at| values.get(at).copied().unwrap_or(0)),
        op.inputs.first().map_or(0, |it| it.size),
    );
    let (x, y) = (signed(a, size), signed(b, op.inputs.get(1).map_or(0, |it| it.size)));
    let (shift, overflows) =
        (b.min(128) as u32, |sum: i128| u128::from(signed(sum as u128, size) != sum));
    match op.name {
        "IntSext" => x as u128,
        "IntAdd" => a.wrapping_add(b),
        "IntSub" => a.wrapping_sub(b),
        "IntMult" => a.wrapping_mul(b),
        "IntDiv" => a.checked_div(b).unwrap_or(0),
        "IntRem" => a.checked_rem(b).unwrap_or(0),
        "IntSDiv" => x.checked_div(y).unwrap_or(0) as u128,
        "IntSRem" => x.checked_rem(y).unwrap_or(0) as u128,
        "IntNeg" => a.wrapping_neg(),
        "IntNot" => !a,
        "IntAnd" | "BoolAnd" => a & b,
        "IntOr" | "BoolOr" => a | b,
        "IntXor" | "BoolXor" => a ^ b,
        "BoolNot" => (a == 0).into(),
        "IntLsl" => a.unbounded_shl(shift),
        "IntLsr" => a.unbounded_shr(shift),
        "IntAsr" => x.unbounded_shr(shift) as u128,
        "IntEq" => (a == b).into(),
        "IntNotEq" => (a != b).into(),
        "IntLess" => (a < b).into(),
        "IntLessEq" => (a <= b).into(),
        "IntSLess" => (x < y).into(),
        "IntSLessEq" => (x <= y).into(),
        "IntCarry" => (cut(a.wrapping_add(b), size) < a).into(),
        "IntSCarry" => overflows(x.wrapping_add(y)),
        "IntSBorrow" => overflows(x.wrapping_sub(y)),
        "Popcount" => a.count_ones().into(),
        "Lzcount" => (a.leading_zeros() + size.min(16) * 8 - 128).into(),
        "FloatEq" | "FloatNotEq" | "FloatLess" | "FloatLessEq" | "FloatNan" => {
            noise((op.name, values)) >> 80 & 1
        }
        name => noise((name, values)),
    }
}

fn run(pcode: &[Op], state: u8) -> Machine {
    let (mut machine, mut at) = (Machine { state, ..Machine::default() }, 0);
    for _ in 0..MOST_STEPS {
        let Some(op) = pcode.get(at) else { break };
        let values = Vec::from_iter(op.inputs.iter().map(|&it| machine.read(it)));
        let pointed = |size| Varnode { space: Ram, offset: values[0] as u64, size };
        at += 1;
        match (op.name, &op.inputs[..], op.output) {
            ("CBranch", ..) if values[1] == 0 => {}
            // A constant counts operations.
            ("Branch" | "CBranch", &[to @ Varnode { space: Const, .. }, ..], _) => {
                at = (at - 1).wrapping_add_signed(signed(values[0], to.size) as isize);
            }
            ("Branch" | "CBranch" | "Call", [to, ..], _) => {
                machine.events.push((
                    if op.name == "Call" { "Call" } else { "Branch" },
                    vec![to.offset.into()],
                ));
                break;
            }
            ("BranchInd" | "CallInd" | "Return", ..) => {
                machine.events.push((op.name, values));
                break;
            }
            ("Store", &[_, from], _) => machine.copy(pointed(from.size), from, 0),
            ("Load", _, Some(to)) => machine.copy(to, pointed(to.size), 0),
            ("Copy" | "IntZext", &[from], Some(to)) => machine.copy(to, from, 0),
            ("Subpiece", &[from, first], Some(to)) => machine.copy(to, from, first.offset as u32),
            (name, _, output) => {
                output
                    .into_iter()
                    .for_each(|to| machine.write(to, compute(op, &values).to_le_bytes()));
                machine.events.extend((name == "CallOther").then_some((name, values)));
            }
        }
    }
    let mut written = std::mem::take(&mut machine.written);
    written.retain(|&place, byte| place.0 != Unique && *byte != machine.initial(place));
    Machine { written, ..machine }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_left_behind_counts() {
        let (r0, r1, t) = (Varnode::register(0, 8), Varnode::register(8, 8), Varnode::unique(0, 8));
        let op = |name, output, inputs: &[Varnode]| Op {
            name,
            output: Some(output),
            inputs: inputs.to_vec(),
        };
        let number = |value: i64| Varnode::constant(value as u64, 8);
        let less_one = [op("IntSub", r0, &[r1, number(1)])];
        assert!(are_same(&less_one, &[op("Copy", t, &[number(-1)]), op("IntAdd", r0, &[t, r1])]));
        assert!(!are_same(&less_one, &[op("IntAdd", r0, &[r1, number(0xffff_ffff)])]));
        assert!(!are_same(&less_one, &[op("IntSub", r1, &[r1, number(1)])]));
        assert!(!are_same(
            &[op("IntAsr", r0, &[r1, number(1)])],
            &[op("IntLsr", r0, &[r1, number(1)])]
        ));
        let skip = |by| Op { name: "CBranch", output: None, inputs: vec![number(by), r1] };
        assert!(!are_same(
            &[skip(1), op("Copy", r0, &[number(5)])],
            &[skip(2), op("Copy", r0, &[number(5)])]
        ));
    }
}
