//! `stackfrac record`: its options, which are the same on every system.

mod configuration;
#[cfg(recorder)]
mod manual;
#[cfg(recorder)]
mod runs;

use super::options::ReportArgs;
use crate::store::config::Configuration;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

const WHAT: &str = "What to record";
const WHEN: &str = "When to sample";
const SAVING: &str = "Saving";

const EXAMPLES: &str = "\
Examples:
  stackfrac record -- ./app input.txt       from start to end; again after a fix, to confirm it
  stackfrac record --pid 4242 -d 10s        a running process, which is left as it was
  stackfrac record --manual -- ./app        press Enter while it is slow, to see why
  stackfrac record import                   the configuration [import] in stackfrac.toml

Ctrl-C ends with a report. SIGUSR2 starts and stops collection. So can the program, by appending
`start`, `stop` or `mark NAME` as a line to the file $STACKFRAC_CONTROL.
Exit status: the command's; if that is 0, 1 for slower than --fail-if-slower allows, 2 for an error.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
#[cfg_attr(not(recorder), allow(dead_code))]
pub struct RecordArgs {
    /// A configuration in stackfrac.toml
    #[arg(conflicts_with = "command")]
    configuration: Option<String>,
    /// The command to run and its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Attach to a running process
    #[arg(short, long, value_parser = clap::value_parser!(i32).range(1..), conflicts_with = "command", help_heading = WHAT)]
    pid: Option<i32>,
    /// List the configurations in stackfrac.toml
    #[arg(long, exclusive = true)]
    list: bool,
    /// Leave out child processes
    #[arg(long, help_heading = WHAT)]
    no_children: bool,
    /// Turn .NET's inlining and tail calls off, so that every call has its line
    #[arg(long, help_heading = WHAT)]
    no_inline: bool,
    /// Show no live status
    #[arg(short, long)]
    quiet: bool,

    /// Pause N times a second, on average [default: 100]
    #[arg(short, long, value_name = "N", value_parser = rate, help_heading = WHEN)]
    rate: Option<f64>,
    /// Keep N pauses, spread over the whole run
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = WHEN)]
    samples: Option<u32>,
    /// Stop after collecting for this long (500ms, 10s, 2m), and end a command that was started
    #[arg(short, long, value_name = "TIME", value_parser = duration, help_heading = WHEN)]
    duration: Option<Duration>,
    /// Start collecting after this long
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = WHEN)]
    delay: Option<Duration>,
    /// Count waiting too (wall), or only running threads (cpu)
    #[arg(long, value_enum, default_value_t, ignore_case = true, hide_possible_values = true, help_heading = WHEN)]
    clock: ClockName,
    /// Start with collection off, until a key, SIGUSR2 or the program turns it on
    #[arg(long, conflicts_with = "delay", help_heading = WHEN)]
    paused: bool,
    /// Let Enter start and stop collection; the program gets no standard input
    #[arg(long, help_heading = WHEN)]
    keys: bool,
    /// Take one pause at each Enter, and print it; the program gets no standard input
    #[arg(long, conflicts_with_all = ["keys", "paused", "delay", "rate"], help_heading = WHEN)]
    manual: bool,
    /// Read start, stop and marks from this file, for a program that stackfrac did not start
    #[arg(long, value_name = "FILE", help_heading = WHEN)]
    control: Option<PathBuf>,

    /// Keep the recording as the next round of NAME [default: the configuration or the command]
    #[arg(long, value_name = "NAME", help_heading = SAVING)]
    save_as: Option<String>,
    /// Write the recording to this new file, and not as a round in .stackfrac
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["runs", "save_as", "fail_if_slower"], help_heading = SAVING)]
    output: Option<PathBuf>,
    /// Run the command N times, to measure its noise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000), help_heading = SAVING)]
    #[arg(conflicts_with_all = ["pid", "manual"])]
    runs: Option<u32>,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum ClockName {
    #[default]
    Wall,
    Cpu,
}

pub fn run(args: RecordArgs) -> anyhow::Result<ExitCode> {
    if args.list {
        return configuration::list().map(|()| ExitCode::SUCCESS);
    }
    match &args.configuration {
        Some(name) => {
            configuration::load(name).and_then(|(args, configuration)| record(&args, &configuration))
        }
        None if args.command.is_empty() && args.pid.is_none() => anyhow::bail!(
            "there is nothing to record. Give `-- COMMAND`, --pid PID, or a configuration that --list shows."
        ),
        None => record(&args, &Configuration::default()),
    }
}

#[cfg(recorder)]
use runs::record;

#[cfg(not(recorder))]
fn record(_: &RecordArgs, _: &Configuration) -> anyhow::Result<ExitCode> {
    let instead = match std::env::consts::OS {
        "linux" => {
            "This one was built without its `record` feature. Use `perf record --call-graph dwarf COMMAND`"
        }
        "macos" => "Use `samply record --save-only COMMAND`, `sample PID -file FILE` or Instruments",
        "windows" => "Use dotTrace, PerfView, Visual Studio's profiler or `dotnet-trace collect`",
        _ => "Use DTrace, or a few runs of `gdb -batch -p PID -ex 'thread apply all bt'`",
    };
    anyhow::bail!("stackfrac records on Linux only. {instead}, and give the result to `stackfrac FILE`.")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.001..=10_000.0).contains(rate));
    rate.ok_or("give a number of pauses a second, from 0.001 to 10000")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = crate::select::seconds(text).filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a time such as 500ms, 10s or 2m")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_units_and_must_make_sense() {
        let seconds = ["250ms", "1.5", "2m", "1h"].map(|text| duration(text).unwrap().as_secs_f64());
        assert_eq!(seconds, [0.25, 1.5, 120.0, 3600.0]);
        assert!(["-1s", "nan", "inf", "soon", ""].iter().all(|text| duration(text).is_err()));
    }
}
