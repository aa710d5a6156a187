// Written by `cargo dissent export`, which replaces any change.
// Each target includes this, and has a `check`.

#[cfg(engine = "libfuzzer")]
libfuzzer_sys::fuzz_target!(|input: &[u8]| check(input));

#[cfg(engine = "afl")]
fn main() {
    afl::fuzz(true, check);
}

#[cfg(engine = "honggfuzz")]
fn main() {
    loop {
        honggfuzz::fuzz(check);
    }
}
