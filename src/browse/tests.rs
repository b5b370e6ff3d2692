use super::browser::{Browser, Exit};
use super::draw::draw;
use super::keys::KEYS;
use crate::{Profile, Query};
use insta::assert_snapshot;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::{Color, Modifier};
use std::path::Path;

const SOURCE: &str = "\
import copy

def price(order):
\trules = copy.deepcopy(RULES)
\treturn apply(rules, order)

def apply(rules, order):
\treturn sum(rule(order) for rule in rules)

def main():
\tfor order in load():
\t\tprice(order)
\tprice(TOTAL)
\tsave()
";

/// Line 4 is in 20 of 40 samples, line 8 in 12, and line 14 in 8.
const SHOP: &str = "\
main (/home/dev/app/shop.py:12);price (/home/dev/app/shop.py:4);deepcopy (/usr/lib/python3.11/copy.py:146) 15
main (/home/dev/app/shop.py:12);price (/home/dev/app/shop.py:5);apply (/home/dev/app/shop.py:8) 12
main (/home/dev/app/shop.py:13);price (/home/dev/app/shop.py:4);deepcopy (/usr/lib/python3.11/copy.py:146) 5
main (/home/dev/app/shop.py:14);dump (/usr/lib/python3.11/json/__init__.py:179) 8
";

const NO_LINES: &str = "main;load;parse 30\nmain;report;parse 20\nmain;report 10\n";

const THREADS: &str = r#"Full thread dump OpenJDK 64-Bit Server VM (17 mixed mode):

"reader" #11 prio=5 tid=0x1 nid=0xb runnable
   java.lang.Thread.State: RUNNABLE
	at shop.Reader.scan(Reader.java:21)
	at shop.Reader.run(Reader.java:9)

"writer" #12 prio=5 tid=0x2 nid=0xc runnable
   java.lang.Thread.State: RUNNABLE
	at shop.Writer.pack(Writer.java:35)
	at shop.Writer.run(Writer.java:14)

"#;

fn profile(text: &str) -> Profile {
    crate::read_bytes(text.as_bytes()).unwrap()
}

fn totals_only() -> Profile {
    crate::read_bytes(include_bytes!("../../tests/fixtures/visual-studio/made-walk_CallerCalleeSummary.csv"))
        .unwrap()
}

fn source_root() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join("shop.py"), SOURCE).unwrap();
    root
}

fn below(root: &Path) -> Query {
    Query { source_root: Some(root.to_owned()), ..Query::default() }
}

/// Presses a key for each character. Arrows stand for themselves, and `⏎` for Enter.
fn press(browser: &mut Browser, keys: &str) -> Option<Exit> {
    let code = |character| match character {
        '↑' => KeyCode::Up,
        '↓' => KeyCode::Down,
        '←' => KeyCode::Left,
        '⏎' => KeyCode::Enter,
        '⇲' => KeyCode::End,
        other => KeyCode::Char(other),
    };
    keys.chars().find_map(|character| browser.press(code(character).into()))
}

fn window(browser: &mut Browser, width: u16, height: u16, has_colour: bool) -> TestBackend {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| draw(frame, browser, has_colour)).unwrap();
    terminal.backend().clone()
}

fn after(profile: &Profile, query: &Query, keys: &str, (width, height): (u16, u16)) -> String {
    let mut browser = Browser::new(profile, query).unwrap();
    press(&mut browser, keys);
    window(&mut browser, width, height, true).to_string()
}

fn shop_after(keys: &str) -> String {
    after(&profile(SHOP), &below(source_root().path()), keys, (120, 22))
}

fn plain_after(profile: &Profile, keys: &str) -> String {
    after(profile, &Query::default(), keys, (90, 18))
}

#[track_caller]
fn assert_shows(screen: String, text: &str) {
    assert!(screen.contains(text), "{text:?} is not in\n{screen}");
}

#[test]
fn it_opens_on_the_fix_list() {
    assert_snapshot!("fixes", shop_after(""));
}

#[test]
fn enter_shows_the_butterfly_with_the_source_beside_it() {
    assert_snapshot!("butterfly", shop_after("⏎"));
}

#[test]
fn a_narrow_window_has_the_source_below() {
    assert_snapshot!("narrow", after(&profile(SHOP), &below(source_root().path()), "⏎", (60, 24)));
}

#[test]
fn the_focus_moves_up_and_down_and_back() {
    assert_shows(shop_after("u"), "Butterfly of main app/shop.py:12");
    assert_shows(shop_after("⏎↑↑⏎"), "Butterfly of main app/shop.py:13");
    assert_shows(shop_after("ud"), "Butterfly of price app/shop.py:4");
    assert_shows(shop_after("uu"), "It has no caller.");
    assert_eq!(shop_after("⏎↑⏎←"), shop_after("⏎↑"));
    assert_eq!(shop_after("↓udlx"), shop_after("↓"));
}

#[test]
fn the_focus_switches_between_a_site_and_its_function() {
    assert_shows(shop_after("⏎f"), "32/40");
    assert_shows(shop_after("⏎ff"), "Butterfly of price app/shop.py:4");
    assert_snapshot!("sites", shop_after("l"));
    assert_shows(shop_after("lf"), "Functions");
}

#[test]
fn marks_count_as_a_union_and_leave_a_new_list() {
    // Lines 4 and 12 hold 20 and 27 samples, of which they share 15.
    assert_shows(shop_after("⏎ ↑ "), "2 marks: 80% (64–91%)   32/40   5.0×");
    assert_snapshot!("what_if", shop_after(" w"));
    assert_shows(shop_after(" w ⇲ "), "Nothing would remain.");
    assert_eq!(shop_after("  "), shop_after(""));
    assert_eq!(shop_after(" c"), shop_after(""));
}

#[test]
fn a_mark_on_a_fix_takes_its_siblings_along() {
    let lines = (1..=6).map(|line| format!("main (a.c:20);bar (a.c:{line});strlen 5\n"));
    let profile = profile(&(lines.collect::<String>() + "main (a.c:21) 10\n"));
    assert_shows(plain_after(&profile, " "), "1 mark: 75%");
}

#[test]
fn the_samples_of_a_line_are_shown_one_by_one() {
    assert_snapshot!("sample", shop_after("sn"));
    assert_eq!(shop_after("snn"), shop_after("s"));
    assert_eq!(shop_after("sp"), shop_after("sn"));
    assert_shows(shop_after("s↑⏎"), "Butterfly of main app/shop.py:12");
}

#[test]
fn a_search_finds_library_code_and_takes_broken_patterns_literally() {
    assert_shows(shop_after("/DEEP⏎⏎"), "Butterfly of deepcopy");
    assert_shows(shop_after("/q("), "Nothing matches.");
}

#[test]
fn a_long_table_goes_on_when_its_end_is_reached() {
    let profile =
        profile(&(1..=100).map(|line| format!("main (a.c:{line}) {}\n", 200 - line)).collect::<String>());
    assert_shows(plain_after(&profile, "l⇲⇲"), "a.c:100");
}

#[test]
fn all_code_ranks_the_libraries_too() {
    assert!(!shop_after("").contains("copy.py:146"));
    assert_shows(shop_after("a"), "copy.py:146");
    assert_eq!(shop_after("⏎aa"), shop_after("⏎"));
}

#[test]
fn the_focus_and_the_marks_survive_a_choice_of_threads() {
    let profile = profile(&THREADS.repeat(4));
    assert_snapshot!("threads", plain_after(&profile, "t↓↓ "));
    let on_writer = "l/Writer.java:35⏎⏎ ";
    assert_shows(plain_after(&profile, on_writer), "1 mark: 50%");
    let writer_alone = || plain_after(&profile, &format!("{on_writer}t↓↓↓⏎"));
    assert_shows(writer_alone(), "Butterfly of Writer.pack Writer.java:35");
    assert_shows(writer_alone(), "1 mark: 100%");
    assert_shows(plain_after(&profile, &format!("{on_writer}t↓↓⏎")), "None of the samples that count now");
}

#[test]
fn the_query_sets_the_first_screen_and_the_confidence() {
    let (profile, size) = (profile(SHOP), (100, 20));
    let focus = Query { focus: Some("shop.py:8".into()), confidence: 0.5, ..Query::default() };
    assert_shows(after(&profile, &focus, "", size), "30% (24–36%)");
    assert_shows(after(&profile, &focus, "←", size), "Fixes");
    let what_if = Query { what_if: vec!["shop.py:4=50%".into()], ..Query::default() };
    assert_shows(after(&profile, &what_if, "", size), "in the 30 samples that would be left");
    assert!(Browser::new(&profile, &Query { focus: Some("absent".into()), ..Query::default() }).is_err());
}

#[test]
fn only_files_below_the_source_root_go_to_the_editor() {
    let (root, elsewhere) = (source_root(), tempfile::tempdir().unwrap());
    let path = root.path().canonicalize().unwrap().join("shop.py");
    let profile = profile(&SHOP.replace("/home/dev/app", &root.path().to_string_lossy()));
    let edit = |root: &Path| press(&mut Browser::new(&profile, &below(root)).unwrap(), "e");
    assert_eq!(edit(root.path()), Some(Exit::Edit(path, 4)));
    assert_eq!(edit(elsewhere.path()), None);
}

#[test]
fn without_the_file_the_margin_has_the_sampled_lines() {
    assert_snapshot!("no_source", after(&profile(SHOP), &Query::default(), "⏎", (120, 16)));
}

#[test]
fn a_file_that_was_edited_since_the_recording_is_not_shown_beside_its_figures() {
    let profile = crate::read_bytes(include_bytes!("../../examples/invoices/round-1.stackfrac")).unwrap();
    let (root, source) = (source_root(), include_str!("../../examples/invoices/invoices.rs"));
    let shown_with = |source: &str| {
        std::fs::write(root.path().join("invoices.rs"), source).unwrap();
        after(&profile, &below(root.path()), "", (120, 22))
    };
    assert_shows(shown_with(source), "fn discounted");
    assert_shows(shown_with(&format!("\n{source}")), "invoices.rs  has changed");
}

#[test]
fn without_lines_the_butterfly_has_calls() {
    assert_snapshot!("no_lines", plain_after(&profile(NO_LINES), "⏎"));
}

#[test]
fn without_stacks_the_stated_calls_can_be_walked_and_the_rest_is_refused() {
    let profile = totals_only();
    assert_snapshot!("no_stacks", plain_after(&profile, "⏎u"));
    assert_shows(plain_after(&profile, "⏎ud"), "Butterfly of Hash");
    assert_shows(plain_after(&profile, " "), "What-ifs need call stacks");
    assert_shows(plain_after(&profile, "s"), "Raw samples need call stacks");
}

#[test]
fn help_lists_the_keys() {
    assert_snapshot!("keys", after(&profile(SHOP), &Query::default(), "?", (70, 28)));
}

const ODD_NAMES: &str = "\
main (a.c:9);计算价格的一个很长很长很长很长很长很长的函数 (源/价格.c:3) 20
main (a.c:10);red\x1b[31m\u{202e}\x07 (b\x1b.c:5) 10
";

#[test]
fn wide_characters_line_up_and_control_characters_are_replaced() {
    let screen = after(&profile(ODD_NAMES), &Query::default(), "l", (60, 12));
    assert!(!screen.contains(['\x1b', '\x07', '\u{202e}']));
    assert_snapshot!("odd_names", screen);
}

#[test]
fn without_colour_the_selection_still_shows() {
    let profile = profile(SHOP);
    let window = window(&mut Browser::new(&profile, &Query::default()).unwrap(), 80, 24, false);
    let cells = &window.buffer().content;
    assert!(cells.iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset));
    assert_eq!(cells.iter().filter(|cell| cell.modifier.contains(Modifier::REVERSED)).count(), 80);
}

#[test]
fn any_keys_in_any_window_leave_it_able_to_draw_and_quit() {
    let root = source_root();
    let codes: Vec<_> = KEYS.iter().flat_map(|keys| keys.2).map(|&(code, _)| code).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let texts = [SHOP, NO_LINES, ODD_NAMES, &THREADS.repeat(2), "main 1\n"];
    for profile in texts.map(profile).into_iter().chain([totals_only()]) {
        let mut browser = Browser::new(&profile, &below(root.path())).unwrap();
        for _ in 0..600 {
            browser.press(codes[random.usize(..codes.len())].into());
            let (widest, highest) = if random.bool() { (20, 6) } else { (130, 26) };
            window(&mut browser, random.u16(..widest), random.u16(..highest), true);
            browser.look_ahead();
        }
        assert_eq!(browser.press(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)), Some(Exit::Quit));
    }
}
