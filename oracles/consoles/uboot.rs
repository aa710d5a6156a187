//! U-Boot on six machines: what it prints for a command line that only computes.

mod machines;

use dissent::Answers;
use farm_consoles::{Checks, Script};
use machines::{MACHINES, Machine, PROMPT};

const GRAMMAR: &[(&str, &[&str])] = &[
    ("line", &["<list>; echo $? $j $k"]),
    (
        "list",
        &[
            "<command>",
            "<command>",
            "<command>; <list>",
            "<test> && <command>",
            "<test> || <command>",
        ],
    ),
    (
        "command",
        &[
            "setexpr <name> <number> <operator> <number>",
            "setexpr<size> <name> <number>",
            "setenv <name> <word>",
            "echo <words>",
            "setexpr <name> <replace> <pattern> <word> <word>",
            "<test>",
            "if <test>; then <command>; else <command>; fi",
            "for w in <words>; do <command>; done",
            "w=<word>",
        ],
    ),
    (
        "test",
        &[
            "test <check>",
            "itest<size> <number> <order> <number>",
            "itest.s <word> <order> <word>",
            "true",
            "false",
        ],
    ),
    (
        "check",
        &[
            "<number> <order> <number>",
            "<word> = <word>",
            "<word> != <word>",
            "-z <word>",
            "-n <word>",
            "! <check>",
            "<check> -a <check>",
            "<check> -o <check>",
        ],
    ),
    ("order", &["-eq", "-ne", "-lt", "-le", "-gt", "-ge"]),
    ("operator", &["+", "-", "'*'", "/", "%", "^", "'&'", "'|'"]),
    ("replace", &["sub", "gsub"]),
    ("pattern", &["1", "'1+'", "'(1)(0)'", "'[0-7]'", "."]),
    ("size", &["", ".b", ".w", ".l"]),
    ("name", &["j", "k"]),
    ("words", &["<word>", "<word> <words>"]),
    (
        "word",
        &["<number>", "<number>", "''", "'<words>'", "\"<words>\"", "\\<number>", "<word><word>"],
    ),
    (
        "number",
        &[
            "0",
            "1",
            "2",
            "10",
            "0x1f",
            "-1",
            "0x7fffffff",
            "0xffffffff",
            "0x100000000",
            "$j",
            "${k}",
            "$w",
        ],
    ),
];

/// No other command starts with one of the short ones, which U-Boot would take for it.
const WORDS: &str =
    "setexpr setenv test itest echo true false if then else elif fi for in do done sub gsub j k w";
const OPTIONS: &str = "-eq -ne -lt -le -gt -ge -z -n -a -o .b .w .l .s";
/// Each machine's buffer holds this.
const LONGEST: usize = 200;

/// Whether it can run nothing else, read no memory, and print no prompt.
fn only_computes(line: &str) -> bool {
    let rest = OPTIONS
        .split(' ')
        .fold(format!("{line} ").replace("'*' ", " ").replace("$?", " "), |rest, it| {
            rest.replace(&format!("{it} "), " ")
        });
    let is_word = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => digits.chars().all(|it| it.is_ascii_hexdigit()),
        None => word.chars().all(|it| it.is_ascii_digit()) || WORDS.split(' ').any(|it| it == word),
    };
    let is_mark = |it: char| " ;&|${}'\"\\=!+-/%^().[]".contains(it);
    // Only `w` is set in the shell itself, where a variable cannot be removed.
    let sets_others = line.match_indices('=').any(|(at, _)| {
        !line[..at].ends_with([' ', '!']) && !format!(" {}", &line[..at]).ends_with(" w")
    }) || line.matches("for").count() != line.matches("for w ").count();
    // Every machine hangs on a name that is never closed.
    let is_closed = line.rfind("${") <= line.rfind('}');
    line.len() <= LONGEST && is_closed && rest.split(is_mark).all(is_word) && !sets_others
}

fn script(machine: &Machine, line: &str) -> Option<Script> {
    // Debian builds these without it.
    if line.contains("setexpr") && ["x86_64", "x86_32", "mips32"].contains(&machine.name) {
        return None;
    }
    // Help texts depend on the build. An open quote, and some syntax errors, ask for another line, which Ctrl-C declines.
    // An empty line would repeat the last command.
    (only_computes(line) && !line.trim().is_empty()).then(|| {
        let script = Script::new().line("env default -a; w=0").expect("", &format!("\n{PROMPT}"));
        let script = script
            .line(line)
            .expect("output", &format!(r"^[^\n]*\n(?:> $|(.*?)(?:Usage:.*?)?(?:{PROMPT}|\n> $))"));
        script.send("\x03").expect("", &format!("<INTERRUPT>\n.*{PROMPT}"))
    })
}

/// Whether the machines of each word size agree, and a number has met the limit of the smaller.
fn shows_word_size(line: &str, all: &Answers<Checks>) -> bool {
    let of_size = |bits| {
        MACHINES.iter().filter(move |it| it.bits == bits).filter_map(|it| all.value(it.name))
    };
    let agree = |bits| of_size(bits).zip(of_size(bits).skip(1)).all(|(a, b)| a == b);
    let is_wide =
        |text: &str| text.split(|it: char| !it.is_ascii_hexdigit()).any(|it| it.len() >= 8);
    agree(32)
        && agree(64)
        && (is_wide(line) || of_size(64).flat_map(Checks::values).any(|it| is_wide(it)))
}

dissent::main!({
    let oracle = machines::oracle(|_, console| console(&[]), script).grammar(GRAMMAR);
    MACHINES.iter().filter(|it| it.bits == 32).fold(oracle, |oracle, it| {
        oracle.known_when(
            &format!("{}_word", it.name),
            "numbers are machine words",
            it.name,
            shows_word_size,
        )
    })
});
