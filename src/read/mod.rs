//! Bytes to a [`Profile`]: one module for each format, and one table of formats.

mod aggregation;
mod by_id;
mod chunks;
mod cursor;
mod error;
mod events;
mod files;
mod formats;
mod input;
pub(crate) mod json;
mod labels;
mod limits;
mod lines;
mod memo;
mod stems;
pub(crate) mod symbols;
mod terminal;
mod trace_event;
mod unpacked;
mod weights;
mod xml;

mod bpftrace;
mod cpuprofile;
mod dottrace;
mod dtrace;
mod dumps;
mod firefox;
pub(crate) mod folded;
pub(crate) mod jfr;
mod macos_sample;
pub(crate) mod nettrace;
mod perf_data;
mod perf_script;
mod perfview;
pub(crate) mod pprof;
pub(crate) mod recording;
pub(crate) mod saved;
mod speedscope;
mod visual_studio;
mod xctrace;

pub use error::ReadError;
pub use files::{ReadOptions, read, read_bytes, read_with};

pub(crate) use error::{Fault, Position, excerpt};
use events::choose_event;
use formats::{FORMATS, Format};
use input::{Head, Input};

use crate::profile::Profile;

/// Reads an input of any format, and checks what every profile must satisfy.
fn read_input(input: &mut Input) -> Result<Profile, Fault> {
    let format = input.with_head(|head| {
        FORMATS.iter().find(|format| (format.detect)(head)).ok_or_else(|| unrecognised(head))
    })?;
    let mut profile = (format.read)(input).and_then(checked).map_err(|fault| match fault.next_step {
        Some(_) => fault,
        None => fault.next_step(format.advice),
    })?;
    if profile.capture.format.is_empty() {
        profile.capture.format = format.label;
    }
    if let (Some(event), None) = (input.event, &profile.capture.event) {
        let problem = format!("{} input names no events, so none called {event:?}", profile.capture.format);
        return Err(Fault::new(problem).next_step("Leave out --event."));
    }
    Ok(profile)
}

fn checked(profile: Profile) -> Result<Profile, Fault> {
    let (mut total, mut count) = (0.0, 0_u64);
    for (index, sample) in profile.samples.iter().enumerate() {
        total += sample.weight;
        if !(sample.weight >= 0.0 && total <= limits::WEIGHT) {
            return Err(Fault::new(format!(
                "sample {} has the impossible weight {}",
                index + 1,
                sample.weight
            )));
        }
        let overflow = || Fault::new("its counts add up to more than 64 bits hold");
        count = count.checked_add(sample.count).ok_or_else(overflow)?;
    }
    let stated = profile.table.functions.iter().flat_map(|row| [row.inclusive.weight, row.self_weight]);
    let mut stated = stated.chain(profile.table.calls.iter().map(|call| call.tally.weight));
    if let Some(weight) = stated.find(|weight| !(0.0..=limits::WEIGHT).contains(weight)) {
        return Err(Fault::new(format!("a function or call has the impossible total {weight}")));
    }
    if total == 0.0 {
        return Err(Fault::new("it holds no samples"));
    }
    limits::check_counts(profile.samples.len(), profile.stacks.count())?;
    if profile.stacks.count() > limits::DEPTH {
        limits::check_depth(deepest(&profile))?;
    }
    Ok(profile)
}

fn deepest(profile: &Profile) -> usize {
    profile.stacks.fold(0_u32, |depth, _| depth + 1).into_iter().max().unwrap_or(0) as usize
}

fn unrecognised(head: &Head) -> Fault {
    let Some(first_line) = head.text.lines().map(str::trim).find(|line| !line.is_empty()) else {
        return Fault::new("it is empty").next_step("Check that the profiler finished writing it.");
    };
    let utf16 = head.bytes.chunks(2).take(16).all(|pair| pair.iter().filter(|&&byte| byte == 0).count() == 1);
    if utf16 {
        return Fault::new("it looks like UTF-16 without a byte-order mark").next_step("Save it as UTF-8.");
    }
    let labels: Vec<_> = FORMATS.iter().map(|format| format.label).collect();
    Fault::new(format!("this is not a profile that stackfrac knows: it starts {}", excerpt(first_line)))
        .at(Position::Line(1))
        .next_step(format!(
            "Make one with `stackfrac record -- COMMAND`, or give one of these: {}.",
            labels.join(", ")
        ))
}

/// Whether a file is one of stackfrac's own recordings.
pub(crate) fn is_recording(path: &std::path::Path) -> bool {
    let input = std::fs::File::open(path).and_then(|file| Input::open(Box::new(file), None, None));
    input.is_ok_and(|input| {
        input.with_head(|head| (recording::FORMAT.detect)(head) || (saved::FORMAT.detect)(head))
    })
}
