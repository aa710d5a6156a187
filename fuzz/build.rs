// Written by `cargo dissent export`, which replaces any change.
//! Tells the targets which subcommand is building them. All three set `cfg(fuzzing)` alike.

fn main() {
    let flags = std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let engine = if flags.contains("afl-compiler-rt") {
        "afl"
    } else if std::env::var_os("CARGO_HONGGFUZZ_TARGET_DIR").is_some() {
        "honggfuzz"
    } else {
        "libfuzzer"
    };
    println!("cargo::rustc-check-cfg=cfg(engine, values(\"afl\", \"honggfuzz\", \"libfuzzer\"))");
    println!("cargo::rustc-cfg=engine=\"{engine}\"");
    println!("cargo::rerun-if-env-changed=CARGO_HONGGFUZZ_TARGET_DIR");
}
