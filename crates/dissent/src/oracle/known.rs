//! The builder's methods for known differences and for refining how findings are grouped.

use std::fmt::Display;

use super::{Answers, Holds, Oracle};
use crate::input::Input;
use crate::rule::{Cause, Rule, Test, Tolerance};

/// Known differences. Each has a name, under which its hits are counted, and a reason. None ever
/// explains a panic or a crash.
///
/// # Panics
/// If a name is taken, or a name or a reason is empty.
impl<K: Input, T> Oracle<K, T> {
    /// Lets parts of two values differ if they are one of these pairs, in either order. A string
    /// is given without its quotes, and anything else as `Debug` prints it.
    #[track_caller]
    pub fn known_values<S: Into<String>>(
        self,
        name: &str,
        reason: &str,
        pairs: impl IntoIterator<Item = (S, S)>,
    ) -> Self {
        let pairs = pairs.into_iter().map(|(a, b)| (a.into(), b.into()));
        let mut pairs: Vec<_> = pairs.flat_map(|(a, b)| [(b.clone(), a.clone()), (a, b)]).collect();
        pairs.sort();
        self.known(name, reason, Test::Values(pairs))
    }

    /// Lets numbers differ a little. `field` is the end of their path, such as `"size.width"`, or
    /// the name of the struct or variant around them, or empty for every number.
    #[track_caller]
    pub fn known_tolerance(
        self,
        name: &str,
        reason: &str,
        field: &str,
        tolerance: Tolerance,
    ) -> Self {
        self.known(name, reason, Test::Tolerance { field: field.to_owned(), tolerance })
    }

    /// Leaves a side out of the comparison when its error contains this text.
    #[track_caller]
    pub fn known_error(self, name: &str, reason: &str, side: &str, text: &str) -> Self {
        self.known(name, reason, Test::Error { side: side.to_owned(), text: text.to_owned() })
    }

    /// Leaves a side out of the comparison when the predicate holds for the input and the answers.
    #[track_caller]
    pub fn known_when(
        mut self,
        name: &str,
        reason: &str,
        side: &str,
        mut predicate: impl FnMut(&K::View, &Answers<T>) -> bool + 'static,
    ) -> Self {
        let test = Test::When { side: side.to_owned(), predicate: self.panel.predicates.len() };
        self.panel.predicates.push(Box::new(move |input, all| predicate(input, all).into_result()));
        self.known(name, reason, test)
    }

    /// Rewrites an input on which the sides disagree, or returns `None` where it does not apply.
    /// The disagreement is explained only if the sides then agree, so a second cause still shows.
    #[track_caller]
    pub fn known_repair(
        mut self,
        name: &str,
        reason: &str,
        repair: impl FnMut(&K::View) -> Option<K::Owned> + 'static,
    ) -> Self {
        let test = Test::Repair(self.panel.repairs.len());
        self.panel.repairs.push(Box::new(repair));
        self.known(name, reason, test)
    }

    /// Names a bug of one side that shows in many ways. The mismatches on which the predicate holds,
    /// and the other sides agree, are one finding, which is open until it is fixed or a case pins it.
    pub fn cause(
        mut self,
        name: &str,
        side: &str,
        mut predicate: impl FnMut(&K::View, &Answers<T>) -> bool + 'static,
    ) -> Self {
        let (name, side) = (name.to_owned(), side.to_owned());
        self.description.causes.push(Cause { name, side, predicate: self.panel.predicates.len() });
        self.panel.predicates.push(Box::new(move |input, all| predicate(input, all).into_result()));
        self
    }

    /// Refines the grouping: disagreements with different keys are never one finding. Shrinking
    /// holds the key, so it must not depend on incidental parts of the input.
    pub fn key<D: Display>(
        mut self,
        mut key: impl FnMut(&K::View, &Answers<T>) -> D + 'static,
    ) -> Self {
        self.panel.key = Some(Box::new(move |input, answers| key(input, answers).to_string()));
        self
    }

    #[track_caller]
    fn known(mut self, name: &str, reason: &str, test: Test) -> Self {
        let rules = &mut self.description.rules;
        assert!(
            !name.is_empty() && !reason.trim().is_empty(),
            "a known difference needs a name and a reason"
        );
        assert!(
            rules.iter().all(|rule| rule.name != name),
            "two known differences are named {name:?}"
        );
        rules.push(Rule { name: name.to_owned(), reason: reason.to_owned(), test });
        self
    }
}
