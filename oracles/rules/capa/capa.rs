//! capa's naive matcher, its indexed matcher and the crate `capa`: where each rule matches in a listing.

mod port;

use dissent::Worker;
use farm_capa::Case;

dissent::main!({
    let python = |function| {
        let worker = Worker::python("capa_side.py", function).install("scripts/install-farm");
        worker.interpreter("../../../target/tools/farm/bin/python")
    };
    let fixtures = std::env::var("CAPA_FIXTURES").unwrap_or("fixtures".to_owned());
    dissent::Oracle::typed::<Case>()
        .reference_program("naive", python("naive"))
        .program("indexed", python("indexed"))
        .side("capa", port::side)
        .any_error_agrees()
        .known_when("unchecked", "the crate checks less of a rule", "capa", |_, all| {
            all.error("naive").is_some() && all.value("capa").is_some()
        })
        .cause("any_os_not_indexed", "indexed", |case, _| port::has_any_system(case))
        .cause("instruction_scope", "capa", |case, all| {
            case.text.contains("- instruction:") && all.value("capa").is_some()
        })
        .cause("call_scope", "capa", |case, all| {
            case.text.contains("- call:") && all.value("capa").is_some()
        })
        .known_when(
            "stricter",
            "capa takes any YAML for a name or a description",
            "capa",
            |_, all| {
                all.error("capa")
                    .is_some_and(|it| it.contains("rule: 595") || it.contains("rule: 704"))
            },
        )
        .fixtures(&fixtures, |file| Ok(farm_capa::fixtures(file).map_err(|it| format!("{it:#}"))?))
});
