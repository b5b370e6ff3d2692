//! The line that starts a sample. `perf script -F` can leave out any of its fields, and a thread's
//! name can hold anything, so it is read outwards from the timestamp.

use super::log::Task;

#[derive(Debug, Default, PartialEq)]
pub struct Header<'a> {
    /// The thread's name and ids, and the CPU.
    pub task: &'a str,
    pub time: Option<f64>,
    pub period: Option<u64>,
    pub event: &'a str,
    /// The only frame of a sample without a call graph, or the arguments of a tracepoint.
    pub rest: &'a str,
}

impl<'a> Header<'a> {
    pub fn parse(line: &'a str) -> Self {
        let mut labels = words(line).filter_map(|(start, word)| Some((start, word.strip_suffix(':')?)));
        let is_simpleperf = line.contains('\t');
        let timed =
            labels.clone().find_map(|(start, word)| Some((start, word, seconds(word, is_simpleperf)?)));
        if let Some((start, word, time)) = timed {
            let after = Header::after_time(&line[start + word.len() + 1..]);
            return Header { task: &line[..start], time: Some(time), ..after };
        }
        match labels.next() {
            Some((start, event)) => {
                let (task, period) = split_period(&line[..start]);
                Header { task, time: None, period, event, rest: &line[start + event.len() + 1..] }
            }
            None => Header { task: line, ..Header::default() },
        }
    }

    fn after_time(text: &'a str) -> Self {
        let (first, after_first) = first_word(text);
        // An address can be all digits too, but is wider, and no event follows it.
        let is_period =
            after_first.len() + PERIOD_WIDTH + 1 >= text.len() || first_word(after_first).0.ends_with(':');
        let period = first.parse().ok().filter(|_| is_period);
        let text = if period.is_some() { after_first } else { text };
        let (word, rest) = first_word(text);
        match word.strip_suffix(':') {
            Some(event) => Header { period, event, rest, ..Header::default() },
            None => Header { period, rest: text, ..Header::default() },
        }
    }

    /// Whether the line cannot be anything but a header.
    pub fn is_certain(&self) -> bool {
        self.time.is_some()
            || !self.event.is_empty() && task(self.task).tid.is_some() && !self.rest.starts_with(':')
    }

    /// Whether it reports a mapping, a fork or the like, as after `--show-task-events`.
    pub fn is_side_record(&self) -> bool {
        [self.event, self.rest.trim_start()].iter().any(|text| text.starts_with("PERF_RECORD_"))
    }
}

/// perf pads the period to this many columns.
const PERIOD_WIDTH: usize = 10;

/// Without a timestamp between them, only its padding tells a period from a thread id.
fn split_period(text: &str) -> (&str, Option<u64>) {
    let text = text.trim_end();
    let (task, last) = last_word(text);
    match last.parse() {
        Ok(period) if text.len() - task.len() > PERIOD_WIDTH => (task, Some(period)),
        _ => (text, None),
    }
}

/// Reads `name pid/tid [cpu] mode`, of which every part is optional.
pub fn task(text: &str) -> Task<'_> {
    let without = |text, is_field: fn(&str) -> bool| match last_word(text) {
        (before, word) if is_field(word) && !before.is_empty() => before,
        _ => text,
    };
    let is_mode = |word: &str| word.bytes().all(|byte| b"KUHGgMESp".contains(&byte));
    let is_cpu = |word: &str| word.starts_with('[') && word.trim_matches(['[', ']']).parse::<i32>().is_ok();
    let (name, ids) = last_word(without(without(text.trim(), is_mode), is_cpu));
    let (pid, tid) = ids.split_once('/').map_or((None, ids), |(pid, tid)| (pid.parse().ok(), tid));
    match tid.parse() {
        Ok(tid) => Task { name, pid, tid: Some(tid) },
        Err(_) => Task { name: without(text.trim(), is_cpu), pid: None, tid: None },
    }
}

fn seconds(word: &str, is_simpleperf: bool) -> Option<f64> {
    let (whole, fraction) = word.split_once('.')?;
    // Some versions of simpleperf leave out the leading zeros of the microseconds.
    let digits = if is_simpleperf { fraction.len().max(6) } else { fraction.len() };
    let (whole, fraction) = (whole.parse::<u64>().ok()?, fraction.parse::<u64>().ok()?);
    Some(whole as f64 + fraction as f64 / 10_f64.powi(digits as i32))
}

/// Each word, with its offset.
fn words(line: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    line.split_ascii_whitespace().map(|word| (word.as_ptr().addr() - line.as_ptr().addr(), word))
}

fn first_word(text: &str) -> (&str, &str) {
    words(text).next().map_or(("", ""), |(start, word)| (word, &text[start + word.len()..]))
}

fn last_word(text: &str) -> (&str, &str) {
    text.rsplit_once([' ', '\t']).map_or(("", text), |(before, word)| (before.trim_end(), word))
}
