//! Case files: whatever is read can be written, and then reads the same.

use subject::internal::{Case, Form, file_of, parse_cases};

fn read(text: &str) -> Result<Vec<Case>, String> {
    let cases = parse_cases("", "".as_ref(), text)?.into_iter().enumerate();
    // A case's name comes from its file.
    Ok(cases.map(|(index, case)| Case { name: index.to_string(), ..case }).collect())
}

dissent::main!(
    dissent::Oracle::text()
        .side("read", read)
        .round_trip("written", |cases| dissent::ok(file_of(cases, Form::Bytes)))
);
