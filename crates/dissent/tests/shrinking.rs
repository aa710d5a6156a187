//! The shrinker reaches the exact minimum of classic problems. `DISSENT_TEST_STARTS` sets the
//! number of random starts of each.

use std::collections::BTreeSet;
use std::fmt::Debug;

use dissent::Value;
use dissent::arbitrary::{self, Arbitrary, Unstructured};
use dissent::internal::{Bench, Form, Relation, shrink};

struct Property<F>(F, fn(&[u8]) -> Option<Value>, usize);

impl<F: FnMut(&[u8]) -> bool> Bench for Property<F> {
    fn relation(&mut self, input: &[u8]) -> Option<Relation> {
        self.2 += 1;
        Some(if self.0(input) { Relation::Same } else { Relation::Neither })
    }

    fn decode(&mut self, input: &[u8]) -> Option<Option<Value>> {
        Some(self.1(input))
    }
}

fn decode<T: for<'a> Arbitrary<'a>>(bytes: &[u8]) -> Option<T> {
    T::arbitrary_take_rest(Unstructured::new(bytes)).ok()
}

/// Shrinks failing inputs that were drawn at random, and checks each result.
#[track_caller]
fn challenge<T: for<'a> Arbitrary<'a> + Debug>(fails: fn(&T) -> bool, is_smallest: fn(&T) -> bool) {
    let mut rng = fastrand::Rng::with_seed(1);
    let starts = std::env::var("DISSENT_TEST_STARTS").map_or(5, |count| count.parse().unwrap());
    let failing = |bytes: &[u8]| decode(bytes).is_some_and(|value| fails(&value));
    for _ in 0..starts {
        let start = std::iter::repeat_with(|| draw(&mut rng)).find(|bytes| failing(bytes)).unwrap();
        let mut bench = Property(
            failing,
            |bytes| decode::<T>(bytes).map(|it| Value::parse(&format!("{it:?}"))),
            0,
        );
        let smallest: T = decode(&shrink(&start, Form::Typed, true, &mut bench)).unwrap();
        assert!(
            fails(&smallest) && is_smallest(&smallest),
            "{smallest:?} from {:?} {start:02x?}",
            decode::<T>(&start)
        );
        assert!(bench.2 < 20_000, "{} runs", bench.2);
    }
}

/// Random bytes, some of them with zeros or with copied runs, or equal parts would never come up.
fn draw(rng: &mut fastrand::Rng) -> Vec<u8> {
    let (len, zeros) = (rng.usize(1..160), [0, 0, 100, 200][rng.usize(..4)]);
    let mut bytes: Vec<u8> =
        (0..len).map(|_| if rng.u8(..) < zeros { 0 } else { rng.u8(..) }).collect();
    for _ in 0..rng.usize(..4) {
        let (from, to) = (rng.usize(..len), rng.usize(..len));
        bytes.copy_within(from..from + rng.usize(1..=8).min(len - from.max(to)), to);
    }
    bytes
}

fn sorted<T: Ord + Clone>(list: &[T]) -> Vec<T> {
    let mut list = list.to_vec();
    list.sort();
    list
}

#[test]
fn reverse() {
    challenge::<Vec<i32>>(|list| !list.iter().eq(list.iter().rev()), |list| sorted(list) == [0, 1]);
    challenge::<Vec<u8>>(|list| !list.iter().eq(list.iter().rev()), |list| sorted(list) == [0, 1]);
}

#[test]
fn length_list() {
    #[derive(Debug)]
    struct List(Vec<u32>);
    impl Arbitrary<'_> for List {
        fn arbitrary(u: &mut Unstructured) -> arbitrary::Result<Self> {
            (0..u.int_in_range(1..=100)?)
                .map(|_| u.int_in_range(0..=1000))
                .collect::<Result<_, _>>()
                .map(Self)
        }
    }
    challenge::<List>(|list| list.0.iter().any(|&it| it >= 900), |list| list.0 == [900]);
}

#[test]
fn distinct() {
    let smallest = |list: &Vec<i64>| [[0, 1, 2], [-1, 0, 1]].iter().any(|it| sorted(list) == it);
    challenge::<Vec<i64>>(|list| BTreeSet::from_iter(list).len() >= 3, smallest);
    challenge::<Vec<u16>>(
        |list| BTreeSet::from_iter(list).len() >= 3,
        |list| sorted(list) == [0, 1, 2],
    );
}

#[test]
fn large_union_list() {
    challenge::<Vec<Vec<i32>>>(
        |lists| BTreeSet::from_iter(lists.concat()).len() >= 5,
        |lists| lists.len() == 1 && lists[0].len() == 5 && lists[0].iter().all(|it| it.abs() < 5),
    );
}

#[test]
fn nested_lists() {
    challenge::<Vec<Vec<u8>>>(|lists| lists.concat().len() > 10, |lists| *lists == [[0; 11]]);
    challenge::<Vec<Vec<i32>>>(|lists| lists.concat().len() > 10, |lists| *lists == [[0; 11]]);
}

#[test]
fn deletion() {
    fn fails<T: PartialEq>((list, element): &(Vec<T>, T)) -> bool {
        list.iter().filter(|it| *it == element).count() > 1
    }
    challenge::<(Vec<u8>, u8)>(fails, |it| *it == (vec![0, 0], 0));
    challenge::<(Vec<i32>, i32)>(fails, |it| *it == (vec![0, 0], 0));
}

#[test]
fn difference() {
    challenge::<(u32, u32)>(|&(a, b)| a >= 10 && a == b, |it| *it == (10, 10));
    challenge::<(i64, i64)>(|&(a, b)| a >= 10 && a == b, |it| *it == (10, 10));
    challenge::<(u8, u8)>(|&(a, b)| a >= 10 && a == b, |it| *it == (10, 10));
}

#[test]
fn bound5() {
    fn sum(list: &[i16]) -> i16 {
        list.iter().fold(0, |sum, &it| sum.wrapping_add(it))
    }
    challenge::<[Vec<i16>; 5]>(
        |lists| lists.iter().all(|list| sum(list) < 256) && sum(&lists.concat()) >= 5 * 256,
        |lists| {
            sorted(&lists.concat()) == [i16::MIN, -1] && lists.iter().all(|list| list.len() < 2)
        },
    );
}

#[test]
fn calculator() {
    #[derive(Arbitrary, Debug, PartialEq)]
    enum Expression {
        Number(i32),
        Add(Box<Expression>, Box<Expression>),
        Divide(Box<Expression>, Box<Expression>),
    }
    use Expression::*;
    fn plain_zero(expression: &Expression) -> bool {
        match expression {
            Number(_) => false,
            Divide(_, divisor) if **divisor == Number(0) => true,
            Add(a, b) | Divide(a, b) => plain_zero(a) || plain_zero(b),
        }
    }
    fn evaluate(expression: &Expression) -> Option<i64> {
        match expression {
            Number(number) => Some((*number).into()),
            Add(a, b) => Some(evaluate(a)? + evaluate(b)?),
            Divide(a, b) => evaluate(a)?.checked_div(evaluate(b)?),
        }
    }
    challenge::<Expression>(
        |it| !plain_zero(it) && evaluate(it).is_none(),
        |it| *it == Divide(Number(0).into(), Add(Number(0).into(), Number(0).into()).into()),
    );
}

#[test]
fn strings_shrink_inside_typed_inputs() {
    challenge::<(String, u16)>(
        |(text, number)| text.contains('7') && *number > 300,
        |it| *it == ("7".into(), 301),
    );
}

#[test]
fn text_loses_its_nesting_and_stays_valid() {
    let balanced =
        |text: &str| text.matches(['[', '{']).count() == text.matches([']', '}']).count();
    let fails = |bytes: &[u8]| {
        let text = str::from_utf8(bytes).expect("only valid text is offered");
        balanced(text) && text.contains("é€")
    };
    let mut bench = Property(fails, |_| None, 0);
    let input = format!("{}ü{{\"key\":[1, é€, 2]}}{}", "[".repeat(300), "]".repeat(300));
    assert_eq!(shrink(input.as_bytes(), Form::Text, true, &mut bench), "é€".as_bytes());
    assert!(bench.2 < 3000, "{} runs", bench.2);
}
