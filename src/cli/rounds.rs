//! Storing a round, and reporting it against the last.

use super::options::ReportArgs;
use super::{input, output, output_file, report};
use crate::analysis::Query;
use crate::analysis::compare::Runs;
use crate::profile::Profile;
use crate::select::{Scope, Selection};
use crate::source::Sources;
use crate::store::rounds::{Round, Rounds};
use crate::store::{project, saved};
use anyhow::Result;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::UNIX_EPOCH;

pub fn of_this_project() -> Result<Rounds> {
    Ok(Rounds::of_project(&input::project_root()?))
}

/// Reports a round, against the one before it if there is one.
pub fn report(round: &Round, args: &ReportArgs) -> Result<ExitCode> {
    let name = round.reference();
    let this = [PathBuf::from(&name)];
    // The terminal view shows one profile.
    let previous = if args.interactive { None } else { previous(round)? };
    match previous {
        Some((previous, before)) => {
            output::say(&format!("Saved as {name}, and compared with {}.", previous.reference()));
            report::show_comparison(&before, &previous.runs(), &this, args)
        }
        None => {
            output::say(&format!("Saved as {name}. The next round will be compared with it."));
            report::show(&this, args).map(|()| ExitCode::SUCCESS)
        }
    }
}

/// The latest earlier round that can be read. One that is still being recorded may have nothing yet.
fn previous(round: &Round) -> Result<Option<(Round, Runs)>> {
    let read = |earlier: Round| {
        let runs = earlier.runs().iter().map(crate::read).collect::<Result<_, _>>().ok()?;
        Some((earlier, Runs::new(runs).ok()?))
    };
    let all = of_this_project()?.all(&round.name);
    Ok(all.into_iter().rev().filter(|other| other.number < round.number).find_map(read))
}

/// Files profiles from other tools as the runs of the next round of a name.
pub fn save(name: &str, names: &[PathBuf], args: &ReportArgs) -> Result<ExitCode> {
    let (query, paths) = (args.query(), input::locate(names)?);
    let round = of_this_project()?.begin(name)?;
    let mut runs = input::load_runs(&paths, args.scope.event.as_deref())?;
    runs.iter_mut().try_for_each(|profile| keep_context(profile, &query))?;
    for (profile, run) in runs.iter().zip(1..) {
        if let Err(error) = output_file::write(&round.run_path(run), &paths, |out| saved::write(out, profile))
        {
            round.discard();
            return Err(error);
        }
    }
    report(&round, args)
}

/// Adds the time, the commit and the text of the own lines, which the next edit would lose.
fn keep_context(profile: &mut Profile, query: &Query) -> Result<()> {
    // One run of several may have none of the chosen threads or time.
    let scope = Scope { threads: Vec::new(), from: None, to: None, ..query.scope.clone() };
    let own = Selection::new(profile, &scope)?.own.clone();
    let sources = Sources::new(profile, query.source_root.as_deref());
    let frames = profile.frames.ids().filter(|&id| own.has(id)).map(|id| profile.frames.frame(id));
    let lines: Vec<_> = frames
        .filter_map(|frame| {
            Some(((frame.file, frame.line), sources.line(profile.frames.text(frame.file), frame.line)?))
        })
        .collect();
    profile.source_lines.extend(lines);
    let run = &mut profile.capture.run;
    run.started = run.started.or(UNIX_EPOCH.elapsed().ok().map(|since| since.as_secs()));
    run.commit = run.commit.take().or_else(|| project::commit(query.source_root.as_ref()?));
    Ok(())
}
