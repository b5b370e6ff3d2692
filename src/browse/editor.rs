//! Opening the user's editor at a line. No shell is involved, so a file's name is only ever a name.

use anyhow::{Context, ensure};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// Waits for the editor to end. `path` is absolute, so it cannot pass for an option.
pub fn open(path: &Path, line: u32) -> anyhow::Result<()> {
    // Windows resolves a path to a form with this prefix, which few editors take.
    let plain = path.to_str().and_then(|path| path.strip_prefix(r"\\?\")).map(Path::new);
    let path = plain.filter(|plain| plain.is_absolute()).unwrap_or(path);
    let settings = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let mut command = settings
        .filter_map(|editor| command(&editor, path, line))
        .next()
        .context("Set $EDITOR to open files from here.")?;
    // Standard input may have been the profile.
    if !io::stdin().is_terminal() {
        command.stdin(File::options().read(true).write(true).open(KEYBOARD)?);
    }
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("Cannot start the editor {program}"))?;
    ensure!(status.success(), "The editor {program} ended with {status}.");
    Ok(())
}

/// `editor` is a program's path, or a program and its options. `None` if it is blank.
fn command(editor: &str, path: &Path, line: u32) -> Option<Command> {
    let words = if Path::new(editor).is_file() { vec![editor] } else { editor.split_whitespace().collect() };
    let (program, options) = words.split_first()?;
    let joined = OsString::from_iter([path.as_os_str(), format!(":{line}").as_ref()]);
    let mut command = Command::new(program);
    command.args(options);
    match Path::new(program).file_stem().and_then(|name| name.to_str()).unwrap_or_default() {
        "code" | "code-insiders" | "codium" | "cursor" => command.arg("--goto").arg(joined),
        "subl" | "zed" | "hx" | "helix" => command.arg(joined),
        "idea" | "rider" | "clion" | "goland" | "pycharm" | "kate" => {
            command.args(["--line", &line.to_string()]).arg(path)
        }
        "notepad" => command.arg(path),
        _ => command.arg(format!("+{line}")).arg(path),
    };
    Some(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(editor: &str) -> Option<Vec<String>> {
        let command = command(editor, Path::new("/app/a b;$(c).py"), 7)?;
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        Some(words.map(|word| word.display().to_string()).collect())
    }

    #[test]
    fn the_file_is_one_argument_and_the_line_is_spelled_as_the_editor_wants() {
        assert_eq!(words("vim").unwrap(), ["vim", "+7", "/app/a b;$(c).py"]);
        assert_eq!(words("code --wait").unwrap(), ["code", "--wait", "--goto", "/app/a b;$(c).py:7"]);
        assert_eq!(words(" "), None);
    }
}
