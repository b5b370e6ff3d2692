//! The source around the selected line, with each sampled line's fraction in the margin.

use super::browser::Browser;
use super::draw::put;
use super::sheet::*;
use crate::analysis::Subject;
use crate::analysis::margin::{MarginLine, margin};
use crate::render::figures::percent;
use crate::render::labels::{self, fitted};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

const TAB: &str = "    ";

/// The part of the window that the source deserves on this screen, in percent.
pub fn room(browser: &Browser) -> Option<u16> {
    let sheet = &browser.visit.sheet;
    let mut sites = (0..sheet.rows.len()).filter_map(|row| sheet.entry(row)?.sites.first()).peekable();
    let has_lines = sites.peek().is_some() && browser.study.summary.has_lines;
    let mut own_files = sites.filter(|site| site.own).filter_map(|site| site.file.as_ref());
    if own_files.any(|file| browser.sources.file(file).is_some()) {
        Some(46)
    } else {
        has_lines.then_some(32)
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, browser: &mut Browser) {
    let Some((file, line)) = browser.visit.site().and_then(|site| browser.study.file_and_line(site)) else {
        return put(buffer, area, [vec![phrase(" The profile names no file for this.", FAINT)]]);
    };
    let (sampled, source) = (margin(&browser.study.counts, &file), browser.sources.file(&file));
    let is_found = source.is_some();
    let source = source.filter(|source| source.is_as_sampled(line));
    let note = match browser.visit.site() {
        _ if source.is_some() => "",
        _ if is_found => "  has changed",
        Some(site) if site.own => "  not found",
        _ => "  sampled lines only",
    };
    let name = fitted(labels::short_path(&file), usize::from(area.width).saturating_sub(1), true);
    let mut lines = vec![vec![phrase(format!(" {name}"), PLACE), phrase(note, FAINT)]];

    // Without the file, the lines that were sampled are all that is known of it.
    let (count, selected) = match &source {
        Some(source) => (source.lines.len(), line as usize - 1),
        None => (sampled.len(), sampled.partition_point(|other| other.line < line)),
    };
    let height = usize::from(area.height).saturating_sub(1);
    let last_top = count.saturating_sub(height);
    let usual_top = selected.saturating_sub(height / 2).min(last_top);
    let top = usual_top.saturating_add_signed(browser.visit.source_shift).min(last_top);
    browser.visit.source_shift = top as isize - usual_top as isize;

    let numbered = |index: usize| match &source {
        Some(source) => (index as u32 + 1, source.lines[index].replace('\t', TAB)),
        None => (sampled[index].line, stand_in(browser, &file, sampled[index])),
    };
    let shown: Vec<_> = (top..count.min(top + height)).map(numbered).collect();
    let indent = |text: &str| text.find(|character| character != ' ');
    let shared_indent = shown.iter().filter_map(|(_, text)| indent(text)).min().unwrap_or(0);
    let digits = shown.last().map_or(0, |(number, _)| number.to_string().len());
    for (number, text) in &shown {
        let figure = sampled
            .binary_search_by_key(number, |other| other.line)
            .map(|index| percent(sampled[index].fraction));
        let (marker, style) = if *number == line { ('▸', STRONG.patch(PLACE)) } else { (' ', PLAIN) };
        lines.push(vec![
            phrase(format!("{:>6} ", figure.unwrap_or_default()), CAUTION),
            phrase(format!("{number:digits$}"), FAINT),
            phrase(format!("{marker} {}", text.get(shared_indent..).unwrap_or_default()), style),
        ]);
    }
    put(buffer, area, lines);
}

/// The text that a recording kept of a line, or else the call that it makes.
fn stand_in(browser: &Browser, file: &str, line: MarginLine) -> String {
    let kept = browser.sources.line(file, line.line);
    kept.unwrap_or_else(|| labels::call(&browser.study.counts.describe(Subject::Site(line.site))))
}
