//! The timeline, as lanes of SVG paths.

use super::cells::{length, text};
use super::fixes::colour;
use crate::analysis::timeline::{COLUMNS, STATES, ThreadLane, Timeline};
use crate::analysis::{Counts, Fix};
use crate::profile::Thread;
use crate::render::figures::{counted, duration, percent};
use crate::render::labels;

/// A lane is `COLUMNS` units wide and this many high.
const HEIGHT: f64 = 20.0;
const MOST_MARKS: usize = 30;

pub struct Lanes {
    pub view_box: String,
    /// The fixes and the threads, each under its heading.
    pub groups: [(&'static str, Vec<Lane>); 2],
    /// The class and name of each state that occurs.
    pub states: Vec<(String, &'static str)>,
    /// The places and labels of the ticks, then of the program's marks.
    pub axes: [Vec<(String, String)>; 2],
    pub left_out: Option<String>,
}

pub struct Lane {
    pub name: String,
    pub percent: String,
    /// The class and path of each area.
    pub areas: Vec<(String, String)>,
}

impl Lanes {
    pub fn new(timeline: &Timeline, fixes: &[Fix], counts: &Counts) -> Self {
        let fix = |(index, (columns, fix)): (usize, (&Vec<f64>, &Fix))| {
            let site = &fix.lines[0].site;
            let name = if site.line.is_some() { labels::place(site) } else { labels::call(site) };
            Lane {
                name: text(&format!("{}  {name}", index + 1), 120),
                percent: percent(fix.share.fraction),
                areas: vec![(format!("fix-{}", colour(index)), area(columns.iter().map(|&it| [0.0, it])))],
            }
        };
        let mut threads: Vec<_> = timeline.threads.iter().map(|lane| thread(lane, counts)).collect();
        // One thread in one state says nothing.
        if matches!(&threads[..], [only] if only.areas.len() == 1) && !timeline.fixes.is_empty() {
            threads.clear();
        }
        let occurs = |(class, _): &(String, &str)| {
            threads.iter().flat_map(|lane| &lane.areas).any(|(other, _)| other == class)
        };
        let marks = timeline.marks.iter().take(MOST_MARKS);
        let marks = marks.map(|(place, name)| (length(*place), text(name, 30))).collect();
        let fixes = timeline.fixes.iter().zip(fixes).enumerate().map(fix).collect();
        Lanes {
            view_box: format!("0 0 {COLUMNS} {HEIGHT}"),
            states: (0..STATES.len()).map(state_class).zip(STATES).filter(occurs).collect(),
            groups: [("When each fix is active", fixes), ("Threads", threads)],
            axes: [ticks(timeline.seconds), marks],
            left_out: (timeline.more_threads > 0).then(|| {
                let threads = counted(timeline.more_threads as u64, "more thread");
                format!("The timeline has no room for {threads}; --view threads lists them all.")
            }),
        }
    }
}

fn state_class(state: usize) -> String {
    format!("state-{state}")
}

fn thread(lane: &ThreadLane, counts: &Counts) -> Lane {
    let band = |state: usize| {
        let edges = lane.columns.iter().map(|parts| [state, state + 1].map(|end| parts[..end].iter().sum()));
        (state_class(state), area(edges))
    };
    let Thread { name, id, .. } = &counts.profile.threads[lane.thread];
    let name = match (name.as_str(), id.as_str()) {
        ("", "") => "all samples".to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        _ if name == id => name.clone(),
        _ => format!("{name}  {id}"),
    };
    Lane {
        name: text(&name, 120),
        percent: percent(lane.fraction),
        areas: (0..STATES.len()).map(band).filter(|(_, path)| !path.is_empty()).collect(),
    }
}

/// Bars between a lower and an upper edge in each column, with equal neighbours joined.
fn area(edges: impl Iterator<Item = [f64; 2]>) -> String {
    let edges: Vec<_> = edges.map(|edges| edges.map(|edge| (HEIGHT * (1.0 - edge)).round() as u8)).collect();
    let (mut path, mut left) = (String::new(), 0);
    for run in edges.chunk_by(|a, b| a == b) {
        let ([bottom, top], right) = (run[0], left + run.len());
        if top != bottom {
            path += &format!("M{left} {top}H{right}V{bottom}H{left}");
        }
        left = right;
    }
    path
}

/// Round times from the first sample or, without times, the two ends.
fn ticks(seconds: Option<f64>) -> Vec<(String, String)> {
    let Some(seconds) = seconds else {
        return vec![(length(0.0), "first sample".into()), (length(1.0), "last sample".into())];
    };
    let power = 10_f64.powf((seconds / 5.0).log10().floor());
    let step =
        [1.0, 2.0, 5.0].into_iter().find(|step| seconds / (step * power) < 5.0).unwrap_or(10.0) * power;
    let times = (1..5).map(|tick| f64::from(tick) * step).filter(|time| *time < 0.85 * seconds);
    let ticks = times.chain([seconds]).map(|time| (length(time / seconds), duration(time)));
    std::iter::once((length(0.0), "0".into())).chain(ticks).collect()
}
