//! The window: a title and the total on top, the sheet with the source beside it, the keys below.

use super::browser::Browser;
use super::columns::{Columns, cut, wrap};
use super::screens::Screen;
use super::sheet::*;
use super::source_pane;
use crate::render::figures::{counted, gain};
use crate::render::words::header;
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Widget};

/// From this width on the source is beside the sheet. In a narrower window it is below.
const SOURCE_BESIDE: u16 = 110;
/// In a lower space than this, the sheet has it all.
const SOURCE_BELOW: u16 = 18;
/// In a lower window than this, the sheet has all but the last line.
const FRAMED: u16 = 10;
/// The lines kept in sight around the cursor.
const CONTEXT: usize = 3;
/// The column of marks.
const GUTTER: usize = 2;
const SELECTED: Style = Style::new().reversed().not_dim().fg(Color::Reset);

pub fn draw(frame: &mut Frame, browser: &mut Browser, has_colour: bool) {
    browser.refresh();
    let (area, buffer) = (frame.area(), frame.buffer_mut());
    let framed = u16::from(area.height >= FRAMED);
    let heights =
        [2 * framed, framed, framed * u16::from(!browser.marks.marks.is_empty()), u16::from(area.height > 1)];
    let [top, body, detail, marks, keys] = area.layout(&Layout::vertical([
        Length(heights[0]),
        Fill(1),
        Length(heights[1]),
        Length(heights[2]),
        Length(heights[3]),
    ]));
    put(buffer, top, [title(browser), vec![phrase(header::total(&browser.study.summary), FAINT)]]);
    draw_body(
        buffer,
        body,
        browser,
        if framed == 1 { Borders::TOP | Borders::BOTTOM } else { Borders::NONE },
    );
    put(buffer, detail, browser.visit.entry().map(|entry| entry.detail.clone()));
    put(buffer, marks, [marks_line(browser)]);
    put(buffer, keys, [keys_line(browser, keys.width.into())]);
    if !has_colour {
        // Left to itself, crossterm turns each colour into a reset, which loses bold and reverse too.
        buffer.set_style(area, Style::new().fg(Color::Reset));
    }
}

/// Writes lines into an area, as many and as much of each as fit.
pub fn put(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Vec<Phrase>>) {
    for (row, phrases) in area.rows().zip(lines) {
        Line::from(cut(phrases, area.width.into())).render(row, buffer);
    }
}

/// Draws faint rules at some edges of an area, and gives what is inside them.
fn rule(buffer: &mut Buffer, area: Rect, edges: Borders) -> Rect {
    let block = Block::new().borders(edges).border_style(FAINT);
    let inside = block.inner(area);
    block.render(area, buffer);
    inside
}

fn draw_body(buffer: &mut Buffer, area: Rect, browser: &mut Browser, edges: Borders) {
    let area = rule(buffer, area, edges);
    let split = source_pane::room(browser).and_then(|room| {
        let parts = [Fill(1), Percentage(room)];
        match area {
            Rect { width: SOURCE_BESIDE.., .. } => {
                Some((Layout::horizontal(parts).spacing(1), Borders::LEFT))
            }
            Rect { height: SOURCE_BELOW.., .. } => Some((Layout::vertical(parts), Borders::TOP)),
            _ => None,
        }
    });
    let Some((layout, edge)) = split else { return draw_sheet(buffer, area, browser) };
    let [sheet, source] = area.layout(&layout);
    draw_sheet(buffer, sheet, browser);
    let source = rule(buffer, source, edge);
    source_pane::draw(buffer, source, browser);
}

fn draw_sheet(buffer: &mut Buffer, area: Rect, browser: &mut Browser) {
    let Browser { visit, marks, study, .. } = browser;
    let (width, height) = (usize::from(area.width).saturating_sub(GUTTER), usize::from(area.height));
    let columns = Columns::new((0..visit.sheet.rows.len()).filter_map(|row| visit.sheet.entry(row)), width);
    // Each line's row, with its phrases if it is text. Entries are laid out only if they are in sight.
    let mut lines = Vec::new();
    for (index, row) in visit.sheet.rows.iter().enumerate() {
        match row {
            Row::Text(phrases, indent) => {
                lines.extend(wrap(phrases, *indent, width).into_iter().map(|line| (index, line)))
            }
            Row::Entry(_) => lines.push((index, Vec::new())),
        }
    }
    let cursor = lines.partition_point(|&(row, _)| row < visit.cursor);
    let is_first = visit.sheet.step(0, 0) == visit.cursor;
    visit.top = scrolled(if is_first { 0 } else { visit.top }, cursor, lines.len(), height);

    for (line_area, (row, mut phrases)) in area.rows().zip(lines.into_iter().skip(visit.top)) {
        let entry = visit.sheet.entry(row);
        let is_marked = entry.is_some_and(|entry| {
            entry.choice.as_ref().is_some_and(|choice| choice.is_chosen)
                || entry.sites.first().is_some_and(|site| marks.has(study, site))
        });
        phrases.extend(entry.into_iter().flat_map(|entry| columns.lay_out(entry)));
        phrases.insert(0, phrase(if is_marked { "● " } else { "  " }, GAIN));
        Line::from(phrases).render(line_area, buffer);
        if entry.is_some() && row == visit.cursor {
            buffer.set_style(line_area, SELECTED);
        }
    }
}

/// The first line to show, moved as little as keeps the cursor and its context in sight.
fn scrolled(top: usize, cursor: usize, lines: usize, height: usize) -> usize {
    let context = CONTEXT.min(height.saturating_sub(1) / 2);
    let top = top.min(cursor.saturating_sub(context)).max((cursor + context + 1).saturating_sub(height));
    top.min(lines.saturating_sub(height))
}

fn title(browser: &Browser) -> Vec<Phrase> {
    let scope = &browser.study.query.scope;
    let choices = [
        scope.all_code.then(|| "all code".to_owned()),
        scope.all_threads.then(|| "idle threads too".to_owned()),
        (!scope.threads.is_empty()).then(|| format!("thread {}", scope.threads.join(", "))),
        browser.study.query.filter.as_ref().map(|filter| format!("filter {filter}")),
    ];
    let choices = choices.into_iter().flatten().map(|choice| phrase(format!("  [{choice}]"), CAUTION));
    std::iter::once(phrase(browser.visit.sheet.title.trim_end(), STRONG)).chain(choices).collect()
}

fn marks_line(browser: &Browser) -> Vec<Phrase> {
    let summary = &browser.study.summary;
    let mut phrases =
        vec![phrase(format!("● {}: ", counted(browser.marks.marks.len() as u64, "mark")), GAIN)];
    match &browser.marks.saved {
        Some(saved) => phrases.extend(share_phrases(&saved.share, summary, gain(summary.gain))),
        None => phrases.push(phrase("in none of these samples   ", PLAIN)),
    }
    if browser.visit.screen != Screen::WhatIf {
        phrases.extend(hint(&("w", "what would remain")));
    }
    phrases
}

fn keys_line(browser: &Browser, width: usize) -> Vec<Phrase> {
    match (&browser.message, &browser.visit.screen) {
        (Some(message), _) => vec![phrase(message, CAUTION)],
        (None, Screen::Table(table)) if browser.is_typing => {
            let prompt = [phrase(format!("/{}", table.search), STRONG), phrase("▏  ", PLAIN)];
            [prompt, hint(&("Enter", "done")), hint(&("Esc", "clear"))].concat()
        }
        (None, screen) => {
            // Help and the way out are the last hints to go in a narrow window.
            let mut hints: Vec<_> = screen.hints().iter().map(hint).collect();
            let always = [hint(&("?", "keys")), hint(&("q", "quit"))].concat();
            let is_too_wide = |hints: &[[Phrase; 2]]| {
                hints.iter().flatten().chain(&always).map(Phrase::width).sum::<usize>() > width
            };
            while is_too_wide(&hints) && hints.pop().is_some() {}
            [hints.concat(), always].concat()
        }
    }
}

fn hint(&(key, meaning): &(&str, &str)) -> [Phrase; 2] {
    [phrase(key, PLACE), phrase(format!(" {meaning}  "), FAINT)]
}
