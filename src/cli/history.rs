//! `stackfrac history`.

use super::options::{COMPARING, OutputArgs, Printed, ScopeArgs};
use super::{input, output, output_file, rounds};
use crate::analysis::compare::{History, RoundRow, Runs, Side, round_row};
use crate::analysis::{Query, Question};
use crate::render::{html, markdown, text};
use crate::store::rounds::Round;
use anyhow::{Context, Result, ensure};
use std::process::ExitCode;

#[derive(clap::Args)]
// A round holds one event, so there is none to choose.
#[command(mut_arg("event", |event| event.hide(true)))]
pub struct HistoryArgs {
    /// A configuration, or the name that a command or --save-as gave its rounds [default: the last used]
    name: Option<String>,
    #[command(flatten)]
    scope: ScopeArgs,
    /// Take the rounds to cover the same work, and compare their times
    #[arg(long, help_heading = COMPARING)]
    same_work: bool,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &HistoryArgs) -> Result<ExitCode> {
    args.output.check()?;
    let store = rounds::of_this_project()?;
    let names = store.names();
    let (last, others) = names.split_last().context(
        "there are no rounds here yet. `stackfrac record -- COMMAND` or `stackfrac PROFILE --save-as NAME` stores one.",
    )?;
    let name = args.name.as_ref().unwrap_or(last);
    ensure!(names.contains(name), "no rounds are named {name:?}. These are: {}", names.join(", "));
    let history = History { schema: 1, name: name.clone(), rounds: rows(&store.all(name), args)? };
    ensure!(!history.rounds.is_empty(), "every round of {name} was skipped.");
    if let Some(path) = &args.output.html {
        output_file::write_page(path, &[], |out| html::history(out, &history))?;
    }
    match args.output.printed() {
        Printed::Page => {}
        Printed::Json => output::json(&history)?,
        Printed::Markdown => output::text(&markdown::history(&history))?,
        Printed::Text => output::text(&text::history(&history, output::width()))?,
    }
    if args.name.is_none() && !others.is_empty() {
        output::say(&format!("Other names: {}", others.join(", ")));
    }
    Ok(ExitCode::SUCCESS)
}

/// Only two rounds are held at a time, however long the history.
fn rows(rounds: &[Round], args: &HistoryArgs) -> Result<Vec<RoundRow>> {
    let query = Query { scope: args.scope.scope(), ..Query::default() };
    let question = Question::new(&query)?;
    let (mut rows, mut previous) = (Vec::<RoundRow>::new(), None::<Runs>);
    let mut add = |round: &Round| -> Result<()> {
        let runs = Runs::new(input::load_runs(&round.runs(), None)?)?;
        let row = {
            let before = previous.as_ref().map(|before| Side::new(before, &question)).transpose()?;
            let after = Side::new(&runs, &question)?;
            round_row(round.number, &after, before.as_ref().zip(rows.last()), &question, args.same_work)
        };
        rows.push(row);
        previous = Some(runs);
        Ok(())
    };
    for round in rounds {
        add(round)
            .unwrap_or_else(|error| output::warning(&format!("skipped {}: {error:#}", round.reference())));
    }
    Ok(rows)
}
