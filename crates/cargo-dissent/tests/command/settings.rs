//! Failures that show only with some setting of the build.

use crate::native;
use crate::project::{Project, findings, id_with, rows};

#[test]
fn a_sanitizer_finds_what_a_plain_build_cannot_and_only_it_closes_that() {
    let oracle = r#"use std::hint::black_box;
    fn risky(input: &[u8]) {
        let boxed = black_box(Box::new(7_u8));
        let pointer = &raw const *boxed;
        drop(boxed);
        match input {
            [b'f', ..] => drop(black_box(unsafe { *black_box(pointer) })),
            [b'o'] => drop(black_box(unsafe { *input.as_ptr().add(1) })),
            _ => {}
        }
    }
    dissent::main!(dissent::Oracle::bytes().side("risky", |input| dissent::ok(risky(input))));"#;
    let project = Project::new("sanitized", oracle);
    let run = |flags: &str, code| {
        project.dissent(&format!("run --runs 400 --jobs 1 --json{flags}")).exits(code).oracle()
    };
    run("", 0);
    let found = run(" --sanitize-corpus address", 1);
    assert_eq!(rows(&found), ["f crash [risky]", "o crash [risky]"]);
    let freed = id_with(&found, b'f');
    (project.dissent(&format!("show {freed}")))
        .says("at oracles/sanitized.rs:7: heap-use-after-free (AddressSanitizer)")
        .says("freed by thread")
        .says("at oracles/sanitized.rs:5");
    let plain = run("", 1);
    assert!(findings(&plain).iter().all(|it| it["open"] == true));
    // A plain build survives those inputs, so it still tries them and all that start alike.
    project.set_oracle(
        &oracle.replace("[b'f', ..] =>", "[b'f', ..] if input != b\"fine\" || panic!() =>"),
    );
    project.write("corpus/NAME/seed", "fine");
    assert!(findings(&run("", 1)).iter().any(|it| crate::project::input(it) == b"fine"));
    project.set_oracle(oracle);

    project.dissent(&format!("keep {freed} freed --known unsound")).exits(0);
    project.cargo("test").exits(0).says("ignored (it needs address-sanitizer");
    project.dissent("update").exits(0).says("updated 0 of 1");
    project.set_oracle(&oracle.replace("add(1)", "add(0)"));
    let states = Vec::from_iter(
        findings(&run(" --sanitizer address", 0)).iter().map(|it| it["status"].clone()),
    );
    let count = |state: &str| states.iter().filter(|it| *it == state).count();
    assert_eq!((count("known"), count("fixed")), (1, 2));
}

#[test]
fn a_sanitizer_sees_into_c() {
    let c = "#include <stddef.h>\nint in_c(const char *input, size_t len) {\n\
        return len == 1 && *input == 'x' && input[1] == 1;\n}";
    let run =
        native::package("sanitized_c", c).dissent("run --sanitizer address --runs 300 --jobs 1");
    run.exits(1).says("c crashes at side.c:3: heap-buffer-overflow");
}

#[test]
fn a_release_build_says_which_setting_it_lacks() {
    let oracle = r#"fn checked(input: &[u8]) -> u8 {
        debug_assert!(input != b"d", "planted");
        assert!(input != b"a");
        if input == b"o" { input[0] + 200 } else { 55 }
    }
    dissent::main!(dissent::Oracle::bytes().side("a", |input| dissent::ok(checked(input))));"#;
    let project = Project::new("release", oracle);
    // The same settings, without the wait for optimizing.
    project.append("[profile.release]\nopt-level = 0");
    let found = project.fuzz(300, 1);
    for (byte, case) in [(b'd', "debug"), (b'a', "always"), (b'o', "wraps --known why")] {
        project.dissent(&format!("keep {} {case}", id_with(&found, byte))).exits(0);
    }
    project.cargo("test").exits(101).says("1 passed; 2 failed").never_says("this build has");
    (project.cargo("test --release").exits(101))
        .says("0 passed; 1 failed")
        .says("ignored (it needs debug-assertions")
        .says("ignored (it needs overflow-checks")
        .says("this build has overflow-checks and debug-assertions off");
}

#[test]
fn an_uninstrumented_library_gives_no_edges() {
    let oracle = r#"dissent::main!(dissent::Oracle::text().side("only", |text| dissent::ok(p_plain::words(text))));"#;
    let project = Project::new("plain", oracle);
    project.write("src/lib.rs", "#[inline(never)] pub fn words(text: &str) -> Option<usize> { text.split(\"ab\").map(|it| it.trim().len()).max() }");
    let edges = || {
        project.dissent("run --runs 20000 --jobs 1 --seed 1 --json").exits(0).oracle()["edges"]
            .as_u64()
            .unwrap()
    };
    let all = edges();
    project.write("dissent.toml", "uninstrumented = ['p-plain']");
    assert!(edges() + 20 < all);
}
