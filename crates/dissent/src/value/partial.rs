//! A part of a value that a side may be unable to tell.

use std::fmt;

/// How an unknown part prints, and so what a diff passes over.
pub(super) const UNKNOWN: &str = "_";

/// A part of a value that some sides do not give. `Partial(None)` prints as `_` and equals anything,
/// so the other sides are still compared on it, and all of them on the rest.
///
/// ```
/// use dissent::Partial;
///
/// assert!(Partial(None) == Partial(Some(1)) && Partial(Some(1)) != Partial(Some(2)));
/// ```
#[derive(Clone, Copy)]
pub struct Partial<T>(pub Option<T>);

impl<T: PartialEq> PartialEq for Partial<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().zip(other.0.as_ref()).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl<T: fmt::Debug> fmt::Debug for Partial<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(known) => known.fmt(f),
            None => f.write_str(UNKNOWN),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn a_diff_passes_over_what_is_unknown_but_not_what_is_missing() {
        let tree = |parts: &[Option<u8>]| {
            Value::parse(&format!("{:?}", Vec::from_iter(parts.iter().copied().map(Partial))))
        };
        let (a, b) = (tree(&[None, Some(1), Some(2)]), tree(&[Some(7), None, Some(3), None]));
        let paths = Vec::from_iter(a.differences(&b, 9).iter().map(|it| it.path[0].to_string()));
        assert_eq!(paths, ["[2]", "[3]"]);
    }
}
