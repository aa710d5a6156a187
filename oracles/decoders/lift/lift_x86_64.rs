//! rsleigh against Ghidra on x86-64.

use sleigh_config::processor_x86::{PSPEC_X86_64, SLA_X86_64};

dissent::main!(farm_lift::oracle!(
    rsleigh_gen_x86,
    PSPEC_X86_64,
    SLA_X86_64,
    write_longMode(1),
    write_addrsize(2),
    write_opsize(1)
));
