//! rsleigh against Ghidra on 32-bit x86.

use sleigh_config::processor_x86::{PSPEC_X86, SLA_X86};

dissent::main!(farm_lift::oracle!(
    rsleigh_gen_x86_32,
    PSPEC_X86,
    SLA_X86,
    write_addrsize(1),
    write_opsize(1)
));
