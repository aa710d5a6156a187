//! One form for both lifters' P-code.

use pcode_ir::{AddressSpaceId, PcodeOp, Varnode};
use rustc_hash::FxHashMap;

/// Names by offset and size.
pub type Registers = FxHashMap<(u64, u32), String>;

/// A load or store is of `ram`, and a `CallOther` lacks its number, which is each library's own.
#[derive(PartialEq)]
pub struct Op {
    /// As rsleigh has it.
    pub name: &'static str,
    pub output: Option<Varnode>,
    pub inputs: Vec<Varnode>,
}

impl From<&PcodeOp> for Op {
    fn from(op: &PcodeOp) -> Self {
        macro_rules! name {
            ($($name:ident)*) => { match op { $(PcodeOp::$name { .. } => stringify!($name),)* } };
        }
        let name = name!(
            Copy Load Store Branch CBranch BranchInd Call CallInd Return IntAdd IntSub IntMult
            IntDiv IntSDiv IntRem IntSRem IntNeg IntEq IntNotEq IntLess IntLessEq IntSLess
            IntSLessEq IntAnd IntOr IntXor IntNot IntLsl IntLsr IntAsr IntZext IntSext Subpiece
            IntCarry IntSCarry IntSBorrow BoolAnd BoolOr BoolXor BoolNot FloatAdd FloatSub FloatMult
            FloatDiv FloatNeg FloatAbs FloatSqrt FloatEq FloatNotEq FloatLess FloatLessEq FloatNan
            Int2Float Float2Float Trunc FloatCeil FloatFloor FloatRound Popcount Lzcount CallOther
        );
        let mut inputs = Vec::new();
        match *op {
            PcodeOp::Subpiece { input, lsb, .. } => {
                inputs = vec![input, Varnode::constant(lsb.into(), 4)]
            }
            PcodeOp::Branch { dest } | PcodeOp::Call { dest } => inputs.push(dest),
            PcodeOp::CBranch { dest, cond } => inputs = vec![dest, cond],
            _ => pcode_ir::visit_reads(op, &mut |it| inputs.push(*it)),
        }
        Self { name, output: pcode_ir::get_output(op), inputs }
    }
}

/// Temporaries get this much room each, since a later one may be a part of an earlier one.
const ROOM: u64 = 0x100;

/// In the order of their first use.
pub fn rename_temporaries(pcode: &mut [Op]) {
    let mut firsts: Vec<Varnode> = Vec::new();
    let varnodes = pcode.iter_mut().flat_map(|op| op.inputs.iter_mut().chain(&mut op.output));
    for it in varnodes.filter(|it| it.space == AddressSpaceId::Unique) {
        let holds =
            |first: &Varnode| it.offset.wrapping_sub(first.offset) < first.size.max(1).into();
        let index = firsts.iter().position(holds).unwrap_or_else(|| {
            firsts.push(*it);
            firsts.len() - 1
        });
        it.offset = index as u64 * ROOM + it.offset - firsts[index].offset;
    }
}

impl Op {
    pub fn text(&self, registers: &Registers) -> String {
        let one = |&Varnode { space, offset, size }: &Varnode| match (
            space,
            registers.get(&(offset, size)),
        ) {
            (AddressSpaceId::Register, Some(name)) => name.clone(),
            (AddressSpaceId::Register, None) => format!("register[{offset:#x}]:{size}"),
            (AddressSpaceId::Ram, _) => format!("ram[{offset:#x}]:{size}"),
            (AddressSpaceId::Const, _) => format!("{offset:#x}:{size}"),
            (AddressSpaceId::Unique, _) if offset % ROOM == 0 => {
                format!("${}:{size}", offset / ROOM)
            }
            (AddressSpaceId::Unique, _) => format!("${}+{}:{size}", offset / ROOM, offset % ROOM),
        };
        let output = self.output.as_ref().map_or(String::new(), |it| one(it) + " = ");
        format!("{output}{}({})", self.name, Vec::from_iter(self.inputs.iter().map(one)).join(", "))
    }
}
