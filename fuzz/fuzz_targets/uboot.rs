// Written by `cargo dissent export`, which replaces any change.
#![cfg_attr(engine = "libfuzzer", no_main)]

#[allow(dead_code, unexpected_cfgs)]
#[path = "../../oracles/consoles/uboot.rs"]
mod oracle;

fn check(input: &[u8]) {
    dissent::assert_agrees(oracle::dissent_oracle, input);
}

include!("../front_end.rs");
