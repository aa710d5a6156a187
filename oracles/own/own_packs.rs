//! Corpus packs: any bytes are refused or read, and what is read can be packed again.

#[path = "../../crates/cargo-dissent/src/store/pack.rs"]
mod pack;

dissent::main!(
    dissent::Oracle::bytes()
        .side("read", pack::decode)
        .round_trip("packed", |inputs| pack::encode(inputs))
);
