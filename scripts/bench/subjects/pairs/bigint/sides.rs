//! Runs a list of operations on one big integer, and prints the result in some radix.

use arbitrary::Arbitrary;
use ibig::{IBig, UBig};
use num_bigint::{BigInt, BigUint};

/// Operations stop once the integer is longer, which bounds the time of one input.
const MAX_BITS: usize = 4096;

#[derive(Arbitrary, Debug)]
pub struct Input {
    radix: u8,
    start: Number,
    steps: Vec<Step>,
}

#[derive(Arbitrary, Debug)]
enum Number {
    Small(i64),
    Wide(i128),
    Magnitude(Vec<u8>),
    Text { radix: u8, digits: String },
}

#[derive(Arbitrary, Debug)]
enum Step {
    Add(Number),
    Subtract(Number),
    Multiply(Number),
    Divide(Number),
    Remainder(Number),
    And(Number),
    Or(Number),
    Xor(Number),
    ShiftLeft(u8),
    ShiftRight(u8),
    Power(u8),
    Negate,
    Not,
}

fn radix(byte: u8) -> u32 {
    2 + u32::from(byte) % 35
}

/// The two libraries have the same operators, and no trait in common.
macro_rules! evaluate {
    ($input:expr, $int:ty, $from_bytes:expr, $parse:expr, $bits:expr) => {{
        let number = |number: &Number| -> Option<$int> {
            match number {
                Number::Small(small) => Some((*small).into()),
                Number::Wide(wide) => Some((*wide).into()),
                Number::Magnitude(bytes) => Some($from_bytes(bytes).into()),
                Number::Text { radix: byte, digits } => $parse(digits, radix(*byte)),
            }
        };
        let divisor = |it| number(it).filter(|it| *it != <$int>::from(0));
        let mut value = number(&$input.start)?;
        for step in &$input.steps {
            value = match step {
                Step::Add(other) => value + number(other)?,
                Step::Subtract(other) => value - number(other)?,
                Step::Multiply(other) => value * number(other)?,
                Step::Divide(other) => value / divisor(other)?,
                Step::Remainder(other) => value % divisor(other)?,
                Step::And(other) => value & number(other)?,
                Step::Or(other) => value | number(other)?,
                Step::Xor(other) => value ^ number(other)?,
                Step::ShiftLeft(bits) => value << usize::from(*bits),
                Step::ShiftRight(bits) => value >> usize::from(*bits),
                Step::Power(exponent) => value.pow((exponent % 4).into()),
                Step::Negate => -value,
                Step::Not => !value,
            };
            if $bits(&value) > MAX_BITS {
                break;
            }
        }
        value
    }};
}

pub fn num_bigint(input: &Input) -> Option<String> {
    let parse = |digits: &str, radix| BigInt::parse_bytes(digits.as_bytes(), radix);
    let bits = |value: &BigInt| value.bits() as usize;
    let value = evaluate!(input, BigInt, BigUint::from_bytes_le, parse, bits);
    Some(value.to_str_radix(radix(input.radix)))
}

pub fn ibig(input: &Input) -> Option<String> {
    let parse = |digits: &str, radix| IBig::from_str_radix(digits, radix).ok();
    let bits = |value: &IBig| ibig::ops::UnsignedAbs::unsigned_abs(value).bit_len();
    let value = evaluate!(input, IBig, UBig::from_le_bytes, parse, bits);
    Some(value.in_radix(radix(input.radix)).to_string())
}
