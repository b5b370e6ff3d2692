//! What the XML readers share: a document as a stream of elements, parsed on all cores.
//!
//! The input is cut before start tags, so an element that holds only text is never split. Workers
//! parse their chunks side by side, and a [`Visitor`] then gets the elements in the document's order.

use super::chunks::{ChunkFault, Scanner, read_chunks};
use super::{Fault, Head, Input, Position, excerpt};
use memchr::{memchr, memmem, memrchr_iter};
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::events::Event;
use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

/// No profile nests its elements deeper than a few levels.
const MOST_OPEN_ELEMENTS: usize = 1000;

/// What a reader does with the elements of a document. A fault is placed at the element's line.
pub trait Visitor: Send {
    fn start(&mut self, element: &Element) -> Result<(), Fault>;

    fn end(&mut self, _name: &str) -> Result<(), Fault> {
        Ok(())
    }
}

/// A start tag, and the text that follows it. Values and text are still escaped: see [`unescape`].
pub struct Element<'a> {
    pub name: &'a str,
    pub text: &'a str,
    chunk: &'a str,
    attributes: &'a [(Span, Span)],
}

impl<'a> Element<'a> {
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let chunk = self.chunk;
        self.attributes.iter().map(move |(key, value)| (&chunk[key.clone()], &chunk[value.clone()]))
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let chunk = self.chunk.as_bytes();
        let (_, value) = self.attributes.iter().find(|(found, _)| &chunk[found.clone()] == key.as_bytes())?;
        Some(&self.chunk[value.clone()])
    }

    pub fn require(&self, key: &str) -> Result<&'a str, Fault> {
        self.get(key).ok_or_else(|| Fault::new(format!("<{}> has no {key} attribute", self.name)))
    }
}

/// Gives `visitor` every element, and checks that the document is whole.
pub fn visit<V: Visitor>(input: &mut Input, visitor: V) -> Result<V, Fault> {
    let walk = Walk { visitor, open_names: String::new(), open_starts: Vec::new(), bytes: 0 };
    let walk = read_chunks::<TagScanner<V>>(input, walk)?;
    match walk.innermost() {
        None => Ok(walk.visitor),
        Some(name) => Err(cut_short(&format!("before </{name}>")).at(Position::Byte(walk.bytes))),
    }
}

/// The name of the outermost element, if the input is XML.
pub fn root<'a>(head: &Head<'a>) -> Option<&'a str> {
    let text = Some(head.text.trim_start()).filter(|text| text.starts_with('<'))?;
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return text.get(span(text, tag.name().0)),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// Text with its entities replaced. Text with a stray `&` was not escaped, and stays as it is.
pub fn unescape(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(Cow::Borrowed(text))
}

fn cut_short(place: &str) -> Fault {
    Fault::new(format!("the XML is cut short: it ends {place}"))
        .next_step("Copy or export it again, and check that the disk is not full.")
}

type Span = Range<usize>;

/// Where `part`, a slice of `whole`, lies in it.
fn span(whole: &str, part: &str) -> Span {
    let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    if start <= whole.len() { start..start + part.len() } else { 0..0 }
}

/// The visitor, and the elements that are open between chunks.
struct Walk<V> {
    visitor: V,
    open_names: String,
    open_starts: Vec<usize>,
    bytes: u64,
}

impl<V: Visitor> Walk<V> {
    fn innermost(&self) -> Option<&str> {
        self.open_starts.last().map(|&start| &self.open_names[start..])
    }

    fn open(&mut self, name: &str) -> Result<(), Fault> {
        if self.open_starts.len() == MOST_OPEN_ELEMENTS {
            return Err(Fault::new(format!("elements nest more than {MOST_OPEN_ELEMENTS} deep")));
        }
        self.open_starts.push(self.open_names.len());
        self.open_names.push_str(name);
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), Fault> {
        if self.innermost() != Some(name) {
            let open = self.innermost().map_or("none".into(), excerpt);
            return Err(Fault::new(format!("the element {} ends while {open} is open", excerpt(name))));
        }
        self.open_names.truncate(self.open_starts.pop().unwrap_or(0));
        self.visitor.end(name)
    }
}

enum Kind {
    Start,
    Empty,
    End,
}

struct Tag {
    kind: Kind,
    name: Span,
    text: Span,
    /// Its rows in the scanner's `attributes`.
    attributes: Range<usize>,
}

struct TagScanner<V> {
    /// The chunk as text.
    chunk: String,
    tags: Vec<Tag>,
    attributes: Vec<(Span, Span)>,
    visitor: PhantomData<V>,
}

impl<V> Default for TagScanner<V> {
    fn default() -> Self {
        TagScanner { chunk: String::new(), tags: Vec::new(), attributes: Vec::new(), visitor: PhantomData }
    }
}

impl<V: Visitor> Scanner for TagScanner<V> {
    type Result = Walk<V>;

    fn whole_records(bytes: &[u8]) -> usize {
        last_start_tag(bytes)
    }

    fn scan(&mut self, bytes: &[u8]) -> Result<(), ChunkFault> {
        let TagScanner { chunk, tags, attributes, .. } = self;
        decode(bytes, chunk);
        tags.clear();
        attributes.clear();
        let mut reader = quick_xml::Reader::from_str(chunk);
        // Tags pair up across chunks, so `Walk` checks them.
        reader.config_mut().check_end_names = false;
        reader.config_mut().allow_unmatched_ends = true;
        reader.config_mut().allow_dangling_amp = true;
        loop {
            let offset = reader.buffer_position() as usize;
            let (kind, tag) = match reader.read_event().map_err(|error| (offset, malformed(error)))? {
                Event::Start(tag) => (Kind::Start, tag),
                Event::Empty(tag) => (Kind::Empty, tag),
                Event::End(tag) => {
                    let name = span(chunk, tag.name().0);
                    tags.push(Tag { kind: Kind::End, name, text: 0..0, attributes: 0..0 });
                    continue;
                }
                Event::Eof => return Ok(()),
                _ => continue,
            };
            let first = attributes.len();
            split_attributes(chunk, tag.attributes_raw(), attributes).map_err(|fault| (offset, fault))?;
            let after = reader.buffer_position() as usize;
            let length = match kind {
                Kind::Start => memchr(b'<', &chunk.as_bytes()[after..]).unwrap_or(0),
                _ => 0,
            };
            let (name, text) = (span(chunk, tag.name().0), after..after + length);
            tags.push(Tag { kind, name, text, attributes: first..attributes.len() });
        }
    }

    fn commit(&mut self, _: &[u8], walk: &mut Walk<V>) -> Result<(), ChunkFault> {
        let chunk = self.chunk.as_str();
        for tag in &self.tags {
            let name = &chunk[tag.name.clone()];
            let element = || Element {
                name,
                text: chunk.get(tag.text.clone()).unwrap_or_default(),
                chunk,
                attributes: &self.attributes[tag.attributes.clone()],
            };
            let outcome = match tag.kind {
                Kind::Start => walk.open(name).and_then(|()| walk.visitor.start(&element())),
                Kind::Empty => walk.visitor.start(&element()).and_then(|()| walk.visitor.end(name)),
                Kind::End => walk.close(name),
            };
            outcome.map_err(|fault| (tag.name.start, fault))?;
        }
        walk.bytes += chunk.len() as u64;
        Ok(())
    }
}

/// Puts `?` for each byte that is not UTF-8, which keeps offsets as they are.
fn decode(bytes: &[u8], text: &mut String) {
    text.clear();
    match super::input::text(bytes) {
        Cow::Borrowed(valid) => text.push_str(valid),
        Cow::Owned(_) => bytes.utf8_chunks().for_each(|part| {
            text.push_str(part.valid());
            text.extend(part.invalid().iter().map(|_| '?'));
        }),
    }
}

fn malformed(error: Error) -> Fault {
    match error {
        Error::Syntax(SyntaxError::InvalidBangMarkup) => Fault::new("`<!` starts no comment"),
        Error::Syntax(_) => cut_short("inside the tag that starts here"),
        _ => Fault::new(format!("the XML is malformed: {error}")),
    }
}

/// quick-xml's own iterator looks at one byte at a time, and call stacks make values of kilobytes.
fn split_attributes(chunk: &str, mut rest: &str, found: &mut Vec<(Span, Span)>) -> Result<(), Fault> {
    while let Some(equals) = rest.bytes().position(|byte| byte == b'=') {
        let quoted = rest[equals + 1..].trim_ascii_start();
        let length = match quoted.as_bytes() {
            [quote @ (b'"' | b'\''), value @ ..] => memchr(*quote, value),
            _ => None,
        };
        let key = rest[..equals].trim_ascii();
        let length =
            length.ok_or_else(|| Fault::new(format!("the value of {} is not quoted", excerpt(key))))?;
        found.push((span(chunk, key), span(chunk, &quoted[1..=length])));
        rest = &quoted[length + 2..];
    }
    Ok(())
}

/// The offset of the last start tag, or 0. Comments and the like may hold a `<` that starts none.
fn last_start_tag(bytes: &[u8]) -> usize {
    let last_in = |range: Range<usize>| {
        let starts_name = |at: &usize| bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic);
        memrchr_iter(b'<', &bytes[range.clone()]).map(|at| range.start + at).find(starts_name)
    };
    let (mut last, mut from) = (0, 0);
    let finder = memmem::Finder::new("<!");
    while let Some(start) = finder.find(&bytes[from..]).map(|at| from + at) {
        last = last_in(from..start).unwrap_or(last);
        let closer: &[u8] = match bytes.get(start + 2) {
            Some(b'-') => b"-->",
            Some(b'[') => b"]]>",
            _ => b">",
        };
        let Some(length) = memmem::find(&bytes[start..], closer) else { return last };
        from = start + length;
    }
    last_in(from..bytes.len()).unwrap_or(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Visitor for Vec<String> {
        fn start(&mut self, element: &Element) -> Result<(), Fault> {
            let attributes = element.attributes().map(|(key, value)| format!(" {key}={}", unescape(value)));
            self.push(format!(
                "{}{}:{}",
                element.name,
                String::from_iter(attributes),
                unescape(element.text)
            ));
            Ok(())
        }
    }

    fn elements(document: &[u8]) -> Result<Vec<String>, Fault> {
        visit(&mut Input::open(Box::new(document), None, None)?, Vec::new())
    }

    #[test]
    fn attributes_and_text_are_found_however_they_are_spelled() {
        let found =
            elements(b"<?xml version='1.0'?><a x = 'say \"b>\"'\n y=\"\"><b>1 &lt; 2</b><c z='\xe9&'/></a>");
        assert_eq!(found.unwrap(), ["a x=say \"b>\" y=:", "b:1 < 2", "c z=?&:"]);
    }

    #[test]
    fn one_long_line_with_tags_inside_comments_is_cut_in_the_right_places() {
        let row = |i: usize| format!("<r>{i}</r><!-- {} --><![CDATA[<no>]]>", "<no a='".repeat(i % 50));
        let document = format!("<all>{}</all>", String::from_iter((0..20_000).map(row)));
        let expected: Vec<_> = (0..20_000).map(|i| format!("r:{i}")).collect();
        assert_eq!(elements(document.as_bytes()).unwrap()[1..], expected);
    }

    #[test]
    fn a_document_cut_anywhere_is_refused() {
        let document = b"<a>\n<!-- note --><b x=\"1\">text</b>\n<c/></a>";
        for length in 1..document.len() {
            let fault = elements(&document[..length]).unwrap_err();
            assert!(fault.position.is_some(), "{length}: {fault:?}");
        }
    }

    #[test]
    fn a_wrong_end_tag_is_placed_at_its_line() {
        let fault = elements(b"<a>\n<b>\n</a>").unwrap_err();
        assert_eq!(fault.position, Some(Position::Line(3)));
        assert_eq!(fault.problem, "the element \"a\" ends while \"b\" is open");
    }
}
