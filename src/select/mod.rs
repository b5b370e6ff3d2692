//! One weighted selection of a profile's samples, which every analysis questions: own code, waits,
//! threads and time.

mod choice;
mod libraries;
mod origin;
mod own;
pub mod pattern;
mod threads;
mod tree;
mod waits;
mod weigh;
mod words;

pub use choice::{seconds, time_span};
pub use origin::Origin;
pub use own::OwnCode;
pub use tree::{NodeId, ROOT, SiteId, Tree};
pub use waits::{Activity, is_wait};
pub use weigh::{Fate, IDLE_PAUSES, SetAside, Weights};
pub use words::{Words, table_name};

use crate::profile::{Profile, Tally};
use std::rc::Rc;

/// Which samples count, and which code is the user's. The default decides both by itself.
#[derive(Debug, Default, Clone)]
pub struct Scope {
    /// Patterns for the names, files or modules of own code, in place of the guess.
    pub own: Vec<String>,
    /// Treat all code as own, so that none is folded away.
    pub all_code: bool,
    /// Patterns for the names or ids of the threads to keep.
    pub threads: Vec<String>,
    /// Count every stack once, and set nothing aside.
    pub all_threads: bool,
    /// The start of the time to keep: `1.5s`, `200ms`, `25%` or the name of a mark.
    pub from: Option<String>,
    /// Its end.
    pub to: Option<String>,
}

/// A question that a profile cannot answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QueryError {
    /// A pattern matched nothing.
    #[error("nothing in the profile matches {pattern:?}. {}", suggestion(near))]
    NoMatch {
        /// The pattern as given.
        pattern: String,
        /// The most similar names.
        near: Vec<String>,
    },
    /// The input lacks what the question needs, or the question is malformed.
    #[error("{0}")]
    Unanswerable(String),
}

fn suggestion(near: &[String]) -> String {
    match near {
        [] => "`--view functions --all-code --top 0` lists every name.".to_owned(),
        _ => format!("Near names: {}", near.join(", ")),
    }
}

/// The samples that count, with their weights. Cloning is cheap.
#[derive(Clone)]
pub struct Selection<'p> {
    pub profile: &'p Profile,
    pub tree: Rc<Tree>,
    pub own: Rc<OwnCode>,
    pub origins: Rc<[Origin]>,
    pub weights: Rc<Weights>,
    /// The denominator of every fraction.
    pub total: Tally,
    /// The independent observations behind the intervals, if the input counts any.
    pub observations: Option<f64>,
    /// Whether the samples come from one thread, so that their sum is run time.
    pub is_one_thread: bool,
    /// The chosen threads and time, as in " from 2s", unless that is all of them.
    pub choice: Option<String>,
    /// The tally of the leaves before each leaf.
    sums: Rc<[Tally]>,
    own_sites: Rc<[bool]>,
}

impl<'p> Selection<'p> {
    pub fn new(profile: &'p Profile, scope: &Scope) -> Result<Self, QueryError> {
        let origins = origin::origins(profile);
        let chosen = choice::chosen_samples(profile, scope)?;
        let mut weights = weigh::weigh(profile, &origins, &chosen, scope.all_threads);
        if weights.stacks.is_empty() {
            return Err(QueryError::Unanswerable("no sample is in those threads and that time.".into()));
        }
        let samples =
            profile.samples.iter().zip(&chosen).filter_map(|(sample, &chosen)| chosen.then_some(sample));
        let is_one_thread = threads::is_one_thread(profile, samples);
        let own = OwnCode::new(profile, &origins, &weights.stacks, scope)?;
        let (tree, tallies) = Tree::new(profile, &std::mem::take(&mut weights.stacks));

        let sums = running_sums(tallies.into_iter());
        Ok(Selection {
            profile,
            total: sums[sums.len() - 1],
            observations: profile.capture.uncounted.is_none().then_some(weights.observations),
            is_one_thread,
            choice: choice::in_words(scope),
            sums,
            own_sites: tree.sites.iter().map(|site| own.has(site.frame)).collect(),
            tree: Rc::new(tree),
            own: Rc::new(own),
            origins: origins.into(),
            weights: Rc::new(weights),
        })
    }

    /// The samples at or below a node.
    #[inline]
    pub fn tally(&self, node: NodeId) -> Tally {
        let leaves = self.tree.leaf_range(node);
        self.sums[leaves.end] - self.sums[leaves.start]
    }

    /// The samples of one of the tree's `leaves`.
    pub fn leaf_tally(&self, leaf: usize) -> Tally {
        self.sums[leaf + 1] - self.sums[leaf]
    }

    #[inline]
    pub fn is_own(&self, site: SiteId) -> bool {
        self.own_sites[site.index()]
    }

    /// The site of a node, if it is in own code.
    #[inline]
    pub fn own_site(&self, node: NodeId) -> Option<SiteId> {
        self.tree.site(node).filter(|&site| self.is_own(site))
    }

    /// Whether waits for other threads are in the total although they are no cost of their own, as
    /// when threads are summed and the main one waits for the others.
    pub fn counts_idle_waits(&self) -> bool {
        !self.weights.shares_pauses && !self.is_one_thread
    }

    pub fn fraction(&self, tally: Tally) -> f64 {
        // Sums of shared pauses carry rounding errors, which must not read as a finite speedup.
        let fraction = tally.weight / self.total.weight;
        if fraction > 1.0 - 1e-12 { 1.0 } else { fraction }
    }

    /// The run as it would be with each leaf's weight multiplied by its factor.
    pub fn scaled(&self, factors: &[f64]) -> Self {
        let scale = |(pair, &factor): (&[Tally], &f64)| {
            let Tally { weight, count } = pair[1] - pair[0];
            Tally { weight: weight * factor, count: if factor > 0.0 { count } else { 0 } }
        };
        let sums = running_sums(self.sums.windows(2).zip(factors).map(scale));
        let total = sums[sums.len() - 1];
        let observations = self.observations.map(|n| n * total.weight / self.total.weight);
        Selection { sums, total, observations, ..self.clone() }
    }
}

fn running_sums(tallies: impl Iterator<Item = Tally>) -> Rc<[Tally]> {
    let sums = tallies.scan(Tally::default(), |sum, tally| {
        *sum += tally;
        Some(*sum)
    });
    std::iter::once(Tally::default()).chain(sums).collect()
}
