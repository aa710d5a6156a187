use subject::inflate::stream::{inflate, InflateState};
use subject::{DataFormat, MZFlush, MZStatus};

/// Input: a raw DEFLATE stream.
pub fn probe(data: &[u8]) -> String {
    let mut state = InflateState::new_boxed(DataFormat::Raw);
    let (mut input, mut output, mut buffer) = (data, Vec::new(), [0; 4096]);
    while output.len() < 1 << 20 {
        let step = inflate(&mut state, input, &mut buffer, MZFlush::None);
        input = &input[step.bytes_consumed..];
        output.extend_from_slice(&buffer[..step.bytes_written]);
        match step.status {
            Ok(MZStatus::Ok) => {}
            Ok(_) => break,
            Err(_) => return "error".into(),
        }
    }
    format!("length={} adler32={}", output.len(), subject::mz_adler32_oxide(1, &output))
}
