//! The messages between a supervisor and a worker. A side's wild write can put anything in the pipe.

use subject::internal::protocol::{Event, Request, encode, receive};

/// The first byte says who is reading. The value is the input as it would have been sent.
fn read(input: &[u8]) -> Option<std::io::Result<Vec<u8>>> {
    let (&reader, mut pipe) = input.split_first()?;
    let frame = match reader & 1 {
        0 => receive::<Request>(&mut pipe).map(|request| encode(&request)),
        _ => receive::<Event>(&mut pipe).map(|event| encode(&event)),
    };
    Some(frame.map(|frame| [&[reader & 1], &frame[..]].concat()))
}

dissent::main!(
    dissent::Oracle::bytes()
        .side("read", read)
        .round_trip("sent", |frame| dissent::ok(frame.clone()))
);
