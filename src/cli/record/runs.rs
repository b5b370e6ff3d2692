//! Builds, records and reports.

use super::{ClockName, RecordArgs, manual};
use crate::cli::{output, report};
use crate::record::{Ending, Options, Recorded, Summary, Target};
use crate::render::figures;
use crate::store::config::Configuration;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const DEFAULT_RATE: f64 = 100.0;
/// With `--samples` the rate falls as the run goes on, so it starts high enough for a short one.
const FIRST_RATE: f64 = 1000.0;

pub fn record(args: &RecordArgs, configuration: &Configuration) -> Result<ExitCode> {
    let options = options(args, configuration)?;
    build(configuration)?;
    let path = args.output.clone().unwrap_or(format!("{}.stackfrac", std::process::id()).into());
    let mut recorded = record_into(&path, args, configuration, &options)?;
    let reported =
        check(&recorded.summary, &path, &options).and_then(|()| report::run(&[path], &args.report));
    let gate = reported.unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::from(2)
    });
    if let Some(pid) = recorded.still_running() {
        output::say(&format!("Waiting for the command (process {pid}) to end."));
    }
    Ok(match recorded.wait()? {
        0 => gate,
        status => ExitCode::from(status),
    })
}

fn options(args: &RecordArgs, configuration: &Configuration) -> Result<Options> {
    let query = args.report.query()?;
    // A mistake in a pattern should not wait for the end of a long run.
    crate::analysis::Question::new(&query)?;
    let folder = &configuration.folder;
    ensure!(
        folder == "" || folder.is_dir(),
        "the configuration's folder {} does not exist",
        folder.display()
    );
    let source_root = query.source_root.context("the current folder is gone")?.canonicalize()?;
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
        commit: commit(&source_root),
        source_root,
    })
}

/// The commit, with `-dirty` if tracked files have changed since.
fn commit(folder: &Path) -> Option<String> {
    let describe = ["describe", "--always", "--dirty", "--exclude=*"];
    let git = Command::new("git").args(describe).current_dir(folder).output().ok()?;
    git.status.success().then(|| String::from_utf8_lossy(&git.stdout).trim().to_owned())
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
    if args.report.output.json {
        command.stdout(std::io::stderr());
    }
    Ok(Target::Command(Box::new(command)))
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
        crate::record::record(target, options, file, &|| manual::show(path, args.report.output.json));
    recorded.inspect_err(|_| drop(std::fs::remove_file(path)))
}

/// Says how a recording ended. One without samples is removed, and is an error.
fn check(summary: &Summary, path: &Path, options: &Options) -> Result<()> {
    let time = figures::duration(summary.seconds);
    let ending = match &summary.ending {
        Ending::ProgramEnded => "The program ended".to_owned(),
        Ending::Interrupted => "Interrupted".to_owned(),
        Ending::Enough => "Stopped as asked".to_owned(),
        Ending::WriteFailed(error) => format!("Writing failed: {error}. Free some space, or use -o. Stopped"),
    };
    if summary.has_samples {
        let after = if options.manual { String::new() } else { format!(" after {time}") };
        output::say(&format!("{ending}{after}, with {} pauses in {}", summary.pauses, path.display()));
        return Ok(());
    }
    std::fs::remove_file(path)?;
    summary.warnings.iter().for_each(|warning| output::warning(warning));
    let cause = match () {
        () if options.manual => "no pause was taken.",
        () if summary.seconds == 0.0 => "collection was never on. Check --delay or --paused.",
        () if summary.pauses < 5 => "that is too short. Give it more work, or raise --rate.",
        () if options.cpu_clock && summary.warnings.is_empty() => "no thread ran. Leave out --clock cpu.",
        () => "no thread could be read.",
    };
    bail!("{ending} after {time} without a sample: {cause}")
}
