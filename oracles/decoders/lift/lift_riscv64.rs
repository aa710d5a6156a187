//! rsleigh against Ghidra on RV64GC.

use sleigh_config::processor_riscv::{PSPEC_RV64GC, SLA_RISCV_LP64D};

fn is_one_of(all: &dissent::Answers<farm_lift::Lifted>, names: &[&str]) -> bool {
    all.value("ghidra").is_some_and(|it| names.iter().any(|name| it.mnemonic().starts_with(name)))
}

dissent::main!(farm_lift::oracle!(rsleigh_gen_riscv, PSPEC_RV64GC, SLA_RISCV_LP64D).cause("control_registers_as_memory", "rsleigh", |input, _| {
    matches!(*input, [first, second, _, _, ..] if first & 0x7f == 0x73 && second & 0x30 != 0)
}).cause("bit_range_assignment", "rsleigh", |_, all| is_one_of(all, &["fsgnj"])).cause("register_address_lost", "rsleigh", |_, all| is_one_of(all, &["fmv.x"])).cause("copy_moved_past_a_write", "rsleigh", |_, all| is_one_of(all, &["amo"])));
