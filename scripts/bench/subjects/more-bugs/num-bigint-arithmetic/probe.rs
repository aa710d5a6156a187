use subject::BigUint;

/// Input: two little-endian numbers, one in each half.
pub fn probe(data: &[u8]) -> String {
    let (a, b) = data.split_at(data.len() / 2);
    let (a, b) = (BigUint::from_bytes_le(a), BigUint::from_bytes_le(b));
    let division = (b.bits() > 0).then(|| format!("{:x} {:x}", &a / &b, &a % &b));
    format!("sum={:x} product={:x} division={division:?}", &a + &b, &a * &b)
}
