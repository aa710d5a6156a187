//! rsleigh against Ghidra on ARM, without Thumb.

use sleigh_config::processor_arm::{PSPEC_ARMT, SLA_ARM7_LE};

dissent::main!(farm_lift::oracle!(rsleigh_gen_arm32, PSPEC_ARMT, SLA_ARM7_LE));
