//! The checks that the `Split` programs of the JVM and .NET have in common.

use crate::sandbox::*;

const PARTS: [&str; 3] = ["large", "small", "asleep"];

/// Each part's share of them all, which leaves start-up out. That takes long on a busy machine.
pub fn shares<const N: usize>(report: &Report, file: &str, parts: [&str; N]) -> [f64; N] {
    let shares = parts.map(|part| report.site_share(file, part));
    shares.map(|share| share / shares.iter().sum::<f64>())
}

/// Records a run of `seconds` mode, and compares with what the program measured itself.
pub fn assert_known_split(sandbox: &Sandbox, file: &str, command: &str) -> Report {
    let run = sandbox.record(&format!("--rate 200 -- {command} seconds 5")).expect(0);
    let report = sandbox.report_with("--confidence 95%");
    for (part, share) in PARTS.into_iter().zip(shares(&report, file, PARTS)) {
        assert!((share - run.figure(part)).abs() < 0.1, "{part} has {share} in {run:#?}");
    }
    assert!(report.share("[cut off]") < 0.05, "{run:#?}");
    report
}

/// Attaches twice to a run of `seconds` mode, which must go on untraced.
pub fn assert_attaches(sandbox: &Sandbox, file: &str, program: &str, arguments: &[&str]) -> Report {
    let job = Job::ready(sandbox.command(program).args(arguments).args(["seconds", "120"]));
    for _ in 0..2 {
        sandbox.record(&format!("--pid {} --duration 2", job.program)).expect(0);
        let report = sandbox.report();
        assert!(PARTS.iter().all(|part| report.site(file, part).is_some()), "{report:?}");
    }
    assert!(thread_status(job.program, "TracerPid").iter().all(|tracer| tracer == "0"));
    sandbox.report()
}

pub fn has_note(report: &Report, text: &str) -> bool {
    report.0["notes"].as_array().unwrap().iter().any(|note| note.as_str().unwrap().contains(text))
}
