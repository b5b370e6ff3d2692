//! Another tool's profile as stackfrac keeps it in a round: gzipped JSON that holds names, lines and
//! source text, so that it reads the same once the binaries and symbols behind it are rebuilt.
//!
//! ```text
//! {"stackfrac_profile":1,"format":"perf.data","unit":"samples",...,"samples":[[3,1.0,1,0,null,1]]}
//! ```

use super::json::entry;
use super::*;
use crate::profile::*;
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
pub const CLOCKS: [Clock; 2] = [Clock::Wall, Clock::Cpu];
pub const DETAILS: [Detail; 3] = [Detail::Flat, Detail::Calls, Detail::Stacks];
pub const STATES: [State; 5] =
    [State::Unknown, State::Running, State::Blocked, State::Observer, State::Waiting];

const START: &str = "{\"stackfrac_profile\":";

pub const FORMAT: Format = Format {
    label: "saved profile",
    detect: |head| head.text.starts_with(START),
    read,
    advice: "The saved profile is damaged. Save it again from the original.",
};

/// Stack, weight, count, thread, time, and an index into `STATES`.
pub type SavedSample = (usize, f64, u64, usize, Option<f64>, usize);

/// The stored layout, which changes only with `VERSION`. Tables refer to each other by index.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub stackfrac_profile: u32,
    pub format: String,
    pub unit: String,
    pub unit_is_time: bool,
    pub clock: Option<usize>,
    pub detail: usize,
    pub uncounted: Option<String>,
    pub ordered: bool,
    pub period: Option<f64>,
    pub whole_run: bool,
    pub scope: Option<String>,
    pub event: Option<String>,
    pub notes: Vec<String>,
    pub command: Option<String>,
    pub started: Option<u64>,
    pub seconds: Option<f64>,
    pub commit: Option<String>,
    pub marks: Vec<(f64, String)>,
    /// Name, module, file and first line.
    pub functions: Vec<(String, String, String, u32)>,
    /// Function, file and line.
    pub frames: Vec<(usize, String, u32)>,
    /// Caller and frame. Stack 0 is empty, and is not listed.
    pub stacks: Vec<(usize, usize)>,
    /// Id, name, process, and whether it is main.
    pub threads: Vec<(String, String, String, bool)>,
    /// Each pause's first sample and time.
    pub pauses: Vec<(usize, Option<f64>)>,
    pub samples: Vec<SavedSample>,
    /// Function, inclusive weight and count, and self weight.
    pub function_totals: Vec<(usize, f64, u64, f64)>,
    /// Caller, callee, weight and count.
    pub call_totals: Vec<(usize, usize, f64, u64)>,
    /// File, line and text.
    pub source_lines: Vec<(String, u32, String)>,
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let text = json::read_text(input)?;
    let version = u32::deserialize(&mut serde_json::Deserializer::from_str(&text[START.len()..]));
    let version =
        version.map_err(|_| Fault::new("its version is no number").at(Position::Byte(START.len() as u64)))?;
    if version != VERSION {
        return Err(Fault::new(format!("it has version {version}, and this stackfrac reads {VERSION}"))
            .next_step("Update stackfrac."));
    }
    let saved: Saved = json::parse(&text)?;
    drop(text);
    let mut builder = Builder::default();
    let functions = saved.functions.iter().map(|(name, module, file, first_line)| Location {
        name,
        module,
        file,
        line: 0,
        first_line: *first_line,
    });
    let functions: Vec<_> = functions.map(|location| builder.frames.intern_function(location)).collect();
    add_samples(&saved, &functions, &mut builder)?;
    let function = |index| entry(&functions, index, "function").copied();
    for &(index, weight, count, self_weight) in &saved.function_totals {
        builder.table.functions.push(FunctionTotal {
            function: function(index)?,
            inclusive: Tally { weight, count },
            self_weight,
        });
    }
    for &(caller, callee, weight, count) in &saved.call_totals {
        builder.table.calls.push(Call {
            caller: function(caller)?,
            callee: function(callee)?,
            tally: Tally { weight, count },
        });
    }
    for (file, line, text) in &saved.source_lines {
        builder.source_lines.insert((builder.frames.intern_text(file), *line), text.clone());
    }
    builder.capture = capture(saved)?;
    Ok(builder.finish())
}

fn add_samples(saved: &Saved, functions: &[FunctionId], builder: &mut Builder) -> Result<(), Fault> {
    let mut frames = Vec::new();
    for (function, file, line) in &saved.frames {
        let frame = Frame {
            function: *entry(functions, *function, "function")?,
            file: builder.frames.intern_text(file),
            line: *line,
        };
        frames.push(builder.frames.intern_frame(frame));
    }
    let mut stacks = vec![StackId::EMPTY];
    for &(caller, frame) in &saved.stacks {
        stacks.push(builder.stacks.push(*entry(&stacks, caller, "stack")?, *entry(&frames, frame, "frame")?));
    }
    let threads = saved.threads.iter().cloned().map(|(id, name, process, is_main)| Thread {
        id,
        name,
        process,
        is_main,
    });
    let threads: Vec<_> =
        threads.map(|thread| builder.thread(&thread.id.clone(), |new| *new = thread)).collect();
    if saved.pauses.first().is_some_and(|&(first, _)| first != 0) {
        return Err(Fault::new("some samples are in no pause"));
    }
    let mut pauses = saved.pauses.iter().peekable();
    for (row, &(stack, weight, count, thread, time, state)) in saved.samples.iter().enumerate() {
        pauses
            .next_if(|&&(first, _)| first == row)
            .into_iter()
            .for_each(|&(_, time)| builder.samples.begin_pause(time));
        let (stack, thread, state) = (
            *entry(&stacks, stack, "stack")?,
            *entry(&threads, thread, "thread")?,
            *entry(&STATES, state, "state")?,
        );
        builder.samples.push(Sample { stack, weight, count, thread, time, state });
    }
    Ok(())
}

fn capture(saved: Saved) -> Result<Capture, Fault> {
    let Saved {
        uncounted,
        ordered,
        period,
        whole_run,
        scope,
        event,
        notes,
        command,
        started,
        seconds,
        commit,
        marks,
        ..
    } = saved;
    Ok(Capture {
        format: FORMATS
            .iter()
            .map(|format| format.label)
            .find(|&label| label == saved.format)
            .unwrap_or_default(),
        unit: Unit::named(&saved.unit, saved.unit_is_time),
        clock: saved.clock.map(|clock| entry(&CLOCKS, clock, "clock").copied()).transpose()?,
        detail: *entry(&DETAILS, saved.detail, "level of detail")?,
        run: Run { command, started, seconds, commit, status: None, marks },
        uncounted,
        ordered,
        period,
        whole_run,
        scope,
        event,
        notes,
        ..Capture::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIXTURE: &[u8] = include_bytes!("../../tests/fixtures/saved/version-1.stackfrac");

    #[test]
    fn a_negative_total_is_refused() {
        let text = json::read_text(&mut Input::open(Box::new(FIXTURE), None, None).unwrap()).unwrap();
        let saved = Saved { function_totals: vec![(0, -6.0, 6, 6.0)], ..json::parse(&text).unwrap() };
        let message = read_bytes(&serde_json::to_vec(&saved).unwrap()).unwrap_err().to_string();
        assert!(message.contains("the impossible total -6"), "{message}");
    }
}
