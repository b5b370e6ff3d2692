//! `stackfrac export`.

use super::{input, output_file};
use crate::analysis::{Query, Question};
use crate::profile::Detail;
use crate::render::export::{self, ExportFormat};
use crate::select::Scope;
use anyhow::ensure;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ExportArgs {
    /// Profiles or stack dumps in any format, a folder of them, a round (NAME@2), or - for standard input
    #[arg(value_name = "PROFILE", required = true)]
    profiles: Vec<PathBuf>,
    /// Write folded (for flame graphs), pprof, speedscope or dot (a call graph for Graphviz)
    #[arg(long, value_name = "FORMAT", ignore_case = true, hide_possible_values = true)]
    to: ExportFormat,
    /// Write to this file and not to standard output
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Keep only the threads with this name or id (repeatable)
    #[arg(long = "thread", value_name = "PATTERN")]
    threads: Vec<String>,
    /// Read this event or sample type, where a profile has several
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Draw at most N functions in a call graph, or all with 0
    #[arg(long, value_name = "N", default_value_t = 80)]
    top: usize,
}

pub fn run(args: &ExportArgs) -> anyhow::Result<ExitCode> {
    let to_terminal = output_file::is_stdout(&args.output) && std::io::stdout().is_terminal();
    ensure!(
        !(args.to == ExportFormat::Pprof && to_terminal),
        "pprof is a binary format. Name a file with -o."
    );
    let paths = input::locate(&args.profiles)?;
    let profile = input::load(&paths, args.event.as_deref())?;
    ensure!(
        profile.capture.detail == Detail::Stacks,
        "this input has only totals, and those formats need call stacks. {}",
        profile.capture.notes.join(" ")
    );
    // Other tools get every stack, as the input had it.
    let scope = Scope { all_threads: true, threads: args.threads.clone(), ..Scope::default() };
    let query = Query { scope, top: Some(args.top), ..Query::default() };
    let question = Question::new(&query)?;
    let counts = question.counts(&profile)?;
    output_file::write(&args.output, &paths, |out| {
        export::write(out, &counts, args.to, question.rows(0).most)
    })?;
    Ok(ExitCode::SUCCESS)
}
