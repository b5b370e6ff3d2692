//! The functions or lines that a question is about.

use super::Counts;
use crate::profile::{FunctionId, names};
use crate::select::{NodeId, QueryError, ROOT, SiteId, Tree, pattern};

/// One function or one site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Site(SiteId),
    Function(FunctionId),
}

impl Subject {
    /// Itself, or the function that it is shown in.
    pub fn function(self, tree: &Tree) -> FunctionId {
        match self {
            Subject::Site(site) => tree.home(site),
            Subject::Function(function) => function,
        }
    }
}

/// Some subjects, counted as their union.
#[derive(Debug, Clone)]
pub struct Target {
    pub subjects: Vec<Subject>,
    sites: Vec<bool>,
    functions: Vec<bool>,
}

impl Target {
    pub fn new(counts: &Counts, subjects: Vec<Subject>) -> Self {
        let mut sites = vec![false; counts.tree.sites.len()];
        let mut functions = vec![false; counts.profile.frames.function_ids().len()];
        for &subject in &subjects {
            match subject {
                Subject::Site(site) => sites[site.index()] = true,
                Subject::Function(function) => functions[function.index()] = true,
            }
        }
        Target { subjects, sites, functions }
    }

    /// What `FILE:LINE`, or else a function pattern, stands for.
    pub fn parse(counts: &Counts, text: &str) -> Result<Self, QueryError> {
        if let Some((file, line)) =
            text.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)))
        {
            return Ok(Target::new(counts, sites_at(counts, text, file, line)?));
        }
        let functions = pattern::functions_matching(counts.profile, text)?;
        Ok(Target::new(counts, functions.into_iter().map(Subject::Function).collect()))
    }

    /// Whether a node is a call made by one of the sites.
    #[inline]
    pub fn is_site_of(&self, tree: &Tree, node: NodeId) -> bool {
        tree.site(node).is_some_and(|site| self.sites[site.index()])
    }

    #[inline]
    pub fn holds(&self, tree: &Tree, node: NodeId) -> bool {
        self.is_site_of(tree, node) || self.enters(tree, node)
    }

    /// Whether a node is a call of one of the functions.
    #[inline]
    pub fn enters(&self, tree: &Tree, node: NodeId) -> bool {
        tree.function(node).is_some_and(|function| self.functions[function.index()])
    }

    pub fn has(&self, subject: Subject) -> bool {
        match subject {
            Subject::Site(site) => self.sites[site.index()],
            Subject::Function(function) => self.functions[function.index()],
        }
    }

    /// Its outermost occurrences: one above each sample that holds it.
    pub fn region(&self, tree: &Tree) -> Vec<NodeId> {
        tree.outermost(tree.below(ROOT), |node| self.holds(tree, node)).collect()
    }
}

fn sites_at(counts: &Counts, text: &str, file: &str, line: u32) -> Result<Vec<Subject>, QueryError> {
    let frames = &counts.profile.frames;
    let frame = |site: SiteId| frames.frame(counts.tree.sites[site.index()].frame);
    // Some debuggers give a line but no file, and then the function's name stands in for it.
    let is_in_file = |&site: &SiteId| match frames.text(frame(site).file) {
        _ if frame(site).line == 0 => false,
        "" => {
            let name = frames.name(frame(site).function);
            name == file || names::parts(name).ends_with(&names::parts(file))
        }
        found => pattern::is_same_file(found, file),
    };
    let at_line = counts.tree.site_ids().filter(|&site| frame(site).line == line);
    let found: Vec<_> = at_line.filter(is_in_file).map(Subject::Site).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let mut in_file: Vec<_> = counts.tree.site_ids().filter(is_in_file).collect();
    in_file.sort_by_key(|&site| frame(site).line.abs_diff(line));
    let near = in_file.iter().take(5).map(|&site| format!("{file}:{}", frame(site).line)).collect();
    Err(QueryError::NoMatch { pattern: text.to_owned(), near })
}

/// The shortest pattern that names a site, or its function if it has no line, and nothing else.
pub fn pattern_for(counts: &Counts, subject: Subject) -> String {
    let site = counts.describe(subject);
    let names_only =
        |text: &String, subject| Target::parse(counts, text).is_ok_and(|target| target.subjects == [subject]);
    let by_name = [names::short(&site.function), site.function.clone()];
    let (spellings, subject): (Vec<_>, _) = match (subject, site.file, site.line) {
        (_, Some(file), Some(line)) => {
            let starts = file.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1).chain([0]);
            (starts.map(|start| format!("{}:{line}", &file[start..])).collect(), subject)
        }
        (_, None, Some(line)) => (by_name.iter().map(|name| format!("{name}:{line}")).collect(), subject),
        _ => (by_name.into(), Subject::Function(subject.function(&counts.tree))),
    };
    spellings.iter().find(|text| names_only(text, subject)).unwrap_or(&spellings[0]).clone()
}
