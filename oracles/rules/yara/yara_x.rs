//! yara-x against libyara.

use std::time::Duration;

use farm_yara::{Match, Matches, TIME_LIMIT, split};

fn yara_x(input: &str) -> Option<Result<Matches, String>> {
    let ((data, source), mut compiler) = (split(input)?, yara_x::Compiler::new());
    if let Err(error) = compiler.enable_includes(false).relaxed_re_syntax(true).add_source(source) {
        return Some(Err(error.title().to_owned()));
    }
    let rules = compiler.build();
    let mut scanner = yara_x::Scanner::new(&rules);
    let found = scanner.set_timeout(Duration::from_secs(TIME_LIMIT.into())).scan(&data).ok()?;
    let rules = found.matching_rules().map(|rule| {
        let strings = rule.patterns().filter(|it| it.matches().len() > 0).map(|string| {
            let all = string
                .matches()
                .map(|it| Match { offset: it.range().start, length: it.range().len() });
            (string.identifier().trim_start_matches('$').to_owned(), all.collect())
        });
        (rule.identifier().to_owned(), strings.collect())
    });
    Some(Ok(rules.collect()))
}

dissent::main!(farm_yara::oracle().side("yara-x", yara_x));
