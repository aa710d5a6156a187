//! boreal against libyara.

use std::time::Duration;

use boreal::compiler::CompilerParams;
use boreal::scanner::ScanParams;
use farm_yara::{Matches, TIME_LIMIT, matches_of, says, split, uses};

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
    farm_yara::oracle("boreal", boreal)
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
        .known_error("nesting", "boreal has a limit", "boreal", "too many imbricated")
        .known_error(
            "size_limit",
            "and one on the size of a string",
            "boreal",
            "cannot be compiled",
        )
        .cause("anonymous_string", "boreal", says("libyara", &["wrong use of anonymous string"]))
        .cause("backreference", "boreal", says("libyara", &["backreferences"]))
        .cause(
            "keyword_as_name",
            "boreal",
            says("libyara", &["expecting identifier", "unexpected <"]),
        )
        .cause(
            "line_break_in_a_string",
            "boreal",
            says("libyara", &["unexpected end of file", "unterminated"]),
        )
        .cause(
            "lax_regex",
            "boreal",
            says("libyara", &["invalid regular expression", "is too large"]),
        )
        .cause("lax_hex", "boreal", says("libyara", &["invalid hex string"]))
        .cause("negative_shift", "boreal", says("libyara", &[": \n"]))
        .cause("types_unchecked", "boreal", says("boreal", &["invalid type"]))
        .cause("empty_jump", "boreal", says("boreal", &["jump cannot have a length of 0"]))
        .cause("long_count", "boreal", says("boreal", &["number too large"]))
        .cause(
            "negated_before_folded",
            "boreal",
            uses("boreal", &[&["[^"], &["/i", "/si", "nocase"]]),
        )
        .cause("wide_boundary", "boreal", uses("boreal", &[&["wide"], &[r"\b", r"\B"]]))
        .cause("hex_alternatives", "boreal", uses("boreal", &[&["|"], &["??"]]))
        .cause("negative_range", "boreal", uses("boreal", &[&["(-"], &[".."]]))
        .cause(
            "undefined_range",
            "boreal",
            uses("boreal", &[&["in(", "in ("], &["int8", "int16", "int32", "@", "!"]]),
        )
        .cause("fullword_regex", "boreal", uses("boreal", &[&["fullword"], &["/"]]))
        .cause(
            "overlapping_alternatives",
            "boreal",
            uses("boreal", &[&["|"], &[r"\b", r"\B", "^"]]),
        )
});
