//! The threads and the stretch of time that the user asked for.

use super::{QueryError, Scope, pattern};
use crate::profile::Profile;

/// For every sample, whether it is in the chosen threads and time.
pub fn chosen_samples(profile: &Profile, scope: &Scope) -> Result<Vec<bool>, QueryError> {
    let mut chosen = vec![true; profile.samples.len()];
    if !scope.threads.is_empty() {
        let threads = chosen_threads(profile, &scope.threads)?;
        chosen
            .iter_mut()
            .zip(profile.samples.iter())
            .for_each(|(chosen, sample)| *chosen = threads[sample.thread.index()]);
    }
    if scope.from.is_some() || scope.to.is_some() {
        let (start, end) = time_span(profile).ok_or_else(|| {
            unanswerable(format!(
                "--from and --to need times, and {} input has none. `stackfrac record` keeps them.",
                profile.capture.format
            ))
        })?;
        let bound = |text: &Option<String>, open| {
            text.as_ref().map_or(Ok(open), |text| moment(profile, text, start, end))
        };
        let range = bound(&scope.from, start)?..=bound(&scope.to, end)?;
        for (_, rows) in
            profile.samples.moments().filter(|(time, _)| !time.is_some_and(|time| range.contains(&time)))
        {
            chosen[rows].fill(false);
        }
        if !chosen.contains(&true) {
            return Err(unanswerable(format!(
                "no sample lies in that time. The profile lasts {:.3} s.",
                end - start
            )));
        }
    }
    Ok(chosen)
}

/// The chosen threads and time in words, unless that is all of them.
pub fn in_words(scope: &Scope) -> Option<String> {
    let parts = [
        (!scope.threads.is_empty())
            .then(|| format!(" in the threads that match {}", scope.threads.join(" or "))),
        scope.from.as_ref().map(|from| format!(" from {from}")),
        scope.to.as_ref().map(|to| format!(" up to {to}")),
    ];
    Some(String::from_iter(parts.into_iter().flatten())).filter(|words| !words.is_empty())
}

/// The times of the first and last samples.
pub fn time_span(profile: &Profile) -> Option<(f64, f64)> {
    let times = profile.samples.moments().filter_map(|(time, _)| time);
    times.map(|time| (time, time)).reduce(|(start, end), (time, _)| (start.min(time), end.max(time)))
}

fn chosen_threads(profile: &Profile, patterns: &[String]) -> Result<Vec<bool>, QueryError> {
    let threads = &profile.threads;
    let mut chosen = vec![false; threads.len()];
    for wanted in patterns {
        let is_exact = |&index: &usize| {
            threads[index].id == *wanted
                || threads[index].name == *wanted
                || threads[index].is_main && wanted == "main"
        };
        let mut found: Vec<_> = (0..threads.len()).filter(is_exact).collect();
        if found.is_empty() {
            found = pattern::matching(
                1..threads.len(),
                |index| [threads[index].name.as_str(), &threads[index].id],
                wanted,
            );
        }
        if found.is_empty() {
            let advice = if threads.len() > 1 {
                "`--view threads` lists them."
            } else {
                "This input names no threads."
            };
            return Err(unanswerable(format!("no thread matches {wanted:?}. {advice}")));
        }
        found.into_iter().for_each(|index| chosen[index] = true);
    }
    Ok(chosen)
}

/// `1.5s`, `200ms` or `25%` from the first sample, or a mark that the program set.
fn moment(profile: &Profile, text: &str, start: f64, end: f64) -> Result<f64, QueryError> {
    let marks = &profile.capture.run.marks;
    if let Some(&(time, _)) = marks.iter().find(|(_, name)| name == text) {
        return Ok(time);
    }
    let offset = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent * ((end - start) / 100.0)),
        None => seconds(text),
    };
    offset.map(|offset| start + offset).ok_or_else(|| {
        let names: String = marks.iter().take(10).map(|(_, name)| format!(", {name}")).collect();
        unanswerable(format!("{text:?} is not a time or a mark. Try 1.5s, 200ms, 25%{names}."))
    })
}

/// A number of seconds, or a number with a unit.
pub fn seconds(text: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 6] =
        [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let with_unit =
        |(unit, size): (&str, f64)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * size);
    UNITS.into_iter().find_map(with_unit).filter(|seconds| seconds.is_finite())
}

fn unanswerable(message: String) -> QueryError {
    QueryError::Unanswerable(message)
}
