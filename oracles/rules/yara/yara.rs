//! boreal against libyara.

use std::collections::BTreeMap;
use std::time::Duration;

use boreal::compiler::CompilerParams;
use boreal::scanner::ScanParams;
use farm_yara::{Matches, TIME_LIMIT, matches_of, split};

fn boreal(input: &str) -> Option<Result<Matches, String>> {
    let ((data, source), mut compiler) = (split(input)?, boreal::Compiler::new());
    compiler.set_params(CompilerParams::default().disable_includes(true));
    if let Err(error) = compiler.add_rules_str(source) {
        return Some(Err(error.to_diagnostic().message));
    }
    let (mut scanner, limit) = (compiler.finalize(), Duration::from_secs(TIME_LIMIT.into()));
    scanner.set_scan_params(
        ScanParams::default().compute_full_matches(true).timeout_duration(Some(limit)),
    );
    Some(Ok(matches_of!(scanner.scan_mem(&data).ok()?.rules, name, matches)))
}

dissent::main!({
    farm_yara::oracle()
        .side("boreal", boreal)
        .known_error(
            "mixed_greed",
            "boreal's regexes lack this limit",
            "libyara",
            "greedy and ungreedy",
        )
        .known_error(
            "constant_range",
            "only libyara evaluates constants as it compiles",
            "libyara",
            "invalid value in condition",
        )
        .known_error("constant_overflow", "the same", "libyara", "integer overflow")
        .known_error("constant_division", "the same", "libyara", "division by zero")
        .cause("empty_matches", "boreal", |_, all| {
            let has_empty = |side| {
                all.value(side).is_some_and(|it| {
                    it.values().flat_map(BTreeMap::values).flatten().any(|it| it.length == 0)
                })
            };

            has_empty("boreal") || has_empty("libyara")
        })
});
