//! The fix list, a comparison or a history as Markdown, for a pull request.

use super::comparison::{self, HISTORY_TITLES, quantity, verdict_word};
use super::figures::{self, evidence, interval, percent, speedup_of};
use super::labels::{self, harmless};
use super::{fixes, header, text};
use crate::analysis::compare::{Change, Comparison, History};
use crate::analysis::{Report, Site, Summary};

pub fn report(report: &Report) -> String {
    let summary = &report.summary;
    let mut blocks = match &report.comparison {
        Some(comparison) => comparison_blocks(comparison, summary),
        None => vec![prose(&header::total(summary)), quote(&header::caveats(summary))],
    };
    if let Some(what_if) = &report.what_if {
        blocks.push(format!(
            "**{}**: {}",
            prose(&fixes::what_if_title(what_if)),
            speedup_of(&what_if.share, summary)
        ));
    }
    if let Some(focus) = &report.focus {
        blocks.push(format!(
            "Inside {}: {} {}",
            site(&focus.matches[0].site),
            percent(focus.share.fraction),
            interval(&focus.share)
        ));
    }
    blocks.extend(report.doubt.iter().map(text::doubt));
    if !report.fixes.is_empty() {
        blocks.extend(report.comparison.as_ref().map(|_| "**Next fixes**".to_owned()));
        blocks.push(fix_table(report));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn fix_table(report: &Report) -> String {
    let summary = &report.summary;
    let total = report.what_if.as_ref().map_or(summary.total, |what_if| what_if.total);
    let rows = report.fixes.iter().enumerate().map(|(index, fix)| {
        let lines: Vec<_> = fix
            .lines
            .iter()
            .map(|line| format!("{} {}", fixes::marker(line.role), site(&line.site)))
            .collect();
        vec![
            (index + 1).to_string(),
            format!("**{}** {}", percent(fix.share.fraction), interval(&fix.share)),
            prose(&evidence(&fix.share, total, &summary.unit)),
            speedup_of(&fix.share, summary),
            fix.cumulative_speedup.map(|together| figures::ratio(together) + "×").unwrap_or_default(),
            lines.join("<br>"),
            prose(fix.beneath.as_deref().unwrap_or_default()),
        ]
    });
    let speedup = format!("If it went away{}", figures::gain(summary.gain).replacen(' ', ", ", 1));
    table(&["Fix", "Share", "Amount", &speedup, "With those above", "Lines", "The time goes into"], rows)
}

fn comparison_blocks(comparison: &Comparison, after: &Summary) -> Vec<String> {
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
    let totals = [
        format!("Before: {}", header::total(&comparison.baseline)),
        format!("After: {}", header::total(after)),
    ];
    blocks.push(quote(&[&totals[..], &comparison::caveats(comparison, after)].concat()));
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

/// A code span, in which nothing is markup, a link or a mention. Only a table's bar needs escaping.
fn code(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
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
        assert_eq!(prose("in <img> @team\nok"), "in `<img>` `@team\u{fffd}ok`");
    }
}
