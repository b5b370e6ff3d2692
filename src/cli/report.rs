//! The main job: profiles in, a report out.

use super::options::{COMPARING, Printed, ReportArgs};
use super::{browse, gate, input, output, output_file, rounds};
use crate::analysis::compare::{Runs, Side};
use crate::analysis::{Counts, Question, Report};
use crate::render::{html, markdown, text};
use crate::source::Sources;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ProfileArgs {
    /// Profiles or stack dumps in any format, a folder of them, a round (NAME@2), or - for standard input
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    /// Compare PROFILE, as the baseline, with this profile (repeatable, for several runs)
    #[arg(long, value_name = "AFTER", conflicts_with = "interactive", help_heading = COMPARING, display_order = 0)]
    compare: Vec<PathBuf>,
    /// Keep PROFILE as the next round of NAME, and compare it with the last
    #[arg(long, value_name = "NAME", conflicts_with = "compare", help_heading = COMPARING, display_order = 1)]
    save_as: Option<String>,
}

pub fn run(args: &ProfileArgs) -> Result<ExitCode> {
    let ProfileArgs { profiles, compare, save_as, report } = args;
    report.check()?;
    if let Some(name) = save_as {
        return rounds::save(name, profiles, report);
    }
    if compare.is_empty() {
        let needless = if report.same_work { "--same-work" } else { "--fail-if-slower" };
        ensure!(
            !report.same_work && report.fail_if_slower.is_none(),
            "{needless} needs something to compare with. Add --compare AFTER."
        );
        return show(profiles, report).map(|()| ExitCode::SUCCESS);
    }
    let baseline = input::locate(profiles)?;
    let before = Runs::new(input::load_runs(&baseline, report.scope.event.as_deref())?)?;
    show_comparison(&before, &baseline, compare, report)
}

/// Reads the profiles that `names` stand for as one, and shows what `args` ask.
pub fn show(names: &[PathBuf], args: &ReportArgs) -> Result<()> {
    let (query, paths) = (args.query(), input::locate(names)?);
    let profile = input::load(&paths, args.scope.event.as_deref())?;
    if args.interactive {
        return browse::run(&profile, &query);
    }
    let question = Question::new(&query)?;
    let counts = question.counts(&profile)?;
    let mut report = question.report(&counts)?;
    Job { args, question: &question, names, inputs: paths }.print(&mut report, &counts)?;
    // The process is about to end, and freeing a large profile piece by piece would only delay it.
    std::mem::forget((report, counts));
    std::mem::forget(profile);
    Ok(())
}

/// Compares `before`, which was read from `baseline`, with the profiles that `names` stand for.
pub fn show_comparison(
    before: &Runs,
    baseline: &[PathBuf],
    names: &[PathBuf],
    args: &ReportArgs,
) -> Result<ExitCode> {
    let (query, paths) = (args.query(), input::locate(names)?);
    let after = Runs::new(input::load_runs(&paths, args.scope.event.as_deref())?)?;
    let question = Question::new(&query)?;
    let sides = [Side::new(before, &question)?, Side::new(&after, &question)?];
    let mut report = crate::compared(&sides, &question, args.same_work)?;
    let job = Job { args, question: &question, names, inputs: [baseline, &paths].concat() };
    job.print(&mut report, &sides[1].pooled)?;
    match (&report.comparison, args.fail_if_slower) {
        (Some(comparison), Some(limit)) => gate::judge(comparison, limit),
        _ => Ok(ExitCode::SUCCESS),
    }
}

struct Job<'a> {
    args: &'a ReportArgs,
    question: &'a Question<'a>,
    /// The profiles as the user named them.
    names: &'a [PathBuf],
    /// The files that no output may replace.
    inputs: Vec<PathBuf>,
}

impl Job<'_> {
    fn print(&self, report: &mut Report, counts: &Counts) -> Result<()> {
        let sources = Sources::new(counts.profile, self.question.query.source_root.as_deref());
        sources.attach(report.sites_mut());
        if let Some(path) = &self.args.output.html {
            output_file::write_page(path, &self.inputs, |out| {
                html::report(out, report, counts, self.question, &sources)
            })?;
        }
        match self.args.output.printed() {
            Printed::Page => Ok(()),
            Printed::Json => output::json(report),
            Printed::Markdown => output::text(&markdown::report(report)),
            Printed::Text => {
                output::text(&text::report(report, output::width(), self.args.command(self.names).as_deref()))
            }
        }
    }
}
