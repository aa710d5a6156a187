//! rsleigh against Ghidra on RV64GC.

use sleigh_config::processor_riscv::{PSPEC_RV64GC, SLA_RISCV_LP64D};

dissent::main!(farm_lift::oracle!(rsleigh_gen_riscv, PSPEC_RV64GC, SLA_RISCV_LP64D).cause("control_registers_as_memory", "rsleigh", |input, _| {
    matches!(*input, [first, second, _, _, ..] if first & 0x7f == 0x73 && second & 0x30 != 0)
}));
