//! The command line: arguments and wiring. Only this module prints or decides the exit status.

mod export;
mod gate;
mod generate;
mod history;
mod input;
mod options;
mod output;
mod output_file;
mod plan;
mod record;
mod report;
mod rounds;

#[cfg(feature = "browse")]
use crate::browse;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  stackfrac report.xml                     the lines to fix, from any profile or stack dump
  stackfrac report.xml --focus Remove      who calls Remove, and what it spends its time on
  stackfrac app.folded --what-if db.py:41  the speedup without that line, and what is left
  stackfrac record -- ./app                sample a program; run it again to confirm a fix
  stackfrac old.xml --compare new.xml      what a change did, and whether it is beyond noise

A PATTERN is FILE:LINE or a function: its exact name, else a part of it, else a regular expression.
Exit status: 0 done, 1 slower than --fail-if-slower allows, 2 an error.";

/// Names the line to fix, and how much faster the program will get
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 110)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    profiles: report::ProfileArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Sample a program by pausing it at random, and list its fixes
    Record(Box<record::RecordArgs>),
    /// Show the rounds of a command, and how their speedups multiply
    History(history::HistoryArgs),
    /// Write a profile as folded stacks, pprof, speedscope or a call graph
    Export(export::ExportArgs),
    /// Work out how many samples it takes to see a cost twice
    Plan(plan::PlanArgs),
    /// Print shell completions or the man page
    Generate(generate::GenerateArgs),
}

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => report::run(&cli.profiles),
        Some(Command::Record(args)) => record::run(*args),
        Some(Command::History(args)) => history::run(&args),
        Some(Command::Export(args)) => export::run(&args),
        Some(Command::Generate(args)) => generate::run(&args),
        Some(Command::Plan(args)) => plan::run(&args),
    };
    outcome.unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::from(2)
    })
}

#[cfg(not(feature = "browse"))]
mod browse {
    pub fn need_terminal() -> anyhow::Result<()> {
        anyhow::bail!("this stackfrac was built without the `browse` feature. Use --focus or --html instead.")
    }

    pub fn run(_: &crate::Profile, _: &crate::Query) -> anyhow::Result<()> {
        need_terminal()
    }
}
