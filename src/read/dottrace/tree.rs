//! The call tree, rebuilt from the instances of the functions that the pattern matched.
//!
//! An instance's total, less its own time and the totals of the nearest listed instances below it,
//! was spent in callees that the report leaves out. That rest goes to a marker frame, so inclusive
//! and self time stay exact for every listed function, and the samples add up to the time with a
//! listed function on the stack.

use super::paths::Paths;
use super::{Cost, Instance, Listed, Report, flat, is_pseudo_frame};
use crate::profile::{Builder, FrameId, Location, Sample, StackId, Tally, UNREPORTED};

/// Each time in a report is rounded to whole milliseconds by itself.
const ROUNDING_MS: f64 = 0.5;

pub fn fill(builder: &mut Builder, report: Report) {
    let Report { functions, mut instances, paths, .. } = report;
    let frames: Vec<_> = functions.iter().map(|f| builder.frames.intern(Location::named(&f.name))).collect();
    merge_equal(&mut instances, &frames);
    let mut tree =
        Tree { builder, paths: &paths, functions: &functions, frames, findings: Findings::default() };
    let stacks = tree.name_nodes(&instances);
    tree.weigh_nodes(&instances, &stacks);
    tree.add_stackless();
    tree.findings.explain(tree.builder);
}

/// Adds up the instances of one name at one path. Afterwards they are in the order of their paths,
/// and of those at one path, the one with the most time in callees comes last.
fn merge_equal(instances: &mut Vec<Instance>, frames: &[FrameId]) {
    let key = |instance: &Instance| (instance.path, frames[instance.function as usize]);
    instances.sort_unstable_by_key(key);
    instances.dedup_by(|later, kept| {
        let equal = key(later) == key(kept);
        if equal {
            kept.cost += later.cost;
        }
        equal
    });
    for namesakes in instances.chunk_by_mut(|a, b| a.path == b.path) {
        namesakes.sort_by(|a, b| in_callees(a.cost).total_cmp(&in_callees(b.cost)));
    }
}

fn in_callees(cost: Cost) -> f64 {
    (cost.total.weight - cost.own).max(0.0)
}

struct Tree<'a> {
    builder: &'a mut Builder,
    paths: &'a Paths,
    functions: &'a [Listed],
    /// The frame of each listed function.
    frames: Vec<FrameId>,
    findings: Findings,
}

/// The nearest listed instances below a node.
#[derive(Default, Clone, Copy)]
struct Below {
    /// What their samples add up to, which rounding can put above what the report states.
    rebuilt: Tally,
    stated: f64,
    instances: u32,
}

impl Tree<'_> {
    /// The profile's stack for each path. A frame takes its full name from the instance at its path.
    fn name_nodes(&mut self, instances: &[Instance]) -> Vec<StackId> {
        let paths = self.paths.tree();
        let mut listed: Vec<Option<&Instance>> = vec![None; paths.count()];
        instances.iter().for_each(|instance| listed[instance.path.index()] = Some(instance));
        let caller = |path: StackId| {
            let slashes = listed[path.index()].map_or(0, |instance| instance.slashes);
            (0..=slashes).fold(path, |path, _| paths.caller(path))
        };
        // The first part of a name with a slash in it is no frame.
        let mut is_frame: Vec<_> = listed.iter().map(Option::is_some).collect();
        for path in paths.ids().rev() {
            is_frame[caller(path).index()] |= is_frame[path.index()];
        }
        let mut stacks = vec![StackId::EMPTY; paths.count()];
        for path in paths.ids().filter(|path| is_frame[path.index()]) {
            let leaf = self.paths.leaf(path);
            let frame = match listed[path.index()] {
                Some(instance) => {
                    let name = &self.functions[instance.function as usize].name;
                    self.findings.has_bare_names |= instance.slashes == 0 && leaf.len() < name.len();
                    self.frames[instance.function as usize]
                }
                None => {
                    self.findings.is_filtered = true;
                    self.builder.frames.intern(Location::named(leaf))
                }
            };
            stacks[path.index()] = self.builder.stacks.push(stacks[caller(path).index()], frame);
        }
        stacks
    }

    /// Pushes the samples, callees before their callers.
    fn weigh_nodes(&mut self, instances: &[Instance], stacks: &[StackId]) {
        let paths = self.paths.tree();
        let mut below = vec![Below::default(); paths.count()];
        let mut groups = instances.chunk_by(|a, b| a.path == b.path).rev().peekable();
        for path in paths.ids().rev() {
            let mut node = below[path.index()];
            if let Some(namesakes) = groups.next_if(|group| group[0].path == path) {
                node = self.weigh(namesakes, stacks[path.index()], node);
            }
            let caller = &mut below[paths.caller(path).index()];
            caller.rebuilt += node.rebuilt;
            caller.stated += node.stated;
            caller.instances += node.instances;
        }
    }

    /// Pushes the samples of the instances at one path: several only if it has bare method names.
    /// The report does not say which of those made the listed calls, so the last one gets them.
    fn weigh(&mut self, namesakes: &[Instance], stack: StackId, below: Below) -> Below {
        let total: Tally = namesakes.iter().map(|instance| instance.cost.total).sum();
        let own: f64 = namesakes.iter().map(|instance| instance.cost.own).sum();
        let stated_rest = total.weight - own - below.stated;
        let rounding = ROUNDING_MS * (f64::from(below.instances) + 2.0 * namesakes.len() as f64);
        self.findings.is_filtered |= stated_rest > rounding;
        if stated_rest < -2.0 * rounding {
            self.findings.add_overfull(&self.functions[namesakes[0].function as usize].name, -stated_rest);
        }
        self.findings.ambiguous += usize::from(namesakes.len() > 1 && below.instances > 0);

        let mut left = total - below.rebuilt - Tally { weight: own, count: 0 };
        let mut rebuilt = below.rebuilt;
        for (index, instance) in namesakes.iter().enumerate() {
            let Cost { total, own } = instance.cost;
            let (stack, rest) = if index + 1 == namesakes.len() {
                (stack, left)
            } else {
                let caller = self.builder.stacks.caller(stack);
                let weight = left.weight.min(in_callees(instance.cost));
                let rest = Tally { weight, count: left.count.min(total.count) };
                (self.builder.stacks.push(caller, self.frames[instance.function as usize]), rest)
            };
            left = left - rest;
            rebuilt += Tally { weight: own + rest.weight, count: rest.count };
            self.push(stack, own, rest.weight, rest.count);
        }
        Below { rebuilt, stated: total.weight, instances: namesakes.len() as u32 }
    }

    /// The report does not split `count` between own and unreported time, so it is shared by time.
    fn push(&mut self, stack: StackId, own: f64, unreported: f64, count: u64) {
        let mut own_count = count;
        // Less than a nanosecond is left only by the arithmetic on decimal times.
        if unreported > 1e-6 {
            own_count = count.min((count as f64 * own / (own + unreported)).round() as u64);
            let marker = self.builder.frames.intern(Location::named(UNREPORTED));
            let sample = Sample::repeated(self.builder.stacks.push(stack, marker), count - own_count);
            self.builder.samples.push(Sample { weight: unreported, ..sample });
        }
        if own > 0.0 || own_count > 0 {
            self.builder.samples.push(Sample { weight: own, ..Sample::repeated(stack, own_count) });
        }
    }

    /// A pseudo-frame that is in no stack is a root. The place of anything else is unknown.
    fn add_stackless(&mut self) {
        let stackless = self.functions.iter().filter(|function| !function.has_stacks);
        for (name, cost) in flat::by_name(self.builder, stackless) {
            if is_pseudo_frame(name) && !self.paths.mentions(name) {
                let frame = self.builder.frames.intern(Location::named(name));
                let root = self.builder.stacks.intern([frame]);
                self.push(root, cost.own, in_callees(cost), cost.total.count);
            } else {
                self.findings.unplaced += 1;
                flat::add_row(self.builder, name, cost);
            }
        }
        for function in self.functions.iter().filter(|function| function.has_stacks) {
            self.findings.unplaced_time += function.stackless.own;
        }
    }
}

/// What the user must know about the rebuilt tree.
#[derive(Default)]
struct Findings {
    is_filtered: bool,
    has_bare_names: bool,
    /// The paths that stand for several functions and have listed callees.
    ambiguous: usize,
    /// The instances whose parts exceed their total, and the worst of them with its excess.
    overfull: usize,
    most_overfull: (String, f64),
    /// The functions that have no stack at all.
    unplaced: usize,
    /// The self time of the instances that lack a stack while their function has others.
    unplaced_time: f64,
}

impl Findings {
    fn add_overfull(&mut self, name: &str, excess: f64) {
        self.overfull += 1;
        if excess > self.most_overfull.1 {
            self.most_overfull = (name.to_owned(), excess);
        }
    }

    fn explain(&self, Builder { capture, .. }: &mut Builder) {
        let Findings { ambiguous, overfull, most_overfull: (name, excess), unplaced, unplaced_time, .. } =
            self;
        if self.is_filtered || *unplaced > 0 {
            capture.scope = Some("time with a listed function on the stack".into());
            capture.note(
                "The report's pattern left functions out, so their figures are lower bounds and the run \
                 may be longer than the total. The pattern .* lists them all.",
            );
        }
        if self.has_bare_names && self.is_filtered {
            capture
                .note("Unlisted callers have only a method name. PrintCallstacks=\"Full\" adds their class.");
        }
        if *ambiguous > 0 {
            capture.warn(format!(
                "call stacks that stand for several functions of one method name: {ambiguous}; the largest \
                 got all their callees, which PrintCallstacks=\"Full\" would tell apart"
            ));
        }
        if *overfull > 0 {
            capture.warn(format!(
                "instances whose own time and callees exceed their total: {overfull}; the worst is {name}, \
                 by {excess:.0} ms, and the total is too large by as much"
            ));
        }
        if *unplaced > 0 {
            capture.warn(format!(
                "functions listed without call stacks: {unplaced}; they have their stated times but no \
                 callers, and add nothing to the total"
            ));
        }
        if *unplaced_time > 0.0 {
            capture.warn(format!(
                "skipped {unplaced_time:.0} ms of self time in instances without a call stack"
            ));
        }
    }
}
