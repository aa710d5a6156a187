//! The ignore crate against `git check-ignore`: whether a path is ignored.
//! The input is the path, which ends in `/` for a folder, a newline, and the `.gitignore`.

use std::convert::Infallible;

use dissent::{Command, Runs};
use ignore::gitignore::GitignoreBuilder;

const GRAMMAR: &[(&str, &[&str])] = &[
    ("input", &["<path>\n<lines>", "<path>/\n<lines>"]),
    ("path", &["<name>", "<name>", "<name>/<path>"]),
    (
        "name",
        &["a", "a", "b", "ab", "a.c", "A", ".a", "a b", "a ", "-", "]", "!", "#", "*", "\\", "é"],
    ),
    ("lines", &["<line>", "<line>\n", "<line>\n<lines>", "<line>\r\n<lines>"]),
    (
        "line",
        &[
            "<rooted>",
            "<rooted>",
            "!<rooted>",
            "<rooted>/",
            "<rooted> ",
            "<rooted>\\ ",
            "#<rooted>",
        ],
    ),
    ("rooted", &["<glob>", "<glob>", "/<glob>"]),
    ("glob", &["<part>", "<part>", "<part>/<glob>", "**/<glob>", "<glob>/**"]),
    ("part", &["<piece>", "<piece>", "<piece><part>"]),
    (
        "piece",
        &["<name>", "<name>", "*", "*", "?", "**", "\\<name>", "[<set>]", "[!<set>]", "[^<set>]"],
    ),
    ("set", &["a", "b", "a-c", "]", "-", "/", "\\]", "é", "[:alpha:]", "<set><set>"]),
];

type Answer = Option<Result<bool, Infallible>>;

/// The path, whether it is a folder, and the file. Nothing for a path that a checkout cannot have.
fn split(input: &str) -> Option<(&str, bool, &str)> {
    let (line, file) = input.split_once('\n')?;
    let path = line.strip_suffix('/').unwrap_or(line);
    let is_name = |name: &str| !["", ".", ".."].contains(&name) && !name.starts_with(".git");
    let is_path = path.split('/').all(is_name) && path.len() < 200;
    (is_path && !input.contains('\0')).then_some((path, path != line, file))
}

/// As the crate's walker does, it skips a line that it cannot read, and enters no ignored folder.
fn ignore(input: &str) -> Answer {
    let ((path, is_folder, file), mut builder) = (split(input)?, GitignoreBuilder::new(""));
    for line in file.strip_prefix('\u{feff}').unwrap_or(file).lines() {
        _ = builder.add_line(None, line);
    }
    let all = builder.build().ok()?;
    let mut above = path.match_indices('/').map(|(at, _)| all.matched(&path[..at], true));
    Some(Ok(above.any(|it| it.is_ignore()) || all.matched(path, is_folder).is_ignore()))
}

/// Each input has a folder of its own in one repository.
fn git(inputs: &[Vec<u8>], runs: &mut Runs) -> Option<Vec<Answer>> {
    runs.file(".git/HEAD", "ref: refs/heads/main\n")
        .file(".git/objects/", "")
        .file(".git/refs/", "");
    let paths = Vec::from_iter(inputs.iter().enumerate().map(|(at, input)| {
        let (path, is_folder, file) = split(str::from_utf8(input).ok()?)?;
        runs.file(&format!("{at}/.gitignore"), file);
        if is_folder {
            runs.file(&format!("{at}/{path}/"), "");
        }
        Some(format!("{at}/{path}\0"))
    }));
    let output = runs.run(String::from_iter(paths.iter().flatten().map(String::as_str)))?;
    // It exits with 1 if no path is ignored.
    assert!(output.status < 2, "git failed: {}", output.stderr.escape_ascii());
    let ignored = Vec::from_iter(output.stdout.split_inclusive(|byte| *byte == 0));
    Some(paths.iter().map(|it| Some(Ok(ignored.contains(&it.as_ref()?.as_bytes())))).collect())
}

dissent::main!({
    let command = Command::new("git")
        .args(["-c", "core.excludesFile=/dev/null", "check-ignore", "--no-index", "--stdin", "-z"])
        .env("GIT_DIR", ".git")
        .env("GIT_WORK_TREE", ".")
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .install("apt install git");
    dissent::Oracle::text()
        .reference_program("git", command.batch(git))
        .side("ignore", ignore)
        .grammar(GRAMMAR)
        .cause("braces_are_choices", "ignore", |input, _| {
            split(input).is_some_and(|it| it.2.contains(['{', '}']))
        })
        .cause("open_class_is_literal", "ignore", |input, _| {
            split(input)
                .is_some_and(|it| it.2.lines().any(|line| line.rfind('[') > line.rfind(']')))
        })
        .cause("escapes_in_a_class", "ignore", |input, _| {
            input
                .split('[')
                .skip(1)
                .any(|it| it.split(']').next().is_some_and(|it| it.contains('\\')))
        })
});
