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
