//! Which frames the user can edit: the guess, as corrected by the user.

use super::{Origin, QueryError, pattern};
use crate::profile::{FrameId, FunctionId, Profile, names};
use std::collections::BTreeSet;

/// The frames that count as own code.
#[derive(Debug, Clone)]
pub struct OwnCode {
    frames: Vec<bool>,
    functions: Vec<bool>,
    /// Where it is, for the header. `None` if no code is hidden.
    pub description: Option<String>,
    /// Whether none was found, so that libraries stand in for it.
    pub is_missing: bool,
}

impl OwnCode {
    /// `patterns`, if any, replace the guess.
    pub fn new(
        profile: &Profile,
        origins: &[Origin],
        patterns: &[String],
        all_code: bool,
    ) -> Result<Self, QueryError> {
        let own = |frames: Vec<bool>, description, is_missing| {
            let mut functions = vec![false; profile.frames.function_ids().len()];
            profile
                .frames
                .ids()
                .for_each(|id| functions[profile.frames.frame(id).function.index()] |= frames[id.index()]);
            Ok(OwnCode { frames, functions, description, is_missing })
        };
        if all_code {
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
        let best = origins.iter().copied().max().unwrap_or(Origin::Own);
        let frames: Vec<_> = origins.iter().map(|&origin| origin == best).collect();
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

/// The folder that holds all own files, or else their few modules or namespaces.
fn describe(profile: &Profile, own: &[bool]) -> Option<String> {
    const MOST_NAMED: usize = 3;
    let frames = &profile.frames;
    let locations = || frames.ids().filter(|id| own[id.index()]).map(|id| frames.location(id));
    let files = || locations().map(|location| location.file).filter(|file| !file.is_empty());
    let shared = files().reduce(|a, b| {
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
            ([], "", file) => {
                file.split(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default().to_owned()
            }
            ([], module, _) => module.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            (namespace, ..) => namespace.join("."),
        });
    }
    homes.remove("");
    let more = if homes.len() > MOST_NAMED { ", …" } else { "" };
    let named: Vec<_> = homes.into_iter().take(MOST_NAMED).collect();
    (!named.is_empty()).then(|| named.join(", ") + more)
}
