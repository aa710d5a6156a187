pub fn probe(data: &[u8]) -> String {
    let mut output = Vec::new();
    match subject::lzma2_decompress(&mut &data[..], &mut output) {
        Ok(()) => format!("{output:?}"),
        Err(_) => "error".into(),
    }
}
