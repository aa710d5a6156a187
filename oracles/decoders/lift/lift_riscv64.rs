//! rsleigh against Ghidra on RV64GC.

use dissent::Answers;
use farm_lift::Lifted;
use sleigh_config::processor_riscv::{PSPEC_RV64GC, SLA_RISCV_LP64D};

fn starts(name: &'static str) -> impl Fn(&[u8], &Answers<Lifted>) -> bool {
    move |_, all| all.value("ghidra").is_some_and(|it| it.text.starts_with(name))
}

fn is_of_a_control_register(input: &[u8], _: &Answers<Lifted>) -> bool {
    // A return from a trap reads one too.
    matches!(*input, [first, second, _, _, ..] if first & 0x7f == 0x73 && second & 0x30 != 0)
        || matches!(*input, [0x73, 0, 0x20, _, ..])
}

dissent::main!(
    farm_lift::oracle!(rsleigh_gen_riscv, PSPEC_RV64GC, SLA_RISCV_LP64D)
        .cause("control_registers_as_memory", "rsleigh", is_of_a_control_register)
        .cause("bit_range_assignment", "rsleigh", starts("fsgnj"))
        .cause("register_address_lost", "rsleigh", starts("fmv.x"))
        .cause("copy_moved_past_a_write", "rsleigh", starts("amo"))
);
