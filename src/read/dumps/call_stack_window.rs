//! Rows copied from Visual Studio's Call Stack window, with a blank line between stacks.
//!
//! ```text
//! >   Shop.dll!Shop.Tax.Rate(int id) Line 18    C#
//!     [External Code]
//! ```

use super::words::{is_hex, leading_number, split_parentheses};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "Visual Studio call stacks",
    // A folded stack may start like a row, but ends in a count.
    recognises: |line| line.contains('!') && !line.contains(';') && row(line).is_some_and(|row| row.is_sure),
    parser: || Box::new(line),
    review: |stack| stack.is_main |= stack.frames.iter().any(|frame| is_entry_point(frame.name)),
    native: false,
    depth_limit: None,
};

struct Row<'a> {
    location: Location<'a>,
    is_sure: bool,
}

fn line(line: &str, dump: &mut Dump) {
    let text = line.trim_start_matches(['>', ' ', '\t']);
    if let Some(frame) = dump.locations.spelled(text, |text| Some(row(text)?.location)) {
        dump.push(frame);
    } else if text.starts_with("[External Code]") {
        dump.frame(Location { module: "[External Code]", ..Location::default() });
    } else if text.starts_with("[The maximum number of stack frames") {
        dump.cut_off();
    } else if !text.starts_with('[') {
        dump.end_stack();
    }
}

fn is_entry_point(name: &str) -> bool {
    let is_own_name =
        |entry: &&str| name.strip_suffix(entry).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    ["Main", "<Main>$", "main", "wmain", "WinMain", "wWinMain"].iter().any(is_own_name)
}

fn row(text: &str) -> Option<Row<'_>> {
    let text = text.trim_start_matches(['>', ' ', '\t']);
    let text = if text.starts_with('[') { text.split_once("] ")?.1 } else { text };
    let (module, rest) = text.split('\t').next()?.split_once('!')?;
    let extension = module.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_binary = ["dll", "exe", "so", "pyd"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    let (call, after) =
        rest.split_at(rest.rfind(')').map_or_else(|| rest.find(' ').unwrap_or(rest.len()), |end| end + 1));
    let name = split_parentheses(call).map_or(call, |(name, _)| name);
    let name = if name.len() >= 8 && is_hex(name) { "" } else { name };
    // `Line 18`, in the language of the installation.
    let mut words = after.split_whitespace();
    let line = words.next().filter(|word| word.chars().all(char::is_alphabetic)).and(words.next());
    let line = line.and_then(leading_number).and_then(|(line, _)| line.try_into().ok()).unwrap_or(0);
    // The window names no files. Lines of one file lie in one class, so that stands in for it.
    let file = if line == 0 { "" } else { class_of(name) };
    let is_sure =
        line > 0 || after.contains(" bytes") || text.contains('\t') && !text.ends_with(char::is_numeric);
    let location = Location { name, module, file, line, first_line: 0 };
    (is_binary || line > 0 && !module.contains(' ')).then_some(Row { location, is_sure })
}

fn class_of(name: &str) -> &str {
    let plain = name.split('<').next().filter(|plain| !plain.is_empty()).unwrap_or(name);
    plain.rsplit_once("::").or_else(|| plain.rsplit_once('.')).map_or(plain, |(class, _)| class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_blank_line_ends_a_stack() {
        let text = " \ttax.dll!00007ffeb9e54900()\tUnknown\n \t[Managed to Native Transition]\t\n\
                    >\t[Inline Frame] Shop.dll!Shop.Tax.Rate(int id = (3)) Zeile 18\tC#\n \t[External Code]\t\n\n\
                    mscorlib.dll!System.Console.Write(string s) + 0x2a bytes\nShop.exe!Shop.App.Main() Line 9 + 0x5 bytes C#";
        let stacks = [
            ["* [unknown];Shop.Tax.Rate (Shop.Tax:18);[unknown]"],
            ["* Shop.App.Main (Shop.App:9);System.Console.Write"],
        ];
        assert_eq!(pauses_in(text), stacks);
    }

    #[test]
    fn folded_stacks_are_not_taken_for_rows() {
        let profile =
            read_bytes(b"Shop.dll!Shop.App.Main() 3\nShop.dll!Shop.App.Main();Shop.dll!Shop.Tax.Rate() 4\n");
        assert_eq!(profile.unwrap().capture.format, "folded stacks");
    }
}
