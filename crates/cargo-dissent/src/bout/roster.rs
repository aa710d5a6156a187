//! Which engines each job runs, and for how long at a time.

use std::time::Duration;

/// An engine that is not ours learns of the others' inputs only when it starts, and starting on a
/// large corpus takes it seconds. So it has about this many turns, within these lengths.
const ROUNDS: u32 = 4;
const SHORTEST_TURN: Duration = Duration::from_secs(5);
const LONGEST_TURN: Duration = Duration::from_secs(120);

/// The indices of the engines that a job takes in turn. Spare jobs go to the first engine.
pub fn lineup(job: usize, jobs: usize, engines: usize) -> Vec<usize> {
    if job < engines { (job..engines).step_by(jobs).collect() } else { vec![0] }
}

/// The length of a turn, such that each of a job's engines has the same whole number of them.
pub fn turn(budget: Duration, engines: usize) -> Duration {
    let each = budget / engines as u32;
    let rounds = (each.div_duration_f64(SHORTEST_TURN) as u32).clamp(1, ROUNDS);
    each / rounds.max(each.div_duration_f64(LONGEST_TURN).ceil() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_engine_has_a_job_and_every_job_an_engine() {
        for (jobs, engines) in (1..8).flat_map(|jobs| (1..5).map(move |engines| (jobs, engines))) {
            let lineups = Vec::from_iter((0..jobs).map(|job| lineup(job, jobs, engines)));
            assert!(lineups.iter().all(|lineup| !lineup.is_empty()));
            let jobs_of = |engine| lineups.iter().filter(|it| it.contains(&engine)).count();
            assert!(jobs_of(0) >= 1 && (1..engines).all(|engine| jobs_of(engine) == 1));
        }
    }

    #[test]
    fn turns_fill_the_budget_evenly() {
        let of = |seconds, engines| turn(Duration::from_secs(seconds), engines).as_secs_f64();
        assert_eq!([of(2, 4), of(60, 4), of(60, 1), of(3600, 2)], [0.5, 5.0, 15.0, 120.0]);
    }
}
