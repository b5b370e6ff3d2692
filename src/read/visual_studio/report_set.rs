//! The files that `vsperfreport /summary:all` writes: `NAME_VIEWSummary.csv`, one for each view.
//! They all describe the same samples, so only one of them is read.

use std::path::{Path, PathBuf};

/// The most useful first. Those from `module` on name no functions.
const VIEWS: &[&str] = &[
    "calltree",
    "callercallee",
    "function",
    "line",
    "ip",
    "module",
    "process",
    "thread",
    "processthread",
    "header",
    "mark",
    "marks",
    "counter",
    "type",
    "allocation",
    "life",
    "lifetime",
    "contention",
    "rulewarnings",
    "etw",
];

/// A file's place in its set.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    /// The folder and the report's name.
    pub report: PathBuf,
    /// Lower for a view with more detail.
    pub rank: usize,
}

impl Member {
    pub fn of(path: &Path) -> Option<Member> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let name = name.trim_end_matches(".gz");
        let stem = name.strip_suffix("summary.csv").or_else(|| name.strip_suffix("summary.xml"))?;
        let (report, view) = stem.rsplit_once('_')?;
        let rank = VIEWS.iter().position(|&known| known == view)?;
        Some(Member { report: path.with_file_name(report), rank })
    }

    pub fn lists_functions(&self) -> bool {
        !VIEWS[..=self.rank].contains(&"module")
    }
}
