//! rsleigh against Ghidra on big-endian MIPS32.

use sleigh_config::processor_mips::{PSPEC_MIPS32, SLA_MIPS32BE};

dissent::main!(farm_lift::oracle!(rsleigh_gen_mips, PSPEC_MIPS32, SLA_MIPS32BE));
