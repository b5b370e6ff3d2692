//! WinDbg's and cdb's `k` in all its forms, and `!clrstack` there and in dotnet-dump.
//!
//! ```text
//! .  0  Id: 1f40.2a10 Suspend: 1 Teb: 000000a1`52c1e000 Unfrozen
//!  # Child-SP          RetAddr               Call Site
//! 00 000000a1`52eff6d0 00007ff6`1a2b175f     shop!Cart::Price+0x36 [C:\src\shop\cart.cpp @ 41]
//! ```

use super::locations::LocationId;
use super::words::{between, is_hex, is_number, leading_number, split_first, split_parentheses};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "WinDbg stacks",
    recognises: |line| table_heading(line).is_some(),
    parser: parser::<WinDbg>,
    review,
    native: true,
    depth_limit: Some((256, "give k a count, as in `~*k 1000`")),
};

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Native,
    /// `kc` lists no addresses.
    NamesOnly,
    Managed,
}

#[derive(Default)]
struct WinDbg {
    table: Option<Table>,
}

impl Parser for WinDbg {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        if let Some(table) = table_heading(text) {
            self.table = Some(table);
            dump.end_stack();
        } else if let Some(header) = header(text) {
            self.table = None;
            dump.thread(header);
        } else if let Some((thread, typed)) = prompt(text) {
            self.table = None;
            match typed.split([' ', ';']).next() {
                Some("g" | "gh" | "gn" | "gu" | "p" | "t") => dump.pauses().stop(),
                _ => dump.pauses().prompt(),
            }
            // `~3k` lists another thread than the prompt's.
            let named =
                typed.strip_prefix('~').and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
            let id = named.filter(|id| !id.is_empty()).unwrap_or(thread);
            dump.thread(Header { id, is_main: id == "0", ..Header::default() });
        } else if text.contains("Break instruction exception") {
            self.table = None;
            dump.pauses().stop();
        } else if let Some(frame) = self.table.and_then(|table| row(text, table, dump)) {
            // A call into native code is listed twice, by the frames on both sides of it.
            let previous = dump.depth().checked_sub(1).and_then(|last| dump.listed(last));
            if !(text.contains("[InlinedCallFrame") && previous == Some(dump.locations.get(frame))) {
                dump.push(frame);
            }
        }
    }
}

fn review(stack: &mut Stack) {
    native::review(stack);
    if stack.has(&["DbgUiRemoteBreakin"]) {
        stack.state = State::Observer;
    }
}

fn table_heading(text: &str) -> Option<Table> {
    let text = text.trim_start_matches(['#', ' ']);
    let text = text.strip_prefix("Memory").map_or(text, str::trim_start);
    if text.starts_with("Child SP") && text.ends_with("Call Site") {
        Some(Table::Managed)
    } else if ["Child-SP ", "ChildEBP ", "RetAddr "].iter().any(|start| text.starts_with(start)) {
        text.contains("RetAddr").then_some(Table::Native)
    } else {
        (text == "Call Site").then_some(Table::NamesOnly)
    }
}

/// The id is the debugger's number for the thread, which is all that a prompt tells.
fn header(text: &str) -> Option<Header<'_>> {
    let id = match text.strip_prefix("OS Thread Id: ") {
        Some(rest) => between(rest, "(", ")").unwrap_or(rest),
        None => {
            let text = text.trim_start_matches(['.', '#', ' ']);
            let (_, rest) = leading_number(text)?;
            let is_header = rest.starts_with(' ') && rest.trim_start().starts_with("Id: ");
            is_header.then_some(&text[..text.len() - rest.len()])?
        }
    };
    Some(Header {
        id,
        name: between(text, "\"", "\"").unwrap_or_default(),
        is_main: id == "0",
        ..Header::default()
    })
}

/// The thread's number and the command in `0:002> k` or `0:002:x86> k`.
fn prompt(text: &str) -> Option<(&str, &str)> {
    let (_process, rest) = leading_number(text)?;
    let (prompt, typed) = rest.strip_prefix(':')?.split_once('>')?;
    let thread = prompt.split(':').next().filter(|thread| is_number(thread))?;
    let zeros = thread.bytes().take(thread.len() - 1).take_while(|&digit| digit == b'0').count();
    Some((&thread[zeros..], typed.trim()))
}

fn row(text: &str, table: Table, dump: &mut Dump) -> Option<LocationId> {
    let (site, addresses) = without_columns(text);
    if site.is_empty() || addresses == 0 && !(table == Table::NamesOnly && is_bare_site(site)) {
        return None;
    }
    // The two kinds of table could spell different frames alike, so only one is known by its text.
    match table {
        Table::Managed => Some(dump.locations.of(location(site, table)?)),
        _ => dump.locations.spelled(site, |site| location(site, table)),
    }
}

fn location(site: &str, table: Table) -> Option<Location<'_>> {
    let source = site.rsplit_once(" [").and_then(|(site, source)| {
        let (file, line) = source.strip_suffix(']')?.rsplit_once(" @ ")?;
        Some((site, file, line.parse().ok()?))
    });
    let (site, file, line) = source.unwrap_or((site, "", 0));
    let (module, name) = if table == Table::Managed { managed_site(site)? } else { native_site(site) };
    Some(Location { name, module, file, line, first_line: 0 })
}

fn is_bare_site(site: &str) -> bool {
    site.split(' ').next().is_some_and(|word| word.contains('!') || word == site && !site.ends_with(':'))
}

/// A row's call site, and how many addresses and arguments stood before it.
fn without_columns(mut text: &str) -> (&str, usize) {
    let mut addresses = 0;
    loop {
        let inline = text.strip_prefix("(Inline").and_then(|rest| rest.split_once(')'));
        let column = || split_first(text, " ").filter(|(word, _)| is_column(word));
        let Some((word, rest)) = inline.map(|(_, rest)| ("--------", rest)).or_else(column) else {
            return (text, addresses);
        };
        addresses += usize::from(word.len() >= 8);
        text = rest.trim_start();
    }
}

fn is_column(word: &str) -> bool {
    // Without an early exit, this takes many bytes at a time.
    let is_address =
        word.bytes().fold(!word.is_empty(), |all, byte| all & (byte.is_ascii_hexdigit() | (byte == b'`')));
    is_address || matches!(word, ":" | "--------" | "--------`--------")
}

/// `module!name+0x12`, `module+0x4a02` or a bare address. `kp` and `kv` add parentheses.
fn native_site(site: &str) -> (&str, &str) {
    let site = [" (FPO:", " (CONV:", " (Inline Function", " (TrapFrame"]
        .iter()
        .fold(site, |site, note| site.split(note).next().unwrap_or(site));
    let site = site.rsplit_once("+0x").filter(|(_, offset)| is_hex(offset)).map_or(site, |(site, _)| site);
    match site.split_once('!') {
        Some((module, name)) => (module, native::without_parameters(name)),
        None => (if site.starts_with("0x") { "" } else { site }, ""),
    }
}

/// `Type.Method(Int32)`, perhaps after a note of the runtime's such as `[GCFrame: 00a1]`.
fn managed_site(site: &str) -> Option<(&str, &str)> {
    let site = if site.starts_with('[') { site.split_once("] ")?.1 } else { site };
    let site = site.rsplit_once(" + ").map_or(site, |(site, _)| site);
    let (name, _) = split_parentheses(site).unwrap_or((site, ""));
    Some(name.split_once('!').unwrap_or(("", name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_k_gives_the_same_frame() {
        for text in [
            " # Child-SP RetAddr Call Site\n0a 000000a1`52eff6d0 00007ff6`1a2b175f shop!Cart::Price+0x36",
            "ChildEBP RetAddr\nWARNING: Stack unwind information not available.\n0012ff40 00401000 shop!Cart::Price+0x3",
            "ChildEBP RetAddr  Args to Child\n0012ff40 00401000 00000001 00000002 00000003 shop!Cart::Price+0x3 (FPO: [0,0,0])",
            "RetAddr : Args to Child : Call Site\n00007ff6`1a2b175f : 00000000`00000001 00000000`00000002 : shop!Cart::Price",
            "Child-SP RetAddr Call Site\n(Inline Function) --------`-------- shop!Cart::Price(int n = 0n3)+0x12",
            " # Call Site\n00 shop!Cart::Price",
        ] {
            assert_eq!(pauses_in(text), [["Cart::Price"]], "{text}");
        }
    }

    #[test]
    fn the_break_in_thread_is_an_observer_and_a_stop_counts_once() {
        let table =
            |site| format!("Child-SP RetAddr Call Site\n000000a1`52eff6d0 00007ff6`1a2b175f {site}\n");
        let (work, break_in) = (table(r"shop!f+0x1 [C:\a.cpp @ 4]"), table("ntdll!DbgUiRemoteBreakin+0x4e"));
        let text = format!("0:002> k\n{break_in}0:002> ~0k\n{work}0:002> ~0s\n0:000> k\n{work}0:000> g\n");
        let text = format!("(1f40.3118): Break instruction exception - code 80000003\n{text}");
        let pause = ["2 Observer DbgUiRemoteBreakin", r"*0 f (C:\a.cpp:4)"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }

    #[test]
    fn clrstack_has_lines_and_no_notes_of_the_runtime() {
        let text = r"OS Thread Id: 0x1a2c (0)
        Child SP               IP Call Site
000000A152EFF5A0 00007ffd3b09ca0e [InlinedCallFrame: 000000a152eff5a0] Interop.Read(Int32)
000000A152EFF5A0 00007ffd3b09ca0f [InlinedCallFrame: 000000a152eff5a0] Interop.Read(Int32)
000000A152EFF6A0 00007ffd11c04a02 Shop.Program.Main(System.String[]) [C:\src\Program.cs @ 9]
000000A152EFF7A0 00007ffd11c04a03 [GCFrame: 000000a152eff7a0]";
        assert_eq!(pauses_in(text), [[r"*0 Shop.Program.Main (C:\src\Program.cs:9);Interop.Read"]]);
    }
}
