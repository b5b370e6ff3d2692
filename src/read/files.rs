//! Files, folders and standard input, read as one profile.

use super::input::Stream;
use super::visual_studio::report_set::Member;
use super::{Fault, Input, ReadError, dottrace, read_input, visual_studio, xctrace};
use crate::profile::{Detail, Profile};
use std::collections::BTreeMap;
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
    let mut paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
    let note = keep_one_view_of_each_report(&mut paths);
    let mut parts = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => parts.extend(read_folder(&path, options)?),
            false => parts.push((path.clone(), read_file(&path, options)?)),
        }
    }
    let mut profile = combine(parts)?;
    note.into_iter().for_each(|note| profile.capture.note(note));
    Ok(profile)
}

/// Drops all but the best of the files that Visual Studio wrote for one run, and says so.
fn keep_one_view_of_each_report(paths: &mut Vec<PathBuf>) -> Option<String> {
    let mut members: Vec<_> =
        paths.iter().filter_map(|path| Some((Member::of(path)?, path.clone()))).collect();
    members.sort();
    let mut best = BTreeMap::new();
    for (member, path) in members {
        best.entry(member.report).or_insert(path);
    }
    let given = paths.len();
    paths.retain(|path| Member::of(path).is_none_or(|member| best[&member.report] == *path));
    let read: Vec<_> = best.values().map(|path| file_name(path)).collect();
    (paths.len() < given)
        .then(|| format!("Read {}: the report's other tables repeat its costs.", read.join(", ")))
}

fn read_file(path: &Path, options: ReadOptions) -> Result<Profile, ReadError> {
    if path == "-" {
        let profile = read_stream(Box::new(io::stdin()), None, options);
        return profile.map_err(|fault| ReadError { file: "standard input".into(), fault });
    }
    let file = File::open(path).map_err(|error| fault_in(path, error.into()))?;
    let profile = read_stream(Box::new(file), Some(path), options);
    profile.map_err(|fault| fault_in(path, needs_converting(path).unwrap_or(fault)))
}

/// Some profilers save in formats of their own that have no published signature. Once such a file
/// has failed to read, its name tells which tool can convert it.
fn needs_converting(path: &Path) -> Option<Fault> {
    let name = file_name(path).to_ascii_lowercase();
    // A dotTrace snapshot continues in NAME.dtp.0000 and so on.
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let (what, step): (_, String) = match name.rsplit_once('.')?.1 {
        "dtp" => ("a dotTrace snapshot", dottrace::HOW_TO_REPORT.into()),
        "dtt" => {
            let step = "Reporter cannot convert those, so profile again with the Sampling type.";
            ("a dotTrace Timeline snapshot", format!("{step} {}", dottrace::HOW_TO_REPORT))
        }
        "vsp" | "vspx" | "vsps" => ("a binary Visual Studio report", visual_studio::HOW_TO_EXPORT.into()),
        "diagsession" => ("a Visual Studio diagnostics session", visual_studio::HOW_TO_COPY.into()),
        "etl" => ("a Windows event trace", super::perfview::HOW_TO_SAVE.into()),
        "trace" if path.is_dir() => ("an Instruments trace", xctrace::HOW_TO_EXPORT.into()),
        _ if Member::of(path).is_some_and(|member| !member.lists_functions()) => {
            let problem = "this Visual Studio table holds no costs of functions";
            return Some(Fault::new(problem).next_step(visual_studio::HOW_TO_EXPORT));
        }
        _ => return None,
    };
    Some(Fault::new(format!("this is {what}, which stackfrac cannot read as it is")).next_step(step))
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
    let note = keep_one_view_of_each_report(&mut paths);
    let (mut parts, mut skipped) = (Vec::new(), Vec::new());
    for path in paths {
        match read_file(&path, options) {
            Ok(profile) => parts.push((path, profile)),
            Err(error) => skipped.push(error),
        }
    }
    let Some((_, first)) = parts.first_mut() else {
        if let Some(fault) = needs_converting(folder) {
            return Err(fault_in(folder, fault));
        }
        let empty = Fault::new("the folder holds no files").next_step("Name a profile, or a folder of them.");
        return Err(skipped.into_iter().next().unwrap_or_else(|| fault_in(folder, empty)));
    };
    note.into_iter().for_each(|note| first.capture.note(note));
    for error in skipped {
        first.capture.warn(format!("skipped {}: {}", error.file, error.fault.problem));
    }
    Ok(parts)
}

fn combine(mut parts: Vec<(PathBuf, Profile)>) -> Result<Profile, ReadError> {
    let lesser = take_lesser(&mut parts);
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

/// The tables of one report describe the same samples, so adding them would count those twice. Only
/// the inputs with most detail stay, and of those without stacks, only one kind of table.
fn take_lesser(parts: &mut Vec<(PathBuf, Profile)>) -> Vec<(PathBuf, Profile)> {
    let kind = |part: &Profile| {
        let capture = &part.capture;
        let includes_callees = part.table.functions.iter().any(|row| row.inclusive.weight > row.self_weight);
        let table = (capture.detail < Detail::Stacks).then_some(capture.format);
        (capture.detail, includes_callees, table)
    };
    let best = parts.iter().map(|(_, part)| kind(part)).max().map(|(_, _, table)| table);
    parts.extract_if(.., |(_, part)| Some(kind(part).2) != best).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    const TREE: &str = "Level,Function Name,Inclusive Samples,Exclusive Samples\n1,main,9,3\n2,f,6,6\n";
    const FUNCTIONS: &str = "Function Name,Inclusive Samples,Exclusive Samples\nmain,9,3\nf,6,6\n";
    const LINES: &str = "Function Name,Exclusive Samples,Source Line Begin\nmain,3,4\nf,6,8\n";

    /// The folded lines of these files, which must be the same when they are given as a folder.
    fn lines_of(files: &[(&str, &str)]) -> Result<Vec<String>, String> {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
        paths.iter().zip(files).for_each(|(path, (_, text))| fs::write(path, text).unwrap());
        let lines =
            |read: Result<Profile, ReadError>| read.map(|p| p.folded_lines()).map_err(|e| e.to_string());
        let listed = lines(read_with(&paths, ReadOptions::default()));
        assert_eq!(lines(read(folder.path())), listed);
        listed
    }

    #[test]
    fn a_whole_report_set_gives_its_call_tree() {
        let set = [
            ("a_b_HeaderSummary.csv", "Name,Value\nMachine,x\n"),
            ("a_b_FunctionSummary.csv", FUNCTIONS),
            ("a_b_CallTreeSummary.csv", TREE),
            ("a_b_CallTreeSummary.xml", TREE),
        ];
        assert_eq!(lines_of(&set).unwrap(), ["main;f 6", "main 3"]);
    }

    #[test]
    fn tables_of_different_kinds_are_never_added_whatever_their_names() {
        assert_eq!(lines_of(&[("1.csv", LINES), ("2.csv", FUNCTIONS)]).unwrap(), ["main 3", "f 6"]);
        assert_eq!(lines_of(&[("1.csv", FUNCTIONS), ("2.csv", TREE)]).unwrap(), ["main;f 6", "main 3"]);
    }

    #[test]
    fn tables_of_two_runs_are_added() {
        let runs = [("a_FunctionSummary.csv", FUNCTIONS), ("b_FunctionSummary.csv", FUNCTIONS)];
        assert_eq!(lines_of(&runs).unwrap().len(), 4);
    }

    #[test]
    fn closed_formats_get_the_way_to_convert_them() {
        for (name, advice) in [
            ("run.dtp", "Reporter.exe report"),
            ("run.dtp.0001", "Reporter.exe report"),
            ("run.dtt", "Sampling"),
            ("Run.VSPX", "vsperfreport"),
            ("run.diagsession", "Call Tree"),
            ("run_MarkSummary.csv", "_CallTreeSummary.csv"),
        ] {
            let message = lines_of(&[(name, "\u{1}\0\0\u{2}")]).unwrap_err();
            assert!(message.contains(advice), "{message}");
        }
    }
}
