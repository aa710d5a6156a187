//! A context-free grammar, which turns any bytes into one of its sentences.

use std::collections::VecDeque;

use arbitrary::Unstructured;

/// Past this many expansions, each rule ends as soon as it can.
const MAX_STEPS: usize = 1 << 12;
/// How often one branch of a sentence may turn back toward the start. Small sentences pay best.
const RECURSIONS: [usize; 16] = [1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6, 32];
/// A rule whose shortest sentence takes more expansions than this is refused.
const MAX_LEAST_STEPS: usize = 1 << 16;

enum Part {
    Text(String),
    Rule(usize),
}

struct Rule {
    /// Those that end soonest come first.
    alternatives: Vec<Vec<Part>>,
    /// How many of them those are.
    soonest: usize,
    /// The fewest expansions in which the start reaches it.
    distance: usize,
}

/// Sentences start from the first rule.
pub(crate) struct Grammar(Vec<Rule>);

impl Grammar {
    pub fn new(rules: &[(&str, &[&str])]) -> Result<Self, String> {
        let names: Vec<&str> = rules.iter().map(|(name, _)| *name).collect();
        if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
            return Err(format!("two rules are named {:?}", names[at]));
        }
        let parse = |texts: &[&str]| texts.iter().map(|text| parts(text, &names)).collect();
        let parsed: Vec<Vec<Vec<Part>>> =
            rules.iter().map(|(_, texts)| parse(texts)).collect::<Result<_, _>>()?;
        let least = least_steps(&parsed);
        if let Some(at) = least.iter().position(|&steps| steps > MAX_LEAST_STEPS) {
            let name = names[at];
            return Err(format!("the rule {name:?} cannot end within {MAX_LEAST_STEPS} steps"));
        }
        let rule = |(mut alternatives, &fewest): (Vec<Vec<Part>>, &usize)| {
            alternatives.sort_by_key(|parts| steps(parts, &least));
            let soonest = alternatives.partition_point(|parts| steps(parts, &least) == fewest);
            Rule { alternatives, soonest, distance: usize::MAX }
        };
        let mut rules: Vec<Rule> = parsed.into_iter().zip(&least).map(rule).collect();
        if rules.is_empty() {
            return Err("it has no rule".into());
        }
        let mut queue = VecDeque::from([(0, 0)]);
        while let Some((rule, distance)) = queue.pop_front() {
            if distance < rules[rule].distance {
                rules[rule].distance = distance;
                queue.extend(rules[rule].alternatives.iter().flatten().filter_map(
                    |part| match part {
                        Part::Rule(next) => Some((*next, distance + 1)),
                        Part::Text(_) => None,
                    },
                ));
            }
        }
        Ok(Self(rules))
    }

    /// The first byte limits the recursion, and each later one chooses an alternative.
    pub fn sentence(&self, choices: &mut Unstructured) -> String {
        let deepest = *choices.choose(&RECURSIONS).unwrap_or(&RECURSIONS[0]);
        let (mut sentence, mut stack, mut steps) = (String::new(), vec![(&Part::Rule(0), 0)], 0);
        while let Some((part, depth)) = stack.pop() {
            match part {
                Part::Text(text) => sentence += text,
                Part::Rule(rule) => {
                    let Rule { alternatives, soonest, distance } = &self.0[*rule];
                    steps += 1;
                    let free = depth <= deepest && steps < MAX_STEPS;
                    let count = if free { alternatives.len() } else { *soonest };
                    let parts = &alternatives[choices.choose_index(count).unwrap_or(0)];
                    let recurs = |part: &Part| matches!(part, Part::Rule(next) if self.0[*next].distance <= *distance);
                    stack.extend(
                        parts.iter().rev().map(|part| (part, depth + usize::from(recurs(part)))),
                    );
                }
            }
        }
        sentence
    }
}

/// Splits an alternative at each `<rule>`. `<<` stands for `<`.
fn parts(alternative: &str, names: &[&str]) -> Result<Vec<Part>, String> {
    let (mut parts, mut rest) = (Vec::new(), alternative);
    while let Some((text, after)) = rest.split_once('<') {
        parts.push(Part::Text(text.to_owned()));
        let reference = after.split_once('>').and_then(|(name, after)| {
            Some((Part::Rule(names.iter().position(|it| *it == name)?), after))
        });
        let escape = after.strip_prefix('<').map(|after| (Part::Text("<".into()), after));
        let (part, after) =
            escape.or(reference).ok_or_else(|| advice(alternative, after, names))?;
        parts.push(part);
        rest = after;
    }
    parts.push(Part::Text(rest.to_owned()));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
    Ok(parts)
}

/// What to do about a `<` with this `after` it, which names no rule.
fn advice(alternative: &str, after: &str, names: &[&str]) -> String {
    let in_word = |it: char| it.is_alphanumeric() || "-_".contains(it);
    let name = after.split_once('>').map(|(name, _)| name).filter(|it| it.chars().all(in_word));
    let unknown = name.map(|it| format!("there is no rule {it:?} among {}; ", names.join(", ")));
    let unknown = unknown.unwrap_or_default();
    format!("in {alternative:?}, {unknown}a `<` that is only a character is written `<<`")
}

fn steps(parts: &[Part], least: &[usize]) -> usize {
    parts.iter().fold(1, |sum, part| match part {
        Part::Text(_) => sum,
        Part::Rule(rule) => sum.saturating_add(least[*rule]),
    })
}

/// The fewest expansions in which each rule ends.
fn least_steps(rules: &[Vec<Vec<Part>>]) -> Vec<usize> {
    let mut least = vec![usize::MAX; rules.len()];
    loop {
        let fewest = |rule: &Vec<Vec<Part>>| rule.iter().map(|parts| steps(parts, &least)).min();
        let next: Vec<usize> = rules.iter().map(|it| fewest(it).unwrap_or(usize::MAX)).collect();
        if next == least {
            return least;
        }
        least = next;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::engine::rng::Rng;

    #[test]
    fn any_bytes_give_a_sentence() {
        let rules: &[(&str, &[&str])] =
            &[("s", &["<s><s><s>", "<<<s>>", "<letter>"]), ("letter", &["a", "é"])];
        let (grammar, mut rng, mut seen) =
            (Grammar::new(rules).unwrap(), Rng::new(5), HashSet::new());
        for _ in 0..500 {
            let bytes: Vec<u8> = (0..rng.below(200)).map(|_| rng.next() as u8).collect();
            let sentence = grammar.sentence(&mut Unstructured::new(&bytes));
            let mut reduced = sentence.replace('é', "a");
            while reduced != "a" {
                let next = reduced.replace("<a>", "a").replace("aaa", "a");
                assert_ne!(next, reduced, "{sentence}");
                reduced = next;
            }
            seen.insert(sentence);
        }
        assert!(seen.len() > 100 && seen.contains("<é>"));
    }

    #[test]
    fn a_long_chain_of_rules_is_not_recursion() {
        let links: Vec<_> =
            (0..40).map(|at| (format!("e{at}"), format!("<e{}>", at + 1))).collect();
        let alternatives: Vec<[&str; 1]> = links.iter().map(|(_, next)| [next.as_str()]).collect();
        let mut rules: Vec<(&str, &[&str])> = links
            .iter()
            .zip(&alternatives)
            .map(|((name, _), next)| (name.as_str(), &next[..]))
            .collect();
        rules.extend([("e40", &["1", "<id>"][..]), ("id", &["x"])]);
        assert_eq!(Grammar::new(&rules).unwrap().sentence(&mut Unstructured::new(&[0, 1])), "x");
    }

    #[test]
    fn names_what_is_wrong() {
        let error = |rules| Grammar::new(rules).err().unwrap();
        assert!(error(&[("a", &["<b>"])]).contains("there is no rule \"b\" among a;"));
        assert!(error(&[("a", &["1 < 2"])]).contains("`<<`"));
        assert!(error(&[("a", &["x"]), ("b", &["<a><b>"])]).contains("\"b\" cannot end"));
        assert!(error(&[("a", &[])]).contains("\"a\" cannot end"));
        assert!(error(&[("a", &["x"]), ("a", &["y"])]).contains("two rules"));
        assert!(error(&[]).contains("no rule"));
    }
}
