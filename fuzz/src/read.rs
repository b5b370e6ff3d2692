//! Any bytes are either refused or give reports whose figures make sense. Formats are told from their
//! content, so the seeds decide which reader is exercised.

#![no_main]

mod numbers;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use stackfrac::{Profile, Query, Report, View, analyze, read_bytes};

const VIEWS: [View; 8] = [
    View::Sites,
    View::Functions,
    View::SelfTime,
    View::Tree,
    View::HotPath,
    View::Modules,
    View::Threads,
    View::Samples,
];

fuzz_target!(|bytes: &[u8]| match read_bytes(bytes) {
    Ok(profile) => question(&profile, bytes.len()),
    Err(error) => assert!(error.to_string().contains('\n'), "no next step: {error}"),
});

fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let changed = random.bool().then(|| numbers::with_one_extreme(&buffer[..length], &mut random)).flatten();
    match changed.filter(|changed| changed.len() <= most) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(buffer, length, most),
    }
});

/// Asks for the default report, and then for one other that `choice` picks.
fn question(profile: &Profile, choice: usize) {
    let Some(report) = checked_report(profile, &Query::default()) else { return };
    let function = report.functions.last().map(|row| row.site.function.clone());
    let mut query = Query::default();
    query.all_tables = false;
    query.view = VIEWS[choice % VIEWS.len()];
    match choice % 7 {
        0 => query.focus = function,
        1 => query.what_if.extend(function),
        2 => query.operations.extend(function),
        3 => query.scope.all_threads = true,
        4 => query.scope.all_code = true,
        5 => query.scope.from = Some("25%".into()),
        _ => {}
    }
    checked_report(profile, &query);
}

fn checked_report(profile: &Profile, query: &Query) -> Option<Report> {
    let report = analyze(profile, query).ok()?;
    assert!(report.summary.total.is_finite());
    let rows = report.functions.iter().chain(&report.sites).map(|row| &row.share);
    for share in rows.chain(report.fixes.iter().map(|fix| &fix.share)) {
        let [low, high] = share.interval.unwrap_or([0.0, 1.0]);
        assert!((0.0..=1.0).contains(&share.fraction), "{share:?}");
        assert!(0.0 <= low && low <= high && high <= 1.0, "{share:?}");
    }
    let text = report.to_string();
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    Some(report)
}
