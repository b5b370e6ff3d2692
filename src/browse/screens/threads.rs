//! The choice of threads.

use crate::analysis::{Rows, ThreadRow, raw};
use crate::browse::sheet::*;
use crate::browse::study::{Studies, Study};
use crate::render::figures::counted;
use crate::render::{labels, words};
use crate::select::{QueryError, Scope};

pub fn sheet<'p>(study: &Study<'p>, studies: &mut Studies<'p>) -> Result<Sheet, QueryError> {
    let scope = &study.query.scope;
    let unchosen = Scope { threads: Vec::new(), ..scope.clone() };
    let mut sheet = Sheet::new("Threads");
    for (all_threads, text) in
        [(false, "Every thread, with idle ones set aside"), (true, "Every thread, idle ones too")]
    {
        let alone = Scope { all_threads, ..unchosen.clone() };
        let is_chosen = scope.threads.is_empty() && scope.all_threads == all_threads;
        let choice = Some(Choice { toggled: alone.clone(), alone, is_chosen });
        sheet.push(Entry {
            cells: [phrase(text, PLAIN), Phrase::default(), Phrase::default()],
            choice,
            ..Entry::default()
        });
    }
    // Threads that are not chosen must stay on the list.
    let mut threads = raw::threads(&studies.with_scope(unchosen)?.counts, Rows::ALL);
    threads.retain(|thread| !thread.id.is_empty());
    sheet.gap();
    sheet.prose(if threads.is_empty() { "This input names no threads." } else { "Or only these:" }, FAINT);
    threads.iter().for_each(|thread| sheet.push(entry(thread, scope)));
    Ok(sheet)
}

fn entry(thread: &ThreadRow, scope: &Scope) -> Entry {
    let is_it = |wanted: &&String| **wanted == thread.id || **wanted == thread.name;
    let is_chosen = scope.threads.iter().any(|wanted| is_it(&wanted));
    let others = scope.threads.iter().filter(|wanted| !is_it(wanted));
    let choice = Choice {
        alone: Scope { threads: vec![thread.id.clone()], ..scope.clone() },
        toggled: Scope {
            threads: others.chain((!is_chosen).then_some(&thread.id)).cloned().collect(),
            ..scope.clone()
        },
        is_chosen,
    };
    let activities: Vec<_> = words::tables::activities(thread).collect();
    let at = thread.usually_at.as_ref().map(labels::function_and_place);
    // The workers of a pool often share one name.
    let name =
        if thread.name == thread.id { thread.id.clone() } else { format!("{} {}", thread.id, thread.name) };
    let detail = format!("{}: {}", counted(thread.stacks, "stack"), activities.join(", "));
    Entry {
        lead: gauge(thread.share.fraction),
        cells: [
            phrase(name, PLAIN),
            phrase(activities.first().map_or("", String::as_str), CAUTION),
            phrase(at.unwrap_or_default(), FAINT),
        ],
        detail: vec![phrase(detail, PLAIN)],
        choice: Some(choice),
        ..Entry::default()
    }
}
