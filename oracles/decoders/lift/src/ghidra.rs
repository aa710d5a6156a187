//! Ghidra's runtime as a side.

use libsla::{
    Address, AddressSpace, AddressSpaceType, BoolOp, FloatOp, GhidraSleigh, InstructionLoader,
    IntOp, IntSign, OpCode, PcodeInstruction, PseudoOp, Sleigh, VarnodeData,
};
use pcode_ir::{AddressSpaceId, Varnode};

use crate::pcode::{Op, Registers};
use crate::{ADDRESS, Lifted};

/// Ghidra caches instructions by their address, in slots that repeat at most this far apart.
const RIVAL: u64 = ADDRESS + 0x1000;

/// Ghidra's decoder also caches the instruction in a delay slot.
const SLOT: u64 = 4;

/// It reads differently in each mode of ARM and MIPS.
const PROBE: [u8; 8] = [0x01, 0x22, 0x10, 0x21, 0x01, 0x22, 0x10, 0x21];

pub struct Ghidra {
    specs: (&'static str, &'static [u8]),
    sleigh: GhidraSleigh,
    /// How the probe reads before any input has changed the context.
    probed: [Option<String>; 2],
    code: AddressSpace,
    pub registers: &'static Registers,
}

/// The input at [`ADDRESS`], with zeros after it.
struct Memory<'a>(&'a [u8]);

impl InstructionLoader for Memory<'_> {
    fn load_instruction_bytes(&self, range: &VarnodeData) -> Result<Vec<u8>, String> {
        let rest =
            self.0.get(range.address.offset.wrapping_sub(ADDRESS) as usize..).unwrap_or_default();
        Ok(rest.iter().copied().chain(std::iter::repeat(0)).take(range.size).collect())
    }
}

fn build(processor: &str, sla: &[u8]) -> GhidraSleigh {
    let sleigh = GhidraSleigh::builder().processor_spec(processor).and_then(|it| it.build(sla));
    sleigh.expect("sleigh-config's files are sound")
}

impl Ghidra {
    pub fn new(processor: &'static str, sla: &'static [u8]) -> Self {
        let sleigh = build(processor, sla);
        let names = sleigh
            .register_name_map()
            .into_iter()
            .filter(|it| it.0.address.address_space.name == "register");
        let registers =
            names.map(|(it, name)| ((it.address.offset, it.size as u32), name)).collect();
        let (code, registers) = (sleigh.default_code_space(), Box::leak(Box::new(registers)));
        let this = Self { specs: (processor, sla), sleigh, probed: [None, None], code, registers };
        Self { probed: this.probe(), ..this }
    }

    fn at(&self, offset: u64) -> Address {
        Address::new(self.code.clone(), offset)
    }

    /// Takes the last input's place in the cache, which nothing in libsla's interface clears.
    fn evict(&self, offset: u64) {
        _ = self.sleigh.disassemble_native(&Memory(&[]), self.at(RIVAL + offset));
    }

    fn probe(&self) -> [Option<String>; 2] {
        [0, SLOT].map(|offset| {
            self.evict(offset);
            let native = self.sleigh.disassemble_native(&Memory(&PROBE), self.at(ADDRESS + offset));
            self.evict(offset);
            native.ok().map(|it| it.instruction.mnemonic + &it.instruction.body)
        })
    }

    /// A branch can change the mode, as to Thumb, from its target on and for good, even if it then
    /// has no P-code. Only a new runtime forgets that.
    fn forget_branches(&mut self, pcode: Option<&[Op]>) {
        let goes_back = |op: &Op| {
            ["Call", "Branch", "CBranch"].contains(&op.name)
                && op.inputs[0].offset <= ADDRESS + SLOT
        };
        if pcode.is_none_or(|all| all.iter().any(goes_back)) && self.probe() != self.probed {
            self.sleigh = build(self.specs.0, self.specs.1);
            self.code = self.sleigh.default_code_space();
        }
    }

    pub fn lift(&mut self, input: &[u8]) -> Result<Lifted, &'static str> {
        self.evict(0);
        let native = self.sleigh.disassemble_native(&Memory(input), self.at(ADDRESS));
        let native = native.map_err(|_| "unknown")?;
        if native.origin.size > input.len() {
            return Err("too short");
        }
        let pcode = self.sleigh.disassemble_pcode(&Memory(input), self.at(ADDRESS));
        if pcode.as_ref().map_or(true, |it| it.origin.size > native.origin.size) {
            self.evict(SLOT);
        }
        let pcode = pcode.ok().map(|it| Vec::from_iter(it.instructions.iter().map(op)));
        self.forget_branches(pcode.as_deref());
        let pcode = pcode.ok_or("it has no P-code")?;
        let text = format!("{} {}", native.instruction.mnemonic, native.instruction.body);
        Ok(Lifted::new(native.origin.size, &text, pcode, self.registers))
    }
}

fn varnode(it: &VarnodeData) -> Varnode {
    let space = match &it.address.address_space {
        AddressSpace { space_type: AddressSpaceType::Constant, .. } => AddressSpaceId::Const,
        AddressSpace { space_type: AddressSpaceType::Internal, .. } => AddressSpaceId::Unique,
        space if space.name == "register" => AddressSpaceId::Register,
        _ => AddressSpaceId::Ram,
    };
    Varnode { space, offset: it.address.offset, size: it.size as u32 }
}

fn op(it: &PcodeInstruction) -> Op {
    let name = name(it.op_code);
    let numbered = usize::from(["Load", "Store", "CallOther"].contains(&name));
    Op {
        name,
        output: it.output.as_ref().map(varnode),
        inputs: it.inputs[numbered..].iter().map(varnode).collect(),
    }
}

fn name(code: OpCode) -> &'static str {
    let by_sign = |sign, signed, unsigned| if sign == IntSign::Signed { signed } else { unsigned };
    match code {
        OpCode::Copy => "Copy",
        OpCode::Load => "Load",
        OpCode::Store => "Store",
        OpCode::Branch => "Branch",
        OpCode::BranchConditional => "CBranch",
        OpCode::BranchIndirect => "BranchInd",
        OpCode::Call => "Call",
        OpCode::CallIndirect => "CallInd",
        OpCode::Return => "Return",
        OpCode::Subpiece => "Subpiece",
        OpCode::Popcount => "Popcount",
        OpCode::LzCount => "Lzcount",
        OpCode::Pseudo(PseudoOp::CallOther) => "CallOther",
        OpCode::Bool(op) => match op {
            BoolOp::Negate => "BoolNot",
            BoolOp::And => "BoolAnd",
            BoolOp::Or => "BoolOr",
            BoolOp::Xor => "BoolXor",
        },
        OpCode::Int(op) => match op {
            IntOp::Add => "IntAdd",
            IntOp::Negate => "IntNeg",
            IntOp::Subtract => "IntSub",
            IntOp::Multiply => "IntMult",
            IntOp::Divide(sign) => by_sign(sign, "IntSDiv", "IntDiv"),
            IntOp::Remainder(sign) => by_sign(sign, "IntSRem", "IntRem"),
            IntOp::Equal => "IntEq",
            IntOp::NotEqual => "IntNotEq",
            IntOp::LessThan(sign) => by_sign(sign, "IntSLess", "IntLess"),
            IntOp::LessThanOrEqual(sign) => by_sign(sign, "IntSLessEq", "IntLessEq"),
            IntOp::Extension(sign) => by_sign(sign, "IntSext", "IntZext"),
            IntOp::Carry(sign) => by_sign(sign, "IntSCarry", "IntCarry"),
            IntOp::Borrow => "IntSBorrow",
            IntOp::ShiftLeft => "IntLsl",
            IntOp::ShiftRight(sign) => by_sign(sign, "IntAsr", "IntLsr"),
            IntOp::Bitwise(BoolOp::Negate) => "IntNot",
            IntOp::Bitwise(BoolOp::And) => "IntAnd",
            IntOp::Bitwise(BoolOp::Or) => "IntOr",
            IntOp::Bitwise(BoolOp::Xor) => "IntXor",
        },
        OpCode::Float(op) => match op {
            FloatOp::Equal => "FloatEq",
            FloatOp::NotEqual => "FloatNotEq",
            FloatOp::LessThan => "FloatLess",
            FloatOp::LessThanOrEqual => "FloatLessEq",
            FloatOp::IsNaN => "FloatNan",
            FloatOp::Add => "FloatAdd",
            FloatOp::Subtract => "FloatSub",
            FloatOp::Multiply => "FloatMult",
            FloatOp::Divide => "FloatDiv",
            FloatOp::Negate => "FloatNeg",
            FloatOp::AbsoluteValue => "FloatAbs",
            FloatOp::SquareRoot => "FloatSqrt",
            FloatOp::IntToFloat => "Int2Float",
            FloatOp::FloatToFloat => "Float2Float",
            FloatOp::Truncate => "Trunc",
            FloatOp::Ceiling => "FloatCeil",
            FloatOp::Floor => "FloatFloor",
            FloatOp::Round => "FloatRound",
        },
        _ => "Other",
    }
}
