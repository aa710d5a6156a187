//! A report as JUnit: a suite for each oracle, with a test of its health and one for each finding.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::night::{Entry, Night};
use crate::store::News;

fn health(errors: &[String], warnings: &[String]) -> TestCase {
    let mut status = if errors.is_empty() {
        TestCaseStatus::success()
    } else {
        TestCaseStatus::non_success(NonSuccessKind::Error)
    };
    status.set_message(super::escaped(&errors.join("\n")));
    let mut test = TestCase::new("health", status);
    if !warnings.is_empty() {
        test.set_system_err(super::escaped(&warnings.join("\n")));
    }
    test
}

fn finding(entry: &Entry) -> TestCase {
    let mut status = match entry.news {
        News::New | News::Back | News::Open => TestCaseStatus::non_success(NonSuccessKind::Failure),
        News::Known => TestCaseStatus::skipped(),
        News::Fixed => TestCaseStatus::success(),
    };
    status
        .set_type(entry.kind.to_string())
        .set_message(format!("{}: {}", entry.news, entry.summary));
    status.set_description(format!("{}\nto replay it\n  {}", entry.explanation, entry.replay));
    TestCase::new(entry.id.as_str(), status)
}

pub fn write(night: &Night) -> Result<String> {
    let mut report = Report::new("dissent");
    let mut add = |name: &str, tests: Vec<TestCase>, seconds: f64| {
        let mut suite = TestSuite::new(name);
        suite.set_time(std::time::Duration::try_from_secs_f64(seconds).unwrap_or_default());
        for mut test in tests {
            test.set_classname(name);
            suite.add_test_case(test);
        }
        report.add_test_suite(suite);
    };
    add("campaign", vec![health(&night.errors, &night.warnings)], 0.0);
    for oracle in &night.oracles {
        let tests = [health(&oracle.errors, &oracle.warnings)]
            .into_iter()
            .chain(oracle.entries.iter().map(finding));
        add(
            &oracle.record.label,
            tests.collect(),
            oracle.record.fuzzed.as_ref().map_or(0.0, |it| it.seconds),
        );
    }
    Ok(report.to_string()?)
}
