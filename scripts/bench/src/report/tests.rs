use super::*;
use crate::coverage::Curve;
use crate::engine::EngineName::{Afl, CargoFuzz, CargoFuzzVp, Dissent};
use crate::race::Allowance;

fn standing<const N: usize>(subject: &str, runs: [(EngineName, Sample); N]) -> Standing {
    Standing { subject: subject.into(), samples: runs.map(|(name, run)| (name, vec![run])).into() }
}

fn hunt(cpu_seconds: f64, found: bool) -> Sample {
    Sample { cpu_seconds, wall_seconds: cpu_seconds, found, ..Sample::default() }
}

/// A run of 30 s, with its edges at 2, 8 and 30 s.
fn pair(inputs: u64, edges: [u64; 3]) -> Sample {
    let points = [2.0, 8.0, 30.0].into_iter().zip(edges).collect();
    Sample { inputs, curve: Some(Curve { total_edges: 999, points }), ..hunt(30.0, false) }
}

#[track_caller]
fn assert_shows(contest: Contest, seeds: u32, standings: &[Standing], expected: &[&str]) {
    let allowance = Allowance { seeds, seconds: 30 };
    let terms = Terms { peers: allowance, dissent: allowance };
    let report = Report { contest, terms, standings }.render();
    for text in expected {
        assert!(report.contains(text), "no `{text}` in\n{report}");
    }
}

#[test]
fn the_mean_skips_bugs_that_either_mode_finds_quickly_and_counts_a_miss_as_the_limit() {
    let bug = |name, dissent, plain, profiled| {
        standing(name, [(Dissent, dissent), (CargoFuzz, plain), (CargoFuzzVp, profiled)])
    };
    let standings = [
        bug("quick", hunt(0.5, true), hunt(9.0, true), hunt(0.1, true)),
        bug("won", hunt(3.75, true), hunt(31.0, true), hunt(30.0, false)),
        bug("lost", hunt(2.0, false), hunt(15.0, true), hunt(20.0, true)),
    ];
    let expected = [
        "| won | 3.75 | 30.00 found 0/1 | 30.00 found 0/1 | 8.00 |",
        "**2.00**, over 2 of 3",
        "dissent found 2 of 3 bugs",
    ];
    assert_shows(Contest::Bugs, 1, &standings, &expected);
}

#[test]
fn each_figure_of_a_pair_is_against_the_mode_that_is_better_at_it() {
    let runs = [
        (Dissent, pair(900_000, [70, 100, 120])),
        (CargoFuzz, pair(300_000, [10, 50, 60])),
        (CargoFuzzVp, pair(150_000, [10, 40, 80])),
        (Afl, pair(30_000, [10, 20, 160])),
    ];
    let expected = [
        "| p | 30.0k | 10.0k | 5.0k | 1.0k | 3.00 |",
        "| p | 120 | 60 | 80 | 160 | 1.50 | 0.75 | 999 |",
        "dissent's seconds: **8.00**",
        "| p | 100 | 50 | 40 | 20 | 2.00 |",
    ];
    assert_shows(Contest::Pairs, 1, &[standing("p", runs)], &expected);
}

#[test]
fn an_engine_with_fewer_seeds_than_asked_shows_how_many() {
    let standings = [standing("bug", [(Afl, hunt(2.0, true))])];
    assert_shows(Contest::Bugs, 5, &standings, &["| bug | 2.00 [1 seed] |"]);
}
