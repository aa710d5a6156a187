//! Dictionaries: the words of one read the same when every byte is escaped.

fn write(words: &[Vec<u8>]) -> Vec<u8> {
    let escaped = |word: &Vec<u8>| String::from_iter(word.iter().map(|it| format!("\\x{it:02x}")));
    String::from_iter(words.iter().map(|word| format!("\"{}\"\n", escaped(word)))).into_bytes()
}

dissent::main!(
    dissent::Oracle::bytes()
        .side("read", subject::internal::parse_dictionary)
        .round_trip("escaped", |words| dissent::ok(write(words)))
);
