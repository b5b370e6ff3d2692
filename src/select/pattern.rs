//! What a pattern that the user typed stands for.

use super::QueryError;
use crate::profile::{FrameId, FunctionId, Profile, names};
use regex::{Regex, RegexBuilder};

/// The functions that a pattern names. The first of these to match anything wins: exactly that
/// name, names that contain it, a regular expression.
pub fn functions_matching(profile: &Profile, pattern: &str) -> Result<Vec<FunctionId>, QueryError> {
    let frames = &profile.frames;
    let find = |matches: &dyn Fn(&str) -> bool| {
        let found: Vec<_> = frames.function_ids().filter(|&id| matches(frames.name(id))).collect();
        Some(found).filter(|found| !found.is_empty())
    };
    let wanted = names::parts(pattern);
    // Parameters pick one overload, and the syntax of a regular expression would be lost in the parts.
    let is_plain = !pattern.contains(['(', '[', '|', '*', '^', '\\']);
    let is_named = |name: &str| {
        is_plain && name.contains(wanted[wanted.len() - 1]) && names::parts(name).ends_with(&wanted)
    };
    find(&|name| name == pattern || is_named(name))
        .or_else(|| find(&|name| name.contains(pattern)))
        .or_else(|| regex(pattern).ok().and_then(|regex| find(&|name| regex.is_match(name))))
        .ok_or_else(|| QueryError::NoMatch {
            pattern: pattern.to_owned(),
            near: near_names(profile, pattern),
        })
}

/// The frames whose name, file or module holds the pattern, or else matches it as an expression.
pub fn frames_matching(profile: &Profile, pattern: &str) -> Result<Vec<FrameId>, QueryError> {
    let texts = |id| {
        let location = profile.frames.location(id);
        [location.name, location.file, location.module]
    };
    let found = matching(profile.frames.ids(), texts, pattern);
    if found.is_empty() {
        Err(QueryError::NoMatch { pattern: pattern.to_owned(), near: near_names(profile, pattern) })
    } else {
        Ok(found)
    }
}

/// The items with a text that holds the pattern or, if there are none, matches it as an expression.
pub fn matching<'a, T: Copy, const N: usize>(
    items: impl Iterator<Item = T>,
    texts: impl Fn(T) -> [&'a str; N],
    pattern: &str,
) -> Vec<T> {
    let items: Vec<_> = items.collect();
    let find = |matches: &dyn Fn(&str) -> bool| -> Vec<T> {
        items.iter().copied().filter(|&item| texts(item).into_iter().any(matches)).collect()
    };
    let literal = find(&|text| text.contains(pattern));
    match regex(pattern) {
        Ok(regex) if literal.is_empty() => find(&|text| regex.is_match(text)),
        _ => literal,
    }
}

pub fn regex(pattern: &str) -> Result<Regex, QueryError> {
    let built = RegexBuilder::new(pattern).case_insensitive(true).build();
    built.map_err(|error| {
        QueryError::Unanswerable(format!("{pattern:?} is not a regular expression: {error}"))
    })
}

/// Whether `path` is `wanted`, or ends with it in whole folders.
pub fn is_same_file(path: &str, wanted: &str) -> bool {
    let is_slash = |byte: &u8| matches!(byte, b'/' | b'\\');
    let mut folders = path.as_bytes().rsplit(is_slash);
    wanted
        .as_bytes()
        .rsplit(is_slash)
        .filter(|part| !matches!(*part, b"" | b"."))
        .all(|part| folders.next().is_some_and(|found| found.eq_ignore_ascii_case(part)))
}

fn near_names(profile: &Profile, pattern: &str) -> Vec<String> {
    const LONGEST_COMPARED: usize = 200;
    let wanted = names::base(pattern).to_lowercase();
    let likeness = |id| {
        let name = profile.frames.name(id);
        let base = Some(names::base(name)).filter(|base| base.len().max(wanted.len()) <= LONGEST_COMPARED)?;
        Some((strsim::jaro_winkler(&base.to_lowercase(), &wanted), name))
            .filter(|&(likeness, _)| likeness > 0.7)
    };
    let mut near: Vec<_> = profile.frames.function_ids().filter_map(likeness).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    let mut near: Vec<_> = near.into_iter().take(5).map(|(_, name)| names::short(name)).collect();
    near.dedup();
    near
}
