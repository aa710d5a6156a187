//! Generates both libraries' code from the schema, so that it is never stale.

use std::error::Error;
use std::path::PathBuf;

use prost::Message;

const SCHEMA: &str = "sample.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SCHEMA}");
    let (files, out) =
        (protox::compile([SCHEMA], ["."])?, PathBuf::from(std::env::var("OUT_DIR")?));
    std::fs::write(out.join("sample.descriptors"), files.encode_to_vec())?;
    prost_build::compile_fds(files)?;
    protobuf_codegen::Codegen::new()
        .pure()
        .include(".")
        .input(SCHEMA)
        .cargo_out_dir("protobuf")
        .run()?;
    Ok(())
}
