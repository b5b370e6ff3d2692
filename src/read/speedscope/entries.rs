//! The entries of one track, sampled or evented, on their way to becoming samples.

use super::document::Track;
use super::frames::Meaning;
use super::stacks::Lists;
use super::{Quantity, events, in_profile};
use crate::profile::{FrameId, Sample, StackId, Stacks, State, ThreadId};
use crate::read::{Fault, json};

pub struct Entries {
    pub thread: ThreadId,
    pub stacks: Vec<(StackId, State)>,
    /// Times are in milliseconds.
    pub weights: Vec<f64>,
    /// In seconds. Empty unless the track is evented and measures time.
    starts: Vec<f64>,
}

impl Entries {
    pub fn of(mut track: Track, thread: ThreadId, lists: &mut Lists) -> Result<Self, Fault> {
        let (quantity, factor) = Quantity::of(&track);
        let list = track.samples.first().and_then(|&list| lists.leaves.get_mut(list));
        let mut leaves = list.map(std::mem::take).unwrap_or_default();
        let starts = events::replay(&mut track, &mut lists.stacks, &mut leaves)?;
        let (samples, weights) = (leaves.len(), track.weights.len());
        if samples != weights {
            return Err(Fault::new(format!("there are {samples} samples but {weights} weights")));
        }
        let starts = starts.into_iter().filter(|_| quantity == Quantity::Time);
        Ok(Entries {
            thread,
            stacks: leaves.into_iter().map(|leaf| (leaf, State::Unknown)).collect(),
            weights: track.weights.into_iter().map(|weight| weight.0 * factor).collect(),
            starts: starts.map(|start| start * factor / 1e3).collect(),
        })
    }

    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        self.stacks.iter().zip(&self.weights).enumerate().map(|(row, (&(stack, state), &weight))| Sample {
            stack,
            weight,
            count: 1,
            thread: self.thread,
            time: self.starts.get(row).copied(),
            state,
        })
    }
}

/// Turns stacks of the file's frame numbers into stacks of the profile's frames.
pub fn name_stacks(
    tracks: &mut [Entries],
    numbered: Stacks,
    meanings: &[Meaning],
    named: &mut Stacks,
) -> Result<(), Fault> {
    // Frames are interned in the file's order, so distinct ones keep their numbers.
    let keeps_its_number = |frame: FrameId| meanings.get(frame.index()) == Some(&Meaning::Frame(frame));
    if numbered.ids().all(|stack| keeps_its_number(numbered.frame(stack))) {
        *named = numbered;
        return Ok(());
    }
    // A number without a frame is a fault only in a stack that a track uses.
    let step = |outer: Result<(StackId, State), FrameId>, number: FrameId| {
        let (caller, _) = outer?;
        Ok(match *meanings.get(number.index()).ok_or(number)? {
            Meaning::Frame(frame) => (named.push(caller, frame), State::Unknown),
            Meaning::State(state) => (caller, state),
            Meaning::Label => (caller, State::Unknown),
        })
    };
    let stacks = numbered.fold(Ok(Default::default()), step);
    for (index, track) in tracks.iter_mut().enumerate() {
        let missing =
            |number: FrameId| in_profile(index, json::no_entry("frame", number.index(), meanings.len()));
        for entry in &mut track.stacks {
            *entry = stacks[entry.0.index()].map_err(missing)?;
        }
    }
    Ok(())
}
