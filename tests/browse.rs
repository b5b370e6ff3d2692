//! The terminal view in a real terminal. What its screens show is tested beside its code.
#![cfg(all(feature = "browse", unix))]

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const STACKFRAC: &str = env!("CARGO_BIN_EXE_stackfrac");
const FILE: &str = "my $(shop).c";
const SOURCE: &str =
    "int scan(char *text) {\n  return strlen(text);\n}\nint main() {\n  scan(text);\n  save();\n}\n";

/// A folder with a profile and its source.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let profile = format!("main ({FILE}:5);scan ({FILE}:2);strlen 30\nmain ({FILE}:6) 10\n");
    fs::write(folder.path().join("samples.folded"), profile).unwrap();
    fs::write(folder.path().join(FILE), SOURCE).unwrap();
    folder
}

/// A tmux server of its own, with one window in which a command runs between two looks at the
/// terminal's settings.
struct Window(TempDir);

impl Window {
    /// `command` is for the shell, in which `view` runs stackfrac and leaves its process id in `pid`.
    fn open(command: &str) -> Self {
        let window = Window(project());
        let script = format!(
            r#"unset VISUAL EDITOR NO_COLOR
            trap : INT
            view() {{ sh -c 'echo $$ > pid; exec "$@"' sh "$STACKFRAC" --interactive --source-root . "$@"; }}
            echo earlier output; stty -g > before
            {command}
            status=$?; stty -g > after; echo "status $status."; read line"#
        );
        window.tmux(&["new-session", "-d", "-x", "120", "-y", "24", "sh", "-c", &script]);
        window.wait_for("q quit");
        window
    }

    fn command(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-L", "browse"]).current_dir(&self.0);
        tmux.env("TMUX_TMPDIR", self.0.path()).env("STACKFRAC", STACKFRAC);
        tmux
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().expect("tmux is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    #[track_caller]
    fn wait_for(&self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if screen.contains(text) {
                return screen;
            }
            assert!(Instant::now() < deadline, "{text:?} never appeared in\n{screen}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn press(&self, key: &str, expected: &str) -> String {
        self.tmux(&["send-keys", key]);
        self.wait_for(expected)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Whether the alternate screen is on, and whether the cursor shows.
    fn modes(&self) -> String {
        self.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"])
    }

    #[track_caller]
    fn assert_restored(&self, status: u8) {
        assert!(self.wait_for(&format!("status {status}.")).contains("earlier output"));
        assert_eq!(self.modes(), "0 1\n");
        assert_eq!(self.read("after"), self.read("before"));
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}

#[test]
fn without_a_terminal_it_says_so() {
    let folder = project();
    let output = Command::new(STACKFRAC)
        .args(["samples.folded", "--interactive"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs a terminal"));
}

#[test]
#[ignore = "needs tmux"]
fn the_keys_walk_the_butterfly_and_quit_cleanly() {
    let window = Window::open("view samples.folded");
    assert_eq!(window.modes(), "1 0\n");
    window.press("Enter", "Butterfly of scan");
    window.wait_for("75% 2▸   return strlen(text);");
    window.press("S-Up", "Butterfly of main");
    window.press("Down", "75% 2▸");
    window.press("Space", "1 mark: 75%");
    window.press("w", "in the 10 samples that would be left");
    window.press("Escape", "Butterfly of main");
    window.press("?", "go back");
    window.press("q", "status");
    window.assert_restored(0);
}

#[test]
#[ignore = "needs tmux"]
fn ctrl_c_restores_the_terminal_even_during_a_search() {
    let window = Window::open("view samples.folded");
    window.press("/", "Esc clear");
    window.press("C-c", "status");
    window.assert_restored(0);
}

#[test]
#[ignore = "needs tmux"]
#[cfg(unix)]
fn a_signal_ends_it_with_the_terminal_restored() {
    for (signal, status) in [("TERM", 143), ("INT", 130)] {
        let window = Window::open("view samples.folded");
        let kill =
            Command::new("sh").args(["-c", "kill -s $0 $1", signal, window.read("pid").trim()]).status();
        assert!(kill.unwrap().success());
        window.assert_restored(status);
    }
}

#[test]
#[ignore = "needs tmux"]
fn it_follows_the_size_of_the_window() {
    let window = Window::open("view samples.folded");
    window.tmux(&["resize-window", "-x", "3", "-y", "2"]);
    window.wait_for("? …");
    window.tmux(&["resize-window", "-x", "70", "-y", "30"]);
    let screen = window.wait_for("q quit");
    assert!(screen.contains("75% 2▸") && !screen.contains('│'), "{screen}");
}

#[test]
#[ignore = "needs tmux"]
fn no_color_leaves_the_selection_visible() {
    let has_colour = |screen: &str| screen.contains("[38;5;") || screen.contains("[36m");
    assert!(has_colour(&Window::open("view samples.folded").tmux(&["capture-pane", "-p", "-e"])));
    let screen = Window::open("export NO_COLOR=1; view samples.folded").tmux(&["capture-pane", "-p", "-e"]);
    assert!(!has_colour(&screen) && screen.contains("7m"), "{screen:?}");
}

#[test]
#[ignore = "needs tmux"]
fn the_editor_gets_the_terminal_even_when_the_profile_came_through_a_pipe() {
    let window = Window::open("export EDITOR='sh editor'; cat samples.folded | (trap : INT; view -)");
    let editor = r#"printf '%s\n' "$@" > arguments; stty -g > during; echo editing; read key"#;
    fs::write(window.0.path().join("editor"), editor).unwrap();
    window.press("e", "editing");
    assert_eq!(window.modes(), "0 1\n");
    assert_eq!(window.read("during"), window.read("before"));
    let file = window.0.path().canonicalize().unwrap().join(FILE);
    assert_eq!(window.read("arguments"), format!("+2\n{}\n", file.display()));
    window.press("Enter", "q quit");

    // Interrupting the editor does not end the view.
    if cfg!(unix) {
        window.press("e", "editing\n\nediting");
        window.press("C-c", "The editor sh ended with");
    }
    window.press("q", "status");
    window.assert_restored(0);
}

#[test]
#[ignore = "needs tmux"]
fn a_missing_editor_is_a_message() {
    Window::open("view samples.folded").press("e", "Set $EDITOR");
    Window::open("export EDITOR=./absent; view samples.folded")
        .press("e", "Cannot start the editor ./absent");
}
