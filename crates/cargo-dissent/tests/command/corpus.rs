//! `corpus`: import, export, minimize and save.

use crate::project::{NUMBERS, Project};

#[test]
fn imports_minimizes_saves_and_never_touches_the_seeds() {
    let project = Project::new("pool", NUMBERS);
    project.write("corpus/NAME/mine", "x");
    (100..200).for_each(|number| project.write(&format!("in/{number}"), number.to_string()));
    project.write("in/signed", "+1");
    project.dissent("corpus import NAME in").exits(0).says("101 new inputs");
    project.dissent("corpus import NAME in").exits(0).says("Added 0 new");
    project.dissent("corpus export NAME all").exits(0);
    assert_eq!(project.contents("all"), [project.contents("in"), vec![b"x".to_vec()]].concat());

    project.dissent("corpus minimize NAME").exits(0).says("Kept 2 of 101");
    project.dissent("corpus save NAME").exits(0);
    assert_eq!(project.contents("corpus/NAME/saved"), [b"100"]);
    assert_eq!(project.read("corpus/NAME/mine"), "x");
    assert_eq!(project.read("corpus/.gitattributes"), "* -text\n");
    project.cargo("test").exits(0).says("corpus ... ok");

    // Saving again must not make a red test green.
    project.set_oracle(&NUMBERS.replace("'+'", "'1'"));
    project.dissent("corpus save NAME").exits(1).says("now disagree");
    project.cargo("test").exits(101).says("corpus/pool/saved/").says("\"100\"");
}

#[test]
fn takes_only_the_inputs_from_other_fuzzers_folders() {
    let project = Project::new("moved", NUMBERS);
    project.write("fuzz/Cargo.toml", "[package.metadata]\ncargo-fuzz = true");
    for (path, content) in [
        ("fuzz/fuzz_targets/NAME.rs", "source"),
        ("fuzz/corpus/NAME/3f7a", "1"),
        ("fuzz/artifacts/NAME/crash-9c", "+2"),
        ("fuzz/corpus/other/11", "other"),
        ("afl/default/fuzzer_setup", "setup"),
        ("afl/default/plot_data", "plot"),
        ("afl/default/queue/id:000000,time:0,orig:a", "3"),
        ("afl/default/queue/.state/variable_behavior/id:000000", "state"),
        ("afl/default/crashes/README.txt", "readme"),
        ("afl/default/crashes/id:000000,sig:06", "4 "),
        ("hfuzz/HONGGFUZZ.REPORT.TXT", "report"),
        ("hfuzz/SIGABRT.PC.7ffff7.fuzz", "+5"),
        ("hfuzz/input/0a.00000001.honggfuzz.cov", "6"),
    ] {
        project.write(path, content);
    }
    project.dissent("corpus import NAME fuzz afl hfuzz afl/default/crashes").exits(0);
    project.dissent("corpus export NAME all").exits(0);
    assert_eq!(project.contents("all"), ["+2", "+5", "1", "3", "4 ", "6"].map(str::as_bytes));
    project.dissent("run --runs 1 --jobs 1").exits(1).says("2 open findings");

    std::fs::rename(project.path("fuzz/corpus/NAME"), project.path("fuzz/corpus/old")).unwrap();
    std::fs::remove_dir_all(project.path("fuzz/artifacts")).unwrap();
    project.dissent("corpus import NAME fuzz").exits(2).says("has inputs for old, other");
}

#[test]
fn a_link_to_a_folder_above_adds_no_input_and_a_broken_one_is_named() {
    let project = Project::new("linked", NUMBERS);
    project.write("in/one", "1");
    std::os::unix::fs::symlink(".", project.path("in/X11")).unwrap();
    project.dissent("check NAME in").exits(0).says("1 of 1 files");
    std::os::unix::fs::symlink("gone", project.path("in/broken")).unwrap();
    project.dissent("check NAME in").exits(2).says("in/broken");
}
