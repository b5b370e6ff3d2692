//! The figures that stand beside a file's source text.

use super::Counts;
use crate::profile::FunctionId;
use crate::select::SiteId;

/// A line that is on the stack in some samples.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MarginLine {
    pub line: u32,
    pub site: SiteId,
    /// The part of the total that holds it. Recursion counts once.
    pub fraction: f64,
}

/// Every sampled line of a file, in order. `file` is spelled as in the profile, as `Site::file` is.
pub fn margin(counts: &Counts, file: &str) -> Vec<MarginLine> {
    let frames = &counts.profile.frames;
    let file = frames.find_text(file);
    let line = |site: SiteId| {
        let frame = frames.frame(counts.tree.sites[site.index()].frame);
        let fraction = counts.fraction(counts.site_totals()[site.index()]);
        let is_wanted = Some(frame.file) == file && frame.line > 0 && fraction > 0.0;
        is_wanted.then_some(MarginLine { line: frame.line, site, fraction })
    };
    let mut lines: Vec<_> = counts.tree.site_ids().filter_map(line).collect();
    lines.sort_by_key(|line| line.line);
    lines
}

/// The statement of a function that the most samples hold, which is where to start reading it.
pub fn heaviest_site(counts: &Counts, function: FunctionId) -> Option<SiteId> {
    let weight = |site: SiteId| counts.site_totals()[site.index()].weight;
    let sites = counts.tree.site_ids().filter(|&site| counts.tree.home(site) == function);
    sites.max_by(|&a, &b| weight(a).total_cmp(&weight(b)).then(b.cmp(&a)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::{Scope, Selection};

    #[test]
    fn a_margin_has_the_lines_of_one_file_in_order_with_recursion_counted_once() {
        let profile = crate::read_bytes(
            b"main (a.c:9);walk (a.c:4);walk (a.c:4);walk (a.c:2) 2\n\
              main (a.c:9);walk (a.c:4);log (b.c:4) 1\n\
              main (a.c:12) 1\n",
        )
        .unwrap();
        let counts = Counts::new(Selection::new(&profile, &Scope::default()).unwrap(), 0.95);
        let lines = margin(&counts, "a.c");
        let figures: Vec<_> = lines.iter().map(|line| (line.line, line.fraction)).collect();
        assert_eq!(figures, [(2, 0.5), (4, 0.75), (9, 0.75), (12, 0.25)]);
        assert_eq!(heaviest_site(&counts, counts.tree.home(lines[0].site)), Some(lines[1].site));
        assert_eq!(margin(&counts, "c.c"), []);
    }
}
