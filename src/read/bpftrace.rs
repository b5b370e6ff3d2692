//! bpftrace's maps keyed by `ustack`, `kstack` or both, perhaps with another key.
//!
//! ```text
//! @[
//!     vfs_read+143
//!     entry_SYSCALL_64_after_hwframe+68
//! ,
//!     read+18
//!     main+58
//! , shop]: 3
//! ```

use super::aggregation::{self, Entry, Found, Syntax, lines, through_last_line, value, without_offset};
use super::chunks::ChunkFault;
use super::*;
use crate::profile::Location;
use std::ops::Range;

pub const FORMAT: Format = Format {
    label: "bpftrace stacks",
    detect,
    read: aggregation::read::<Bpftrace>,
    advice: "Capture with: bpftrace -e 'profile:hz:99 /pid == PID/ { @[ustack] = count(); }' -o FILE",
};

/// The starts of the names of the functions through which Linux is entered, on x86-64 and arm64.
/// Nothing else tells a kernel stack from one of user space.
const KERNEL_ENTRIES: &[&str] = &[
    "entry_SYS",
    "entry_INT80",
    "syscall_return_via_sysret",
    "swapgs_restore_regs",
    "common_interrupt_return",
    "restore_regs_and_return_to_kernel",
    "native_irq_return",
    "error_entry",
    "do_syscall_64",
    "asm_exc_",
    "asm_sysvec_",
    "asm_common_interrupt",
    "ret_from_fork",
    "ret_from_intr",
    "retint_user",
    "page_fault",
    "async_page_fault",
    "apic_timer_interrupt",
    "secondary_startup_64",
    "common_startup_64",
    "el0t_64_",
    "el0_sync",
    "__primary_switched",
    "__secondary_switched",
];

fn detect(head: &Head) -> bool {
    memchr::memchr_iter(b'@', head.bytes).filter(|&at| at == 0 || head.bytes[at - 1] == b'\n').any(|at| {
        let line = head.bytes[at..].split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
        key_start(line).is_some() && matches!(line.last(), Some(b'[' | b','))
    })
}

#[derive(Default)]
struct Bpftrace;

impl Syntax for Bpftrace {
    fn whole_entries(bytes: &[u8]) -> usize {
        through_last_line(bytes, |line, _| key_end(line).is_some())
    }

    fn scan(chunk: &[u8], found: &mut Found) -> Result<(), ChunkFault> {
        let mut open: Option<Entry> = None;
        // The entry's frames, and how many of them belong to its first stack.
        let (mut frames, mut first_stack) = (Vec::new(), 0);
        for (mut at, _) in lines(chunk) {
            let line = &chunk[at.clone()];
            if let Some(start) = key_start(line) {
                if let Some(entry) =
                    open.replace(Entry { map: at.start..at.start + start - 1, ..Entry::default() })
                {
                    return Err((entry.map.start, Fault::new("this stack has no value")));
                }
                at.start += start;
            } else if open.is_none() {
                found.lost_data |= line.starts_with(b"Lost ") || line.ends_with(b"can't update element.");
                continue;
            } else if !matches!(line.first(), Some(b',' | b']')) {
                frames.extend(Some(line).filter(|line| !line.is_empty()));
                continue;
            }
            let Some(entry) = &mut open else { continue };
            let end = key_end(&chunk[at.clone()]).map(|end| at.start + end);
            keep_label(chunk, at.start..end.unwrap_or(at.end), entry);
            first_stack = if first_stack == 0 { frames.len() } else { first_stack };
            if let Some(end) = end {
                match value(chunk[end + 2..at.end].trim_ascii()) {
                    Ok(value) => entry.value = value,
                    // Another map of the script, such as a histogram of times by process.
                    Err(_) if frames.is_empty() => open = None,
                    Err(fault) => return Err((end, fault)),
                }
                add_stacks(frames.split_at(first_stack), found);
                open.take().into_iter().for_each(|entry| found.end_entry(entry));
                frames.clear();
                first_stack = 0;
            }
        }
        open.map_or(Ok(()), |entry| Err((entry.map.start, aggregation::unfinished_entry())))
    }

    /// `name`, with debug information `name+12@file:line`, or in perf mode `name+12 (module)`.
    fn location(frame: &str) -> Location<'_> {
        let frame = frame.trim_start_matches("[inlined] ").trim_end_matches(" (inlined)");
        let in_module = frame.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
        let in_module = in_module.filter(|(_, module)| module.starts_with(['/', '[', '.']));
        let (frame, module) = in_module.unwrap_or((frame, ""));
        let located =
            frame.rsplit_once(':').and_then(|(rest, line)| Some((rest.split_once('@')?, line.parse().ok()?)));
        let ((name, file), line) = located.unwrap_or(((frame, ""), 0));
        let module = if module == "[unknown]" { "" } else { module };
        Location { name: &name[..without_offset(name.as_bytes()).len()], module, file, line, first_line: 0 }
    }
}

/// Where the key starts in `@name[key`.
fn key_start(line: &[u8]) -> Option<usize> {
    let name =
        line.strip_prefix(b"@")?.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_');
    let bracket = name.count() + 1;
    (line.get(bracket) == Some(&b'[')).then_some(bracket + 1)
}

/// Where the key ends in `key]: value`.
fn key_end(line: &[u8]) -> Option<usize> {
    let is_end = |&at: &usize| matches!(&line[at..], [b']', b':'] | [b']', b':', b' ', ..]);
    memchr::memrchr_iter(b']', line).find(is_end)
}

fn keep_label(chunk: &[u8], at: Range<usize>, entry: &mut Entry) {
    let is_text = |index: &usize| !matches!(chunk[*index], b',' | b' ');
    if let Some((first, last)) = at.clone().find(is_text).zip(at.rev().find(is_text)) {
        entry.label = first..last + 1;
    }
}

/// The kernel's stack is the inner one, in whichever order the script lists the two.
fn add_stacks((first, second): (&[&[u8]], &[&[u8]]), found: &mut Found) {
    let in_kernel = |stack: &[&[u8]]| {
        let is_entry = |root: &[u8]| KERNEL_ENTRIES.iter().any(|entry| root.starts_with(entry.as_bytes()));
        stack.last().is_some_and(|root| is_entry(spelling(root)))
    };
    let mut stacks = [(first, in_kernel(first)), (second, in_kernel(second))];
    stacks.sort_by_key(|&(_, in_kernel)| !in_kernel);
    for (stack, in_kernel) in stacks {
        stack.iter().for_each(|frame| found.frame(spelling(frame), in_kernel));
    }
}

/// A frame without the address that perf mode puts first, and without its offset.
#[inline]
fn spelling(frame: &[u8]) -> &[u8] {
    let digits = frame.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    match &frame[digits..] {
        [b' ', rest @ ..] if digits > 3 => without_offset(rest),
        [b'x', ..] if frame.starts_with(b"0x") => b"",
        _ => without_offset(frame),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "\n    vfs_read+143\n    entry_SYSCALL_64_after_hwframe+68\n";
    const USER: &str = "\n    0x7f12\n    Cart::operator[](int, long)+8\n    main+58\n";
    const STACK: &str = "main;Cart::operator[](int, long);[unknown];entry_SYSCALL_64_after_hwframe;vfs_read";

    #[test]
    fn the_kernel_is_innermost_in_either_order_and_other_keys_are_threads() {
        let text = format!(
            "Attaching 1 probe...\n@[{KERNEL}, {USER}, shop]: 3\n@[shop, {USER}, {KERNEL}]: 2\n@[, , idle]: 9\n"
        );
        let profile = read_bytes(text.as_bytes()).unwrap();
        assert_eq!(profile.folded_lines(), [format!("{STACK} 3"), format!("{STACK} 2"), " 9".into()]);
        let threads: Vec<_> =
            profile.samples.iter().map(|sample| &profile.threads[sample.thread.index()].name).collect();
        assert_eq!(threads, ["shop", "shop", "idle"]);
        let modules: Vec<_> =
            profile.locations(profile.samples.get(1).stack).iter().map(|frame| frame.module).collect();
        assert_eq!(modules, ["", "", "", "[kernel]", "[kernel]"]);
    }

    #[test]
    fn maps_are_never_added_up() {
        let text =
            format!("@calls[shop]: 80\n@cpu[{USER}]: 3\n@us[shop]:\n[0]  1 |@@|\n@waits[{KERNEL}]: 5\n");
        let profile = read_bytes(text.as_bytes()).unwrap();
        assert_eq!((profile.samples.len(), profile.capture.event.as_deref()), (1, Some("@cpu")));
        assert_eq!(profile.capture.other_events, ["@waits"]);
    }

    #[test]
    fn modules_and_lines_are_kept() {
        let text = "@[\n\t[inlined] sum@./a.c:3\n\t55e79dd4264a price+12@./a.c:8 (/app/shop)\n\t7f92eda4bb97 start+231 (/lib/libc.so.6)\n]: 1\n";
        let profile = read_bytes(text.as_bytes()).unwrap();
        assert_eq!(profile.folded_lines(), ["start;price (./a.c:8);sum (./a.c:3) 1"]);
        assert_eq!(profile.locations(profile.samples.get(0).stack)[0].module, "/lib/libc.so.6");
    }

    #[test]
    fn entries_are_whole_across_chunks() {
        let profile = read_bytes(format!("@[{KERNEL}, {USER}]: 3\n").repeat(10_000).as_bytes()).unwrap();
        assert_eq!(profile.folded_lines(), vec![format!("{STACK} 3"); 10_000]);
    }

    #[test]
    fn a_cut_file_and_a_negative_value_are_faults() {
        let fault = |text: String| read_bytes(text.as_bytes()).unwrap_err().to_string();
        assert!(fault(format!("@[{KERNEL}]: 3\n@[{USER}")).contains("line 5: the last stack has no value"));
        assert!(fault(format!("@[{KERNEL}]: -3\n")).contains("line 4: \"-3\" is no count"));
    }

    #[test]
    fn counts_whose_sum_overflows_are_refused() {
        let text = format!("@[\n    main+1\n]: {}\n", u64::MAX).repeat(2);
        assert!(read_bytes(text.as_bytes()).unwrap_err().to_string().contains("more than 64 bits"));
    }
}
