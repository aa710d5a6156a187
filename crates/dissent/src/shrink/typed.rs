//! The passes for typed inputs. `arbitrary` reads integers in little-endian and ranges in
//! big-endian order, takes lengths from the end, and pads with zeros.

use std::collections::BTreeMap;

use super::{Complexity, Pass, Shrinker};
use crate::value::Value;

pub(super) const PASSES: [Pass; 9] = [
    |it| it.delete_chunks(),
    |it| it.delete_windows(),
    |it| it.delete_ends(),
    |it| it.lower_numbers(),
    |it| it.lower_bytes(),
    |it| it.delete_and_count_down(),
    |it| it.delete_ranges(),
    |it| it.move_amounts(),
    |it| it.zero_and_choose_again(),
];

/// Passes that try every pair of places are for inputs up to this long.
const SHORT: usize = 160;
const WIDTHS: [usize; 4] = [8, 4, 2, 1];
/// A number at the end can be partly padding.
const PADDING: usize = 7;

/// What a change to one byte does to the value.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It changes a number or a character.
    Data,
    /// It changes how many parts there are.
    Length,
    /// Little: a flag, an enum's tag, padding.
    Other,
}

/// An integer in the input.
#[derive(Clone, Copy)]
struct Field {
    width: usize,
    big_endian: bool,
}

impl Field {
    fn read(self, bytes: &[u8], at: usize) -> u64 {
        let byte = |index: usize| u64::from(bytes.get(at + index).copied().unwrap_or(0));
        (0..self.width).map(|index| byte(index) << self.shift(index)).sum()
    }

    fn write(self, bytes: &mut Vec<u8>, at: usize, value: u64) {
        for index in 0..self.width {
            let byte = (value >> self.shift(index)) as u8;
            if byte != 0 || at + index < bytes.len() {
                bytes.resize(bytes.len().max(at + index + 1), 0);
                bytes[at + index] = byte;
            }
        }
    }

    fn shift(self, index: usize) -> usize {
        8 * if self.big_endian { self.width - 1 - index } else { index }
    }
}

impl Shrinker<'_> {
    /// Each byte's role, found by flipping its second bit. Flags read only the first.
    fn roles(&mut self) -> Option<Vec<Role>> {
        let value = self.bench.decode(&self.best)??;
        let is_data = |part: Option<&Value>| {
            matches!(part, Some(Value::Number(_) | Value::Text(_) | Value::Other(_)))
        };
        let role = |at: usize| {
            let mut changed = self.best.clone();
            changed.resize(changed.len().max(at + 1), 0);
            changed[at] ^= 2;
            Some(match self.bench.decode(&changed)? {
                Some(other) if Complexity::of(&other).parts == self.complexity.parts => {
                    match value.differences(&other, 1).first() {
                        Some(first) if is_data(first.left) || is_data(first.right) => Role::Data,
                        _ => Role::Other,
                    }
                }
                _ => Role::Length,
            })
        };
        (0..self.best.len() + PADDING).map(role).collect()
    }

    /// The places where a non-zero integer of this width could start.
    fn numbers(&self, roles: &[Role], field: Field) -> Vec<usize> {
        let is_data = |at: usize| {
            roles
                .get(at..at + field.width)
                .is_some_and(|it| it.iter().all(|&role| role == Role::Data))
        };
        (0..self.best.len()).filter(|&at| is_data(at) && field.read(&self.best, at) != 0).collect()
    }

    fn set(&mut self, field: Field, places: &[usize], value: u64) -> Option<bool> {
        let mut candidate = self.best.clone();
        places.iter().for_each(|&at| field.write(&mut candidate, at, value));
        self.attempt(candidate)
    }

    /// Cuts at every offset. Without its head a tree is a subtree, and without its tail it ends in zeros.
    fn delete_ends(&mut self) -> Option<()> {
        for at in 1..self.best.len().min(SHORT * 8) {
            if self.delete(at, self.best.len())? || self.delete(0, at)? {
                break;
            }
        }
        Some(())
    }

    /// Moves each integer toward zero, and equal ones together.
    fn lower_numbers(&mut self) -> Option<()> {
        let roles = self.roles()?;
        for (width, big_endian) in
            WIDTHS.into_iter().flat_map(|width| [(width, false), (width, true)])
        {
            let field = Field { width, big_endian };
            if big_endian && width == 1 {
                continue;
            }
            let mut equal = BTreeMap::<u64, Vec<usize>>::new();
            for at in self.numbers(&roles, field) {
                let places = equal.entry(field.read(&self.best, at)).or_default();
                if places.last().is_none_or(|last| last + width <= at) {
                    places.push(at);
                }
            }
            for places in equal.values().filter(|places| places.len() > 1) {
                self.lower(field, places)?;
            }
            for at in self.numbers(&roles, field) {
                self.lower(field, &[at])?;
            }
        }
        Some(())
    }

    /// By falling powers of two rather than by bisection, which a range's remainder would mislead.
    fn lower(&mut self, field: Field, places: &[usize]) -> Option<()> {
        let (bits, mut value) = (field.width * 8, field.read(&self.best, places[0]));
        let mask = u64::MAX >> (64 - bits);
        let is_negative = |value: u64| value >> (bits - 1) == 1;
        let negated = is_negative(value).then(|| value.wrapping_neg() & mask);
        // A length is its byte's remainder, which no step but the right one keeps.
        for simple in (0..=if field.width == 1 { 16 } else { 1 }).chain(negated) {
            if simple == value || self.set(field, places, simple)? {
                value = simple;
                break;
            }
        }
        for step in (0..bits).rev().map(|bit| 1_u64 << bit) {
            let up = value.checked_add(step).filter(|&up| up <= mask && is_negative(value));
            for next in value.checked_sub(step).into_iter().chain(up) {
                if self.set(field, places, next)? {
                    value = next;
                    break;
                }
            }
        }
        Some(())
    }

    /// Lowers flags, tags and lengths.
    fn lower_bytes(&mut self) -> Option<()> {
        for at in 0..self.best.len() {
            self.lower(Field { width: 1, big_endian: false }, &[at])?;
        }
        Some(())
    }

    /// Deletes an element and lowers the length that counted it.
    fn delete_and_count_down(&mut self) -> Option<()> {
        let roles = self.roles()?;
        for length in (0..self.best.len()).filter(|&at| roles[at] == Role::Length).take(16) {
            for (start, len) in
                (0..self.best.len()).flat_map(|start| (1..=8).map(move |len| (start, len)))
            {
                if (start..start + len).contains(&length) || start + len > self.best.len() {
                    continue;
                }
                // A length counts elements or bytes.
                for less in if len == 1 { vec![1] } else { vec![1, len as u8] } {
                    let mut candidate = self.best.clone();
                    candidate[length] = candidate[length].wrapping_sub(less);
                    candidate.drain(start..start + len);
                    if self.attempt(candidate)? {
                        return Some(());
                    }
                }
            }
        }
        Some(())
    }

    /// Deletes every range, so that a subtree of any size can take its parent's place.
    fn delete_ranges(&mut self) -> Option<()> {
        let len = self.best.len();
        for size in (10..len).rev().filter(|_| len <= SHORT) {
            for start in 0..len - size {
                if self.delete(start, size)? {
                    return Some(());
                }
            }
        }
        Some(())
    }

    /// Moves all or part of one integer to another, which keeps their sum.
    fn move_amounts(&mut self) -> Option<()> {
        let roles = self.roles()?;
        for width in WIDTHS {
            let field = Field { width, big_endian: false };
            let places = self.numbers(&roles, field);
            let places = &places[..places.len().min(24)];
            for (&from, &to) in
                places.iter().flat_map(|from| places.iter().map(move |to| (from, to)))
            {
                if from.abs_diff(to) < width {
                    continue;
                }
                let whole = field.read(&self.best, from);
                let sign = if whole >> (width * 8 - 1) == 1 { u64::MAX } else { 1 };
                let parts = (0..width * 8 - 1).rev().filter(|_| from < to).map(|bit| sign << bit);
                let mut moved = false;
                for amount in [whole].into_iter().chain(parts) {
                    let mut candidate = self.best.clone();
                    field.write(
                        &mut candidate,
                        from,
                        field.read(&self.best, from).wrapping_sub(amount),
                    );
                    field.write(
                        &mut candidate,
                        to,
                        field.read(&self.best, to).wrapping_add(amount),
                    );
                    moved |= self.attempt(candidate)?;
                }
                if moved {
                    return Some(());
                }
            }
        }
        Some(())
    }

    /// Zeroes every number while an enum takes another variant, under which they may not matter.
    fn zero_and_choose_again(&mut self) -> Option<()> {
        let roles = self.roles()?;
        let zero = |(&byte, &role): (&u8, &Role)| if role == Role::Data { 0 } else { byte };
        let zeroed: Vec<u8> = self.best.iter().zip(&roles).map(zero).collect();
        for at in (0..zeroed.len().min(SHORT)).filter(|&at| roles[at] != Role::Data) {
            for choice in (0..=255).step_by(17) {
                let mut candidate = zeroed.clone();
                candidate[at] = choice;
                if self.attempt(candidate)? {
                    return Some(());
                }
            }
        }
        Some(())
    }
}
