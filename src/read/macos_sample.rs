//! The report of macOS `sample`, and of Activity Monitor's Sample Process: a call tree for each
//! thread, with inclusive counts.
//!
//! ```text
//! Analysis of sampling shop (pid 64751) every 1 millisecond
//! Call graph:
//!     825 Thread_15758523   DispatchQueue_1: com.apple.main-thread  (serial)
//!     + 825 main  (in shop) + 41  [0x10384b549]  main.c:12
//!     + ! 794 read  (in libsystem_kernel.dylib) + 10  [0x7fff739069de]
//! ```

use super::memo::Memo;
use super::*;
use crate::profile::{Builder, Clock, FrameId, Location, Sample, StackId, ThreadId, UNKNOWN};

pub const FORMAT: Format =
    Format { label: "macOS sample", detect, read, advice: "Capture with: sample PID 10 -file FILE" };

const TITLE: &str = "Analysis of sampling ";
const START: &str = "Call graph:";
/// The summaries that follow the tree.
const ENDS: &[&str] = &["Total number in stack", "Sort by top of stack", "Binary Images:"];

fn detect(head: &Head) -> bool {
    let Some(start) = memchr::memmem::find(head.text.as_bytes(), START.as_bytes()) else { return false };
    let first_row = head.text[start..].lines().skip(1).find(|line| !line.trim().is_empty());
    head.text[..start].contains(TITLE)
        || first_row.and_then(row).is_some_and(|row| row.text.starts_with("Thread_"))
}

fn read(input: &mut Input) -> Result<Profile, Fault> {
    let mut tree = Tree::default();
    tree.builder.capture.clock = Some(Clock::Wall);
    let mut in_tree = false;
    lines::for_each_line(input, |line| {
        if let Some(row) = row(line).filter(|_| in_tree) {
            return tree.add(row);
        }
        let text = line.trim();
        if text.starts_with(TITLE) {
            tree.builder.capture.period = period(text);
        } else if text == START || ENDS.iter().any(|end| text.starts_with(end)) {
            tree.close_from(0);
            in_tree = text == START;
        } else if in_tree && !text.is_empty() {
            return Err(Fault::new(format!("no count starts the row {}", excerpt(text))));
        }
        Ok(())
    })?;
    if in_tree {
        tree.builder
            .capture
            .warn("no summary follows the call graph: if it is cut short, samples are missing");
    }
    tree.close_from(0);
    Ok(tree.builder.finish())
}

/// The seconds in `every 10 milliseconds`.
fn period(title: &str) -> Option<f64> {
    let (number, unit) = title.rsplit_once(" every ")?.1.split_once(' ')?;
    let milliseconds =
        number.parse::<u32>().ok().filter(|&number| number > 0 && unit.starts_with("millisecond"))?;
    Some(f64::from(milliseconds) / 1000.0)
}

struct Row<'a> {
    /// Where its count stands, which is further right in a callee.
    column: usize,
    count: u64,
    text: &'a str,
}

fn row(line: &str) -> Option<Row<'_>> {
    let is_bar = |byte: u8| b" \t+!:|".iter().fold(false, |is_bar, &bar| is_bar | (bar == byte));
    // Half of a report is indentation. Without an early exit, a block is checked at once.
    let is_indentation = |block: &&[u8; 16]| block.iter().fold(true, |all, &byte| all & is_bar(byte));
    let skipped = 16 * line.as_bytes().as_chunks().0.iter().take_while(is_indentation).count();
    let column = skipped + line[skipped..].bytes().position(|byte| !is_bar(byte))?;
    let (count, text) = line[column..].split_once(' ')?;
    Some(Row { column, count: count.parse().ok()?, text: text.trim() })
}

#[derive(Default)]
struct Tree {
    builder: Builder,
    /// The last row and its callers, outermost first.
    path: Vec<Node>,
    thread: ThreadId,
    frames: Memo<FrameId>,
}

struct Node {
    column: usize,
    stack: StackId,
    /// Its count, less those of the callees read so far.
    left: u64,
}

impl Tree {
    fn add(&mut self, row: Row) -> Result<(), Fault> {
        self.close_from(row.column);
        let stack = match self.path.last_mut() {
            None => {
                self.thread = thread(row.text, &mut self.builder);
                StackId::EMPTY
            }
            Some(caller) => {
                let too_many = || Fault::new("the callees of a function have more samples than it has");
                caller.left = caller.left.checked_sub(row.count).ok_or_else(too_many)?;
                let stack = caller.stack;
                let frame = self.frame(row.text);
                self.builder.stacks.push(stack, frame)
            }
        };
        self.path.push(Node { column: row.column, stack, left: row.count });
        limits::check_size(&self.builder)
    }

    /// Ends the rows at this column or further right. What their callees left is their own time.
    fn close_from(&mut self, column: usize) {
        while let Some(node) = self.path.pop_if(|node| node.column >= column) {
            if node.left > 0 {
                self.builder
                    .samples
                    .push(Sample { thread: self.thread, ..Sample::repeated(node.stack, node.left) });
            }
        }
    }

    fn frame(&mut self, text: &str) -> FrameId {
        self.frames.get(text, || {
            let location = location(text);
            self.builder
                .frames
                .intern_native(Location { name: &symbols::readable(location.name), ..location })
        })
    }
}

/// `Thread_7`, `Thread_7: name`, or either with `DispatchQueue_1: com.apple.main-thread  (serial)`.
fn thread(text: &str, builder: &mut Builder) -> ThreadId {
    let text = text.trim_start_matches("Thread_");
    let (id, rest) = text.split_once([':', ' ']).unwrap_or((text, ""));
    let (name, queue) = rest.split_once("DispatchQueue_").unwrap_or((rest, ""));
    let queue = queue.split_once(": ").and_then(|(_, queue)| queue.split("  (").next()).unwrap_or_default();
    let name = Some(name.trim_matches([' ', ':'])).filter(|name| !name.is_empty()).unwrap_or(queue);
    // A queue that several threads served stands for them all.
    let thread =
        builder.thread(if id == "<multiple>" { queue } else { id }, |thread| thread.name = name.to_owned());
    builder.thread_mut(thread).is_main |= queue == "com.apple.main-thread" || name.starts_with("Main Thread");
    thread
}

fn location(text: &str) -> Location<'_> {
    let (text, rest) = text.rsplit_once("[0x").unwrap_or((text, ""));
    let (addresses, source) = rest.split_once(']').unwrap_or_default();
    let (name, module) = text.rsplit_once(" (in ").unwrap_or((text, ""));
    let module = module.rsplit_once(')').map(|(module, _)| module).filter(|module| !module.starts_with('<'));
    let name = Some(name.trim_end()).filter(|&name| name != "???").unwrap_or(UNKNOWN);
    let (file, line) = source.trim().rsplit_once(':').unwrap_or_default();
    // A row that merges several addresses gives the line of only one of them.
    let line = if addresses.contains(',') { 0 } else { line.parse().unwrap_or(0) };
    let file = if file.ends_with("<compiler-generated>") { "" } else { file };
    Location { name, module: module.unwrap_or_default(), file, line, first_line: 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPORT: &str = "Analysis of sampling shop (pid 7) every 10 milliseconds
Call graph:
    10 Thread_1   DispatchQueue_1: com.apple.main-thread  (serial)
    + 9 main  (in shop) + 41  [0x10]  main.c:12
    + ! 6 -[Cart sum:]  (in Shop (GPU)) + 4,8,...  [0x20,0x24,...]  cart.m:3
    + ! 2 ???  (in libz.dylib)  load address 0x100 + 0x7  [0x107]
    + 1 main  (in shop) + 50  [0x19]  main.c:14
    10 Thread_2: mail
      10 read  (in libsystem_kernel.dylib) + 10  [0x30]

Total number in stack (recursive counted multiple, when >=5):
        6       read  (in libsystem_kernel.dylib) + 0  [0x30]
";

    #[test]
    fn own_time_is_a_count_less_those_of_its_callees() {
        let profile = read_bytes(REPORT.as_bytes()).unwrap();
        let stacks = [
            "main (main.c:12);-[Cart sum:] 6",
            "main (main.c:12);[unknown] 2",
            "main (main.c:12) 1",
            "main (main.c:14) 1",
            "read 10",
        ];
        assert_eq!(profile.folded_lines(), stacks);
        assert_eq!(profile.locations(profile.samples.get(0).stack)[1].module, "Shop (GPU)");
        let threads: Vec<_> =
            profile.threads[1..].iter().map(|thread| (&*thread.name, thread.is_main)).collect();
        assert_eq!(threads, [("com.apple.main-thread", true), ("mail", false)]);
        assert_eq!((profile.capture.period, profile.warnings().len()), (Some(0.01), 0));
    }

    #[test]
    fn counts_that_do_not_add_up_are_a_fault() {
        let error = read_bytes(REPORT.replace("! 2 ", "! 4 ").as_bytes()).unwrap_err();
        assert!(error.to_string().contains("line 6: the callees of a function have more samples"));
    }

    #[test]
    fn a_tree_that_is_cut_short_is_reported() {
        let profile = read_bytes(REPORT.split("    10 Thread_2").next().unwrap().as_bytes()).unwrap();
        assert!(profile.warnings()[0].contains("cut short"));
    }

    #[test]
    fn a_pasted_report_may_have_colours_and_no_break_spaces() {
        let lines = |text: &str| read_bytes(text.as_bytes()).unwrap().folded_lines();
        assert_eq!(lines(&REPORT.replace("Total number", "\x1b[1mTotal\u{a0}number")), lines(REPORT));
    }
}
