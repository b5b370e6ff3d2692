//! Which threads are the program's main ones, and which only wait in the background.

use super::waits::Activities;
use super::{Activity, Origin};
use crate::profile::{FrameId, FunctionId, Profile, Sample, StackId, Thread, names};
use foldhash::{HashMap, HashSet};

/// A group that is blocked at one stack in this share of its samples is not on the critical path.
const BACKGROUND_SHARE: f64 = 0.95;

/// Threads that do the same job: they share a name, but for its digits, and an entry function.
/// Where the input names no threads, the entry function alone tells them apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    name: usize,
    entry: Option<FunctionId>,
    is_main: bool,
}

/// How a stack starts.
#[derive(Debug, Default, Clone, Copy)]
struct Root {
    /// The outermost own function.
    entry: Option<FunctionId>,
    holds_main: bool,
}

pub struct Roles {
    roots: Vec<Root>,
    /// `None` for the stand-in of inputs that name no threads.
    groups: Vec<Option<Group>>,
    /// Whether the input is one nameless thread with one entry, which then is the main thread.
    is_one_thread: bool,
    background: HashSet<(Group, StackId)>,
    /// For each thread, a number for its process if that runs any own code.
    programs: Vec<Option<usize>>,
}

impl Roles {
    pub fn new(
        profile: &Profile,
        origins: &[Origin],
        activities: &Activities,
        samples: impl Iterator<Item = Sample> + Clone,
    ) -> Self {
        let roots = roots(profile, origins);
        let mut starts = vec![Root::default(); profile.threads.len()];
        for sample in samples.clone() {
            let (start, root) = (&mut starts[sample.thread.index()], roots[sample.stack.index()]);
            *start =
                Root { entry: start.entry.or(root.entry), holds_main: start.holds_main || root.holds_main };
        }
        let with_own_code =
            profile.threads.iter().zip(&starts).enumerate().filter(|(_, (_, start))| start.entry.is_some());
        let with_own_code: HashMap<_, _> =
            with_own_code.map(|(index, (thread, _))| (&thread.process, index)).collect();
        let programs =
            profile.threads.iter().map(|thread| with_own_code.get(&thread.process).copied()).collect();
        let any_marked = profile.threads.iter().any(is_marked_main);
        let mut names = HashMap::default();
        let group = |(thread, start): (&Thread, Root)| {
            let next = names.len() + 1;
            let name = *names.entry(thread.name.replace(|c: char| c.is_ascii_digit(), "")).or_insert(next);
            let is_main = if any_marked { is_marked_main(thread) } else { start.holds_main };
            (!thread.id.is_empty()).then_some(Group { name, entry: start.entry, is_main })
        };
        let groups = profile.threads.iter().zip(starts).map(group).collect();
        let is_one_thread = is_one_thread(profile, samples.clone());
        let mut roles = Roles { roots, groups, is_one_thread, background: HashSet::default(), programs };
        roles.background = roles.find_background(activities, samples, profile.samples.has_pauses());
        roles
    }

    pub fn is_main(&self, sample: Sample) -> bool {
        self.group(sample).is_main
    }

    /// A number for the sample's process, unless that is a shell or a tool without own code.
    pub fn program(&self, sample: Sample) -> Option<usize> {
        self.programs[sample.thread.index()]
    }

    /// Whether this sample is a background group's usual wait. Whatever else it does still counts.
    pub fn is_background(&self, sample: Sample) -> bool {
        !self.background.is_empty() && self.background.contains(&(self.group(sample), sample.stack))
    }

    fn group(&self, sample: Sample) -> Group {
        let root = self.roots[sample.stack.index()];
        let group = self.groups[sample.thread.index()].unwrap_or(Group {
            name: 0,
            entry: root.entry,
            is_main: root.holds_main,
        });
        Group { is_main: group.is_main || self.is_one_thread, ..group }
    }

    fn find_background(
        &self,
        activities: &Activities,
        samples: impl Iterator<Item = Sample>,
        has_pauses: bool,
    ) -> HashSet<(Group, StackId)> {
        let mut totals = HashMap::<Group, f64>::default();
        let mut waits = HashMap::<(Group, StackId), (f64, Activity)>::default();
        for sample in samples {
            let (group, activity) = (self.group(sample), activities.of(sample));
            if activity != Activity::Observing {
                *totals.entry(group).or_default() += sample.weight;
            }
            if !matches!(activity, Activity::Running | Activity::Observing) {
                waits.entry((group, sample.stack)).or_insert((0.0, activity)).0 += sample.weight;
            }
        }
        // Threads that never run own code, like a collector's, do not show that the program is busy.
        let is_program = |group: &Group| group.is_main || group.entry.is_some();
        waits.retain(|(group, _), (weight, _)| *weight >= BACKGROUND_SHARE * totals[group]);
        let steady = || waits.iter().filter(|((group, _), _)| is_program(group));
        let all_wait = steady().count() == totals.keys().filter(|group| is_program(group)).count();
        let any = |wanted: &dyn Fn(Group, Activity) -> bool| {
            steady().any(|(&(group, _), &(_, activity))| wanted(group, activity))
        };

        // If every group only waits, one of the waits is what the program takes its time for.
        let main_is_blocked = any(&|group, activity| group.is_main && activity.is_blocked_outside());
        let main_is_idle = any(&|group, activity| group.is_main && activity == Activity::WaitingForWork);
        let some_in_io = any(&|_, activity| activity == Activity::Blocked);
        let counts = |group: Group, activity: Activity| match activity {
            _ if group.is_main
                && (!has_pauses || activity == Activity::WaitingForChild && group.entry.is_some()) =>
            {
                true
            }
            _ if !all_wait || !is_program(&group) => false,
            _ if main_is_blocked => group.is_main,
            // Beside workers in I/O, or in a server with nothing to do, a sleeper is a heartbeat.
            Activity::Asleep => !some_in_io && !main_is_idle,
            _ => true,
        };
        let background = waits.iter().filter(|&(&(group, _), &(_, activity))| {
            activity.is_blocked_outside() && !counts(group, activity)
        });
        background.map(|(&key, _)| key).collect()
    }
}

fn is_marked_main(thread: &Thread) -> bool {
    thread.is_main || matches!(thread.name.as_str(), "main" | "MainThread" | "Main Thread")
}

fn roots(profile: &Profile, origins: &[Origin]) -> Vec<Root> {
    let frames = &profile.frames;
    let is_main = |name: &str| {
        name == "<module>"
            || name.contains("ain")
                && matches!(
                    names::base(name),
                    "main" | "Main" | "wmain" | "WinMain" | "wWinMain" | "libc_start_main"
                )
    };
    let mains: Vec<_> = frames.function_ids().map(|id| is_main(frames.name(id))).collect();
    profile.stacks.fold(Root::default(), |outer: Root, id: FrameId| {
        if outer.entry.is_some() {
            return outer;
        }
        let function = frames.frame(id).function;
        let entry = (origins[id.index()] == Origin::Own).then_some(function);
        Root { entry, holds_main: outer.holds_main || mains[function.index()] }
    })
}

/// Whether the samples come from one thread. Where the input names none, nearly all must have one
/// outermost function; start-up and shutdown have others.
pub fn is_one_thread(profile: &Profile, samples: impl Iterator<Item = Sample> + Clone) -> bool {
    const NEARLY_ALL: f64 = 0.95;
    let Some(first) = samples.clone().next() else { return true };
    if !samples.clone().all(|sample| sample.thread == first.thread) {
        return false;
    }
    let function = |frame| profile.frames.frame(frame).function;
    let outermost = profile.stacks.ids().filter(|&stack| profile.stacks.caller(stack) == StackId::EMPTY);
    let mut functions = outermost.map(|stack| function(profile.stacks.frame(stack)));
    if first.thread != Default::default()
        || functions.next().is_none_or(|one| functions.all(|other| other == one))
    {
        return true;
    }
    let roots = profile.stacks.fold(None, |root, frame| root.or(Some(function(frame))));
    let mut weights = HashMap::<FunctionId, f64>::default();
    for (root, sample) in samples.filter_map(|sample| Some((roots[sample.stack.index()]?, sample))) {
        *weights.entry(root).or_default() += sample.weight;
    }
    weights.retain(|&root, _| !names::is_pseudo(profile.frames.name(root)));
    weights.values().copied().fold(0.0, f64::max) >= NEARLY_ALL * weights.values().sum::<f64>()
}
