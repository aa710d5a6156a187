use subject::CircularBuffer;

/// Input: steps of five bytes: one choosing a buffer and an operation, then a value.
pub fn probe(data: &[u8]) -> String {
    let mut buffers = [CircularBuffer::<8, u32>::new(), CircularBuffer::new()];
    let mut removed = Vec::new();
    for step in data.chunks_exact(5) {
        let buffer = &mut buffers[usize::from(step[0] & 1)];
        let value = u32::from_le_bytes([step[1], step[2], step[3], step[4]]);
        match (step[0] >> 1) % 6 {
            0 => drop(buffer.push_back(value)),
            1 => drop(buffer.push_front(value)),
            2 => removed.push(buffer.pop_back()),
            3 => removed.push(buffer.pop_front()),
            4 => removed.push(buffer.remove(value as usize % 8)),
            _ => buffer.truncate_back(value as usize % 8),
        }
    }
    let [a, b] = &buffers;
    format!("{a:?} {b:?} removed={removed:?} equal={} order={:?}", a == b, a.cmp(b))
}
