//! The value tree: reading `Debug` output, writing it back, and comparing.

use std::collections::{BTreeMap, HashMap, HashSet};

use dissent::Value;
use dissent::arbitrary::{self, Arbitrary, Unstructured};

fn tree(value: impl std::fmt::Debug) -> Value {
    Value::parse(&format!("{value:?}"))
}

#[derive(Arbitrary, Debug, PartialEq)]
enum Sample {
    Unit,
    Number(i64, u8),
    Text(String),
    Char(char),
    Named { first: Option<Box<Sample>>, second: (bool,) },
    List(Vec<Sample>),
    Map(BTreeMap<(char, bool), Sample>),
}

/// Seeded bytes, rich in the punctuation of `Debug` output.
fn bytes(rng: &mut fastrand::Rng) -> Vec<u8> {
    let byte = |rng: &mut fastrand::Rng| match rng.bool() {
        true => *rng.choice(b"()[]{},: \"'\\u0a").unwrap(),
        false => rng.u8(..),
    };
    (0..rng.usize(..120)).map(|_| byte(rng)).collect()
}

#[test]
fn derived_values_differ_exactly_when_their_trees_do() {
    let mut rng = fastrand::Rng::with_seed(1);
    let sample = |bytes: &[u8]| Sample::arbitrary(&mut Unstructured::new(bytes)).unwrap();
    for _ in 0..3000 {
        let mut bytes = bytes(&mut rng);
        let a = sample(&bytes);
        bytes.insert(rng.usize(..=bytes.len()), rng.u8(..));
        let b = sample(&bytes);
        assert_eq!(tree(&a).differences(&tree(&b), 1).is_empty(), a == b, "{a:?} {b:?}");
        assert!(!matches!(tree(&a), Value::Other(_)), "{a:?}");
        assert_eq!(Value::parse(&tree(&a).to_string()), tree(&a));
    }
}

#[test]
fn any_text_parses_and_survives_being_stored() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..30_000 {
        let mut bytes = bytes(&mut rng);
        bytes.truncate(rng.usize(..14));
        let text = String::from_utf8_lossy(&bytes);
        let value = Value::parse(&text);
        assert_eq!(Value::parse(&value.to_string()), value, "{text:?}");
    }
}

#[test]
fn maps_and_sets_are_sorted_and_depth_is_no_danger() {
    let map = |keys: [u8; 3]| HashMap::from(keys.map(|key| (key, HashSet::from(keys))));
    assert_eq!(tree(map([3, 1, 2])).to_string(), "{1: {1, 2, 3}, 2: {1, 2, 3}, 3: {1, 2, 3}}");
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    assert_eq!(Value::parse(&deep).to_string(), deep);
}

#[test]
fn differences_name_their_paths() {
    let a = Value::parse(r#"Some(Doc { tags: {"k": [1, 2]}, size: (1, 2), set: {1, 2} })"#);
    let b = Value::parse(r#"Some(Doc { tags: {"k": [1, 3, 4]}, size: (1, 5), set: {2} })"#);
    let show = |value: Option<&Value>| value.map_or("-".to_owned(), Value::to_string);
    let lines: Vec<String> = (a.differences(&b, 10).iter())
        .map(|it| {
            let path: String = it.path.iter().map(ToString::to_string).collect();
            format!("{path} {} {}", show(it.left), show(it.right))
        })
        .collect();
    assert_eq!(
        lines,
        [r#".tags["k"][1] 2 3"#, r#".tags["k"][2] - 4"#, ".size.1 2 5", ".set[1] 1 -"]
    );
}
