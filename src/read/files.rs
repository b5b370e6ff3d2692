//! Files, folders and standard input, read as one profile.

use super::input::Stream;
use super::{Fault, Input, ReadError, read_input};
use crate::profile::{Detail, Profile};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Choices in reading a profile.
#[derive(Default, Clone, Copy)]
pub struct ReadOptions<'a> {
    /// The event or sample type to read, where an input has several. The default is the one about time.
    pub event: Option<&'a str>,
    /// Called with each further number of bytes read, to drive a progress bar.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

/// Reads a file of any supported format, or a folder of them.
pub fn read(path: impl AsRef<Path>) -> Result<Profile, ReadError> {
    read_with(&[path], ReadOptions::default())
}

/// Reads a profile that is already in memory.
pub fn read_bytes(bytes: &[u8]) -> Result<Profile, ReadError> {
    read_stream(Box::new(bytes), None, ReadOptions::default())
        .map_err(|fault| ReadError { file: "input".into(), fault })
}

/// Reads files and folders as one profile. The path `-` is standard input.
pub fn read_with(paths: &[impl AsRef<Path>], options: ReadOptions) -> Result<Profile, ReadError> {
    let mut parts = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        match path.is_dir() {
            true => parts.extend(read_folder(path, options)?),
            false => parts.push((path.to_owned(), read_file(path, options)?)),
        }
    }
    combine(parts)
}

fn read_file(path: &Path, options: ReadOptions) -> Result<Profile, ReadError> {
    if path == "-" {
        let profile = read_stream(Box::new(io::stdin()), None, options);
        return profile.map_err(|fault| ReadError { file: "standard input".into(), fault });
    }
    let file = File::open(path).map_err(|error| fault_in(path, error.into()))?;
    read_stream(Box::new(file), Some(path), options).map_err(|fault| fault_in(path, fault))
}

fn read_stream<'a>(
    stream: Stream<'a>,
    path: Option<&'a Path>,
    options: ReadOptions<'a>,
) -> Result<Profile, Fault> {
    let stream = match options.progress {
        Some(report) => Box::new(Watched { stream, report }),
        None => stream,
    };
    read_input(&mut Input::open(stream, path, options.event)?)
}

/// The profiles in a folder. Other files often lie beside them, and are skipped with a warning.
fn read_folder(folder: &Path, options: ReadOptions) -> Result<Vec<(PathBuf, Profile)>, ReadError> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| fault_in(folder, error.into()))?;
    paths.retain(|path| path.is_file() && !file_name(path).starts_with('.'));
    // Shorter names first, so that pause-9 comes before pause-10.
    paths.sort_by_key(|path| (file_name(path).len(), path.clone()));
    let (mut parts, mut skipped) = (Vec::new(), Vec::new());
    for path in paths {
        match read_file(&path, options) {
            Ok(profile) => parts.push((path, profile)),
            Err(error) => skipped.push(error),
        }
    }
    let Some((_, first)) = parts.first_mut() else {
        let empty = Fault::new("the folder holds no files").next_step("Name a profile, or a folder of them.");
        return Err(skipped.into_iter().next().unwrap_or_else(|| fault_in(folder, empty)));
    };
    for error in skipped {
        first.capture.warn(format!("skipped {}: {}", error.file, error.fault.problem));
    }
    Ok(parts)
}

fn combine(mut parts: Vec<(PathBuf, Profile)>) -> Result<Profile, ReadError> {
    // The tables of one report describe the same samples, so adding them would count those twice.
    let most_detail = parts.iter().map(|(_, part)| part.capture.detail).max().unwrap_or(Detail::Stacks);
    let lesser: Vec<_> = parts.extract_if(.., |(_, part)| part.capture.detail < most_detail).collect();
    let Some(((first_path, first), others)) = parts.split_first_mut() else {
        let fault = Fault::new("none was given").next_step("Name a profile, or a folder of them.");
        return Err(ReadError { file: "input".into(), fault });
    };
    for (path, _) in lesser {
        first.capture.warn(format!("skipped {}: {} has more detail", path.display(), first_path.display()));
    }
    let kind = |part: &Profile| (part.capture.unit.clone(), part.capture.event.clone());
    if let Some((path, other)) = others.iter().find(|(_, other)| kind(other) != kind(first)) {
        let measure = |part: &Profile| part.capture.event.clone().unwrap_or(part.capture.unit.name().into());
        let problem = format!(
            "it measures {}, but {} measures {}",
            measure(other),
            first_path.display(),
            measure(first)
        );
        return Err(fault_in(
            path,
            Fault::new(problem).next_step("Read them one at a time, or use --compare."),
        ));
    }
    let mut parts: Vec<_> = parts.into_iter().map(|(_, part)| part).collect();
    Ok(if parts.len() == 1 { parts.swap_remove(0) } else { Profile::concatenate(&parts) })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn fault_in(path: &Path, fault: Fault) -> ReadError {
    ReadError { file: path.display().to_string(), fault }
}

struct Watched<'a> {
    stream: Stream<'a>,
    report: &'a (dyn Fn(u64) + Sync),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).inspect(|&length| (self.report)(length as u64))
    }
}
