//! A report or a history as Markdown, for a pull request.

use super::figures::{self, Figures, times};
use super::labels::{self, harmless};
use super::text;
use super::words::comparison::{self, HISTORY_TITLES, quantity, verdict_word};
use super::words::{fixes, header};
use crate::analysis::compare::{Change, Comparison, History};
use crate::analysis::{Fix, FixLine, Report, Site, Summary, WhatIf};

pub fn report(report: &Report) -> String {
    let summary = &report.summary;
    let warnings = summary.warnings.iter().map(|warning| format!("Warning: {warning}")).collect();
    let mut blocks: Vec<_> = report.comparison.iter().flat_map(comparison_blocks).collect();
    blocks.push(quote(&[header::totals(report), header::caveats_of(report), warnings].concat()));
    blocks.push(fenced(&text::excerpt(report, text::focus_and_operations)));
    blocks.extend(report.what_if.iter().map(|it| what_if(it, summary)));
    blocks.push(fenced(&text::excerpt(report, text::view)));
    blocks.extend(report.doubt.iter().map(fixes::doubt));
    if !report.fixes.is_empty() {
        blocks.push(format!("**{}**", fixes::title(report)));
        blocks.push(fix_table(&report.fixes, &figures::left(summary, report.what_if.as_ref())));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn what_if(what_if: &WhatIf, summary: &Summary) -> String {
    let (saved, speedup) = fixes::what_if_effect(what_if, summary);
    format!(
        "**{}**: {saved}{}. Below, shares are of {}.",
        prose(&fixes::what_if_title(what_if)),
        speedup.map(|speedup| format!(", {speedup}")).unwrap_or_default(),
        prose(&fixes::what_is_left(what_if, summary))
    )
}

fn fix_table(list: &[Fix], summary: &Summary) -> String {
    let row = |(index, fix): (usize, &Fix)| {
        let Figures { percent, interval, evidence, speedup, .. } = Figures::new(&fix.share, summary);
        let line = |line: &FixLine| format!("{} {}", fixes::marker(line.role), site(&line.site));
        let mut lines: Vec<_> = fix.lines.iter().map(line).collect();
        fixes::more_siblings(fix).into_iter().for_each(|(after, more)| lines.insert(after + 1, more));
        vec![
            (index + 1).to_string(),
            format!("**{percent}** {interval}"),
            prose(&evidence),
            speedup,
            fix.cumulative_speedup.map(times).unwrap_or_default(),
            lines.join("<br>"),
            prose(fix.beneath.as_deref().unwrap_or_default()),
        ]
    };
    let speedup = format!("If it went away{}", figures::gain(summary.gain).replacen(' ', ", ", 1));
    let titles = ["Fix", "Share", "Amount", &speedup, "With those above", "Lines", "The time goes into"];
    table(&titles, list.iter().enumerate().map(row))
}

fn comparison_blocks(comparison: &Comparison) -> Vec<String> {
    let mut blocks = vec![format!("**{}**", prose(&comparison::outcome(comparison)))];
    blocks.extend(comparison::prediction(comparison));
    let row = |change: &Change, label: String| {
        vec![
            verdict_word(change.verdict).to_owned(),
            prose(&quantity(change.before, comparison)),
            prose(&quantity(change.after, comparison)),
            label,
        ]
    };
    let parts = comparison.parts.iter().map(|part| row(part, code(&part.site.function)));
    let rows: Vec<_> =
        parts.chain(comparison.causes().map(|change| row(change, site(&change.site)))).collect();
    blocks
        .extend((!rows.is_empty()).then(|| table(&["Change", "Before", "After", "Where"], rows.into_iter())));
    blocks
}

pub fn history(history: &History) -> String {
    let rows = history
        .rounds
        .iter()
        .map(|round| comparison::round_cells(round).iter().map(|cell| prose(cell)).collect());
    format!("Rounds of {}\n\n{}\n", code(&history.name), table(&HISTORY_TITLES, rows))
}

fn table(titles: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head = [titles.join(" | "), vec!["---"; titles.len()].join(" | ")];
    let lines: Vec<_> =
        head.into_iter().chain(rows.map(|row| row.join(" | "))).map(|line| format!("| {line} |")).collect();
    lines.join("\n")
}

fn quote(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("> {}", prose(sentence))).collect::<Vec<_>>().join("\\\n")
}

fn site(site: &Site) -> String {
    let texts = [labels::place(site), labels::call(site), site.source.clone().unwrap_or_default()];
    texts.iter().filter(|text| !text.is_empty()).map(|text| code(text)).collect::<Vec<_>>().join(" ")
}

/// Text with its own layout, such as a tree.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_fence(text).max(2) + 1);
    if text.is_empty() { String::new() } else { format!("{fence}text\n{text}{fence}") }
}

/// The longest run of backticks.
fn longest_fence(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// A code span, in which nothing is markup, a link or a mention. Only a table's bar needs escaping.
fn code(text: &str) -> String {
    let longest_run = longest_fence(text);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    // A backslash of the text itself, before the bar, would undo the escape.
    let text = harmless(text).replace("\\|", "\\ |").replace('|', "\\|");
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A sentence that may hold words from a profile. Any word that could be markup becomes code.
fn prose(text: &str) -> String {
    let is_risky = |word: &str| {
        word.contains(|character| "\\`*_[]<>|&@#~$!".contains(character))
            || word.contains("://")
            || word.contains("www.")
    };
    harmless(text)
        .split(' ')
        .map(|word| if is_risky(word) { code(word) } else { word.to_owned() })
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_leave_their_cell_or_become_markup() {
        assert_eq!(code("List`1|<b>"), "`` List`1\\|<b> ``");
        assert_eq!(fenced("```\n"), "````text\n```\n````");
        assert_eq!(prose("in <img> @team\nok"), "in `<img>` `@team\u{fffd}ok`");
    }
}
