//! Sides in C and C++, and sides that give no coverage.

use crate::project::{Project, findings, input};

const C: &str = r#"#include <stddef.h>
#include <string.h>
static volatile long hits;
int in_c(const unsigned char *input, size_t len) {
    if (len < 1 || input[0] != 'c') return 0;
    if (len < 2 || input[1] != 'o') return 0;
    if (len < 3 || input[2] != 'v') return 0;
    if (len < 11 || memcmp(input + 3, "ered too", 8) != 0) return 0;
    return ++hits > 0;
}"#;
const CXX: &str = r#"#include <cstddef>
#include <cstdint>
#include <cstring>
extern "C" int in_cxx(const unsigned char *input, std::size_t len) {
    std::uint64_t word = 0;
    if (len >= 8) std::memcpy(&word, input, 8);
    return word == 0x2b2b432072616564 && input[len - 1] * 0.5 > 1;
}"#;
/// It also links a program, as a configure check does.
const BUILD: &str = r#"fn main() {
    let objects = cc::Build::new().file("side.c").compile_intermediates();
    let program = std::env::var("OUT_DIR").unwrap() + "/check";
    let mut link = cc::Build::new().get_compiler().to_command();
    assert!(link.args(objects).args(["check.c", "-o", &program]).status().unwrap().success());
    cc::Build::new().file("side.c").compile("side");
    cc::Build::new().cpp(true).file("other.cpp").compile("other");
}"#;
const ORACLE: &str = r#"unsafe extern "C" {
    fn in_c(input: *const u8, len: usize) -> i32;
    fn in_cxx(input: *const u8, len: usize) -> i32;
}
dissent::main!(dissent::Oracle::bytes()
    .side("c", |input| dissent::ok(unsafe { in_c(input.as_ptr(), input.len()) }))
    .side("c++", |input| dissent::ok(unsafe { in_cxx(input.as_ptr(), input.len()) }))
    .reference("nothing", |_| dissent::ok(0)));"#;

pub fn package(name: &str, c: &str) -> Project {
    let project = Project::new(name, ORACLE).online();
    project.append("[build-dependencies]\ncc = \"1\"");
    let main = "int main(void) { return 0; }";
    for (path, source) in
        [("side.c", c), ("other.cpp", CXX), ("check.c", main), ("build.rs", BUILD)]
    {
        project.write(path, source);
    }
    project
}

fn both_languages_guide_the_search(project: &Project) {
    let run = project.dissent("run --runs 200000 --seed 1 --jobs 1 --json").exits(1);
    let oracle = run.says("`nothing` gave no coverage").never_says("`c` gave").oracle();
    let mut inputs = Vec::from_iter(findings(&oracle).iter().map(input));
    inputs.sort();
    assert_eq!(inputs, [&b"covered too"[..], b"dear C++"]);
    let edges = |side: usize| oracle["sides"][side]["edges"].as_u64().unwrap();
    assert!(edges(0) > 6 && edges(1) > 2 && edges(2) == 0, "{oracle:#}");
    let id = crate::project::id_with(&oracle, b'v');
    project.dissent(&format!("show {id}")).says("side.c:9");
}

#[test]
fn the_usual_compiler_gives_coverage() {
    both_languages_guide_the_search(&package("native", C));
}

#[test]
#[ignore = "needs scripts/install-engines"]
fn clang_gives_coverage_in_a_build_of_its_own() {
    let mut project = package("clang", C);
    let program =
        |project: &Project| project.dissent("build --json").exits(0).oracle()["executable"].clone();
    let usual = program(&project);
    project.environment.extend([("CC", "clang".into()), ("CXX", "clang++".into())]);
    assert_ne!(program(&project), usual);
    both_languages_guide_the_search(&project);
}
