//! An evented profile as the stretches of time between its events.

use super::document::{Action, Number, Track};
use crate::profile::{FrameId, StackId, Stacks};
use crate::read::Fault;
use foldhash::HashMap;

/// How often a frame is on the stack, and how many of those were closed before their callees.
#[derive(Default)]
struct Openings {
    open: u32,
    closed_early: u32,
}

/// Replaces a track's events by samples, and gives the time at which each starts.
pub fn replay(track: &mut Track, stacks: &mut Stacks, leaves: &mut Vec<StackId>) -> Result<Vec<f64>, Fault> {
    let mut frames = HashMap::<FrameId, Openings>::default();
    let (mut stack, mut now, mut starts) = (StackId::EMPTY, f64::NEG_INFINITY, Vec::new());
    for (index, event) in std::mem::take(&mut track.events).into_iter().enumerate() {
        let fault = |problem| Err(Fault::new(format!("event {} {problem}", index + 1)));
        let (Number(at), frame) = (event.at, FrameId(event.frame.0 as u32));
        if f64::from(frame.0) != event.frame.0 {
            return fault("has an impossible frame number");
        }
        // Exporters that add up rounded times step back by a hair now and then.
        if at < now - now.abs() * 1e-6 {
            return fault("is earlier than the one before it");
        }
        if at > now && stack != StackId::EMPTY {
            leaves.push(stack);
            track.weights.push(Number(at - now));
            starts.push(now);
        }
        now = now.max(at);
        let openings = frames.entry(frame).or_default();
        match event.action {
            Action::Open => {
                openings.open += 1;
                stack = stacks.push(stack, frame);
            }
            Action::Close if openings.closed_early == openings.open => {
                return fault("closes a frame that is not open");
            }
            Action::Close => openings.closed_early += 1,
        }
        // Old versions of dotnet-trace close the frames of one moment in any order.
        while matches!(event.action, Action::Close)
            && stack != StackId::EMPTY
            && let Some(top) = frames.get_mut(&stacks.frame(stack)).filter(|top| top.closed_early > 0)
        {
            (top.open, top.closed_early) = (top.open - 1, top.closed_early - 1);
            stack = stacks.caller(stack);
        }
    }
    Ok(starts)
}
