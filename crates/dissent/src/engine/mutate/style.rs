//! The mixes of mutations. A turn keeps to one, so that its stacked mutations suit each other, and
//! those that have paid are chosen more often.

use std::sync::LazyLock;

use crate::engine::corpus::Entry;
use crate::engine::rng::Rng;
use crate::engine::shares::Yield;
use crate::input::Form;

#[derive(Clone, Copy)]
pub(super) enum Op {
    SetByte,
    FlipBit,
    AddToByte,
    InsertByte,
    DoubleByte,
    InsertBytes,
    SetBytes,
    Delete,
    Truncate,
    InsertCopy,
    SetCopy,
    Rotate,
    Repeat,
    InsertForeign,
    ReplaceForeign,
    SetForeign,
    Crossover,
    InsertToken,
    SetToken,
    PlaceToken,
    Integer,
    Decimal,
    Character,
    Word,
    Echo,
    Piece,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Style {
    Bytes,
    /// Leaves every byte where it is, as fixed layouts and offsets need.
    BytesInPlace,
    Text,
    TextInPlace,
    /// Moves whole words and groups.
    Pieces,
}

const STYLES: [Style; 5] =
    [Style::Bytes, Style::BytesInPlace, Style::Text, Style::TextInPlace, Style::Pieces];

/// How far what a style has paid moves its share. New edges are not all that a style is for.
const MOST_FAVOUR: f64 = 3.0;

/// Each mutation's weight in each style.
const WEIGHTS: [(Op, [usize; STYLES.len()]); 26] = [
    (Op::SetByte, [5, 8, 5, 12, 2]),
    (Op::FlipBit, [2, 3, 2, 1, 0]),
    (Op::AddToByte, [1, 2, 1, 1, 0]),
    (Op::InsertByte, [3, 0, 4, 0, 2]),
    (Op::DoubleByte, [1, 0, 1, 0, 0]),
    (Op::InsertBytes, [3, 0, 2, 0, 0]),
    (Op::SetBytes, [1, 2, 1, 1, 0]),
    (Op::Delete, [3, 0, 3, 0, 1]),
    (Op::Truncate, [1, 0, 1, 0, 0]),
    (Op::InsertCopy, [1, 0, 1, 0, 1]),
    (Op::SetCopy, [1, 1, 1, 1, 0]),
    (Op::Rotate, [1, 0, 1, 0, 0]),
    (Op::Repeat, [1, 0, 1, 0, 0]),
    (Op::InsertForeign, [2, 0, 2, 0, 2]),
    (Op::ReplaceForeign, [1, 0, 1, 0, 1]),
    (Op::SetForeign, [0, 2, 0, 2, 0]),
    (Op::Crossover, [1, 0, 1, 0, 1]),
    (Op::InsertToken, [2, 0, 2, 0, 1]),
    (Op::SetToken, [1, 1, 1, 1, 0]),
    (Op::PlaceToken, [1, 2, 0, 1, 0]),
    (Op::Integer, [3, 6, 0, 0, 0]),
    (Op::Decimal, [0, 0, 3, 1, 1]),
    (Op::Character, [0, 0, 2, 0, 0]),
    (Op::Word, [0, 0, 4, 0, 1]),
    (Op::Echo, [0, 0, 6, 0, 2]),
    (Op::Piece, [0, 0, 8, 0, 16]),
];

impl Style {
    /// Whether it writes characters rather than bytes, and leaves valid UTF-8.
    #[inline]
    pub fn is_text(self) -> bool {
        !matches!(self, Self::Bytes | Self::BytesInPlace)
    }

    /// Its mutations, each as often as its weight.
    #[inline]
    pub(super) fn ops(self) -> &'static [Op] {
        static OPS: LazyLock<[Vec<Op>; STYLES.len()]> = LazyLock::new(|| {
            STYLES.map(|style| {
                WEIGHTS
                    .iter()
                    .flat_map(|(op, weights)| vec![*op; weights[style as usize]])
                    .collect()
            })
        });
        &OPS[self as usize]
    }
}

#[derive(Default)]
pub(in crate::engine) struct Styles {
    yields: [Yield; STYLES.len()],
    pub all: Yield,
}

impl Styles {
    pub fn choose(&self, entry: &Entry, form: Form, rng: &mut Rng) -> Style {
        // There is little to change in place in a short input.
        let in_place = entry.input.len().min(16) as f64 / 12.0;
        let usual = match form {
            Form::Text => [0.0, 0.0, 2.0, in_place / 2.0, 1.0],
            _ if entry.textual => [1.0, in_place / 4.0, 2.0, in_place / 2.0, 1.0],
            _ => [2.0, in_place * 2.0, 0.0, 0.0, 0.0],
        };
        let paid =
            |at: usize| self.yields[at].over(&self.all).clamp(1.0 / MOST_FAVOUR, MOST_FAVOUR);
        let weights: [f64; STYLES.len()] = std::array::from_fn(|at| usual[at] * paid(at));
        let mut point = rng.fraction() * weights.iter().sum::<f64>();
        let chosen = STYLES.into_iter().zip(weights).find(|(_, weight)| {
            point -= weight;
            point < 0.0
        });
        chosen.map_or(Style::Text, |(style, _)| style)
    }

    pub fn add(&mut self, style: Style, finds: u64, work: f64) {
        self.yields[style as usize].add(finds, work);
        self.all.add(finds, work);
    }
}
