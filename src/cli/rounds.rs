//! Storing a round, reporting it against the last, and `stackfrac history`.

use super::report::{self, OutputArgs, ReportArgs, ScopeArgs};
use super::{input, output};
use crate::analysis::compare::{History, RoundRow, Runs, Side, round_row};
use crate::analysis::{Query, Question};
use crate::profile::Profile;
use crate::render::{self, Page};
use crate::source::Sources;
use crate::store::rounds::{self, Round, Rounds};
use crate::store::{project, saved};
use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::UNIX_EPOCH;

#[derive(clap::Args)]
pub struct HistoryArgs {
    /// A configuration, or the name that a command or --save-as gave its rounds [default: the last used]
    name: Option<String>,
    /// Compare times, although the rounds do not say that they cover the same work
    #[arg(long)]
    same_work: bool,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn of_this_project() -> Result<Rounds> {
    Ok(Rounds::of_project(&input::project_root()?))
}

/// Claims the next round of a name or, without one, of a command.
#[cfg_attr(not(recorder), allow(dead_code))]
pub fn begin(name: Option<&str>, command: &[OsString]) -> Result<Round> {
    of_this_project()?.begin(&name.map_or_else(|| rounds::name_for(command), str::to_owned))
}

/// Reports a round, against the one before it if there is one.
pub fn report(round: &Round, args: &ReportArgs) -> Result<ExitCode> {
    let earlier =
        of_this_project()?.all(&round.name).into_iter().rev().filter(|other| other.number < round.number);
    // A round that is still being recorded, or was cut short before its first pause, has nothing yet.
    let mut earlier = earlier.filter_map(|round| {
        Some((Runs::new(round.runs().iter().map(crate::read).collect::<Result<_, _>>().ok()?).ok()?, round))
    });
    let this = [PathBuf::from(round.reference())];
    match earlier.next() {
        Some((before, previous)) => {
            output::say(&format!(
                "Saved as {}, and compared with {}.",
                round.reference(),
                previous.reference()
            ));
            report::run_comparison(&before, &this, &previous.runs(), args)
        }
        None => {
            output::say(&format!("Saved as {}. The next round will be compared with it.", round.reference()));
            report::run(&this, &ReportArgs { fail_if_slower: None, ..args.clone() })
        }
    }
}

/// Files another tool's profile as the next round of a name.
pub fn save(name: &str, paths: &[PathBuf], args: &ReportArgs) -> Result<ExitCode> {
    let query = args.query()?;
    let round = of_this_project()?.begin(name)?;
    let mut profile = input::load(&input::locate(paths)?, args.scope.event.as_deref())?;
    keep_context(&mut profile, &query)?;
    output::file(&round.run_path(1), paths, |out| saved::write(out, &profile))?;
    report(&round, args)
}

/// Adds the time, the commit and the text of the own lines, which the next edit would lose.
fn keep_context(profile: &mut Profile, query: &Query) -> Result<()> {
    let own = Question::new(query)?.counts(profile)?.own.clone();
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

pub fn history(args: &HistoryArgs) -> Result<ExitCode> {
    let store = of_this_project()?;
    let names = store.names();
    let last = names.last().context("there are no rounds here yet. `stackfrac record -- COMMAND` or `stackfrac PROFILE --save-as NAME` stores one.")?;
    let name = args.name.as_ref().unwrap_or(last);
    if !names.contains(name) {
        bail!("no rounds are named {name:?}. These are: {}", names.join(", "));
    }
    let query = Query { scope: args.scope.scope(), ..Query::default() };
    let history = History {
        schema: 1,
        name: name.clone(),
        rounds: rows(&store.all(name), &Question::new(&query)?, args.same_work),
    };
    if let Some(path) = &args.output.html {
        output::page(path, &[], |out| render::html::history(out, &history))?;
    }
    match &args.output {
        OutputArgs { html: Some(path), .. } if path == "-" => {}
        OutputArgs { json: true, .. } => output::json(&history)?,
        OutputArgs { markdown: true, .. } => output::text(&render::markdown::history(&history))?,
        _ => {
            let mut page = Page::new(output::width(), None);
            render::comparison::history(&mut page, &history);
            output::text(&page.text)?;
        }
    }
    if args.name.is_none() && names.len() > 1 {
        output::say(&format!("Other names: {}", names[..names.len() - 1].join(", ")));
    }
    Ok(ExitCode::SUCCESS)
}

/// Only two rounds are held at a time, however long the history.
fn rows(rounds: &[Round], question: &Question, same_work: bool) -> Vec<RoundRow> {
    let (mut rows, mut previous) = (Vec::<RoundRow>::new(), None::<Runs>);
    for round in rounds {
        let row = input::load_runs(&round.runs(), None).and_then(|runs| {
            let before = previous.as_ref().map(|before| Side::new(before, question)).transpose()?;
            let row = round_row(
                round.number,
                &Side::new(&runs, question)?,
                before.as_ref().zip(rows.last()),
                question,
                same_work,
            );
            Ok((row, runs))
        });
        match row {
            Ok((row, runs)) => {
                rows.push(row);
                previous = Some(runs);
            }
            Err(error) => output::warning(&format!("skipped {}: {error:#}", round.reference())),
        }
    }
    rows
}
