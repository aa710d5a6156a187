// Written by `cargo dissent export`, which replaces any change.
#![cfg(test)]

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/aarch64.rs"]
mod oracle_aarch64;

#[test]
fn r#aarch64() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_aarch64::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/arm32.rs"]
mod oracle_arm32;

#[test]
fn r#arm32() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_arm32::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/assemble_x86.rs"]
mod oracle_assemble_x86;

#[test]
fn r#assemble_x86() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_assemble_x86::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/structs/c_layout.rs"]
mod oracle_c_layout;

#[test]
fn r#c_layout() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_c_layout::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/rules/capa/capa.rs"]
mod oracle_capa;

#[test]
fn r#capa() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_capa::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/structs/cstruct.rs"]
mod oracle_cstruct;

#[test]
fn r#cstruct() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_cstruct::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/objects/elf.rs"]
mod oracle_elf;

#[test]
fn r#elf() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_elf::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/rules/gitignore.rs"]
mod oracle_gitignore;

#[test]
fn r#gitignore() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_gitignore::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/ports/inflate.rs"]
mod oracle_inflate;

#[test]
fn r#inflate() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_inflate::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/json.rs"]
mod oracle_json;

#[test]
fn r#json() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_json::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/lift/lift_riscv64.rs"]
mod oracle_lift_riscv64;

#[test]
fn r#lift_riscv64() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_lift_riscv64::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/objects/macho.rs"]
mod oracle_macho;

#[test]
fn r#macho() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_macho::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/mips32.rs"]
mod oracle_mips32;

#[test]
fn r#mips32() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_mips32::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/own/own_cases.rs"]
mod oracle_own_cases;

#[test]
fn r#own_cases() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_own_cases::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/own/own_dictionaries.rs"]
mod oracle_own_dictionaries;

#[test]
fn r#own_dictionaries() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_own_dictionaries::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/own/own_packs.rs"]
mod oracle_own_packs;

#[test]
fn r#own_packs() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_own_packs::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/own/own_protocol.rs"]
mod oracle_own_protocol;

#[test]
fn r#own_protocol() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_own_protocol::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/objects/pe.rs"]
mod oracle_pe;

#[test]
fn r#pe() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_pe::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/layouts/protobuf/protobuf.rs"]
mod oracle_protobuf;

#[test]
fn r#protobuf() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_protobuf::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/rules/regex.rs"]
mod oracle_regex;

#[test]
fn r#regex() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_regex::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/riscv64.rs"]
mod oracle_riscv64;

#[test]
fn r#riscv64() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_riscv64::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/consoles/uboot.rs"]
mod oracle_uboot;

#[test]
fn r#uboot() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_uboot::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/x86_32.rs"]
mod oracle_x86_32;

#[test]
fn r#x86_32() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_x86_32::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/decoders/x86_64.rs"]
mod oracle_x86_64;

#[test]
fn r#x86_64() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_x86_64::dissent_oracle, input));
}

#[allow(dead_code, unexpected_cfgs)]
#[path = "../oracles/rules/yara/yara.rs"]
mod oracle_yara;

#[test]
fn r#yara() {
    bolero::check!().for_each(|input: &[u8]| dissent::assert_agrees(oracle_yara::dissent_oracle, input));
}
