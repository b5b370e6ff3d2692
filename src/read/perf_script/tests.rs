use super::header::task;
use super::log::Task;
use crate::profile::{Profile, State, Unit};
use crate::read::read_bytes;

fn profile(text: &str) -> Profile {
    read_bytes(text.as_bytes()).unwrap()
}

fn sample(header: &str, names: &[&str]) -> String {
    let frames: String =
        names.iter().map(|name| format!("\t{:16x} {name}+0x1c (/bin/app)\n", 0x4010)).collect();
    format!("{header} \n{frames}\n")
}

#[test]
fn thread_names_can_hold_anything() {
    assert_eq!(task("io pool 2  4101"), Task { name: "io pool 2", pid: None, tid: Some(4101) });
    assert_eq!(task("pool[3] a:b 7/8 [001] U"), Task { name: "pool[3] a:b", pid: Some(7), tid: Some(8) });
    assert_eq!(task("2048  4104"), Task { name: "2048", pid: None, tid: Some(4104) });
    assert_eq!(task("worker [002]"), Task { name: "worker", pid: None, tid: None });
}

#[test]
fn source_lines_and_inlined_calls_are_kept() {
    let profile = profile(
        "app 7 1.000000: 1000000 cpu-clock: \r\n\
         \t            14b7 mix+0x1c\r\n  add.c:9 (inlined)\r\n\
         \t            14b7 add+0x1c (/bin/app)\r\n  add.c:21\r\n\
         \t            1300 copy+0x1 (/bin/app)\r\n  app[1300]\r\n\
         \t            12a5 main+0x1c (/bin/app)\r\n  ??:0\r\n",
    );
    assert_eq!(profile.folded_lines(), ["main;copy;add (add.c:21);mix (add.c:9) 1"]);
    let frames = profile.locations(profile.samples.get(0).stack);
    assert!(frames.iter().all(|frame| frame.module == "/bin/app"));
    assert_eq!((profile.capture.unit, profile.capture.period), (Unit::Samples, Some(0.001)));
}

#[test]
fn parentheses_in_names_and_modules_are_told_apart() {
    let profile = profile(
        "app 7 1.000000: cycles: \n\
         \t          40dac0 Job<void (*)(long)>::operator()() const+0x37 (/opt/shop (old)/shop)\n\
         \t          40dac1 (anonymous namespace)::tally(int)\n\
         \t          40dac2 [unknown] ([unknown])\n",
    );
    let frames = profile.locations(profile.samples.get(0).stack);
    let found: Vec<_> = frames.iter().map(|frame| (frame.name, frame.module)).collect();
    let job = ("Job<void (*)(long)>::operator()() const", "/opt/shop (old)/shop");
    assert_eq!(found, [("[unknown]", ""), ("(anonymous namespace)::tally(int)", ""), job]);
}

#[test]
fn samples_without_call_graphs_are_one_line_each() {
    let profile = profile(
        "             cc1 7  1.000000:     250000 cpu-clock:      55de471531a1 parse+0x38 (/bin/cc1)\n  parse.c:8\n\
         \x20            cc1 7  1.000250:     250000 cpu-clock:      55de471531b1 emit+0x38 (/bin/cc1)\n",
    );
    assert_eq!(profile.folded_lines(), ["parse (parse.c:8) 1", "emit 1"]);
    assert!(profile.capture.notes[0].contains("no callers"));
}

#[test]
fn any_field_of_the_header_may_be_missing() {
    for header in
        ["", "app 7", "app 7 cycles:", "app 7     250000 cycles:", "1.000000:", "app 7 [001] 1.000000:"]
    {
        let text = sample(header, &["work", "main"]).repeat(2);
        assert_eq!(profile(&text).folded_lines(), ["main;work 1"; 2], "{header}");
    }
}

#[test]
fn simpleperf_indents_with_spaces_and_drops_leading_zeros() {
    let profile = profile(
        "Jit thread\t25 [007] 5.9540:\t\t1000000 task-clock:u:\n        b3cea6c4\tunlock() (/lib/libc.so)\n",
    );
    assert_eq!(profile.folded_lines(), ["unlock() 1"]);
    assert_eq!(profile.samples.get(0).time, Some(5.00954));
}

#[test]
fn uneven_periods_are_weights_and_each_record_counts_once() {
    let text = sample("app 7 1.0: 1 cycles:u:", &["warm"]) + &sample("app 7 1.1: 999 cycles:u:", &["draw"]);
    let profile = profile(&text);
    assert_eq!(profile.folded_lines(), ["warm 1", "draw 999"]);
    assert_eq!((profile.samples.get(1).count, profile.capture.unit), (1, Unit::Work("cycles".into())));
}

#[test]
fn the_event_about_time_is_chosen_and_the_others_are_named() {
    let misses = sample("app 7 1.0: 50 cache-misses:", &["chase"]);
    let atom = sample("app 7 1.1: 9 cpu_atom/cycles/P:", &["idle"]);
    let core = sample("app 7 1.2: 9 cpu_core/cycles/P:", &["draw"]);
    let mixed = profile(&[&*misses, &atom, &core, &core].concat());
    assert_eq!(mixed.folded_lines(), ["draw 1"; 2]);
    assert_eq!(mixed.capture.other_events, ["cache-misses", "cpu_atom/cycles/P"]);
    assert_eq!(profile(&misses).capture.unit, Unit::Other("cache-misses".into()));
}

#[test]
fn an_idle_cpu_is_not_running() {
    let profile = profile(
        &(sample("swapper 0 1.0: cpu-clock:", &["halt"]) + &sample("app 7 1.1: cpu-clock:", &["main"])),
    );
    assert_eq!(
        profile.samples.iter().map(|sample| sample.state).collect::<Vec<_>>(),
        [State::Blocked, State::Running]
    );
}

#[test]
fn side_records_are_not_samples_and_stray_lines_are_counted() {
    let text = "Warning:\napp 7 0.9: PERF_RECORD_COMM exec: app:7/7\n".to_owned()
        + &sample("app 7 1.0: cycles:", &["main"]);
    let profile = profile(&text);
    assert_eq!(profile.folded_lines(), ["main 1"]);
    assert_eq!(profile.warnings(), ["skipped lines that are no part of a sample: 1"]);
}

#[test]
fn a_sample_that_is_cut_short_is_dropped_with_a_warning() {
    let text = sample("app 7 1.0: cycles:", &["work", "main"]).repeat(2);
    let profile = profile(&text[..text.len() - 20]);
    assert_eq!(profile.folded_lines(), ["main;work 1"]);
    assert!(profile.warnings()[0].contains("cut short"));
}

#[test]
fn a_stack_at_the_depth_limit_is_marked() {
    let lines = profile(&sample("app 7 1.0: cycles:", &["walk"; 127])).folded_lines();
    assert!(lines[0].starts_with("[cut off];walk;"));
}

#[test]
fn chunks_keep_samples_whole_and_in_order() {
    let names: Vec<_> = (0..20_000).map(|i| format!("f{}", i % 1013)).collect();
    let text: String = names.iter().map(|name| sample("app 7 1.0: cycles:", &[name, "main"])).collect();
    let expected: Vec<_> = names.iter().map(|name| format!("main;{name} 1")).collect();
    assert_eq!(profile(&text).folded_lines(), expected);
    assert_eq!(profile(&text.replace("\n\n", "\n")).folded_lines(), expected);
}

#[test]
fn generated_code_is_named_as_in_its_language_whatever_its_tier() {
    let symbols = [
        "JS:*get total /app/my cart.js:4:15",
        "LazyCompile:~get total /app/my cart.js:4",
        "JS:^ node:fs:9:1",
        "py::<module>:/app/a.py",
        "Builtin:ArrayMap",
    ];
    let profile = profile(&sample("node 7 1.0: cycles:", &symbols).replace("/bin/app", "/tmp/perf-7.map"));
    let frames = profile.locations(profile.samples.get(0).stack);
    let found: Vec<_> = frames.iter().rev().map(|frame| (frame.name, frame.file, frame.first_line)).collect();
    let total = ("get total", "/app/my cart.js", 4);
    assert_eq!(
        found,
        [
            total,
            total,
            ("(anonymous)", "node:fs", 9),
            ("<module>", "/app/a.py", 0),
            ("Builtin:ArrayMap", "", 0)
        ]
    );
}
