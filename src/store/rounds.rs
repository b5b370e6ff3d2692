//! Rounds: the successive profiles of one command, kept as `.stackfrac/NAME/NUMBER/RUN.stackfrac`.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".stackfrac";
const LONGEST_NAME: usize = 60;

/// All the rounds of a project.
pub struct Rounds {
    folder: PathBuf,
}

/// One round, which holds a file for each run.
pub struct Round {
    pub name: String,
    pub number: u32,
    folder: PathBuf,
    is_new: bool,
}

impl Rounds {
    pub fn of_project(root: &Path) -> Self {
        Rounds { folder: root.join(FOLDER) }
    }

    /// Claims the next round of a name. Making its folder is atomic, so no two can claim the same.
    pub fn begin(&self, name: &str) -> Result<Round> {
        ensure!(
            is_valid(name),
            "{name:?} cannot name a round. Use up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`, and start with a letter or digit."
        );
        let failure = || format!("cannot keep a round in {}", self.folder.display());
        fs::create_dir_all(self.folder.join(name)).with_context(failure)?;
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            fs::write(ignore, "*\n").with_context(failure)?;
        }
        let mut number = self.numbers(name).last().map_or(1, |last| last + 1);
        loop {
            match fs::create_dir(self.folder.join(name).join(number.to_string())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                made => return made.map(|()| self.round(name, number, true)).with_context(failure),
            }
        }
    }

    /// The rounds of a name that hold a run, oldest first.
    pub fn all(&self, name: &str) -> Vec<Round> {
        let rounds = self.numbers(name).into_iter().map(|number| self.round(name, number, false));
        rounds.filter(|round| !round.runs().is_empty()).collect()
    }

    /// The round that `NAME@NUMBER` stands for. `NAME` alone is the latest.
    pub fn find(&self, reference: &str) -> Result<Option<Round>> {
        let (name, number) =
            reference.split_once('@').map_or((reference, None), |(name, number)| (name, Some(number)));
        let mut rounds = self.all(name);
        let (Some(latest), Some(number)) = (rounds.last().map(|round| round.number), number) else {
            return Ok(rounds.pop());
        };
        let found = rounds.into_iter().find(|round| round.number.to_string() == number);
        found.map(Some).with_context(|| {
            format!(
                "{name} has no round {number}; its latest is {latest}. `stackfrac history {name}` lists them."
            )
        })
    }

    /// The names that have rounds, the one used last at the end.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = file_names(&self.folder).filter(|name| !self.all(name).is_empty()).collect();
        names.sort_by_cached_key(|name| {
            (self.folder.join(name).metadata().and_then(|folder| folder.modified()).ok(), name.clone())
        });
        names
    }

    fn numbers(&self, name: &str) -> Vec<u32> {
        let mut numbers: Vec<_> = file_names(&self.folder.join(name))
            .filter(|_| is_valid(name))
            .filter_map(|number| number.parse().ok())
            .collect();
        numbers.sort_unstable();
        numbers
    }

    fn round(&self, name: &str, number: u32, is_new: bool) -> Round {
        Round {
            name: name.to_owned(),
            number,
            folder: self.folder.join(name).join(number.to_string()),
            is_new,
        }
    }
}

impl Round {
    /// Where a run goes, counting from 1.
    pub fn run_path(&self, run: u32) -> PathBuf {
        self.folder.join(format!("{run}.stackfrac"))
    }

    pub fn runs(&self) -> Vec<PathBuf> {
        let mut runs: Vec<u32> = file_names(&self.folder)
            .filter_map(|name| name.strip_suffix(".stackfrac")?.parse().ok())
            .collect();
        runs.sort_unstable();
        runs.into_iter().map(|run| self.run_path(run)).collect()
    }

    /// Removes the runs of a round that could not be written whole.
    pub fn discard(self) {
        self.runs().into_iter().for_each(|run| _ = fs::remove_file(run));
    }

    /// What names it on the command line.
    pub fn reference(&self) -> String {
        format!("{}@{}", self.name, self.number)
    }
}

/// A round that got no run gives its number back. Only an empty folder can be removed this way.
impl Drop for Round {
    fn drop(&mut self) {
        if self.is_new {
            let _ = fs::remove_dir(&self.folder);
        }
    }
}

/// A name for the rounds of a command, which no other command shares.
#[cfg_attr(not(recorder), allow(dead_code))]
pub fn name_for(command: &[OsString]) -> String {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    let words: Vec<_> = words.iter().map(|word| word.strip_prefix("./").unwrap_or(word)).collect();
    let plain = words.join("-");
    if is_valid(&plain) && !words.iter().any(|word| word.contains('-')) {
        return plain;
    }
    // FNV-1a, since the name must be the same in every release.
    let hash = words
        .join("\0")
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let program = words.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default();
    let program: String =
        program.chars().filter(|&character| is_name_character(character)).take(LONGEST_NAME / 2).collect();
    format!("{}-{:06x}", program.trim_start_matches(['-', '_', '.']), hash >> 8)
        .trim_start_matches('-')
        .to_owned()
}

fn is_valid(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= LONGEST_NAME
        && name.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn file_names(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_commands_get_different_valid_names() {
        let name = |command: &str| name_for(&command.split(' ').map(OsString::from).collect::<Vec<_>>());
        assert_eq!([name("./app"), name("python3 app.py")], ["app", "python3-app.py"]);
        let names =
            ["a b", "a-b", "debug/app", "release/app", "app --fast", "../../x", "..", "app $HOME"].map(name);
        assert!(names.iter().all(|name| is_valid(name)), "{names:?}");
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }

    #[test]
    fn rounds_begun_at_once_get_their_own_numbers() {
        let root = tempfile::tempdir().unwrap();
        let rounds = Rounds::of_project(root.path());

        let racing = || {
            let round = rounds.begin("app").unwrap();
            fs::write(round.run_path(1), "").unwrap();
        };
        // A round that is dropped empty gives its number back.
        drop(rounds.begin("app").unwrap());
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(racing))));
        assert_eq!(
            rounds.all("app").iter().map(|round| round.number).collect::<Vec<_>>(),
            [1, 2, 3, 4, 5, 6, 7, 8]
        );
        assert!(rounds.begin("../outside").is_err());
    }
}
