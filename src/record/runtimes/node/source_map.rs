//! Source maps: from a place in generated JavaScript to the line that it was made from.
//!
//! ```text
//! //# sourceMappingURL=app.js.map
//! {"version": 3, "sources": ["../src/app.ts"], "mappings": "AAAA,IAAM;AACN"}
//! ```

use crate::read::json::url_as_path;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::{Component, Path, PathBuf};

/// Counted from zero.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Point {
    pub line: u32,
    pub column: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    mappings: String,
    /// An index map has these instead.
    sections: Vec<Section>,
}

#[derive(Deserialize)]
struct Section {
    offset: Point,
    map: Document,
}

#[derive(Default)]
pub struct SourceMap {
    files: Vec<String>,
    /// Where each stretch of generated code starts, with the index of its file and its line. Sorted.
    segments: Vec<(Point, Option<(u32, u32)>)>,
}

impl SourceMap {
    /// The map that a script names in its last lines, if it does and the map is not on a server.
    pub fn of(
        last_lines: &str,
        script: &Path,
        read: impl Fn(&Path) -> Result<Vec<u8>>,
    ) -> Result<Option<SourceMap>> {
        let mut urls =
            last_lines.lines().rev().filter_map(|line| line.trim().strip_prefix("//# sourceMappingURL="));
        let Some(url) = urls.next().filter(|url| !url.starts_with("http:") && !url.starts_with("https:"))
        else {
            return Ok(None);
        };
        let (json, path) = match url.strip_prefix("data:").and_then(|data| data.split_once(',')) {
            Some((kind, data)) if kind.ends_with(";base64") => (from_base64(data), script.to_owned()),
            Some((_, data)) => (unescaped(data).into_bytes(), script.to_owned()),
            None => {
                let path = resolve(url, script);
                (read(&path).with_context(|| path.display().to_string())?, path)
            }
        };
        let mut map = SourceMap::default();
        let document = serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json))?;
        map.add(&document, Point::default(), &path).context("its mappings are damaged")?;
        map.segments.sort_by_key(|&(point, _)| point);
        Ok(Some(map))
    }

    /// The file, and the line counted from one.
    pub fn original(&self, point: Point) -> Option<(&str, u32)> {
        let after = self.segments.partition_point(|&(start, _)| start <= point);
        let mut near = after.checked_sub(1).into_iter().chain([after]).filter_map(|at| self.segments.get(at));
        let (file, line) = near.find(|(start, _)| start.line == point.line)?.1?;
        Some((self.files.get(file as usize)?, line.saturating_add(1)))
    }

    /// The JSON parser bounds the depth of sections.
    fn add(&mut self, document: &Document, origin: Point, path: &Path) -> Option<()> {
        let root = document.source_root.as_deref().filter(|root| !root.is_empty());
        let root = root.map_or(String::new(), |root| format!("{}/", root.trim_end_matches('/')));
        let (mut file, mut line) = (self.files.len() as u32, 0_u32);
        for source in &document.sources {
            let url = format!("{root}{}", source.as_deref().unwrap_or_default());
            self.files.push(resolve(&url, path).to_string_lossy().into_owned());
        }
        for (index, segments) in document.mappings.split(';').enumerate() {
            let column = if index == 0 { origin.column } else { 0 };
            let mut point = Point { line: origin.line.checked_add(index as u32)?, column };
            for segment in segments.split(',').filter(|segment| !segment.is_empty()) {
                let steps = steps(segment)?;
                point.column = point.column.checked_add_signed(*steps.first()?)?;
                if let [_, file_step, line_step, ..] = steps[..] {
                    (file, line) = (file.checked_add_signed(file_step)?, line.checked_add_signed(line_step)?);
                }
                self.segments.push((point, (steps.len() > 2).then_some((file, line))));
            }
        }
        document.sections.iter().try_for_each(|section| self.add(&section.map, section.offset, path))
    }
}

/// The path of a URL in a file. A bundler's `webpack://app/./src/a.js` is relative to the project.
fn resolve(url: &str, file: &Path) -> PathBuf {
    let joined = match url.split_once("://") {
        Some(("file", _)) => url_as_path(url).into(),
        Some((_, rest)) => return rest.split_once("/./").map_or(rest, |(_, path)| path).into(),
        None => file.with_file_name("").join(unescaped(url)),
    };
    let mut path = PathBuf::new();
    for part in joined.components() {
        if part != Component::ParentDir || !path.pop() {
            path.push(part);
        }
    }
    path
}

fn unescaped(text: &str) -> String {
    url_as_path(&format!("file://{text}"))
}

fn digit(character: u8) -> Option<u32> {
    let value = match character {
        b'A'..=b'Z' => character - b'A',
        b'a'..=b'z' => character - b'a' + 26,
        b'0'..=b'9' => character - b'0' + 52,
        b'+' => 62,
        b'/' => 63,
        _ => return None,
    };
    Some(value.into())
}

fn from_base64(text: &str) -> Vec<u8> {
    let (mut bytes, mut held, mut bits) = (Vec::new(), 0_u32, 0);
    for digit in text.bytes().filter_map(digit) {
        (held, bits) = (held << 6 | digit, bits + 6);
        if bits >= 8 {
            bits -= 8;
            bytes.push((held >> bits) as u8);
        }
    }
    bytes
}

/// Numbers of five bits a digit, the lowest first, with the sign in the lowest bit.
fn steps(segment: &str) -> Option<Vec<i32>> {
    let (mut steps, mut value, mut shift) = (Vec::with_capacity(5), 0, 0);
    for character in segment.bytes() {
        let digit = digit(character)?;
        value |= (digit & 31).checked_shl(shift)?;
        shift += 5;
        if digit & 32 == 0 {
            steps.push((value >> 1) as i32 * if value & 1 == 0 { 1 } else { -1 });
            (value, shift) = (0, 0);
        }
    }
    Some(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(url: &str, json: &str) -> Result<Option<SourceMap>> {
        let read = |path: &Path| match path == Path::new("/app/dist/app.map") {
            true => Ok(json.into()),
            false => Err(anyhow::anyhow!("not found")),
        };
        SourceMap::of(&format!("f();\r\n//# sourceMappingURL={url}\r\n"), Path::new("/app/dist/a.js"), read)
    }

    fn at(map: &SourceMap, line: u32, column: u32) -> Option<(&str, u32)> {
        map.original(Point { line, column })
    }

    #[test]
    fn columns_of_one_line_lead_to_different_files_and_lines() {
        let json =
            r#"{"sources": ["../src/a.ts", "webpack://app/./b.ts"], "mappings": "EAAA,UCgBA,E;;ADDA"}"#;
        let map = map("app.map", json).unwrap().unwrap();
        assert_eq!([at(&map, 0, 0), at(&map, 0, 11)], [Some(("/app/src/a.ts", 1)); 2]);
        assert_eq!(at(&map, 0, 12), Some(("b.ts", 17)));
        assert_eq!([at(&map, 0, 14), at(&map, 1, 0)], [None; 2]);
        assert_eq!(at(&map, 2, 5), Some(("/app/src/a.ts", 16)));
    }

    #[test]
    fn inline_maps_and_index_maps_are_read() {
        // {"sources":["a.ts"],"mappings":"AAEA"}
        let url = "data:application/json;base64,eyJzb3VyY2VzIjpbImEudHMiXSwibWFwcGluZ3MiOiJBQUVBIn0=";
        assert_eq!(at(&map(url, "").unwrap().unwrap(), 0, 0), Some(("/app/dist/a.ts", 3)));
        let json = r#"{"sections": [{"offset": {"line": 4, "column": 0},
            "map": {"sourceRoot": "/lib", "sources": ["c.ts"], "mappings": "AACA"}}]}"#;
        assert_eq!(at(&map("app.map", json).unwrap().unwrap(), 4, 9), Some(("/lib/c.ts", 2)));
    }

    #[test]
    fn a_missing_or_damaged_map_is_an_error_and_one_on_a_server_is_left_there() {
        assert!(map("other.map", "").is_err());
        for json in ["{", r#"{"mappings": "D"}"#, r#"{"mappings": "gggggggggA"}"#, r#"{"mappings": "?"}"#] {
            assert!(map("app.map", json).is_err(), "{json}");
        }
        assert!(map("https://example.com/a.map", "").unwrap().is_none());
    }
}
