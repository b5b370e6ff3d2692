//! Suggested commands. They hold names from a profile and get pasted, so each word must reach the
//! program unchanged, or there is no suggestion.

use super::labels::is_harmful;

pub fn option(name: &str, value: &str) -> Option<String> {
    let joint = if value.starts_with('-') { '=' } else { ' ' };
    Some(format!("{name}{joint}{}", word(value)?))
}

pub fn word(text: &str) -> Option<String> {
    match text.contains(is_harmful) {
        true => None,
        false if cfg!(windows) => windows_word(text),
        false => Some(unix_word(text)),
    }
}

fn is_plain(text: &str, punctuation: &str) -> bool {
    // At the start of a word, zsh expands `=` and PowerShell `@`.
    text.starts_with(|first| !matches!(first, '=' | '@'))
        && text.chars().all(|character| character.is_alphanumeric() || punctuation.contains(character))
}

fn unix_word(text: &str) -> String {
    if is_plain(text, "_-./:=@%+,") {
        return text.to_owned();
    }
    // In fish a backslash is an escape even between single quotes, so it stands outside them too.
    let quoted = |character| match character {
        '\'' | '\\' => format!("'\\{character}'"),
        _ => character.to_string(),
    };
    format!("'{}'", text.chars().map(quoted).collect::<String>())
}

/// cmd knows only double quotes, inside which PowerShell still expands. PowerShell also takes curly
/// quotes for straight ones.
fn windows_word(text: &str) -> Option<String> {
    let has_any = |special: &str| text.contains(|character| special.contains(character));
    match text {
        _ if is_plain(text, "_-./:=@+\\") => Some(text.to_owned()),
        _ if !has_any("\"“”„$`%!") && !text.ends_with('\\') => Some(format!("\"{text}\"")),
        _ if !has_any("\"'‘’‚‛&|<>^") => Some(format!("'{text}'")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_shell_reads_each_word_back_unchanged() {
        for text in ["a.c:12", "", "List`1.Add(T&, $x)", r"it\'s; *", "=ls", "~"] {
            let line = format!("printf %s {}", unix_word(text));
            let echoed = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            assert_eq!(echoed.stdout, text.as_bytes());
        }
        assert_eq!(unix_word(r"a\'b"), r"'a'\\''\''b'");
    }

    #[test]
    fn a_word_that_cmd_or_powershell_would_act_on_is_not_suggested() {
        assert_eq!(windows_word(r"src\a.cs:12").unwrap(), r"src\a.cs:12");
        assert_eq!(windows_word("Get(Int32&, List<T>)").unwrap(), "\"Get(Int32&, List<T>)\"");
        assert_eq!(windows_word("List`1.Add").unwrap(), "'List`1.Add'");
        assert_eq!([windows_word("List`1.Add(T&)"), windows_word("$a’b"), word("a\nb")], [None, None, None]);
    }
}
