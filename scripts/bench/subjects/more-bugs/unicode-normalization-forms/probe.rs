use subject::UnicodeNormalization;

pub fn probe(data: &[u8]) -> String {
    let Ok(text) = std::str::from_utf8(data) else { return "not utf-8".into() };
    let forms: [String; 4] =
        [text.nfc().collect(), text.nfd().collect(), text.nfkc().collect(), text.nfkd().collect()];
    format!("{forms:?}")
}
