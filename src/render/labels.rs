//! Names and places as short, harmless text.

use crate::analysis::{Site, Subject};
use crate::profile::names;
use std::borrow::Cow;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Text without the characters that could steer a terminal or reorder a line.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if text.contains(is_harmful) {
        text.replace('\t', " ").replace(is_harmful, "\u{fffd}").into()
    } else {
        text.into()
    }
}

pub fn is_harmful(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A file's name and its folder, which is enough to find it.
pub fn short_path(path: &str) -> &str {
    path.rmatch_indices(['/', '\\']).nth(1).map_or(path, |(at, _)| &path[at + 1..])
}

/// `folder/file.c:12`, or as much of it as is known.
pub fn place(site: &Site) -> String {
    match (&site.file, site.line) {
        (Some(file), Some(line)) => format!("{}:{line}", short_path(file)),
        (Some(file), None) => short_path(file).to_owned(),
        (None, Some(line)) => format!("line {line}"),
        (None, None) => String::new(),
    }
}

/// The function's short name. One without a symbol is known by its module.
pub fn function(site: &Site) -> String {
    let module = site.module.as_deref().and_then(|module| module.rsplit(['/', '\\']).next());
    match module {
        Some(module) if site.function == crate::profile::UNKNOWN => {
            format!("[{}]", module.trim_matches(['[', ']']))
        }
        _ => names::short(&site.function),
    }
}

pub fn function_and_place(site: &Site) -> String {
    format!("{} {}", function(site), place(site)).trim_end().to_owned()
}

/// The function and, where no source text shows it, what it calls.
pub fn call(site: &Site) -> String {
    match &site.callee {
        Some(callee) if site.source.is_none() => format!("{} → {}", function(site), names::short(callee)),
        None if site.line.is_none() && matches!(site.subject, Some(Subject::Site(_))) => {
            function(site) + " itself"
        }
        _ => function(site),
    }
}

/// Text cut to a width, with an ellipsis where it was cut. `keep_end` suits paths.
pub fn fitted(text: &str, width: usize, keep_end: bool) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    if keep_end {
        let kept: Vec<_> = text.chars().rev().take_while(fits).collect();
        std::iter::once('…').chain(kept.into_iter().rev()).collect()
    } else {
        text.chars().take_while(fits).chain(['…']).collect()
    }
}
