//! Builds, records and reports.

use super::{ClockName, RecordArgs, manual};
use crate::cli::options::{Printed, ReportArgs};
use crate::cli::{output, report, rounds};
use crate::record::{Ending, Options, Recorded, Summary, Target};
use crate::render::figures;
use crate::store::config::Configuration;
use crate::store::project;
use crate::store::rounds::{Round, name_for};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const DEFAULT_RATE: f64 = 100.0;
/// With `--samples` the rate falls as the run goes on, so it starts high enough for a short one.
const FIRST_RATE: f64 = 1000.0;
/// So many may find no thread in a program that is starting or ending.
const FEW_PAUSES: u64 = 5;

pub fn record(args: &RecordArgs, configuration: &Configuration) -> Result<ExitCode> {
    let folder = &configuration.folder;
    ensure!(
        folder == "" || folder.is_dir(),
        "the configuration's folder {} does not exist",
        folder.display()
    );
    build(configuration)?;
    args.report.check()?;
    let options = options(args)?;
    let destination = Destination::of(args)?;
    let (mut run, runs) = (1, args.runs.unwrap_or(1));
    loop {
        let path = destination.path(run);
        let mut recorded = record_into(&path, args, configuration, &options)?;
        let checked = check(&recorded.summary, &path, &options);
        if run < runs
            && checked.is_ok()
            && recorded.summary.status == Some(0)
            && recorded.summary.ran_through()
        {
            run += 1;
            continue;
        }
        if run < runs {
            output::warning(&format!("run {run} of {runs} did not end well, so no more were made."));
        }
        let reported = checked.and_then(|()| destination.report(&args.report));
        let own_status = own_status(reported, &recorded.summary, &args.report);
        if let Some(pid) = recorded.still_running() {
            output::say(&format!("Waiting for the command (process {pid}) to end."));
        }
        return recorded.wait().map(|status| if status == 0 { own_status } else { ExitCode::from(status) });
    }
}

/// The exit status if the command succeeds.
fn own_status(reported: Result<ExitCode>, summary: &Summary, args: &ReportArgs) -> ExitCode {
    let was_too_quick = summary.ran_through() && !summary.has_samples && summary.pauses < FEW_PAUSES;
    match (reported.inspect_err(output::error), &summary.ending) {
        (Err(_), _) if was_too_quick && args.fail_if_slower.is_none() => ExitCode::SUCCESS,
        (Err(_), _) | (_, Ending::WriteFailed(_)) => ExitCode::from(2),
        (Ok(status), _) => status,
    }
}

enum Destination {
    File(PathBuf),
    Round(Round),
}

impl Destination {
    fn of(args: &RecordArgs) -> Result<Destination> {
        if let Some(path) = &args.output {
            return Ok(Destination::File(path.clone()));
        }
        let name = match (args.save_as.as_ref().or(args.configuration.as_ref()), args.pid) {
            (Some(name), _) => name.clone(),
            // A process is known by its name, since its id changes when it is restarted with a fix.
            (None, Some(pid)) => name_for(&[crate::record::name_of(pid).into(), "attached".into()]),
            (None, None) => name_for(&args.command),
        };
        let round = rounds::of_this_project()?.begin(&name);
        round.map(Destination::Round).map_err(|error| anyhow!("{error:#}\nWith -o FILE, no round is kept."))
    }

    fn path(&self, run: u32) -> PathBuf {
        match self {
            Destination::File(path) => path.clone(),
            Destination::Round(round) => round.run_path(run),
        }
    }

    fn report(&self, args: &ReportArgs) -> Result<ExitCode> {
        match self {
            Destination::File(path) => {
                report::show(std::slice::from_ref(path), args).map(|()| ExitCode::SUCCESS)
            }
            Destination::Round(round) => rounds::report(round, args),
        }
    }
}

fn options(args: &RecordArgs) -> Result<Options> {
    let source_root =
        args.report.query().source_root.context("the current folder is gone")?.canonicalize()?;
    let keys_are_free =
        args.pid.is_some() && std::io::stdin().is_terminal() && crate::record::is_in_foreground();
    Ok(Options {
        rate: args.rate.unwrap_or(if args.samples.is_some() { FIRST_RATE } else { DEFAULT_RATE }),
        duration: args.duration,
        delay: args.delay.unwrap_or_default(),
        samples: args.samples,
        cpu_clock: args.clock == ClockName::Cpu,
        children: !args.no_children,
        manual: args.manual,
        keys: args.keys || keys_are_free,
        paused: args.paused,
        control_file: args.control.clone(),
        no_inline: args.no_inline,
        quiet: args.quiet,
        commit: project::commit(&source_root),
        source_root,
    })
}

fn command(words: &[OsString], configuration: &Configuration) -> Result<Command> {
    let (program, arguments) = words.split_first().context("a command in the configuration is empty")?;
    let mut command = Command::new(program);
    command.args(arguments).envs(&configuration.env);
    if configuration.folder != Path::new("") {
        command.current_dir(&configuration.folder);
    }
    Ok(command)
}

fn build(configuration: &Configuration) -> Result<()> {
    let Some(build) = &configuration.build else { return Ok(()) };
    let status = command(&build.words(), configuration)?.stdout(std::io::stderr()).status();
    let status = status.with_context(|| format!("the build step `{build}` could not be started"))?;
    ensure!(status.success(), "the build step `{build}` failed ({status}), so nothing was recorded.");
    Ok(())
}

fn target(args: &RecordArgs, configuration: &Configuration) -> Result<Target> {
    if let Some(pid) = args.pid {
        return Ok(Target::Process(pid));
    }
    let configured = configuration.command.as_ref().map(|line| line.words());
    let mut command = command(configured.as_ref().unwrap_or(&args.command), configuration)?;
    if has_document(&args.report) {
        command.stdout(std::io::stderr());
    }
    Ok(Target::Command(Box::new(command)))
}

/// Whether standard output is for another program to read, so that nothing else may be in it.
fn has_document(args: &ReportArgs) -> bool {
    args.output.printed() != Printed::Text
}

fn record_into(
    path: &Path,
    args: &RecordArgs,
    configuration: &Configuration,
    options: &Options,
) -> Result<Recorded> {
    let target = target(args, configuration)?;
    let file = File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            anyhow!("{} exists, and is never replaced. Choose another name.", path.display())
        }
        _ => anyhow!("{} cannot be written: {error}. Choose another place with -o.", path.display()),
    })?;
    if options.manual {
        output::say("Press Enter for a pause, or q and Enter to finish.");
    } else if options.keys && !options.quiet {
        output::say("Press Enter to start or stop collection, or q and Enter to finish.");
    }
    let recorded =
        crate::record::record(target, options, file, &|| manual::show(path, has_document(&args.report)));
    recorded.inspect_err(|_| drop(std::fs::remove_file(path)))
}

/// Says how a recording ended. One without samples is removed, and is an error.
fn check(summary: &Summary, path: &Path, options: &Options) -> Result<()> {
    let time = figures::duration(summary.seconds);
    let ending = match &summary.ending {
        Ending::ProgramEnded => match summary.status {
            None | Some(0) => "The program ended".to_owned(),
            Some(status) => format!("The program ended with status {status}"),
        },
        Ending::Interrupted => "Interrupted".to_owned(),
        Ending::Enough => "Stopped as asked".to_owned(),
        Ending::WriteFailed(error) => format!("Writing failed: {error}. Free some space, or use -o. Stopped"),
    };
    if summary.has_samples {
        let after = if options.manual { String::new() } else { format!(" after {time}") };
        let shown =
            std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
        output::say(&format!("{ending}{after}; the recording is {}", shown.display()));
        return Ok(());
    }
    std::fs::remove_file(path)?;
    summary.warnings.iter().for_each(|warning| output::warning(warning));
    let cause = match () {
        () if options.manual => "no pause was taken.",
        () if summary.seconds == 0.0 => "collection was never on. Check --delay or --paused.",
        () if summary.pauses < FEW_PAUSES => "that is too short. Give it more work, or raise --rate.",
        () if options.cpu_clock && summary.warnings.is_empty() => "no thread ran. Leave out --clock cpu.",
        () => "no thread could be read.",
    };
    bail!("{ending} after {time} without a sample: {cause}")
}
