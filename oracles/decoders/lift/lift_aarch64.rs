//! rsleigh against Ghidra on AArch64.

use sleigh_config::processor_aarch64::{PSPEC_AARCH64, SLA_AARCH64};

dissent::main!(farm_lift::oracle!(rsleigh_gen_aarch64, PSPEC_AARCH64, SLA_AARCH64));
