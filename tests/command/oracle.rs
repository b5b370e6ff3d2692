//! Every count, held to a naive count of random samples.

use crate::scratch::ask;
use fastrand::Rng;
use stackfrac::report::{Branch, Role, Site};
use std::collections::{BTreeMap, BTreeSet};

/// A function's number and a line, which is 0 where the input has none.
type Frame = (u8, u32);
/// A function, and its line or else its callee.
type Key = (String, Option<u32>, Option<String>);

struct Samples(Vec<(Vec<Frame>, u64)>);

fn name(function: u8) -> String {
    format!("f{function}")
}

/// Few functions and deep stacks, so that direct and mutual recursion are the rule.
fn random_samples(seed: u64) -> Samples {
    let mut random = Rng::with_seed(seed);
    let (functions, has_lines) = (random.u8(1..7), !seed.is_multiple_of(3));
    let sample = |_| {
        let depth = random.usize(1..9);
        let mut frame = || random.u8(0..functions);
        let stack: Vec<_> = (0..depth).map(|_| frame()).collect();
        let line = |function: u8| {
            (function, if has_lines { 10 * u32::from(function) + random.u32(1..3) } else { 0 })
        };
        (stack.into_iter().map(line).collect(), random.u64(1..4))
    };
    Samples((0..1 + seed % 19).map(sample).collect())
}

fn site_at(stack: &[Frame], depth: usize) -> Key {
    match stack[depth] {
        (function, 0) => (name(function), None, stack.get(depth + 1).map(|callee| name(callee.0))),
        (function, line) => (name(function), Some(line), None),
    }
}

fn key(site: &Site) -> Key {
    (site.function.clone(), site.line, site.callee.clone().filter(|_| site.line.is_none()))
}

impl Samples {
    fn folded(&self) -> String {
        let frame = |&(function, line): &Frame| {
            if line == 0 { name(function) } else { format!("{} (a.c:{line})", name(function)) }
        };
        self.0
            .iter()
            .map(|(stack, count)| {
                format!("{} {count}\n", stack.iter().map(frame).collect::<Vec<_>>().join(";"))
            })
            .collect()
    }

    /// For everything that `found` gives at some depth of some stack, the samples in which it does.
    fn count<K: Ord>(&self, found: impl Fn(&[Frame], usize) -> Option<K>) -> BTreeMap<K, f64> {
        let mut totals = BTreeMap::new();
        for (stack, count) in &self.0 {
            for key in (0..stack.len()).filter_map(|depth| found(stack, depth)).collect::<BTreeSet<_>>() {
                *totals.entry(key).or_default() += *count as f64;
            }
        }
        totals
    }

    fn holding(&self, is_wanted: impl Fn(&[Frame], usize) -> bool) -> f64 {
        self.count(|stack, depth| is_wanted(stack, depth).then_some(())).into_values().sum()
    }
}

#[test]
fn functions_sites_and_self_times_count_each_sample_once() {
    for seed in 0..300 {
        let samples = random_samples(seed);
        let report = ask(&samples.folded(), |query| query.top = Some(0));
        let functions: BTreeMap<_, _> =
            report.functions.iter().map(|row| (row.site.function.clone(), row.share.amount)).collect();
        assert_eq!(functions, samples.count(|stack, depth| Some(name(stack[depth].0))), "seed {seed}");
        let sites: BTreeMap<_, _> =
            report.sites.iter().map(|row| (key(&row.site), row.share.amount)).collect();
        assert_eq!(sites, samples.count(|stack, depth| Some(site_at(stack, depth))), "seed {seed}");
        let own_work = report
            .sites
            .iter()
            .filter(|row| row.self_amount > 0.0)
            .map(|row| (key(&row.site), row.self_amount));
        let innermost =
            samples.count(|stack, depth| (depth + 1 == stack.len()).then(|| site_at(stack, depth)));
        assert_eq!(own_work.collect::<BTreeMap<_, _>>(), innermost, "seed {seed}");
    }
}

fn paths(branches: &[Branch], above: &[Key], found: &mut BTreeMap<Vec<Key>, f64>) {
    for branch in branches {
        let path = [above, &[key(&branch.site)]].concat();
        paths(branch.next.branches(), &path, found);
        assert!(found.insert(path, branch.share.amount).is_none());
    }
}

#[test]
fn butterflies_count_the_samples_that_hold_each_whole_path() {
    for seed in 0..300 {
        let samples = random_samples(seed);
        let (function, line) = *samples.0[0].0.last().unwrap();
        let by_line = line > 0 && seed % 2 == 0;
        let is_focus = |frame: Frame| frame.0 == function && (!by_line || frame.1 == line);
        let pattern = if by_line { format!("a.c:{line}") } else { name(function) };
        let focus = ask(&samples.folded(), |query| (query.focus, query.top) = (Some(pattern), Some(0)))
            .focus
            .unwrap();
        assert_eq!(focus.share.amount, samples.holding(|stack, depth| is_focus(stack[depth])), "seed {seed}");

        // A path goes on until it comes back to the focus.
        let (mut callers, mut callees) = (BTreeMap::new(), BTreeMap::new());
        for length in 1..9 {
            let path = |stack: &[Frame], depths: Vec<usize>, passed: &[Frame]| {
                (!passed.iter().copied().any(is_focus))
                    .then(|| depths.into_iter().map(|depth| site_at(stack, depth)).collect::<Vec<_>>())
            };
            callers.extend(samples.count(|stack, at| {
                let outermost = at.checked_sub(length).filter(|_| is_focus(stack[at]))?;
                path(stack, (outermost..at).rev().collect(), &stack[outermost + 1..at])
            }));
            callees.extend(samples.count(|stack, at| {
                let first = at + usize::from(by_line);
                let end = Some(first + length).filter(|&end| end <= stack.len() && is_focus(stack[at]))?;
                path(stack, (first..end).collect(), &stack[at + 1..end - usize::from(by_line)])
            }));
        }
        for (branches, expected) in [(&focus.callers, callers), (&focus.callees, callees)] {
            let mut found = BTreeMap::new();
            paths(branches, &[], &mut found);
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}

#[test]
fn fixes_and_what_ifs_count_unions_of_samples() {
    let mut fixes_seen = 0;
    for seed in 0..300 {
        let samples = random_samples(seed);
        let report = ask(&samples.folded(), |query| query.top = Some(0));
        let mut fixed = Vec::new();
        for fix in report.fixes.iter().take_while(|fix| fix.more_siblings == 0) {
            let lines = fix.lines.iter().filter(|line| matches!(line.role, Role::Lead | Role::Sibling));
            let lines: Vec<_> = lines.map(|line| key(&line.site)).collect();
            assert_eq!(
                fix.share.amount,
                samples.holding(|stack, depth| lines.contains(&site_at(stack, depth))),
                "seed {seed}"
            );
            fixed.extend(lines);
            let together = samples.holding(|stack, depth| fixed.contains(&site_at(stack, depth)));
            assert_eq!(fix.cumulative_fraction, Some(together / report.summary.total), "seed {seed}");
            fixes_seen += 1;
        }
        let gone = [samples.0[0].0[0].0, samples.0.last().unwrap().0[0].0];
        let saved = ask(&samples.folded(), |query| query.what_if = gone.map(name).into())
            .what_if
            .unwrap()
            .share
            .amount;
        assert_eq!(saved, samples.holding(|stack, depth| gone.contains(&stack[depth].0)), "seed {seed}");
    }
    assert!(fixes_seen > 300, "{fixes_seen}");
}
