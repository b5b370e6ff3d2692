//! The three ways in which a table is written: separated values, Markdown and XML.

use super::columns::{Column, is_header};
use super::rows::{View, ViewReader};
use crate::read::input::text;
use crate::read::xml::{self, Element, Visitor};
use crate::read::{Fault, Input, Position};

/// A title, a date or a spreadsheet's `sep=;` may stand above the header.
const MOST_LINES_TO_HEADER: usize = 12;
/// Far more than all the columns of the widest view take.
const MOST_HEADER_BYTES: usize = 4096;

pub struct Header<'a> {
    titles: Vec<String>,
    /// `None` in Markdown.
    separator: Option<u8>,
    line: u64,
    /// The text after it.
    body: &'a str,
}

pub fn find_header(text: &str) -> Option<Header<'_>> {
    let mut body = text;
    for (line, number) in text.split_inclusive('\n').zip(1..).take(MOST_LINES_TO_HEADER) {
        body = &body[line.len()..];
        let lower =
            Some(line).filter(|line| line.len() < MOST_HEADER_BYTES).unwrap_or_default().to_lowercase();
        if !["lusive", "total cpu", "function name"].iter().any(|word| lower.contains(word)) {
            continue;
        }
        for separator in [None, Some(b'\t'), Some(b';'), Some(b','), Some(b'|')] {
            let titles = match separator {
                None => markdown_cells(line),
                Some(separator) => {
                    let record = csv_reader(line, separator).into_records().flatten().next();
                    record.iter().flatten().map(String::from).collect()
                }
            };
            if is_header(&titles) {
                return Some(Header { titles, separator, line: number, body });
            }
        }
    }
    None
}

pub fn read_text(input: &mut Input) -> Result<View, Fault> {
    let bytes = input.read_whole()?;
    let text = text(&bytes);
    let header = find_header(&text).ok_or_else(|| Fault::new("the table has no header"))?;
    let view = ViewReader::new(&header.titles, input.event);
    let mut view = view.map_err(|fault| fault.at(Position::Line(header.line)))?;
    let mut add = |cells: &[&str], line: u64| {
        let line = header.line + line;
        add_row(&mut view, &header.titles, cells, line).map_err(|fault| fault.at(Position::Line(line)))
    };
    match header.separator {
        None => {
            for (line, number) in header.body.lines().zip(1..) {
                add(&Vec::from_iter(markdown_cells(line).iter().map(String::as_str)), number)?;
            }
        }
        Some(separator) => {
            let (mut reader, mut record) = (csv_reader(header.body, separator), csv::StringRecord::new());
            while reader.read_record(&mut record).map_err(Fault::new)? {
                let end = reader.position();
                let has_ending = header.body.as_bytes()[..end.byte() as usize].ends_with(b"\n");
                add(&Vec::from_iter(&record), end.line() - u64::from(has_ending))?;
            }
        }
    }
    view.finish()
}

fn add_row(view: &mut ViewReader, titles: &[String], cells: &[&str], line: u64) -> Result<(), Fault> {
    let is_rule = |cell: &&str| cell.chars().all(|c| matches!(c, '-' | ':') || c.is_whitespace());
    let is_fence = matches!(cells, [only] if only.starts_with("```"));
    if cells.iter().all(is_rule) || is_fence || cells.iter().eq(titles) {
        return Ok(());
    }
    // Lines end with a separator, which spreadsheets drop or repeat.
    let width = titles.iter().rposition(|title| !title.trim().is_empty()).map_or(0, |last| last + 1);
    if cells.len() < view.width() || !cells.iter().skip(width).all(is_rule) {
        let problem = format!("the row has {} cells, but the header has {width}", cells.len());
        return Err(Fault::new(problem).next_step(
            "Export it again whole. Names and numbers that hold the separator must stand in quotes.",
        ));
    }
    view.add(|place| cells[place], Some(line))
}

fn csv_reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    // With any line ending allowed, the reader would count a CRLF's line only in the next record.
    let ending = csv::Terminator::Any(b'\n');
    let mut options = csv::ReaderBuilder::new();
    options.has_headers(false).flexible(true).delimiter(separator).terminator(ending);
    options.from_reader(text.as_bytes())
}

/// The cells of a row, or none for a line of prose. The bars that give a name's depth stay in its
/// cell even where an editor has dropped their backslashes.
fn markdown_cells(line: &str) -> Vec<String> {
    let Some(row) = line.trim().strip_prefix('|') else { return Vec::new() };
    let (mut cells, mut cell) = (Vec::new(), String::new());
    let (mut characters, mut in_depth) = (row.chars(), true);
    while let Some(character) = characters.next() {
        in_depth &= matches!(character, '|' | '\\');
        match character {
            '\\' => cell.extend(characters.next()),
            '|' if !in_depth => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(character),
        }
    }
    cells.extend(Some(cell).filter(|cell| !cell.is_empty()));
    cells
}

pub fn read_xml(input: &mut Input) -> Result<View, Fault> {
    let event = input.event;
    let chosen = xml::visit(input, XmlTables { event, chosen: None })?.chosen;
    chosen.ok_or_else(|| Fault::new("this Visual Studio report lists no functions"))?.view.finish()
}

/// Each row is an element, named after its view, with an attribute for each column.
struct XmlTables<'a> {
    event: Option<&'a str>,
    /// The call tree, else the first view. Views are never added up.
    chosen: Option<XmlTable>,
}

struct XmlTable {
    element: String,
    titles: Vec<String>,
    view: ViewReader,
}

impl Visitor for XmlTables<'_> {
    fn start(&mut self, element: &Element) -> Result<(), Fault> {
        if element.get("FunctionName").is_none() {
            return Ok(());
        }
        let is_outdone = |table: &XmlTable| !table.view.has(Column::Level) && element.get("Level").is_some();
        if self.chosen.as_ref().is_none_or(is_outdone) {
            let mut titles: Vec<_> = element.attributes().map(|(key, _)| key.to_owned()).collect();
            // The first row is a process, which may lack these.
            titles.extend(["ModuleName", "SourceFile", "LineNumber"].map(String::from));
            let view = ViewReader::new(&titles, self.event)?;
            self.chosen = Some(XmlTable { element: element.name.to_owned(), titles, view });
        }
        let Some(table) = self.chosen.as_mut().filter(|table| table.element == element.name) else {
            return Ok(());
        };
        let cell = |title: &String| xml::unescape(element.get(title).unwrap_or_default());
        let cells: Vec<_> = table.titles.iter().take(table.view.width()).map(cell).collect();
        table.view.add(|place| &cells[place], None)
    }
}
