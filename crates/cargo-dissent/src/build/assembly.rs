//! Gives GCC's x86-64 output the inline counters and the gate that LLVM has. GCC makes a call for
//! each block and each comparison, which takes longer than the code under test does.

use std::fmt::Write;

const BLOCK: &str = "__sanitizer_cov_trace_pc";
const CALLBACK: &str = "__sanitizer_cov_trace_";
const GATE: &str = "__sancov_should_track";

/// Calls that it does not recognize stay, and the library counts those too.
///
/// Each replacement stands where a call did, so it may change the flags.
pub(super) fn rewrite(assembly: &str) -> String {
    if assembly.contains(".intel_syntax") {
        return assembly.to_owned();
    }
    let (mut out, mut function) = (String::with_capacity(assembly.len() * 2), None);
    for (number, line) in assembly.lines().enumerate() {
        let (operation, operand) = line.trim().split_once('\t').unwrap_or_default();
        let target = operand.strip_suffix("@PLT").unwrap_or(operand);
        let label = format_args!(".Ldissent{number}");
        match (operation, function) {
            (".type", _) => function = operand.strip_suffix(", @function").or(function),
            ("call" | "jmp", Some(function)) if target == BLOCK => {
                // The linker keeps, drops and orders both sections with the function's own.
                let with = format_args!("\"awo?\",@progbits,{function}");
                _ = writeln!(
                    out,
                    "{label}:\n\tincb {label}count(%rip)\n\
                     .pushsection __sancov_cntrs,{with}\n{label}count: .byte 0\n.popsection\n\
                     .pushsection __sancov_pcs,{with}\n.balign 8\n.quad {label}, 0\n.popsection"
                );
                out.push_str(if operation == "jmp" { "\tret\n" } else { "" });
                continue;
            }
            ("call", _) if target.starts_with(CALLBACK) && target != BLOCK => {
                _ = writeln!(
                    out,
                    ".hidden {GATE}\n\tcmpq $0, {GATE}(%rip)\n\tje {label}\n{line}\n{label}:"
                );
                continue;
            }
            _ => {}
        }
        out.extend([line, "\n"]);
    }
    out
}

/// Changes when the rewriting does.
pub(super) fn sample() -> String {
    rewrite(&format!(".type\tf, @function\njmp\t{BLOCK}\ncall\t{CALLBACK}cmp1"))
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    /// With a tail call, a function in a group, and one that the linker drops.
    const SUBJECT: &str = r#"
        inline __attribute__((noinline)) int shared(int n) { return n > 9 ? n / 7 : n * 3; }
        int missing();
        int unused(int n) { return n ? missing() : 1; }
        extern "C" void SIDE(int *n) { if (*n == 42) *n = shared(*n); }
    "#;

    const MAIN: &str = r#"
        #include <stdio.h>
        extern unsigned char __start___sancov_cntrs[], __stop___sancov_cntrs[];
        extern char *__start___sancov_pcs[][2], *__stop___sancov_pcs[][2];
        long __sancov_should_track, compares;
        void __sanitizer_cov_trace_const_cmp4(void) { compares++; }
        void first(int *), second(int *);
        int main(void) {
            int len = __stop___sancov_cntrs - __start___sancov_cntrs, n = 42, hits = 0;
            if (len != __stop___sancov_pcs - __start___sancov_pcs) return 1;
            first(&n);
            for (int at = 0; at < len; at++) {
                char *code = __start___sancov_pcs[at][0];
                if (code + 6 + *(int *)(code + 2) != (char *)__start___sancov_cntrs + at) return 2;
                hits += __start___sancov_cntrs[at];
            }
            printf("%d %d %ld", n, hits > 3 && hits < len, compares);
            __sancov_should_track = 1;
            second(&n);
            printf(" %ld", compares);
        }
    "#;

    #[test]
    fn each_counter_has_its_address_and_comparisons_wait_for_the_gate() {
        let folder = tempfile::tempdir().unwrap();
        let run = |line: &str| {
            let words = Vec::from_iter(line.split(' '));
            let output = Command::new(words[0]).args(&words[1..]).current_dir(&folder).output();
            let output = output.unwrap();
            assert!(output.status.success(), "{line}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let write =
            |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        write("main.c", MAIN);
        for (side, level) in [("first", 2), ("second", 0)] {
            write("side.cc", &SUBJECT.replace("SIDE", side).replace("unused", &format!("{side}_")));
            let assembly = run(&format!(
                "g++ -O{level} -g -fPIC -ffunction-sections -fsanitize-coverage=trace-pc,trace-cmp -S -o- side.cc"
            ));
            write(&format!("{side}.s"), &rewrite(&assembly));
        }
        run("gcc -Wl,--gc-sections,-z,start-stop-gc main.c first.s second.s -o program");
        assert_eq!(run(&format!("{}/program", folder.path().display())), "6 1 0 1");
    }
}
