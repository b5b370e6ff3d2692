//! The main job: profiles in, a report out.

use super::{fraction, gate, input, output, rounds};
use crate::analysis::compare::{Runs, Side};
use crate::analysis::{Counts, Query, Question, Report, View};
#[cfg(feature = "browse")]
use crate::browse::run as browse;
use crate::render::labels::shell_word;
use crate::render::{self, Page};
use crate::select::Scope;
use crate::source::Sources;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ProfileArgs {
    /// Profiles or stack dumps in any format, a folder of them, a round (NAME@2), or - for standard input
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
    /// What came of a change: PROFILE is the baseline (repeatable, for several runs)
    #[arg(long, value_name = "AFTER", help_heading = COMPARING)]
    compare: Vec<PathBuf>,
    /// Keep the profile as the next round of NAME, and compare it with the last
    #[arg(long, value_name = "NAME", conflicts_with = "compare", help_heading = COMPARING)]
    save_as: Option<String>,
    #[command(flatten)]
    report: ReportArgs,
}

/// What to ask of a profile, wherever it comes from.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "What to show")]
pub struct ReportArgs {
    /// The callers and callees of a function or FILE:LINE, and the fixes inside it
    #[arg(long, value_name = "PATTERN")]
    pub focus: Option<String>,
    /// Its callers alone
    #[arg(long, value_name = "PATTERN", conflicts_with = "focus")]
    pub callers: Option<String>,
    /// Another view than the fix list: sites, functions, self, tree, hot-path, modules, threads, samples
    #[arg(
        long,
        value_enum,
        default_value_t,
        hide_default_value = true,
        hide_possible_values = true,
        ignore_case = true
    )]
    pub view: View,
    /// Split the time by operation, with the hot spots of each (repeatable)
    #[arg(long = "op", value_name = "PATTERN")]
    pub operations: Vec<String>,
    /// The speedup, and the fixes left, with that cost gone or cut by N% (repeatable)
    #[arg(long, value_name = "PATTERN[=N%]")]
    pub what_if: Vec<String>,
    /// Show only the rows that match; the total stays the same
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    /// The most rows in a table, or 0 for all [default: 15, and 5 fixes]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The coverage of the intervals [default: 95%]
    #[arg(long, value_name = "P", value_parser = fraction)]
    pub confidence: Option<f64>,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Keep only the samples up to this time
    #[arg(long, value_name = "TIME", help_heading = WHAT_COUNTS)]
    pub to: Option<String>,
    /// Compare times: both sides cover the same work, although the inputs do not say so
    #[arg(long, help_heading = COMPARING)]
    pub same_work: bool,
    /// Exit with status 1 if the total is surely more than N% slower
    #[arg(long, value_name = "N%", value_parser = gate::limit, help_heading = COMPARING)]
    pub fail_if_slower: Option<f64>,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Walk the fixes and butterflies in the terminal
    #[arg(long, short, conflicts_with_all = ["json", "markdown", "html", "fail_if_slower"], help_heading = OUTPUT)]
    pub interactive: bool,
    /// Read source text from below this folder [default: the repository, else the current folder]
    #[arg(long, value_name = "DIR", help_heading = OUTPUT)]
    pub source_root: Option<PathBuf>,
}

const WHAT_COUNTS: &str = "What counts";
const COMPARING: &str = "Comparing";
const OUTPUT: &str = "Output";

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = OUTPUT)]
pub struct OutputArgs {
    /// Print one JSON object with every table
    #[arg(long)]
    pub json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// Also write one self-contained page, to share
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = WHAT_COUNTS)]
pub struct ScopeArgs {
    /// Your code, by name, file or module, in place of the guess (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub own: Vec<String>,
    /// Treat all code as yours, and fold no library away
    #[arg(long, conflicts_with = "own")]
    pub all_code: bool,
    /// Keep only the threads with this name or id (repeatable)
    #[arg(long = "thread", value_name = "PATTERN")]
    pub threads: Vec<String>,
    /// Count every stack once, idle threads too
    #[arg(long)]
    pub all_threads: bool,
    /// The event or sample type, where the input has several
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// Keep only the samples from this time on: 1.5s, 200ms, 25% or a mark
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
}

impl ScopeArgs {
    pub fn scope(&self) -> Scope {
        let ScopeArgs { own, all_code, threads, all_threads, from, .. } = self.clone();
        Scope { own, all_code, threads, all_threads, from, to: None }
    }
}

impl ReportArgs {
    pub fn query(&self) -> Result<Query> {
        if let Some(root) = &self.source_root {
            ensure!(
                root.is_dir(),
                "the source root {} is not a folder. Check --source-root.",
                root.display()
            );
        }
        Ok(Query {
            scope: Scope { to: self.to.clone(), ..self.scope.scope() },
            focus: self.focus.clone().or(self.callers.clone()),
            callers_only: self.callers.is_some(),
            view: self.view,
            operations: self.operations.clone(),
            what_if: self.what_if.clone(),
            filter: self.filter.clone(),
            top: self.top,
            confidence: self.confidence.unwrap_or(Query::default().confidence),
            all_tables: self.output.json,
            source_root: self.source_root.clone().or_else(|| input::project_root().ok()),
        })
    }

    /// The command that gives these profiles with the same total, for hints to add an option to.
    pub fn command(&self, profiles: &[PathBuf]) -> String {
        let mut words = vec!["stackfrac".to_owned()];
        words.extend(profiles.iter().map(|path| path.to_string_lossy().into_owned()));
        let ScopeArgs { own, all_code, threads, all_threads, event, from } = &self.scope;
        let root = self.source_root.as_ref().map(|root| root.to_string_lossy().into_owned());
        let options = [
            ("--own", &own[..]),
            ("--thread", threads),
            ("--event", event.as_slice()),
            ("--from", from.as_slice()),
            ("--to", self.to.as_slice()),
            ("--source-root", root.as_slice()),
        ];
        words.extend(options.iter().flat_map(|&(option, values)| {
            values.iter().flat_map(move |value| [option.to_owned(), value.clone()])
        }));
        words.extend(
            [("--all-code", all_code), ("--all-threads", all_threads)]
                .iter()
                .filter(|(_, is_set)| **is_set)
                .map(|(flag, _)| flag.to_string()),
        );
        words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}

pub fn run_profiles(args: &ProfileArgs) -> Result<ExitCode> {
    let ProfileArgs { profiles, compare, save_as, report } = args;
    if let Some(name) = save_as {
        return rounds::save(name, profiles, report);
    }
    if compare.is_empty() {
        ensure!(!report.same_work, "--same-work needs something to compare with. Add --compare AFTER.");
        return run(profiles, report);
    }
    let baseline = input::locate(profiles)?;
    run_comparison(&input::load_runs(&baseline, report.scope.event.as_deref())?, compare, &baseline, report)
}

/// Reads the profiles as one, and prints what `args` ask.
pub fn run(names: &[PathBuf], args: &ReportArgs) -> Result<ExitCode> {
    ensure!(
        args.fail_if_slower.is_none(),
        "--fail-if-slower needs something to compare with. Add --compare AFTER."
    );
    let query = args.query()?;
    let question = Question::new(&query)?;
    let paths = input::locate(names)?;
    let profile = input::load(&paths, args.scope.event.as_deref())?;
    if args.interactive {
        return browse(&profile, &query).map(|()| ExitCode::SUCCESS);
    }
    let counts = question.counts(&profile)?;
    let job = Job { args, question: &question, names, inputs: paths };
    job.print(question.report(&counts)?, &counts)?;
    // The process is about to end, and freeing a large profile piece by piece would only delay it.
    std::mem::forget(counts);
    std::mem::forget(profile);
    Ok(ExitCode::SUCCESS)
}

/// Compares the profiles that `names` stand for with `before`, which was read from `baseline`.
pub fn run_comparison(
    before: &Runs,
    names: &[PathBuf],
    baseline: &[PathBuf],
    args: &ReportArgs,
) -> Result<ExitCode> {
    let query = args.query()?;
    let question = Question::new(&query)?;
    let paths = input::locate(names)?;
    let after = input::load_runs(&paths, args.scope.event.as_deref())?;
    if args.interactive {
        return browse(after.pooled(), &query).map(|()| ExitCode::SUCCESS);
    }
    let sides = [Side::new(before, &question)?, Side::new(&after, &question)?];
    let report = crate::compared(&sides, &question, args.same_work)?;
    let gate = args
        .fail_if_slower
        .zip(report.comparison.as_ref())
        .map(|(limit, comparison)| gate::judge(comparison, limit));
    let job = Job { args, question: &question, names, inputs: [baseline, &paths].concat() };
    job.print(report, &sides[1].pooled)?;
    gate.map_or(Ok(ExitCode::SUCCESS), gate::conclude)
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
    fn print(&self, mut report: Report, counts: &Counts) -> Result<()> {
        let sources = Sources::new(counts.profile, self.question.query.source_root.as_deref());
        sources.attach(report.sites_mut());
        if let Some(path) = &self.args.output.html {
            output::page(path, &self.inputs, |out| {
                render::html::report(out, &report, counts, self.question, &sources)
            })?;
        }
        match &self.args.output {
            OutputArgs { html: Some(path), .. } if path == "-" => Ok(()),
            OutputArgs { json: true, .. } => output::json(&report),
            OutputArgs { markdown: true, .. } => output::text(&render::markdown::report(&report)),
            _ => {
                let mut page = Page::new(output::width(), Some(self.args.command(self.names)));
                render::report(&mut page, &report);
                output::text(&page.text)
            }
        }
    }
}

#[cfg(not(feature = "browse"))]
fn browse(_: &crate::Profile, _: &Query) -> Result<()> {
    anyhow::bail!("this stackfrac was built without the `browse` feature. Use --focus or --html instead.")
}
