//! Numbers as any locale writes them: `18,160.51`, `18.160,51`, `18 160,51`.

use crate::read::{Fault, Position, excerpt};

/// A number's value if the decimal mark is a point, and if it is a comma.
#[derive(Debug, Default, Clone, Copy)]
pub struct Readings([f64; 2]);

/// The decimal mark of one table, which its unambiguous numbers reveal.
#[derive(Default)]
pub struct Locale {
    /// Whether some number can only have a decimal point, and whether one can only have a comma.
    proven: [bool; 2],
    /// The first number that reads both ways.
    doubt: Option<Fault>,
}

impl Locale {
    pub fn read(&mut self, text: &str, line: Option<u64>) -> Result<Readings, Fault> {
        let (value, mark) = match readings(text) {
            [None, None] => return Err(not_a_number(text)),
            [Some(value), None] => (value, 0),
            [None, Some(value)] => (value, 1),
            [Some(point), Some(comma)] => {
                if point != comma && self.doubt.is_none() {
                    let problem = format!("{} is ambiguous: it may be {point} or {comma}", excerpt(text));
                    let step = "Save the table without thousands separators, or with two decimals.";
                    self.doubt = Some(Fault {
                        position: line.map(Position::Line),
                        ..Fault::new(problem).next_step(step)
                    });
                }
                return Ok(Readings([point, comma]));
            }
        };
        self.proven[mark] = true;
        Ok(Readings([value; 2]))
    }

    /// The function that gives each number's value, once all have been read.
    pub fn settle(self) -> Result<impl Fn(Readings) -> f64, Fault> {
        let [point, comma] = self.proven;
        match self.doubt {
            Some(doubt) if point == comma => Err(doubt),
            _ => Ok(move |readings: Readings| readings.0[usize::from(comma)]),
        }
    }
}

/// A count, in which a mark before three digits can only group thousands.
pub fn whole(text: &str) -> Result<Readings, Fault> {
    let wholes = readings(text).into_iter().flatten().filter(|value| value.fract() == 0.0);
    wholes.reduce(f64::max).map(|value| Readings([value; 2])).ok_or_else(|| not_a_number(text))
}

/// A level or a line.
pub fn index(text: &str) -> Result<u32, Fault> {
    whole(text).map(|readings| readings.0[0] as u32)
}

fn not_a_number(text: &str) -> Fault {
    match text.strip_prefix(['-', '+']).is_some_and(|rest| readings(rest) != [None; 2]) {
        true => Fault::new(format!("{} has a sign, as in a comparison of two reports", excerpt(text)))
            .next_step("Give the two reports themselves: stackfrac BEFORE --compare AFTER."),
        false => Fault::new(format!("{} stands where a count or a time should", excerpt(text))),
    }
}

fn readings(text: &str) -> [Option<f64>; 2] {
    if let Ok(plain) = text.parse::<u64>() {
        return [Some(plain as f64); 2];
    }
    // Without three digits after it, a lone point cannot group thousands.
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((whole, decimals)) = text.split_once('.')
        && is_digits(whole)
        && is_digits(decimals)
        && decimals.len() != 3
    {
        return [text.parse().ok().filter(|value: &f64| value.is_finite()), None];
    }
    ['.', ','].map(|mark| with_decimal_mark(text, mark))
}

fn with_decimal_mark(text: &str, mark: char) -> Option<f64> {
    let (whole, decimals) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> = whole.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let well_grouped = match groups[..] {
        [_] => true,
        // India groups by two above the thousands.
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        [] => false,
    };
    let digits = groups.concat();
    let value = format!("{digits}.{decimals}").parse::<f64>().ok();
    value
        .filter(|value| well_grouped && value.is_finite() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(texts: &[&str]) -> Result<Vec<f64>, Fault> {
        let mut locale = Locale::default();
        let readings: Result<Vec<_>, _> = texts.iter().map(|text| locale.read(text, Some(7))).collect();
        Ok(readings?.into_iter().map(locale.settle()?).collect())
    }

    #[test]
    fn one_clear_number_settles_the_others() {
        assert_eq!(values(&["1,234", "18,160.51"]).unwrap(), [1234.0, 18160.51]);
        assert_eq!(values(&["1,234", "0,125"]).unwrap(), [1.234, 0.125]);
        assert_eq!(values(&["1.234", "18\u{a0}160,5", "2,5E+10"]).unwrap(), [1234.0, 18160.5, 2.5e10]);
        assert_eq!(values(&["12,34,567", "1'234.5"]).unwrap(), [1_234_567.0, 1234.5]);
    }

    #[test]
    fn a_number_that_nothing_settles_is_refused() {
        let fault = values(&["12", "1,234"]).unwrap_err();
        assert_eq!(fault.problem, "\"1,234\" is ambiguous: it may be 1234 or 1.234");
        assert_eq!(fault.position, Some(Position::Line(7)));
    }

    #[test]
    fn counts_are_never_ambiguous() {
        assert_eq!(["1,000", "1.000", "1 000", "1000.0"].map(|text| index(text).unwrap()), [1000; 4]);
        for text in ["", "1.5", "-3", "NaN", "inf", "1e999", "1,23,4"] {
            assert!(whole(text).is_err(), "{text}");
        }
    }
}
