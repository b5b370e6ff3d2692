//! What each site calls, where one function takes most of its time.

use crate::profile::FunctionId;
use crate::select::{NodeId, ROOT, Selection, SiteId};

/// By Boyer and Moore's majority vote, weighted, with the second pass that confirms the winner.
pub fn majority_callees(selection: &Selection) -> Vec<Option<FunctionId>> {
    let tree = &*selection.tree;
    // A call of a closure on the same line says nothing: the closure's own call does.
    let has_vote = |node: NodeId, site: SiteId| {
        tree.frame(node).is_none()
            || tree.site(node + 1) != Some(site)
            || tree.function(node) == Some(tree.home(site))
    };
    let calls = || tree.below(ROOT).filter_map(|node| Some((node, tree.site(node)?)));
    let mut votes = vec![Vote::default(); tree.sites.len()];
    for (node, site) in calls().filter(|&(node, site)| has_vote(node, site)) {
        let vote = &mut votes[site.index()];
        vote.count(tree.function(node), selection.tally(node).weight);
        if vote.lead < 0.0 {
            (vote.leader, vote.lead) = (tree.function(node), -vote.lead);
        }
    }
    // Most sites only ever call one function.
    let is_contested: Vec<_> = votes.iter().map(|vote| vote.is_contested).collect();
    if is_contested.contains(&true) {
        votes.iter_mut().filter(|vote| vote.is_contested).for_each(|vote| vote.lead = 0.0);
        for (node, site) in calls().filter(|&(node, site)| is_contested[site.index()] && has_vote(node, site))
        {
            votes[site.index()].count(tree.function(node), selection.tally(node).weight);
        }
    }
    let winners = votes.into_iter().map(|vote| vote.leader.filter(|_| vote.lead > 0.0));
    tree.sites.iter().zip(winners).map(|(site, winner)| site.callee.or(winner)).collect()
}

#[derive(Default, Clone, Copy)]
struct Vote {
    /// `None` is the site's own work.
    leader: Option<FunctionId>,
    lead: f64,
    is_contested: bool,
}

impl Vote {
    #[inline]
    fn count(&mut self, callee: Option<FunctionId>, weight: f64) {
        if callee == self.leader {
            self.lead += weight;
        } else {
            self.is_contested |= self.lead > 0.0;
            self.lead -= weight;
        }
    }
}
