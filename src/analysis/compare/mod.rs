//! What changed between two profiles, and whether it is beyond noise.

mod causes;
mod judge;
mod keys;
mod results;

pub use results::*;

use super::{Counts, EVERYTHING, Gain, Query, Question, Report, Share, Site, Subject, Target, View, summary};
use crate::profile::Profile;
use crate::select::{NodeId, QueryError, ROOT};
use judge::{Costs, Judge};
use keys::{Key, Keyed, Keys, Wanted};

/// The fixes that follow a comparison.
const NEXT_FIXES: usize = 2;

/// One or more runs of a program.
pub struct Runs {
    each: Vec<Profile>,
    /// All of them as one, if there are several.
    pooled: Option<Profile>,
}

impl Runs {
    pub fn new(each: Vec<Profile>) -> Result<Self, QueryError> {
        if each.is_empty()
            || each.iter().any(|run| {
                (&run.capture.unit, run.capture.detail) != (&each[0].capture.unit, each[0].capture.detail)
            })
        {
            return Err(QueryError::Unanswerable(
                "each side needs one or more runs, all of one kind and unit.".into(),
            ));
        }
        Ok(Runs { pooled: (each.len() > 1).then(|| Profile::concatenate(&each)), each })
    }

    pub fn pooled(&self) -> &Profile {
        self.pooled.as_ref().unwrap_or(&self.each[0])
    }
}

/// One side of a comparison, counted.
pub struct Side<'p> {
    pub pooled: Counts<'p>,
    /// Empty if there is only one.
    runs: Vec<Counts<'p>>,
}

impl<'p> Side<'p> {
    pub fn new(runs: &'p Runs, question: &Question) -> Result<Self, QueryError> {
        let several = runs.each.iter().filter(|_| runs.pooled.is_some());
        Ok(Side {
            pooled: question.counts(runs.pooled())?,
            runs: several.map(|run| question.counts(run)).collect::<Result<_, _>>()?,
        })
    }

    fn runs(&self) -> Vec<&Counts<'p>> {
        if self.runs.is_empty() { vec![&self.pooled] } else { self.runs.iter().collect() }
    }

    /// The seconds of one run, on average.
    fn seconds(&self) -> Option<f64> {
        let time = |run: &&Counts| Some(run.total.weight * judge::milliseconds_each(run)? / 1e3);
        self.runs().iter().map(time).sum::<Option<f64>>().map(|sum| sum / self.runs().len() as f64)
    }
}

/// A side in terms of the shared keys.
struct KeyedSide<'a> {
    pooled: Keyed<'a>,
    runs: Vec<Keyed<'a>>,
}

impl KeyedSide<'_> {
    fn each_run<T>(&self, measure: impl Fn(&Keyed) -> T) -> Vec<T> {
        if self.runs.is_empty() {
            vec![measure(&self.pooled)]
        } else {
            self.runs.iter().map(measure).collect()
        }
    }
}

/// A site that is large enough to be tested.
struct Tested {
    key: usize,
    amounts: [f64; 2],
    verdict: Verdict,
    follows: bool,
}

/// The later side's report, with the comparison in it.
pub fn report<'a>(
    before: &'a Side<'a>,
    after: &'a Side<'a>,
    question: &Question,
    same_work: bool,
) -> Result<Report, QueryError> {
    let comparison = compare(before, after, question, same_work)?;
    // The focus and the operations are the comparison's, and may be gone from the later side.
    let top = question
        .query
        .top
        .or((!question.query.all_tables && question.query.view == View::Fixes).then_some(NEXT_FIXES));
    let rest =
        Query { focus: None, callers_only: false, operations: Vec::new(), top, ..question.query.clone() };
    Ok(Report { comparison: Some(comparison), ..Question::new(&rest)?.report(&after.pooled)? })
}

fn compare<'a>(
    before: &'a Side<'a>,
    after: &'a Side<'a>,
    question: &Question,
    same_work: bool,
) -> Result<Comparison, QueryError> {
    let judge = Judge::new([&before.runs(), &after.runs()], same_work)?;
    let mut keys = Keys::new(&before.pooled, &after.pooled);
    let sides = [before, after].map(|side| KeyedSide {
        pooled: keys.key(&side.pooled),
        runs: side.runs.iter().map(|run| keys.key(run)).collect(),
    });
    let query = question.query;
    let patterns: Vec<_> = query.focus.iter().chain(&query.operations).collect();
    let wanted = patterns.iter().map(|pattern| wanted(&sides, pattern)).collect::<Result<Vec<_>, _>>()?;
    let focus = wanted.first().filter(|_| query.focus.is_some());

    let tested = test_sites(&sides, &keys, &judge, focus);
    let baseline = summary(&before.pooled);
    let [total_before, total_after] = judge.totals();
    let has_speedup = judge.mode == Mode::SameWork && baseline.gain != Gain::None;
    let rows = question.rows(15);
    Ok(Comparison {
        mode: judge.mode,
        unit: judge.unit.clone(),
        before: total_before,
        after: total_after,
        runs: [before.runs().len(), after.runs().len()],
        speedup: has_speedup.then_some(total_before / total_after),
        speedup_interval: judge.speedup_interval().filter(|_| has_speedup),
        gain: baseline.gain,
        verdict: judge.overall(tested.iter().any(|site| site.verdict != Verdict::Unclear)),
        predicted: predicted(&sides[0].pooled, &keys, &tested).filter(|_| has_speedup),
        changes: changes(&sides, &keys, &tested)
            .filter(|change| rows.admits(&change.site))
            .take(rows.most)
            .collect(),
        parts: parts(&sides, &judge, &patterns, &wanted),
        notes: judge.notes,
        baseline,
    })
}

/// A pattern names something in the baseline or, if it is new, afterwards.
fn wanted(sides: &[KeyedSide; 2], pattern: &str) -> Result<Wanted, QueryError> {
    let [before, after] = sides
        .each_ref()
        .map(|side| Target::parse(side.pooled.counts, pattern).map(|target| side.pooled.wanted(&target)));
    before.or_else(|error| after.map_err(|_| error))
}

/// The sites that moved, in the order in which they are shown.
fn test_sites(sides: &[KeyedSide; 2], keys: &Keys, judge: &Judge, focus: Option<&Wanted>) -> Vec<Tested> {
    let region = |run: &Keyed| focus.map_or(EVERYTHING.to_vec(), |focus| run.find(focus).0);
    let totals = sides.each_ref().map(|side| side.each_run(|run| run.totals(&region(run), keys.keys.len())));
    let costs =
        |key: usize| -> Costs { totals.each_ref().map(|runs| runs.iter().map(|run| run[key]).collect()) };
    let large: Vec<_> = (0..keys.keys.len())
        .map(|key| (key, costs(key)))
        .filter(|(_, costs)| judge.is_large(costs))
        .collect();
    let verdicts = judge.verdicts(&large.iter().map(|(_, costs)| costs).collect::<Vec<_>>());
    let tested = large.iter().zip(verdicts).map(|((key, costs), verdict)| Tested {
        key: *key,
        amounts: judge.amounts(costs),
        verdict,
        follows: verdict != Verdict::Unclear,
    });
    let mut tested: Vec<_> =
        tested.filter(|site| site.verdict != Verdict::Unclear || judge.moved(site.amounts)).collect();
    tested.sort_by(|a, b| causes::score(b.amounts).total_cmp(&causes::score(a.amounts)));
    causes::mark(&mut tested, sides.each_ref().map(|side| &side.pooled), keys, judge.totals());
    tested.sort_by_key(|site| (site.verdict == Verdict::Unclear, site.follows));
    tested
}

fn changes<'a>(
    sides: &'a [KeyedSide<'a>; 2],
    keys: &'a Keys,
    tested: &'a [Tested],
) -> impl Iterator<Item = Change> + 'a {
    let wanted: Vec<_> = tested.iter().map(|site| site.key).collect();
    let subjects = sides.each_ref().map(|side| side.pooled.subjects(&wanted));
    tested.iter().enumerate().filter_map(move |(index, tested)| {
        let describe = |side: usize| {
            let (keyed, subject): (_, Subject) = (&sides[side].pooled, subjects[side][index]?);
            let callee = if let Key::Site(_, Some(callee)) = keys.keys[tested.key] {
                keyed.function_named(callee)
            } else {
                None
            };
            Some(Site {
                callee: callee.map(|callee| keyed.counts.profile.frames.name(callee).to_owned()),
                ..keyed.counts.describe(subject)
            })
        };
        let ([before, after], later) = (tested.amounts, describe(1));
        let after_line = later.as_ref().and_then(|site| site.line);
        Some(Change {
            site: describe(0).or(later)?,
            after_line,
            before,
            after,
            verdict: tested.verdict,
            follows: tested.follows,
        })
    })
}

/// The baseline's share of the costs that went away, which is what its fix list promised for them.
fn predicted(before: &Keyed, keys: &Keys, tested: &[Tested]) -> Option<Share> {
    let mut is_removed = vec![false; keys.keys.len()];
    tested
        .iter()
        .filter(|site| site.verdict.is_better() && !site.follows)
        .for_each(|site| is_removed[site.key] = true);
    let tree = &before.counts.tree;
    let holds = |node: NodeId| before.key_of(node).is_some_and(|key| is_removed[key]);
    let has_stacks = before.counts.profile.capture.detail == crate::profile::Detail::Stacks;
    let removed = before.counts.union(tree.outermost(tree.below(ROOT), holds));
    (removed.weight > 0.0 && has_stacks).then(|| before.counts.share(removed))
}

fn parts(sides: &[KeyedSide; 2], judge: &Judge, patterns: &[&String], wanted: &[Wanted]) -> Vec<Change> {
    let costs: Vec<Costs> = wanted
        .iter()
        .map(|wanted| sides.each_ref().map(|side| side.each_run(|run| run.find(wanted).1)))
        .collect();
    let part = |((pattern, costs), verdict): ((&&String, &Costs), Verdict)| {
        let ([before, after], site) =
            (judge.amounts(costs), Site { function: pattern.to_string(), own: true, ..Site::default() });
        Change { site, after_line: None, before, after, verdict, follows: false }
    };
    patterns.iter().zip(&costs).zip(judge.verdicts(&costs.iter().collect::<Vec<_>>())).map(part).collect()
}

/// One round of a history. `previous` is the round before it, with its row.
pub fn round_row<'a>(
    number: u32,
    side: &'a Side<'a>,
    previous: Option<(&'a Side<'a>, &RoundRow)>,
    question: &Question,
    same_work: bool,
) -> RoundRow {
    // Rounds of different kinds cannot be compared, and the history goes on from the later one.
    let comparison = previous.and_then(|(before, _)| compare(before, side, question, same_work).ok());
    let so_far = previous.and_then(|(_, row)| row.compounded).unwrap_or(1.0);
    let run = &side.pooled.profile.capture.run;
    RoundRow {
        number,
        started: run.started,
        commit: run.commit.clone(),
        seconds: side.seconds(),
        summary: summary(&side.pooled),
        compounded: comparison
            .as_ref()
            .and_then(|comparison| comparison.speedup)
            .map(|speedup| so_far * speedup),
        comparison,
    }
}
