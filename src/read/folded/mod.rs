//! Folded stacks: one stack a line, outermost frame first, then its weight.
//!
//! ```text
//! main (app.py:9);load (app.py:4);loads (json/__init__.py:346) 12
//! ```

mod numbers;

use super::chunks::{ChunkFault, Scanner, Spellings, read_chunks, whole_lines};
use super::input::text;
use super::stems::{Stems, Trail, blocks};
use super::*;
use crate::profile::{Builder, FrameId, Location, Sample, Samples, StackId, ThreadId, UNKNOWN, Unit};

pub const FORMAT: Format = Format {
    label: "folded stacks",
    detect,
    read,
    advice: "Each line should be frames joined by `;`, then a space and a number.",
};

/// Starts the first line of an export whose numbers are not counts of samples.
pub const UNIT_COMMENT: &str = "# unit: ";

/// A title or two may stand above the stacks.
const MOST_TITLE_LINES: usize = 3;

fn whole_head<'a>(head: &Head<'a>) -> &'a [u8] {
    if head.is_whole() { head.bytes } else { &head.bytes[..whole_lines(head.bytes)] }
}

fn detect(head: &Head) -> bool {
    let whole = whole_head(head);
    if whole.is_empty() {
        return head.text.contains(';') && !head.bytes.contains(&0);
    }
    let lines =
        || whole.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !is_comment(line));
    let is_stack = |line: &&[u8]| split_weight(line).is_some() || numbers::ends_in_local_number(line);
    let stacks = || lines().skip_while(|line| !is_stack(line)).take(20);
    let titles = lines().take_while(|line| !is_stack(line)).count();
    let (all, good) = (stacks().count(), stacks().filter(is_stack).count());
    // Prose can end in a number too, so anything irregular must also show a call.
    let has_call = stacks().filter(is_stack).any(|line| line.contains(&b';'));
    let regular = titles == 0 && good == all;
    good > 0
        && !head.bytes.contains(&0)
        && (regular || has_call && titles <= MOST_TITLE_LINES && good * 2 > all)
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let stated =
        input.with_head(|head| Some(head.text.lines().next()?.strip_prefix(UNIT_COMMENT)?.trim().to_owned()));
    if stated.is_none() {
        input.with_head(|head| numbers::check(whole_head(head)))?;
    }
    let mut builder = read_chunks::<FoldedScanner>(input, Builder::default())?;
    match stated {
        Some(unit) => {
            builder.capture.unit =
                Unit::named(unit.trim_end_matches(", not time"), !unit.ends_with(", not time"));
            builder.capture.uncounted =
                Some("the file says that its numbers are not counts of samples".into());
        }
        None => weights::explain(&mut builder),
    }
    builder.capture.ordered = builder.capture.uncounted.is_none() && is_one_sample_a_line(&builder.samples);
    Ok(builder.finish())
}

/// Collapsers merge equal stacks, so a stack that comes twice with weight 1 shows raw samples.
fn is_one_sample_a_line(samples: &Samples) -> bool {
    let mut seen = foldhash::HashSet::default();
    samples.iter().all(|sample| sample.count == 1) && samples.iter().any(|sample| !seen.insert(sample.stack))
}

/// Several frames with their paths.
const BLOCK_BYTES: usize = 384;

#[derive(Default)]
struct FoldedScanner {
    spellings: Spellings<Piece>,
    stems: Stems<(StackId, ThreadId)>,
    /// The offset of each line and, if it is a stack, its frames and weight.
    lines: Vec<(usize, Option<(Trail, f64)>)>,
}

#[derive(Clone, Copy)]
enum Piece {
    Frame(FrameId),
    Thread(ThreadId),
    Process,
}

impl Scanner for FoldedScanner {
    type Result = Builder;

    fn whole_records(bytes: &[u8]) -> usize {
        whole_lines(bytes)
    }

    fn scan(&mut self, chunk: &[u8]) -> Result<(), ChunkFault> {
        self.stems.begin_chunk();
        self.lines.clear();
        let mut next = 0;
        for end in memchr::memchr_iter(b'\n', chunk).chain([chunk.len()]) {
            let (offset, line) = (next, chunk[next..end].trim_ascii_end());
            next = end + 1;
            if !is_comment(line) {
                let stack =
                    split_weight(line).and_then(|(stack, weight)| Some((self.scan_stack(stack)?, weight)));
                self.lines.push((offset, stack));
            }
        }
        Ok(())
    }

    fn commit(&mut self, chunk: &[u8], builder: &mut Builder) -> Result<(), ChunkFault> {
        for &(offset, ref stack) in &self.lines {
            let spelled = || chunk[offset..].split(|&byte| byte == b'\n').next().unwrap_or_default();
            let (trail, weight) = match *stack {
                Some((ref trail, weight)) if weight >= 0.0 => (trail, weight),
                Some(_) => return Err((offset, numbers::difference("a weight is negative"))),
                None if builder.samples.is_empty() && !spelled().contains(&b';') => continue,
                None => return Err((offset, numbers::no_weight(spelled()))),
            };
            let (stack, thread) = self.stems.follow(trail, |(stack, thread), number| {
                match self.spellings.meaning(number, |bytes| parse_piece(&text(bytes), builder)) {
                    Piece::Frame(frame) => (builder.stacks.push(stack, frame), thread),
                    Piece::Thread(label) => (stack, label),
                    Piece::Process => (stack, thread),
                }
            });
            builder.samples.push(Sample { weight, thread, ..Sample::repeated(stack, weight as u64) });
        }
        limits::check_size(builder).map_err(|fault| (0, fault))
    }
}

impl FoldedScanner {
    fn scan_stack(&mut self, stack: &[u8]) -> Option<Trail> {
        self.stems.scan(blocks(stack.trim_ascii(), BLOCK_BYTES, separator), |block, numbers| {
            let frames = blocks(block, 0, separator).filter(|frame| !frame.is_empty());
            numbers.extend(frames.map(|frame| self.spellings.number(frame)));
            Some(())
        })
    }
}

/// The first `;` between frames. The format has no escape for those that Rust writes in `[u8; 32]`.
#[inline]
fn separator(frames: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b';', frames).find(|&semicolon| {
        let Some([b' ', after @ ..]) = frames.get(semicolon + 1..) else { return true };
        after.iter().find(|byte| !byte.is_ascii_alphanumeric() && **byte != b'_') != Some(&b']')
    })
}

fn is_comment(line: &[u8]) -> bool {
    line.is_empty() || line.starts_with(b"#")
}

fn split_weight(line: &[u8]) -> Option<(&[u8], f64)> {
    let space = memchr::memrchr2(b' ', b'\t', line)?;
    let number = str::from_utf8(&line[space + 1..])
        .ok()
        .filter(|number| number.ends_with(|c: char| c.is_ascii_digit()))?;
    Some((&line[..space], number.parse().ok()?))
}

fn parse_piece(piece: &str, builder: &mut Builder) -> Piece {
    if labels::is_process(piece) {
        return Piece::Process;
    }
    if let Some((id, name)) = labels::thread(piece) {
        return Piece::Thread(builder.thread(id, |thread| thread.name = name.to_owned()));
    }
    let location = parse_frame(piece.trim());
    let name = symbols::readable(location.name);
    Piece::Frame(builder.frames.intern(Location { name: &name, ..location }))
}

fn parse_frame(frame: &str) -> Location<'_> {
    // async-profiler and the perf collapsers mark the kind of frame: `name_[k]` is in the kernel.
    let (frame, kind) = match frame.rsplit_once("_[") {
        Some((name, kind)) if kind.len() == 2 && kind.ends_with(']') => (name, kind),
        _ => (frame, ""),
    };
    let mut location = with_place(frame).unwrap_or(Location::named(frame));
    if kind == "k]" {
        location.module = "[kernel]";
    }
    if location.name == "??" {
        location.name = UNKNOWN;
    }
    location
}

/// `name (file:line)`, `name (file)`, or rbspy's `name - file:line`.
fn with_place(frame: &str) -> Option<Location<'_>> {
    let (name, place) = match symbols::split_parentheses(frame) {
        Some((name, place)) => (name.strip_suffix(' ')?, place),
        None => frame.rsplit_once(" - ")?,
    };
    let (file, line) = match place.rsplit_once(':').map(|(file, line)| (file, line.parse())) {
        Some((file, Ok(line))) => (file, line),
        _ if place.contains(['.', '/']) && !place.contains([',', '*', '&']) && !place.contains("::") => {
            (place, 0)
        }
        _ => return None,
    };
    let (file, line) = if file == "??" { ("", 0) } else { (file, line) };
    Some(Location { name, file, line, ..Location::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(text: &str) -> Profile {
        read_bytes(text.as_bytes()).unwrap()
    }

    #[test]
    fn frames_keep_their_names_and_places() {
        let place = |frame| {
            let found = parse_frame(frame);
            (found.name, found.file, found.line)
        };
        assert_eq!(
            place(r"f(int) (C:\Program Files (x86)\a.c:7)"),
            ("f(int)", r"C:\Program Files (x86)\a.c", 7)
        );
        assert_eq!(place("run (app.py)"), ("run", "app.py", 0));
        assert_eq!(place("each - lib/a.rb:3"), ("each", "lib/a.rb", 3));
        assert_eq!(place("main (??:0)"), ("main", "", 0));
        assert_eq!(place("Job<void (*)(long)>::run()"), ("Job<void (*)(long)>::run()", "", 0));
        assert_eq!(place("java/util/HashMap.get_[j]"), ("java/util/HashMap.get", "", 0));
    }

    #[test]
    fn titles_comments_empty_stacks_and_array_types_are_understood() {
        let lines =
            profile("My capture\n# comment\nmain;hash<[u8; 32]> 2\r\n\n 3\nmain;a b\t1").folded_lines();
        assert_eq!(lines, ["main;hash<[u8; 32]> 2", " 3", "main;a b 1"]);
    }

    #[test]
    fn thread_labels_are_threads_and_not_frames() {
        let profile = profile("process 4:\"app --key 1\";thread (7): Main;run 1\n[pool-1 tid=8];work 1\n");
        assert_eq!(profile.folded_lines(), ["run 1", "work 1"]);
        assert_eq!([&profile.threads[1].name, &profile.threads[2].name], ["Main", "pool-1"]);
    }

    #[test]
    fn periods_and_times_are_not_taken_for_counts() {
        assert!(profile("a;b 250000\na;c 750000\n").capture.uncounted.is_some());
        assert!(profile("a;b 1.5\na;c 2\n").capture.uncounted.is_some());
        assert!(profile("a;b 2500\na;c 3\n").capture.uncounted.is_none());
    }

    #[test]
    fn a_fault_in_a_late_chunk_is_placed_at_its_line() {
        let text = "main;work 1\n".repeat(100_000) + "main;cut sho";
        let message = read_bytes(text.as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with("input, line 100001: no number ends the line"), "{message}");
    }

    #[test]
    fn chunks_keep_the_order_of_samples() {
        let lines: Vec<_> = (0..60_000).map(|i| format!("main;f{};g{} 1", i % 97, i % 1013)).collect();
        assert_eq!(profile(&lines.join("\n")).folded_lines(), lines);
    }
}
