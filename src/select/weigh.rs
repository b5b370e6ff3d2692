//! How much each sample counts. Waiting is a cost; idle threads are not.

use super::threads::Roles;
use super::waits::Activities;
use super::{Activity, Origin};
use crate::profile::{Clock, Detail, Profile, Sample, StackId, Tally};
use foldhash::HashMap;
use serde::Serialize;

/// What became of one sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// Outside the threads or the time that the user chose.
    Excluded,
    SetAside(Activity),
    Counted(Activity),
}

/// Samples that were left out of the total, and why.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SetAside {
    /// What those stacks were doing.
    pub reason: String,
    /// The stacks left out.
    pub samples: u64,
    /// Their share of all stacks' weight or, for idle pauses, of all pauses.
    pub fraction: f64,
}

/// The outcome of weighing.
#[derive(Debug, Default, Clone)]
pub struct Weights {
    /// Each counted stack with its tally, in order of first appearance.
    pub stacks: Vec<(StackId, Tally)>,
    /// The counted weight that each stack spent waiting, and for what.
    pub waits: HashMap<StackId, (Activity, f64)>,
    pub fates: Vec<Fate>,
    /// The counted weight of each thread.
    pub threads: Vec<Tally>,
    /// The effective number of independent observations.
    pub observations: f64,
    /// The pauses, or else the samples, in the chosen threads and time.
    pub moments: u64,
    /// Whether each pause weighs one, so that the total is run time however many threads ran.
    pub shares_pauses: bool,
    /// The weight of the pauses that left the total because nobody worked in them.
    pub idle_weight: f64,
    pub set_aside: Vec<SetAside>,
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Every stack counts.
    Everything,
    /// A pause weighs one, shared among those who work in it.
    SharePauses,
    /// Stacks add up, but for the waits of threads other than main.
    SumThreads,
}

pub fn weigh(profile: &Profile, origins: &[Origin], chosen: &[bool], all_threads: bool) -> Weights {
    let activities = Activities::new(profile, origins);
    let samples =
        || profile.samples.iter().zip(chosen).filter_map(|(sample, &chosen)| chosen.then_some(sample));
    let capture = &profile.capture;
    let anyone_waits = samples().any(|sample| activities.of(sample) != Activity::Running);
    let rule = match () {
        _ if all_threads || capture.detail != Detail::Stacks || !capture.unit.measures_time() => {
            Rule::Everything
        }
        _ if profile.samples.has_pauses() && capture.clock != Some(Clock::Cpu) => Rule::SharePauses,
        _ => Rule::SumThreads,
    };
    let roles = (anyone_waits && rule != Rule::Everything)
        .then(|| Roles::new(profile, origins, &activities, samples()));
    let scale = Scale { profile, activities: &activities, roles: roles.as_ref(), chosen };
    let weights = scale.weigh(rule, capture.whole_run);
    match rule {
        _ if !weights.stacks.is_empty() => weights,
        // Nobody ever works, so the waiting is all there is to show.
        Rule::SharePauses => Some(scale.weigh(rule, true))
            .filter(|weights| !weights.stacks.is_empty())
            .unwrap_or_else(|| scale.weigh(Rule::Everything, true)),
        _ => scale.weigh(Rule::Everything, true),
    }
}

struct Scale<'a> {
    profile: &'a Profile,
    activities: &'a Activities,
    /// `None` where nobody waits.
    roles: Option<&'a Roles>,
    chosen: &'a [bool],
}

/// One sample of the moment being weighed.
#[derive(Clone, Copy)]
struct Entry {
    row: usize,
    sample: Sample,
    activity: Activity,
    counts: bool,
}

impl Scale<'_> {
    fn weigh(&self, rule: Rule, idle_goes_to_main: bool) -> Weights {
        let samples = &self.profile.samples;
        let mut ledger = Ledger::new(self.profile);
        let mut entries = Vec::new();
        for (_, rows) in samples.moments() {
            entries.clear();
            entries.extend(rows.filter(|&row| self.chosen[row]).map(|row| {
                let sample = samples.get(row);
                Entry { row, sample, activity: self.activities.of(sample), counts: true }
            }));
            match (rule, self.roles) {
                (Rule::SharePauses, Some(roles)) => self.pick_workers(&mut entries, roles, idle_goes_to_main),
                (Rule::SumThreads, Some(roles)) => {
                    entries.iter_mut().for_each(|entry| entry.counts = is_thread_time(entry, roles))
                }
                _ => {}
            }
            ledger.add_moment(&entries, rule == Rule::SharePauses);
        }
        Weights { shares_pauses: rule == Rule::SharePauses, ..ledger.close() }
    }

    fn pick_workers(&self, entries: &mut [Entry], roles: &Roles, idle_goes_to_main: bool) {
        let process = |entry: &Entry| &self.profile.threads[entry.sample.thread.index()].process;
        let has_children = entries.iter().any(|entry| process(entry) != process(&entries[0]));
        let program = |entry: &Entry| roles.program(entry.sample);
        let one = entries.iter().find_map(program);
        let has_programs = entries.iter().filter_map(program).any(|other| Some(other) != one);
        // Waiting for a child whose own code is in the pause is waiting for a thread.
        let defers = |entry: &Entry| {
            entry.activity == Activity::WaitingForChild
                && if program(entry).is_some() { has_programs } else { has_children }
        };
        for entry in entries.iter_mut() {
            let is_blocked =
                entry.activity.is_blocked_outside() && !defers(entry) && !roles.is_background(entry.sample);
            entry.counts = entry.activity == Activity::Running || is_blocked;
        }
        // The time of a tool that the program waits for belongs to the line that waits.
        if entries
            .iter()
            .any(|entry| entry.counts && entry.activity.is_blocked_outside() && program(entry).is_some())
        {
            entries.iter_mut().for_each(|entry| entry.counts &= program(entry).is_some());
        }
        if idle_goes_to_main && !entries.iter().any(|entry| entry.counts) {
            let mains = entries
                .iter_mut()
                .filter(|entry| roles.is_main(entry.sample) && entry.activity != Activity::Observing);
            if let Some(main) = mains.max_by_key(|entry| (program(entry).is_some(), !defers(entry))) {
                main.counts = true;
            }
        }
    }
}

fn is_thread_time(entry: &Entry, roles: &Roles) -> bool {
    match entry.activity {
        Activity::Running => true,
        Activity::Observing | Activity::Idle => false,
        Activity::Blocked | Activity::WaitingForChild => !roles.is_background(entry.sample),
        _ => roles.is_main(entry.sample),
    }
}

/// Adds up the moments.
struct Ledger {
    weights: Weights,
    has_pauses: bool,
    /// Each stack's place in `weights.stacks`, from 1.
    slots: Vec<u32>,
    /// The sums of the observations' weights, squared and cubed.
    squares: f64,
    cubes: f64,
    everything: f64,
    aside: std::collections::BTreeMap<&'static str, Tally>,
    idle_pauses: Tally,
}

impl Ledger {
    fn new(profile: &Profile) -> Self {
        let weights = Weights {
            fates: vec![Fate::Excluded; profile.samples.len()],
            threads: vec![Tally::default(); profile.threads.len()],
            ..Weights::default()
        };
        let (squares, cubes, everything, aside, idle_pauses) = Default::default();
        Ledger {
            weights,
            has_pauses: profile.samples.has_pauses(),
            slots: vec![0; profile.stacks.count()],
            squares,
            cubes,
            everything,
            aside,
            idle_pauses,
        }
    }

    fn add_moment(&mut self, entries: &[Entry], is_shared: bool) {
        let Some(first) = entries.first() else { return };
        let each = |entry: &Entry| entry.sample.weight / entry.sample.count.max(1) as f64;
        let counted: f64 = entries.iter().filter(|entry| entry.counts).map(|entry| entry.sample.weight).sum();
        let pause_weight = || entries.iter().map(each).fold(0.0, f64::max);
        let scale = if is_shared && counted > 0.0 { pause_weight() / counted } else { 1.0 };
        let observations = if self.has_pauses { 1 } else { first.sample.count };
        self.weights.moments = self.weights.moments.saturating_add(observations);
        let (weight, weight_of_one) = (counted * scale, counted * scale / observations.max(1) as f64);
        self.squares += weight * weight_of_one;
        self.cubes += weight * weight_of_one * weight_of_one;
        if is_shared && counted == 0.0 {
            self.weights.idle_weight += pause_weight();
            self.idle_pauses += Tally { weight: 1.0, count: entries.len() as u64 };
        }
        for &Entry { row, sample, activity, counts } in entries {
            self.everything += sample.weight;
            self.weights.fates[row] = if counts { Fate::Counted(activity) } else { Fate::SetAside(activity) };
            let tally = Tally { weight: sample.weight, count: sample.count };
            if counts {
                self.count(sample, activity, Tally { weight: tally.weight * scale, ..tally });
            } else {
                let reason = match activity {
                    Activity::Running => "in tools that the program waits for",
                    Activity::Asleep | Activity::Blocked => "blocked in the background",
                    _ => activity.label(),
                };
                *self.aside.entry(reason).or_default() += tally;
            }
        }
    }

    fn count(&mut self, sample: Sample, activity: Activity, tally: Tally) {
        if activity != Activity::Running {
            self.weights.waits.entry(sample.stack).or_insert((activity, 0.0)).1 += tally.weight;
        }
        let (slot, stacks) = (&mut self.slots[sample.stack.index()], &mut self.weights.stacks);
        if *slot == 0 {
            stacks.push((sample.stack, Tally::default()));
            *slot = stacks.len() as u32;
        }
        stacks[*slot as usize - 1].1 += tally;
        self.weights.threads[sample.thread.index()] += tally;
    }

    fn close(self) -> Weights {
        let mut weights = self.weights;
        let total: Tally = weights.threads.iter().copied().sum();
        if total.weight == 0.0 {
            weights.stacks.clear();
        }
        // The total over the weight of a typical heavy observation. Kish's effective size, one power
        // lower, covers too little when the cost is what has the heavy samples. With even weights
        // this is their number, but for rounding.
        let effective = (total.weight * self.squares / self.cubes).max(1.0).min(total.count.max(1) as f64);
        let is_whole = (effective - effective.round()).abs() < 1e-9 * effective;
        weights.observations = if is_whole { effective.round() } else { effective };
        let row = |reason: &str, tally: Tally, of: f64| SetAside {
            reason: reason.to_owned(),
            samples: tally.count,
            fraction: tally.weight / of,
        };
        weights
            .set_aside
            .extend(self.aside.into_iter().map(|(reason, tally)| row(reason, tally, self.everything)));
        if self.idle_pauses.count > 0 {
            weights.set_aside.push(row(IDLE_PAUSES, self.idle_pauses, weights.moments as f64));
        }
        weights
    }
}

/// The reason given for pauses that leave the total.
pub const IDLE_PAUSES: &str = "pauses in which nobody worked";
