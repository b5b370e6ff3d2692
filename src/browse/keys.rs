//! The keys: one table says what each does, and is also the help.

use ratatui::crossterm::event::KeyCode::{self, *};
use ratatui::crossterm::event::{KeyEvent, KeyModifiers};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// Move the cursor by so many entries.
    Move(isize),
    Open,
    Climb(Way),
    Back,
    Home,
    List,
    SwitchGrain,
    Search,
    SwitchCode,
    Threads,
    Samples,
    /// Go on by so many samples.
    Turn(isize),
    Mark,
    WhatIf,
    ClearMarks,
    /// Scroll the source by so many lines.
    Scroll(isize),
    Edit,
    Help,
    Quit,
}

/// A direction along the stack.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Way {
    Up,
    Down,
}

/// Some keys that belong together: their name, what they do, and the action of each.
pub struct Keys(pub &'static str, pub &'static str, pub &'static [(KeyCode, Action)]);

pub const KEYS: &[Keys] = {
    use Action::{Climb, Move, Open, Scroll, Turn};
    &[
        Keys(
            "↑ ↓  k j",
            "select a line",
            &[(Up, Move(-1)), (Down, Move(1)), (Char('k'), Move(-1)), (Char('j'), Move(1))],
        ),
        Keys("PgUp PgDn", "move ten lines", &[(PageUp, Move(-10)), (PageDown, Move(10))]),
        Keys(
            "Home End",
            "move to the first or last line",
            &[(Home, Move(isize::MIN)), (End, Move(isize::MAX))],
        ),
        Keys("Enter →", "focus on the selected line: its butterfly", &[(Enter, Open), (Right, Open)]),
        Keys("u Shift-↑", "focus on its largest caller", &[(Char('u'), Climb(Way::Up))]),
        Keys("d Shift-↓", "focus on its largest callee", &[(Char('d'), Climb(Way::Down))]),
        Keys("← Esc", "go back", &[(Left, Action::Back), (Esc, Action::Back), (Backspace, Action::Back)]),
        Keys("x", "go back to the fix list", &[(Char('x'), Action::Home)]),
        Keys("l", "list the sites", &[(Char('l'), Action::List)]),
        Keys("f", "switch between sites and functions", &[(Char('f'), Action::SwitchGrain)]),
        Keys("/", "search names and files", &[(Char('/'), Action::Search)]),
        Keys("a", "switch between own code and all code", &[(Char('a'), Action::SwitchCode)]),
        Keys("t", "choose the threads", &[(Char('t'), Action::Threads)]),
        Keys("s", "the raw samples that hold the selected line", &[(Char('s'), Action::Samples)]),
        Keys("n p", "the next or previous sample", &[(Char('n'), Turn(1)), (Char('p'), Turn(-1))]),
        Keys("Space", "mark a line as fixed, or add a thread", &[(Char(' '), Action::Mark)]),
        Keys("w", "what if the marked lines went away", &[(Char('w'), Action::WhatIf)]),
        Keys("c", "clear the marks", &[(Char('c'), Action::ClearMarks)]),
        Keys("[ ]", "scroll the source", &[(Char('['), Scroll(-5)), (Char(']'), Scroll(5))]),
        Keys("e", "open $EDITOR at the selected line", &[(Char('e'), Action::Edit)]),
        Keys("?", "this list", &[(Char('?'), Action::Help)]),
        Keys("q Ctrl-C", "quit", &[(Char('q'), Action::Quit)]),
    ]
};

pub fn action(key: KeyEvent) -> Option<Action> {
    match (key.modifiers, key.code) {
        (KeyModifiers::CONTROL, Char('c')) => Some(Action::Quit),
        (KeyModifiers::CONTROL, _) => None,
        (KeyModifiers::SHIFT, Up) => Some(Action::Climb(Way::Up)),
        (KeyModifiers::SHIFT, Down) => Some(Action::Climb(Way::Down)),
        _ => {
            KEYS.iter().flat_map(|keys| keys.2).find(|(code, _)| *code == key.code).map(|&(_, action)| action)
        }
    }
}
