//! Reads a dictionary in the format of AFL and libFuzzer: one `name="value"` to a line.

/// The values, or what is wrong and where. Names and `@level`s are ignored.
pub fn parse(file: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    if file.contains(&0) {
        return Err("it has zero bytes: save it as UTF-8, and write a zero byte as \\x00".into());
    }
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let lines = file.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).zip(1..);
    let lines = lines.flat_map(|(line, number)| {
        line.split(|&byte| byte == b'\r').map(move |line| (line.trim_ascii(), number))
    });
    if !file.contains(&b'"') && file.ends_with(b".dict") {
        return Err("this is a path; give the file's contents, with `include_bytes!`".into());
    }
    let entries = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(b"#"));
    let values = entries.map(|(line, number)| {
        value(line).map_err(|why| format!("line {number} {why}: {}", line.escape_ascii()))
    });
    let mut values = values.collect::<Result<Vec<_>, _>>()?;
    values.retain(|value| !value.is_empty());
    if values.is_empty() { Err("it has no entry".into()) } else { Ok(values) }
}

fn value(line: &[u8]) -> Result<Vec<u8>, &'static str> {
    let quoted = line.iter().position(|&byte| byte == b'"').map(|at| &line[at + 1..]);
    let mut rest = (quoted.and_then(|rest| rest.strip_suffix(b"\"")))
        .ok_or("does not end with a value in straight double quotes")?;
    let (mut value, digit) = (Vec::new(), |byte: &u8| char::from(*byte).to_digit(16));
    loop {
        let (byte, after) = match rest {
            [] => return Ok(value),
            [b'\\', b'x', high, low, after @ ..] if digit(high).and(digit(low)).is_some() => {
                (digit(high).zip(digit(low)).map_or(0, |(high, low)| high * 16 + low) as u8, after)
            }
            [b'\\', byte @ (b'\\' | b'"'), after @ ..] => (*byte, after),
            // Neither AFL nor libFuzzer reads these, but dictionaries that come with them have some.
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', b'r', after @ ..] => (b'\r', after),
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', ..] => {
                return Err("has an escape other than \\\\, \\\", \\n, \\r, \\t and \\xNN");
            }
            [byte, after @ ..] => (*byte, after),
        };
        value.push(byte);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

    #[test]
    fn reads_every_form_of_entry_however_the_file_was_saved() {
        let file = "# words\n\n\"if\"\n  kw_2@1 = \"a\\\\\\\"\\xF7\\n\"\t\nq[3]=\"\"\"\nnone=\"\"\n\"é #\"";
        let expected: [&[u8]; 4] = [b"if", b"a\\\"\xf7\n", b"\"", "é #".as_bytes()];
        let marked = format!("\u{feff}{file}\n");
        for saved in [file, &file.replace('\n', "\r\n"), &file.replace('\n', "\r"), &marked] {
            assert_eq!(parse(saved.as_bytes()).unwrap(), expected);
        }
    }

    #[test]
    fn names_what_is_wrong() {
        let error = |file: &str| parse(file.as_bytes()).unwrap_err();
        assert!(error("\"a\"\r\nb").starts_with("line 2 does not end with a value"));
        assert!(error("a=“b”").contains("straight double quotes"));
        assert!(error("\"").contains("straight double quotes"));
        assert!(error("\"\\q\"").contains("escape"));
        assert!(error("words/json.dict").contains("include_bytes!"));
        assert!(error("\"\\x+1\"").contains("escape"));
        assert!(error("\"\0a\0\"\0").contains("UTF-8"));
        assert!(error("# nothing\n").contains("no entry"));
    }

    #[test]
    fn any_bytes_survive_being_written_as_an_entry() {
        let mut rng = Rng::new(3);
        for _ in 0..500 {
            let bytes: Vec<u8> = (0..=rng.below(9)).map(|_| rng.next() as u8).collect();
            let escaped: String = bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect();
            assert_eq!(parse(format!("a=\"{escaped}\"").as_bytes()).unwrap(), [bytes]);
        }
    }
}
