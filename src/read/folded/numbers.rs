//! Numbers at the end of a line that are not one plain weight. Each could be read in two ways, so each
//! is refused.

use super::{is_comment, split_weight};
use crate::read::input::text;
use crate::read::{Fault, Position, excerpt};

/// What stands between groups of digits, or before decimals, in one country or another.
const SEPARATORS: [char; 7] = [',', '.', '\'', '’', '_', '\u{a0}', '\u{202f}'];

/// Whether a line with a call ends in something like `1,234` or `0,5`.
pub fn ends_in_local_number(line: &[u8]) -> bool {
    let line = text(line);
    let last = line.trim_end().rsplit([' ', '\t']).next().unwrap_or_default();
    line.contains(';') && last.split(SEPARATORS).all(is_digits)
}

/// Why a line has no weight.
pub fn no_weight(line: &[u8]) -> Fault {
    match ends_in_local_number(line) {
        true => not_plain(line, "has a comma or other separator"),
        false => Fault::new(format!("no number ends the line {}", excerpt(text(line).trim_end()))),
    }
}

pub fn difference(sign: &str) -> Fault {
    Fault::new(format!("{sign}, as in a difference of two profiles"))
        .next_step("Give the two profiles themselves: stackfrac BEFORE --compare AFTER.")
}

/// The end of a line that has a weight.
struct Ending<'a> {
    number: u64,
    line: &'a [u8],
    /// The word before the weight, if it is a number too.
    before: Option<&'a [u8]>,
    weight: &'a [u8],
}

/// Looks in whole lines for the forms that one line alone would hide, since a name may end in a number
/// and a weight may have decimals.
pub fn check(lines: &[u8]) -> Result<(), Fault> {
    let ends = memchr::memchr_iter(b'\n', lines).chain([lines.len()]);
    let lines = ends.scan(0, |start, end| Some(&lines[std::mem::replace(start, end + 1)..end]));
    let endings: Vec<_> = (1..).zip(lines).filter_map(|(number, line)| Ending::of(number, line)).collect();
    let in_groups = |is_grouped: fn(&Ending) -> bool| {
        // Whoever groups digits leaves no long number as it is.
        let fits = |ending: &Ending| is_grouped(ending) || ending.before.is_none() && is_short(ending.weight);
        endings.iter().find(|ending| is_grouped(ending)).filter(|_| endings.iter().all(fits))
    };
    let some_are_whole = || endings.iter().any(|ending| is_short(ending.weight));
    let (ending, fault) = if let Some(ending) = in_groups(Ending::is_grouped_by_spaces) {
        let step = "Write it as plain digits or, if its first part ends a name, put `;` after that.";
        (ending, not_plain(ending.line, "seems to have a space between thousands").next_step(step))
    } else if let Some(ending) = in_groups(Ending::is_grouped_by_points).filter(|_| some_are_whole()) {
        let step = "Write it as plain digits or, if those are decimals, add a 0 to them.";
        (ending, not_plain(ending.line, "seems to have a point between thousands").next_step(step))
    } else if endings.len() > 1 && endings.iter().all(|ending| ending.before.is_some()) {
        (&endings[0], difference("every line ends in two numbers"))
    } else {
        return Ok(());
    };
    Err(fault.at(Position::Line(ending.number)))
}

impl<'a> Ending<'a> {
    fn of(number: u64, line: &'a [u8]) -> Option<Self> {
        let line = Some(line.trim_ascii_end()).filter(|line| !is_comment(line))?;
        let (stack, _) = split_weight(line)?;
        let before = split_weight(stack).map(|(rest, _)| &stack[rest.len() + 1..]);
        Some(Ending { number, line, before, weight: &line[stack.len() + 1..] })
    }

    fn is_grouped_by_spaces(ending: &Ending) -> bool {
        ending.before.is_some_and(is_short) && ending.weight.len() == 3 && is_short(ending.weight)
    }

    fn is_grouped_by_points(ending: &Ending) -> bool {
        matches!(ending.weight, [first @ .., b'.', _, _, _] if is_short(first) && first[0] != b'0')
    }
}

fn is_short(number: &[u8]) -> bool {
    (1..=3).contains(&number.len()) && number.iter().all(u8::is_ascii_digit)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn not_plain(line: &[u8], flaw: &str) -> Fault {
    let line = text(line);
    let last_frame = line.trim_end().rsplit(';').next().unwrap_or_default();
    Fault::new(format!("the number in {} {flaw}", excerpt(last_frame)))
        .next_step("Write numbers as plain digits, with a point before any decimals.")
}

#[cfg(test)]
mod tests {
    use crate::read::read_bytes;

    #[test]
    fn numbers_that_could_be_read_in_two_ways_are_refused_with_the_cause() {
        for (text, cause) in [
            ("a;b 12\na;c 1,234\n", "line 2: the number in \"c 1,234\" has a comma"),
            ("a;b 0,5\na;c 1,25\n", "line 1: the number in \"b 0,5\" has a comma"),
            ("a;b 12\na;c 1.234.567\n", "line 2: the number in \"c 1.234.567\" has a comma or other"),
            ("a;b 12\na;c 1 234\n", "line 2: the number in \"c 1 234\" seems to have a space"),
            ("a;b 12\na;c 1.234\n", "line 2: the number in \"c 1.234\" seems to have a point"),
            ("a;b 12 15\na;c 0 3\n", "line 1: every line ends in two numbers"),
        ] {
            let message = read_bytes(text.as_bytes()).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn names_may_end_in_numbers_and_weights_may_have_three_decimals() {
        for lines in [["a;level 1 234", "a;b 1500"], ["a;level 1 234", "a;level 2 7"], ["a 1.234", "b 0.125"]]
        {
            let lines = [lines[0], lines[1], "c 2"];
            assert_eq!(read_bytes(lines.join("\n").as_bytes()).unwrap().folded_lines(), lines);
        }
    }
}
