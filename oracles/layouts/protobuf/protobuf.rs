//! Generated code against the runtime reader, for prost and for protobuf, on a message of `sample.proto`.

use std::io;

use dissent::{Answers, Bytes, Oracle};
use farm_protobuf::{Codec, Prost, ProstReflect, Protobuf, Read};
use protobuf::CodedInputStream;

/// protobuf gives up on `Interrupted`, against the contract of `Read`, which would hide all else.
struct Patient<R>(R);

impl<R: io::Read> io::Read for Patient<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}

/// A bug of the three sides that are protobuf's.
fn of_protobuf(
    oracle: Oracle<Bytes, Read>,
    name: &str,
    test: impl Fn(&[u8], &Answers<Read>) -> bool + Copy + 'static,
) -> Oracle<Bytes, Read> {
    READERS.iter().fold(oracle, |oracle, side| oracle.cause(&named(name, side), side, test))
}

/// The name of a cause for one of protobuf's readers.
fn named(cause: &str, reader: &str) -> String {
    reader.replace("protobuf", cause).replace('-', "_")
}

fn rejects(
    side: &'static str,
    words: &'static [&str],
) -> impl Fn(&[u8], &Answers<Read>) -> bool + Copy {
    move |_, all| all.error(side).is_some_and(|error| words.iter().any(|it| error.contains(it)))
}

fn both_read(all: &Answers<Read>) -> bool {
    all.value("prost").is_some() && all.value("protobuf").is_some()
}

fn codecs() -> [(&'static str, Box<dyn Codec>); 4] {
    [
        ("prost", Box::new(Prost)),
        ("prost-reflect", Box::new(ProstReflect)),
        ("protobuf", Box::new(Protobuf::generated())),
        ("protobuf-dynamic", Box::new(Protobuf::dynamic())),
    ]
}

/// A law for each side that has accepted the input. It says what is wrong.
fn of_each(
    law: impl Fn(&dyn Codec, &Read) -> Option<&'static str>,
) -> impl Fn(&[u8], &Answers<Read>) -> Result<(), String> {
    let codecs = codecs();
    move |_, all| {
        // It would not read a field of another wire type that protobuf has kept.
        let broken = codecs
            .iter()
            .filter(|_| all.value("prost").is_some())
            .find_map(|(name, codec)| Some(format!("{name} {}", law(&**codec, all.value(name)?)?)));
        broken.map_or(Ok(()), Err)
    }
}

fn written_back(codec: &dyn Codec, read: &Read) -> Option<&'static str> {
    let gives = |codec: &dyn Codec| codec.read(&read.written).is_ok_and(|it| it == *read);
    if !gives(codec) {
        return Some("reads something else from what it writes");
    }
    (!gives(&Prost) || !gives(&Protobuf::generated()))
        .then_some("writes what another reads otherwise")
}

fn delimited(codec: &dyn Codec, read: &Read) -> Option<&'static str> {
    let mut record = Vec::new();
    prost::encode_length_delimiter(read.written.len(), &mut record).expect("a vector has room");
    let records = [record, read.written.clone()].concat().repeat(3);
    match &codec.read_delimited(&records[..records.len() - 1], 3)[..] {
        [Some(a), Some(b), None] if *a == read.message && *b == read.message => None,
        [.., Some(_)] => Some("accepts a record that is cut short"),
        _ => Some("misreads a whole record"),
    }
}

const READERS: [&str; 3] = ["protobuf", "protobuf-dynamic", "protobuf-stream"];

dissent::main!({
    let (oracle, generated) = (Oracle::bytes(), Protobuf::generated());
    let oracle = codecs()
        .into_iter()
        .fold(oracle, |oracle, (name, codec)| oracle.side(name, move |input| codec.read(input)));
    let oracle = oracle
        .stream("protobuf-stream", move |feed| {
            generated.read_stream(CodedInputStream::new(&mut Patient(feed)))
        })
        .any_error_agrees()
        .law("written_back", of_each(written_back))
        .law("delimited", of_each(delimited))
        .truncation()
        .known_error(
            "wire_type",
            "a field of another wire type is an error, or else unknown",
            "prost",
            "invalid wire type",
        )
        .known_error("wire_type_reflect", "as for prost", "prost-reflect", "invalid wire type")
        .known_error("wire_type_dynamic", "as for prost", "protobuf-dynamic", "nexpected wire type")
        .cause("wire_type_of_a_map_unchecked", "prost-reflect", |_, all| {
            let says_so = |side| all.error(side).is_some_and(|it| it.contains("invalid wire type"));
            says_so("prost") && !says_so("prost-reflect")
        })
        .cause("unknown_groups_dropped", "prost-reflect", |input, all| {
            let starts_a_group = input.iter().any(|byte| byte & 7 == 3);
            starts_a_group && all.value("prost").is_some_and(|it| all.value("protobuf") == Some(it))
        });
    let oracle = of_protobuf(oracle, "child_not_merged", |input, all| {
        let twice = |tag: &[u8]| input.windows(tag.len()).filter(|it| *it == tag).count() > 1;
        both_read(all) && (twice(&[0x7a]) || twice(&[0x92, 0x02]))
    });
    let oracle = of_protobuf(oracle, "negative_zero", |input, all| {
        both_read(all) && input.windows(4).any(|it| it == (-0_f32).to_le_bytes())
    });
    let oracle = of_protobuf(
        oracle,
        "length_beyond_the_end",
        rejects("prost", &["buffer underflow", "delimited length exceeded"]),
    );
    let oracle = of_protobuf(oracle, "groups_unmatched", rejects("prost", &["end group tag"]));
    // Its stream takes some of those that the others reject.
    let oracle = READERS.iter().fold(oracle, |oracle, side| {
        let test = rejects(side, &["Incorrect varint", "too large for"]);
        oracle.cause(&named("long_varint_rejected", side), side, test)
    });
    of_protobuf(
        oracle,
        "bad_tag_or_varint",
        rejects("prost", &["invalid tag", "invalid key", "invalid varint"]),
    )
});
