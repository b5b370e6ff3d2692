//! Prints a pause that was taken by hand.

use crate::cli::output;
use crate::profile::{Location, Profile, StackId, State};
use crate::render::labels::harmless;
use crate::source::Sources;
use indexmap::IndexMap;
use std::fmt::Write;
use std::path::Path;

/// Prints the last pause of a recording that is still being written. With `aside` it goes to standard error.
pub fn show(recording: &Path, aside: bool) {
    match crate::read(recording).map(|profile| last_pause(&profile)) {
        Ok(text) if !aside => output::text(&text).unwrap_or_else(|error| output::error(&error)),
        Ok(text) => text.lines().for_each(output::say),
        Err(_) => output::say("No thread could be sampled in this pause."),
    }
}

/// Each stack, innermost first, under the threads that share it.
fn last_pause(profile: &Profile) -> String {
    let Some((index, (time, rows))) = profile.samples.moments().enumerate().last() else {
        return String::new();
    };
    let mut threads: IndexMap<(StackId, bool), Vec<_>> = IndexMap::new();
    for sample in rows.map(|row| profile.samples.get(row)) {
        let thread = &profile.threads[sample.thread.index()];
        threads.entry((sample.stack, sample.state != State::Running)).or_default().push(thread);
    }
    threads.sort_by_key(|&(_, is_blocked), _| is_blocked);
    let mut text = format!("Pause {} at {:.2} s\n", index + 1, time.unwrap_or(0.0));
    for (&(stack, is_blocked), threads) in &threads {
        let others =
            if threads.len() > 1 { format!(" and {} more", threads.len() - 1) } else { String::new() };
        let state = if is_blocked { "blocked" } else { "running" };
        writeln!(text, "  {} ({}){others}, {state}", harmless(&threads[0].name), threads[0].id).ok();
        for frame in profile.locations(stack).into_iter().rev() {
            writeln!(text, "    {}", harmless(&frame_line(profile, frame))).ok();
        }
    }
    text + "\n"
}

fn frame_line(profile: &Profile, frame: Location) -> String {
    match Sources::new(profile, None).line(frame.file, frame.line) {
        Some(quote) => format!("{frame}  {quote}"),
        None if frame.line == 0 && !frame.module.is_empty() => format!("{frame} ({})", frame.module),
        None => frame.to_string(),
    }
}
