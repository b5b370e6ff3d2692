//! Folded stacks: one stack a line, outermost frame first, then its weight.
//!
//! ```text
//! main (app.py:9);load (app.py:4);loads (json/__init__.py:346) 12
//! ```

use super::chunks::{ChunkFault, Scanner, Spellings, read_chunks, whole_lines};
use super::input::text;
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

fn detect(head: &Head) -> bool {
    let whole = if head.is_whole() { head.bytes } else { &head.bytes[..whole_lines(head.bytes)] };
    if whole.is_empty() {
        return head.text.contains(';') && !head.bytes.contains(&0);
    }
    let lines =
        || whole.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !is_comment(line));
    let stacks = || lines().skip_while(|line| split_weight(line).is_none()).take(20);
    let titles = lines().take_while(|line| split_weight(line).is_none()).count();
    let (all, good) = (stacks().count(), stacks().filter_map(split_weight).count());
    // Prose can end in a number too, so anything irregular must also show a call.
    let has_call = stacks().filter_map(split_weight).any(|(stack, _)| stack.contains(&b';'));
    let regular = titles == 0 && good == all;
    good > 0
        && !head.bytes.contains(&0)
        && (regular || has_call && titles <= MOST_TITLE_LINES && good * 2 > all)
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let stated =
        input.with_head(|head| Some(head.text.lines().next()?.strip_prefix(UNIT_COMMENT)?.trim().to_owned()));
    let mut builder = read_chunks::<FoldedScanner>(input, Builder::default())?;
    match stated {
        Some(unit) => {
            builder.capture.unit =
                Unit::named(unit.trim_end_matches(", not time"), !unit.ends_with(", not time"));
            builder.capture.uncounted =
                Some("the file says that its numbers are not counts of samples".into());
        }
        None => explain_weights(&mut builder),
    }
    Ok(builder.finish())
}

/// The file does not say what its numbers are. They are counts unless they evidently are not.
fn explain_weights(builder: &mut Builder) {
    /// No sampler sees even its rarest stack this often, while periods start here.
    const LEAST_PERIOD: f64 = 1000.0;
    /// Among this many stacks, real counts would not all share a factor.
    const MANY_STACKS: usize = 20;
    let samples = &builder.samples;
    let weights = || samples.iter().map(|sample| sample.weight).filter(|&weight| weight > 0.0);
    let uneven = || weights().any(|weight| Some(weight) != weights().next());
    let factor =
        || weights().try_fold(0, |factor, weight| Some(gcd(factor, weight as u64)).filter(|&f| f > 1));
    let reason = if weights().any(|weight| weight.fract() != 0.0) {
        "the numbers are not whole, so they are times and not counts of samples"
    } else if weights().all(|weight| weight >= LEAST_PERIOD)
        && (samples.len() > 1 || weights().all(|w| w >= 1e6))
    {
        "every number is 1,000 or more, so they are periods or times and not counts of samples"
    } else if samples.len() >= MANY_STACKS && uneven() && factor().is_some() {
        "the numbers share a factor, so they are periods or times and not counts of samples"
    } else {
        builder.capture.ordered = is_one_sample_a_line(samples);
        return;
    };
    builder.capture.unit = Unit::Work("units".into());
    builder.capture.uncounted = Some(reason.into());
}

/// Collapsers merge equal stacks, so a stack that comes twice with weight 1 shows raw samples.
fn is_one_sample_a_line(samples: &Samples) -> bool {
    let mut seen = foldhash::HashSet::default();
    samples.iter().all(|sample| sample.count == 1) && samples.iter().any(|sample| !seen.insert(sample.stack))
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[derive(Default)]
struct FoldedScanner {
    spellings: Spellings<Piece>,
    pieces: Vec<u32>,
    lines: Vec<Line>,
}

struct Line {
    offset: usize,
    /// Where its frames end in `pieces`.
    end: usize,
    /// `None` if the line is not a stack.
    weight: Option<f64>,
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
        self.pieces.clear();
        self.lines.clear();
        let mut next = 0;
        for end in memchr::memchr_iter(b'\n', chunk).chain([chunk.len()]) {
            let (offset, line) = (next, chunk[next..end].trim_ascii_end());
            next = end + 1;
            if is_comment(line) {
                continue;
            }
            let parts = split_weight(line);
            if let Some((stack, _)) = parts {
                self.scan_stack(stack.trim_ascii());
            }
            self.lines.push(Line { offset, end: self.pieces.len(), weight: parts.map(|(_, weight)| weight) });
        }
        Ok(())
    }

    fn commit(&mut self, chunk: &[u8], builder: &mut Builder) -> Result<(), ChunkFault> {
        let mut start = 0;
        for line in &self.lines {
            let quoted = || excerpt(text(&chunk[line.offset..]).lines().next().unwrap_or_default());
            let weight = match line.weight {
                Some(weight) if weight >= 0.0 => weight,
                Some(_) => return Err((line.offset, negative_weight())),
                None if builder.samples.is_empty()
                    && !chunk[line.offset..].split(|&b| b == b'\n').take(1).any(|l| l.contains(&b';')) =>
                {
                    continue;
                }
                None => {
                    return Err((line.offset, Fault::new(format!("no number ends the line {}", quoted()))));
                }
            };
            let (mut stack, mut thread) = (StackId::EMPTY, ThreadId::default());
            for &number in &self.pieces[start..line.end] {
                match self.spellings.meaning(number, |bytes| parse_piece(&text(bytes), builder)) {
                    Piece::Frame(frame) => stack = builder.stacks.push(stack, frame),
                    Piece::Thread(label) => thread = label,
                    Piece::Process => {}
                }
            }
            start = line.end;
            builder.samples.push(Sample { weight, thread, ..Sample::repeated(stack, weight as u64) });
        }
        Ok(())
    }
}

impl FoldedScanner {
    fn scan_stack(&mut self, stack: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr_iter(b';', stack).chain([stack.len()]) {
            if is_in_array_type(stack, end) {
                continue;
            }
            if end > start {
                self.pieces.push(self.spellings.number(&stack[start..end]));
            }
            start = end + 1;
        }
    }
}

/// The format has no escape for `;`, which Rust writes in `[u8; 32]` and `[T; N]`.
fn is_in_array_type(stack: &[u8], semicolon: usize) -> bool {
    let Some([b' ', after @ ..]) = stack.get(semicolon + 1..) else { return false };
    after.iter().find(|byte| !byte.is_ascii_alphanumeric() && **byte != b'_') == Some(&b']')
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

fn negative_weight() -> Fault {
    Fault::new("a weight is negative, as in a difference of two profiles")
        .next_step("Give the two profiles themselves: stackfrac BEFORE --compare AFTER.")
}

fn parse_piece(piece: &str, builder: &mut Builder) -> Piece {
    // py-spy's labels: `process 41:"python app.py"` and `thread (42): MainThread`.
    if piece.starts_with("process ") && piece.contains(":\"") {
        return Piece::Process;
    }
    if let Some((id, name)) = thread_label(piece) {
        return Piece::Thread(builder.thread(id, |thread| thread.name = name.to_owned()));
    }
    let location = parse_frame(piece.trim());
    let name = symbols::readable(location.name);
    Piece::Frame(builder.frames.intern(Location { name: &name, ..location }))
}

/// The id and name in py-spy's `thread (42): Name` or async-profiler's `[Name tid=42]`.
fn thread_label(piece: &str) -> Option<(&str, &str)> {
    if let Some((id, name)) = piece.strip_prefix("thread (").and_then(|rest| rest.split_once(')')) {
        return Some((id, name.trim_start_matches([':', ' '])));
    }
    let (name, id) = piece.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("tid=")?;
    Some((id, name.trim_end()))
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
    let (name, place) = match frame.strip_suffix(')') {
        Some(rest) => split_at_open_parenthesis(rest)?,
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

/// Splits at the ` (` that the frame's last `)` closes. Paths hold parentheses too: `Program Files (x86)`.
fn split_at_open_parenthesis(unclosed: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let open = unclosed.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth < 0
    })?;
    Some((unclosed[..open].strip_suffix(' ')?, &unclosed[open + 1..]))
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
