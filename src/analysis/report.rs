//! The answers, as plain data. Serialised, they are the command's JSON.

use super::Subject;
use crate::profile::Clock;
use crate::select::{Activity, SetAside, SiteId};
use serde::Serialize;

/// Everything that one query found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What the total is, and what it leaves out.
    #[serde(flatten)]
    pub summary: Summary,
    /// The costs to remove, largest first. With a focus, those inside it; with a what-if, those left.
    pub fixes: Vec<Fix>,
    /// Present when no fix is surely large.
    pub doubt: Option<Doubt>,
    /// Functions by inclusive share, libraries included. A name that several modules define also has
    /// a row without a module, for their union.
    pub functions: Vec<Row>,
    /// Statements by inclusive share, libraries included.
    pub sites: Vec<Row>,
    /// Own statements by self time, with the libraries that they call charged to them.
    pub self_time: Vec<Row>,
    /// The butterfly, if a focus was given.
    pub focus: Option<Butterfly>,
    /// The time of each operation that was asked for.
    pub operations: Vec<Operation>,
    /// The effect of the costs that were supposed gone.
    pub what_if: Option<WhatIf>,
    /// The view that was asked for, other than the fix list.
    pub view: Option<ViewRows>,
    /// What changed since a baseline. The rest of the report is about the later profile.
    pub comparison: Option<super::compare::Comparison>,
    /// A pattern for the next focus to try.
    pub next_focus: Option<String>,
}

/// The denominator of a report, and how far it can be trusted.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The version of this layout.
    pub schema: u32,
    /// The format that was read.
    pub format: String,
    /// The unit of `total` and of every amount.
    pub unit: String,
    /// The clock that drove the sampling, if known.
    pub clock: Option<Clock>,
    /// The denominator of every fraction.
    pub total: f64,
    /// The independent observations behind the intervals.
    pub n: Option<f64>,
    /// The stacks counted.
    pub samples: Option<u64>,
    /// The pauses read. Where one thread was sampled at a time, each sample is one.
    pub pauses: Option<u64>,
    /// The threads seen, if the input tells.
    pub threads: Option<usize>,
    /// The wall-clock seconds that the profile covers.
    pub seconds: Option<f64>,
    /// The command that was recorded.
    pub command: Option<String>,
    /// What the total covers, if less than the run.
    pub scope: Option<String>,
    /// The event or sample type that was read.
    pub event: Option<String>,
    /// What removing a cost gains.
    pub gain: Gain,
    /// Where the own code is.
    pub own_code: Option<String>,
    /// Whether any own site has a line.
    pub has_lines: bool,
    /// Whether the input has call stacks, and not only totals.
    pub has_stacks: bool,
    /// The samples left out of the total.
    pub set_aside: Vec<SetAside>,
    /// Limits of the input, and how to capture more.
    pub notes: Vec<String>,
    /// What was skipped, cut off or inconsistent.
    pub warnings: Vec<String>,
    /// The coverage of the intervals.
    pub confidence: f64,
}

/// What a speedup is a speedup of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gain {
    /// The time that the program takes.
    RunTime,
    /// The time of its threads, summed.
    ThreadTime,
    /// The time that it spends on a CPU.
    CpuTime,
    /// Nothing: the unit is not time.
    None,
}

/// A statement or a function.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// The function, or the one that the statement is in.
    pub function: String,
    /// Its library or program.
    pub module: Option<String>,
    /// Its source file, as the profile spells it.
    pub file: Option<String>,
    /// The line of the statement, from 1. Never a function's first line.
    pub line: Option<u32>,
    /// The function that the statement mostly calls.
    pub callee: Option<String>,
    /// Whether it is own code.
    pub own: bool,
    /// The text of the line, if it was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What to focus on to see it. `None` where the input only states its total.
    #[serde(skip)]
    pub(crate) subject: Option<Subject>,
}

/// The part of the total that holds something. Recursion counts once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// Its weight, in the report's unit.
    pub amount: f64,
    /// The stacks that hold it.
    pub samples: Option<u64>,
    /// `amount` over the total, from 0 to 1.
    pub fraction: f64,
    /// The Clopper–Pearson interval of the fraction.
    pub interval: Option<[f64; 2]>,
    /// 1/(1−fraction). `None` if unbounded, or if the unit is not time.
    pub speedup: Option<f64>,
    /// The speedups at the ends of `interval`.
    pub speedup_interval: Option<[Option<f64>; 2]>,
}

/// One row of a table.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// What the row is about.
    #[serde(flatten)]
    pub site: Site,
    /// The samples that hold it.
    #[serde(flatten)]
    pub share: Share,
    /// The weight of those in which it is innermost.
    #[serde(rename = "self")]
    pub self_amount: f64,
}

/// One cost, with the lines at which it can be removed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// The likeliest place to edit comes first.
    pub lines: Vec<FixLine>,
    /// The siblings of the first line that count in `share` but are not in `lines`.
    pub more_siblings: usize,
    /// The first line and all its siblings. Empty where the input only states totals.
    #[serde(skip)]
    pub(crate) counted_sites: Vec<SiteId>,
    /// The samples that hold the first line or its siblings.
    #[serde(flatten)]
    pub share: Share,
    /// The speedup of this fix together with those above it.
    pub cumulative_speedup: Option<f64>,
    /// The fraction that they hold together, if it can be known.
    pub cumulative_fraction: Option<f64>,
    /// What the time goes into: "copying, in copy.deepcopy", "asleep".
    pub beneath: Option<String>,
}

/// One line of a fix.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FixLine {
    /// The statement.
    #[serde(flatten)]
    pub site: Site,
    /// How it relates to the first line.
    pub role: Role,
    /// The fraction of the total that holds this line.
    pub fraction: f64,
}

/// How a line relates to the first line of its fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It is the first line.
    Lead,
    /// It makes the same call from the same function.
    Sibling,
    /// It is called, directly or not, by the first line.
    Callee,
    /// It leads to the first line.
    Caller,
}

/// What can be said when nothing stands out.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Doubt {
    /// The largest fraction that a cost could have and still look like this.
    pub could_have_missed: Option<f64>,
    /// The observations in all that would show whether any cost takes 10%.
    pub samples_to_settle: Option<u64>,
}

/// The callers and callees of a function or line.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Butterfly {
    /// What the pattern matched. Several matches count as their union.
    pub matches: Vec<Row>,
    /// The number of matches, of which `matches` may list only the largest.
    pub match_count: usize,
    /// Whether `share` is their union. An input without stacks can only give the largest match.
    pub is_union: bool,
    /// The samples that hold any of them.
    #[serde(flatten)]
    pub share: Share,
    /// The statements that lead to it.
    pub callers: Vec<Branch>,
    /// The statements that it runs.
    pub callees: Vec<Branch>,
}

/// One step away from the focus, counted over the samples that hold the whole path to it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// The statement or, for the first step into a library, the function.
    #[serde(flatten)]
    pub site: Site,
    /// The samples that hold the path.
    #[serde(flatten)]
    pub share: Share,
    /// Whether it is recursive: in a butterfly it leads back to the focus, and in the call tree all
    /// its depths are shown as one level.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub recursive: bool,
    /// The further steps.
    #[serde(flatten)]
    pub next: Next,
}

/// The steps beyond a branch.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    /// Outwards.
    Callers(Vec<Branch>),
    /// Inwards.
    Callees(Vec<Branch>),
}

impl Next {
    /// The steps, in either direction.
    pub fn branches(&self) -> &[Branch] {
        let (Next::Callers(branches) | Next::Callees(branches)) = self;
        branches
    }
}

/// The time of one operation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Operation {
    /// The pattern that named it. `None` for the time outside every operation.
    pub pattern: Option<String>,
    /// The samples that hold it.
    #[serde(flatten)]
    pub share: Share,
    /// The self time inside it.
    pub hot_spots: Vec<Row>,
}

/// A run with some costs gone or cut.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// Each pattern with the part of its cost that goes, from 0 to 1.
    pub cuts: Vec<(String, f64)>,
    /// The time saved.
    #[serde(flatten)]
    pub share: Share,
    /// The time left, which is the denominator of the fixes.
    pub total: f64,
    /// The stacks left.
    pub total_samples: Option<u64>,
}

/// The rows of a view.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ViewRows {
    /// Own statements by inclusive share.
    Sites(Vec<Row>),
    /// Own functions by inclusive share.
    Functions(Vec<Row>),
    /// Own statements by self time.
    #[serde(rename = "self")]
    SelfTime(Vec<Row>),
    /// The call tree.
    Tree(Vec<Branch>),
    /// The heaviest branch at each level of the tree.
    HotPath(Vec<Branch>),
    /// Modules by inclusive share. A row's `function` is the module's name.
    Modules(Vec<Row>),
    /// Threads by counted share.
    Threads(Vec<ThreadRow>),
    /// Raw samples, in order.
    Samples(Vec<SampleRow>),
}

/// What one thread did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ThreadRow {
    /// Its id in the input.
    pub id: String,
    /// Its name, which may be empty.
    pub name: String,
    /// Its stacks, counted or not.
    pub stacks: u64,
    /// Its part of the total.
    #[serde(flatten)]
    pub share: Share,
    /// The part of its own time that it spent on each activity, largest first.
    pub activities: Vec<(Activity, f64)>,
    /// Its most frequent innermost own frame.
    pub usually_at: Option<Site>,
}

/// One raw sample.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SampleRow {
    /// Its place among the samples, from 1.
    pub number: usize,
    /// Its thread's name or id.
    pub thread: Option<String>,
    /// Seconds from the first sample.
    pub time: Option<f64>,
    /// Its weight in the input.
    pub weight: f64,
    /// What it was doing.
    pub activity: Activity,
    /// Whether it counts in the total.
    pub counted: bool,
    /// Its frames, innermost first, with libraries folded.
    pub frames: Vec<Site>,
}

impl Report {
    /// Every statement that the report shows.
    pub(crate) fn sites_mut(&mut self) -> Vec<&mut Site> {
        let mut rows: Vec<&mut Row> = self.sites.iter_mut().chain(&mut self.self_time).collect();
        rows.extend(self.operations.iter_mut().flat_map(|operation| &mut operation.hot_spots));
        let mut sites: Vec<_> =
            self.fixes.iter_mut().flat_map(|fix| &mut fix.lines).map(|line| &mut line.site).collect();
        if let Some(focus) = &mut self.focus {
            sites.extend(focus.sites_mut());
        }
        match &mut self.view {
            Some(ViewRows::Sites(view) | ViewRows::SelfTime(view)) => rows.extend(view),
            Some(ViewRows::Tree(view) | ViewRows::HotPath(view)) => collect_sites(view, &mut sites),
            Some(ViewRows::Samples(view)) => {
                sites.extend(view.iter_mut().flat_map(|sample| &mut sample.frames))
            }
            _ => {}
        }
        sites.extend(rows.into_iter().map(|row| &mut row.site));
        sites
    }
}

impl Butterfly {
    pub(crate) fn sites_mut(&mut self) -> Vec<&mut Site> {
        let mut sites: Vec<_> = self.matches.iter_mut().map(|row| &mut row.site).collect();
        collect_sites(&mut self.callers, &mut sites);
        collect_sites(&mut self.callees, &mut sites);
        sites
    }
}

fn collect_sites<'a>(branches: &'a mut [Branch], sites: &mut Vec<&'a mut Site>) {
    for Branch { site, next: Next::Callers(next) | Next::Callees(next), .. } in branches {
        sites.push(site);
        collect_sites(next, sites);
    }
}
