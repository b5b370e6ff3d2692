//! Which frames the user can edit: the guess, as corrected by the user.

use super::{Origin, QueryError, Scope, pattern};
use crate::profile::{Detail, FrameId, FunctionId, Profile, StackId, Tally, names};
use std::collections::BTreeSet;

/// The frames that count as own code.
#[derive(Debug, Clone)]
pub struct OwnCode {
    frames: Vec<bool>,
    functions: Vec<bool>,
    /// Where it is, for the header. `None` if no code is hidden.
    pub description: Option<String>,
    /// Whether next to none was found, so that libraries stand in for it.
    pub is_missing: bool,
}

impl OwnCode {
    /// The scope's patterns, if any, replace the guess.
    pub fn new(
        profile: &Profile,
        origins: &[Origin],
        counted: &[(StackId, Tally)],
        scope: &Scope,
    ) -> Result<Self, QueryError> {
        let own = |frames: Vec<bool>, description, is_missing| {
            let mut functions = vec![false; profile.frames.function_ids().len()];
            profile
                .frames
                .ids()
                .for_each(|id| functions[profile.frames.frame(id).function.index()] |= frames[id.index()]);
            Ok(OwnCode { frames, functions, description, is_missing })
        };
        let patterns = &scope.own;
        if scope.all_code {
            return own(vec![true; origins.len()], None, false);
        }
        if !patterns.is_empty() {
            let mut frames = vec![false; origins.len()];
            for pattern in patterns {
                pattern::frames_matching(profile, pattern)?
                    .into_iter()
                    .for_each(|id| frames[id.index()] = true);
            }
            return own(frames, Some(patterns.join(", ")), false);
        }
        let best = best_origin(profile, origins, counted);
        let frames: Vec<_> = origins.iter().map(|&origin| origin >= best).collect();
        let description = (best == Origin::Own).then(|| describe(profile, &frames)).flatten();
        own(frames, description, best != Origin::Own)
    }

    pub fn has_function(&self, function: FunctionId) -> bool {
        self.functions[function.index()]
    }

    pub fn has(&self, frame: FrameId) -> bool {
        self.frames[frame.index()]
    }
}

/// The most editable origin that is on the stack for a fair part of the time.
fn best_origin(profile: &Profile, origins: &[Origin], counted: &[(StackId, Tally)]) -> Origin {
    const FAIR_PART: f64 = 0.1;
    if origins.iter().all(|&origin| origin == Origin::Own) {
        return Origin::Own;
    }
    let best = profile.stacks.fold(Origin::Pseudo, |best, frame| best.max(origins[frame.index()]));
    let weight = |least: Origin| {
        counted
            .iter()
            .filter(|(stack, _)| best[stack.index()] >= least)
            .map(|(_, tally)| tally.weight)
            .sum::<f64>()
    };
    let named = weight(Origin::Runtime);
    // A table has no stacks, so there any own function is enough.
    let is_enough = |&least: &Origin| match profile.capture.detail {
        Detail::Stacks => named > 0.0 && weight(least) >= FAIR_PART * named,
        _ => origins.contains(&least),
    };
    [Origin::Own, Origin::Dependency, Origin::Runtime].into_iter().find(is_enough).unwrap_or(Origin::Pseudo)
}

/// The folder that holds nearly all own files, or else their few modules or namespaces.
fn describe(profile: &Profile, own: &[bool]) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let frames = &profile.frames;
    let locations = || frames.ids().filter(|id| own[id.index()]).map(|id| frames.location(id));
    let mut seen = vec![false; frames.text_count()];
    let files = frames.ids().filter(|id| own[id.index()]).map(|id| frames.frame(id).file);
    let files = files.filter(|file| !std::mem::replace(&mut seen[file.index()], true));
    let mut files: Vec<_> = files.map(|file| frames.text(file)).filter(|file| !file.is_empty()).collect();
    // In sorted order, what the two ends share is shared by all between them.
    let (count, strays) = (files.len(), files.len() / 8);
    let mut nth = |place| *files.select_nth_unstable(place).1;
    let ends = (count > 0).then(|| (nth(strays), nth(count - 1 - strays)));
    let shared = ends.map(|(a, b)| {
        &a[..a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count())]
    });
    if let Some((folder, _)) =
        shared.and_then(|shared| shared.rsplit_once(['/', '\\'])).filter(|(folder, _)| folder.len() > 2)
    {
        return Some(folder.to_owned());
    }
    let mut homes = BTreeSet::new();
    for location in locations().take(1000) {
        let parts = names::parts(location.name);
        let namespace = &parts[..parts.len().saturating_sub(2).min(if parts[0].len() <= 3 { 2 } else { 1 })];
        homes.insert(match (namespace, location.module, location.file) {
            ([], "", file) if file.starts_with('/') => file.rsplit('/').nth(1).unwrap_or_default().to_owned(),
            ([], "", file) => file
                .split(['/', '\\'])
                .find(|part| !matches!(*part, "." | ".."))
                .unwrap_or_default()
                .to_owned(),
            ([], module, _) => module.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            (namespace, ..) => namespace.join("."),
        });
    }
    homes.remove("");
    let more = if homes.len() > MOST_NAMED { ", …" } else { "" };
    let named: Vec<_> = homes.into_iter().take(MOST_NAMED).collect();
    (!named.is_empty()).then(|| named.join(", ") + more)
}
