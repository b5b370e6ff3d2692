//! The options that several commands share, and the query that they make.

use super::{gate, input, output_file};
use crate::analysis::{Query, View};
use crate::render::shell;
use crate::select::Scope;
use anyhow::{Result, ensure};
use std::path::PathBuf;

pub const COMPARING: &str = "Comparing";
const OUTPUT: &str = "Output";

/// What to ask of a profile, wherever it comes from.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "What to show")]
pub struct ReportArgs {
    /// Show the callers and callees of a function or FILE:LINE, and the fixes inside it
    #[arg(long, value_name = "PATTERN")]
    pub focus: Option<String>,
    /// Show only the callers that --focus would, and more of them
    #[arg(long, value_name = "PATTERN", conflicts_with = "focus")]
    pub callers: Option<String>,
    /// Show this in place of the fixes: sites, functions, self, tree, hot-path, modules, threads or samples
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    pub view: View,
    /// Split the time by operation, with the hot spots of each (repeatable)
    #[arg(long = "op", value_name = "PATTERN")]
    pub operations: Vec<String>,
    /// Show the speedup, and the fixes left, with that cost gone or cut by N% (repeatable)
    #[arg(long, value_name = "PATTERN[=N%]")]
    pub what_if: Vec<String>,
    /// Show only the rows that match; the total stays the same
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    /// Show at most N rows or fixes, or all with 0 [default: what fits a screen]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Give the intervals this confidence
    #[arg(long, value_name = "N%", value_parser = fraction, default_value = "95%")]
    pub confidence: f64,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Take both sides to cover the same work, and compare their times
    #[arg(long, help_heading = COMPARING)]
    pub same_work: bool,
    /// Exit with status 1 if the total is surely more than N% slower
    #[arg(long, value_name = "N%", value_parser = gate::limit, help_heading = COMPARING)]
    pub fail_if_slower: Option<f64>,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Walk the fixes and butterflies in the terminal
    #[arg(long, short, help_heading = OUTPUT)]
    #[arg(conflicts_with_all = ["json", "markdown", "html", "fail_if_slower"])]
    pub interactive: bool,
    /// Read source text from below this folder [default: the repository, else the current folder]
    #[arg(long, value_name = "DIR", help_heading = OUTPUT)]
    pub source_root: Option<PathBuf>,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "What counts")]
pub struct ScopeArgs {
    /// Take this as own code, by name, file or module, in place of the guess (repeatable)
    #[arg(long, value_name = "PATTERN")]
    pub own: Vec<String>,
    /// Take all code as own, and fold no library away
    #[arg(long, conflicts_with = "own")]
    pub all_code: bool,
    /// Keep only the threads with this name or id (repeatable)
    #[arg(long = "thread", value_name = "PATTERN")]
    pub threads: Vec<String>,
    /// Count every stack once, those of idle threads too
    #[arg(long)]
    pub all_threads: bool,
    /// Keep only the samples from this time on: 1.5s, 200ms, 25% or a mark
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// Keep only the samples up to this time
    #[arg(long, value_name = "TIME")]
    pub to: Option<String>,
    /// Read this event or sample type, where a profile has several
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = OUTPUT)]
pub struct OutputArgs {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Also write one self-contained page; - prints it alone
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

/// What goes to standard output.
#[derive(PartialEq)]
pub enum Printed {
    Text,
    Markdown,
    Json,
    Page,
}

impl OutputArgs {
    pub fn printed(&self) -> Printed {
        match self {
            OutputArgs { html: Some(path), .. } if output_file::is_stdout(path) => Printed::Page,
            OutputArgs { json: true, .. } => Printed::Json,
            OutputArgs { markdown: true, .. } => Printed::Markdown,
            _ => Printed::Text,
        }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.printed() != Printed::Page || !(self.json || self.markdown),
            "standard output holds only one document. Give --html a file."
        );
        self.html.iter().try_for_each(|path| output_file::check_page(path))
    }
}

impl ScopeArgs {
    pub fn scope(&self) -> Scope {
        let ScopeArgs { own, all_code, threads, all_threads, from, to, event: _ } = self.clone();
        Scope { own, all_code, threads, all_threads, from, to }
    }
}

impl ReportArgs {
    /// Finds the mistakes that need not wait for the end of a long read or recording.
    pub fn check(&self) -> Result<()> {
        if let Some(root) = self.source_root.as_ref().filter(|root| !root.is_dir()) {
            anyhow::bail!("the source root {} is not a folder. Check --source-root.", root.display());
        }
        if self.interactive {
            super::browse::need_terminal()?;
        }
        crate::analysis::Question::new(&self.query())?;
        self.output.check()
    }

    pub fn query(&self) -> Query {
        Query {
            scope: self.scope.scope(),
            focus: self.focus.clone().or(self.callers.clone()),
            callers_only: self.callers.is_some(),
            view: self.view,
            operations: self.operations.clone(),
            what_if: self.what_if.clone(),
            filter: self.filter.clone(),
            top: self.top,
            confidence: self.confidence,
            all_tables: self.output.json,
            source_root: self.source_root.clone().or_else(|| input::project_root().ok()),
        }
    }

    /// The command that gives these profiles with the same total, for a hint to add an option to.
    pub fn command(&self, profiles: &[PathBuf]) -> Option<String> {
        let ScopeArgs { own, all_code, threads, all_threads, event, from, to } = &self.scope;
        let root = self.source_root.as_ref().map(|root| root.display().to_string());
        let options = [
            ("--own", &own[..]),
            ("--thread", threads),
            ("--event", event.as_slice()),
            ("--from", from.as_slice()),
            ("--to", to.as_slice()),
            ("--source-root", root.as_slice()),
        ];
        let flags = [("--all-code", all_code), ("--all-threads", all_threads)];
        let mut words = vec!["stackfrac".to_owned()];
        for profile in profiles {
            words.push(shell::word(profile.to_str()?)?);
        }
        for (name, values) in options {
            for value in values {
                words.push(shell::option(name, value)?);
            }
        }
        words.extend(flags.iter().filter(|(_, is_set)| **is_set).map(|(flag, _)| flag.to_string()));
        Some(words.join(" "))
    }
}

/// `95%`, `95` or `0.95`, as a fraction.
pub fn fraction(text: &str) -> Result<f64, &'static str> {
    let number: f64 = text.trim_end_matches('%').parse().map_err(|_| "give a percentage, such as 90%")?;
    let fraction = if text.ends_with('%') || number > 1.0 { number / 100.0 } else { number };
    if fraction > 0.0 && fraction < 1.0 {
        Ok(fraction)
    } else {
        Err("give a percentage above 0% and below 100%")
    }
}
