//! DTrace's aggregations of `ustack()`, `stack()` or both, perhaps with another key.
//!
//! ```text
//!   shop
//!               genunix`copy_block+0x8
//!
//!               libc.so.1`__write+0xa
//!               shop`main+0x58
//!                 3
//! ```

use super::aggregation::{
    Entry, Found, Syntax, lines, through_last_line, unfinished_entry, value, without_offset,
};
use super::chunks::ChunkFault;
use super::*;
use crate::profile::Location;
use std::ops::Range;

pub const FORMAT: Format = Format {
    label: "DTrace stacks",
    detect,
    read: aggregation::read::<Dtrace>,
    advice: "Capture with: dtrace -x ustackframes=200 -n 'profile-97 /pid == $target/ { @[ustack()] = count(); }' \
             -p PID -o FILE",
};

/// Frames stand 14 columns in, and the other keys 2.
const FRAME_INDENTATION: usize = 8;

fn detect(head: &Head) -> bool {
    let mut after_frame = false;
    memchr::memchr(b'`', head.bytes).is_some()
        && head.text.lines().map(str::trim).filter(|line| !line.is_empty()).any(|line| {
            let is_value = after_frame && value_start(line.as_bytes()).is_some();
            after_frame = is_frame(line.as_bytes()) && value_start(line.as_bytes()).is_none();
            is_value && !line.contains('`')
        })
}

#[derive(Default)]
struct Dtrace;

impl Syntax for Dtrace {
    fn whole_entries(bytes: &[u8]) -> usize {
        // A number that follows no frame may be a key, such as a process id.
        let last_line =
            |text: &[u8]| text.trim_ascii_end().rsplit(|&byte| byte == b'\n').take(1).any(is_frame);
        through_last_line(bytes, |line, before| {
            !is_frame(line) && value_start(line).is_some() && last_line(before)
        })
    }

    fn scan(chunk: &[u8], found: &mut Found) -> Result<(), ChunkFault> {
        let (mut entry, mut first_frame) = (Entry::default(), None);
        let mut lines = lines(chunk).peekable();
        while let Some((at, indentation)) = lines.next() {
            let line = &chunk[at.clone()];
            let number = value_start(line);
            if line.is_empty() {
                continue;
            } else if number != Some(0) && (indentation >= FRAME_INDENTATION || is_frame(line)) {
                if line.starts_with(b"value ") && line.ends_with(b"count") {
                    return Err((at.start, Fault::new("the values are histograms, not counts of samples")));
                }
                let function = without_offset(line);
                found.frame(if function.starts_with(b"0x") { b"" } else { function }, false);
                first_frame.get_or_insert(at.start);
            } else if line.starts_with(b"dtrace: ") {
                found.lost_data |= memchr::memmem::find(line, b" drop").is_some();
            } else if let Some(start) = number.filter(|&start| first_frame.is_some() || start == 0) {
                let is_key = |(next, _): &(Range<usize>, _)| is_frame(&chunk[next.clone()]);
                if first_frame.is_none() && lines.peek().is_some_and(is_key) {
                    entry.label = at;
                    continue;
                }
                if start > 0 {
                    entry.label = at.start..at.start + line[..start].trim_ascii_end().len();
                }
                entry.value = value(&line[start..]).map_err(|fault| (at.start, fault))?;
                found.end_entry(std::mem::take(&mut entry));
                first_frame = None;
            } else if indentation > 0 && number.is_none() && !line.contains(&b':') {
                entry.label = at;
            }
        }
        first_frame.map_or(Ok(()), |start| Err((start, unfinished_entry())))
    }

    fn location(frame: &str) -> Location<'_> {
        let (module, name) = frame.split_once('`').unwrap_or(("", frame));
        Location { module, ..Location::named(name) }
    }
}

fn is_frame(line: &[u8]) -> bool {
    line.contains(&b'`') || line.trim_ascii_start().starts_with(b"0x")
}

/// Where the number starts that is a line's last word.
#[inline]
fn value_start(line: &[u8]) -> Option<usize> {
    let digits = line.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let before = &line[..line.len() - digits];
    let before = before.strip_suffix(b"-").unwrap_or(before);
    (digits > 0 && before.last().is_none_or(u8::is_ascii_whitespace)).then_some(before.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Unit;

    fn stacks(text: &str) -> Vec<String> {
        read_bytes(text.as_bytes()).unwrap().folded_lines()
    }

    const ENTRY: &str = "\n              unix`copy+0x8\n\n              0x7f12\n              shop`main+0x58\n                3\n";

    #[test]
    fn the_kernel_and_user_halves_are_one_stack_and_either_may_be_empty() {
        let text =
            format!("CPU     ID   FUNCTION:NAME\n  1  70001   :tick-5s \n\n{ENTRY}\n\n\n                7\n");
        assert_eq!(stacks(&text), ["main;[unknown];copy 3", " 7"]);
    }

    #[test]
    fn other_keys_are_threads_on_either_side_of_the_stack() {
        let text = "\n  shop\n              a`f+0x1\n                1\n\n     4242\n              a`f\n                2\n\n\
                    \x20             a`f\n  my mail          3\n";
        let profile = read_bytes(text.as_bytes()).unwrap();
        let thread =
            |sample: crate::profile::Sample| (&*profile.threads[sample.thread.index()].name, sample.count);
        assert_eq!(
            profile.samples.iter().map(thread).collect::<Vec<_>>(),
            [("shop", 1), ("4242", 2), ("my mail", 3)]
        );
    }

    #[test]
    fn entries_are_whole_across_chunks() {
        let stacks = stacks(&format!("\n     4242{ENTRY}").repeat(10_000));
        assert_eq!(stacks, vec!["main;[unknown];copy 3"; 10_000]);
    }

    #[test]
    fn summed_nanoseconds_get_no_interval() {
        let profile = read_bytes(ENTRY.replace(" 3\n", " 81234\n").repeat(2).as_bytes()).unwrap();
        assert!(profile.capture.uncounted.is_some() && profile.capture.unit != Unit::Samples);
    }

    #[test]
    fn a_cut_file_and_a_negative_value_are_faults_and_drops_a_warning() {
        let fault = |text: String| read_bytes(text.as_bytes()).unwrap_err().to_string();
        assert!(
            fault(format!("{ENTRY}\n              a`f+0x1\n"))
                .contains("line 8: the last stack has no value")
        );
        assert!(fault(ENTRY.replace(" 3\n", " -3\n")).contains("line 6: \"-3\" is no count"));
        let profile =
            read_bytes(format!("dtrace: 9 aggregation drops on CPU 1\n{ENTRY}").as_bytes()).unwrap();
        assert!(profile.warnings()[0].contains("dropped"));
    }
}
