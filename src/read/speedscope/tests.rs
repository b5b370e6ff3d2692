use crate::profile::{Profile, State, Unit};
use crate::read::{ReadError, read_bytes};
use serde_json::{Value, json};

fn read(exporter: &str, frames: Value, profiles: Value) -> Result<Profile, ReadError> {
    let document = json!({"exporter": exporter, "profiles": profiles, "shared": {"frames": frames}});
    read_bytes(document.to_string().as_bytes())
}

fn named(names: &[&str]) -> Value {
    names.iter().map(|name| json!({"name": name})).collect()
}

fn sampled(unit: &str, weights: Value) -> Value {
    json!({"type": "sampled", "name": "Thread 8 \"MainThread\"", "unit": unit, "samples": [[0], [0, 1]], "weights": weights})
}

fn evented(events: &[(&str, u32, &str)]) -> Value {
    let events: Value =
        events.iter().map(|(kind, frame, at)| json!({"type": kind, "frame": frame, "at": at})).collect();
    json!([{"type": "evented", "unit": "milliseconds", "events": events}])
}

#[test]
fn equal_times_are_samples_and_uneven_ones_are_not_counted() {
    let read = |unit, weights| read("", named(&["main", "load"]), json!([sampled(unit, weights)])).unwrap();
    let even = read("seconds", json!([0.01, 0.01]));
    assert_eq!(even.folded_lines(), ["main 1", "main;load 1"]);
    assert_eq!((even.capture.period, even.threads[1].is_main), (Some(0.01), true));
    let uneven = read("seconds", json!([1, 2]));
    assert_eq!(uneven.folded_lines(), ["main 1000", "main;load 2000"]);
    assert!(uneven.capture.uncounted.is_some());
    assert_eq!(read("none", json!([1, 7])).samples.get(1).count, 7);
    assert!(read("none", json!([1, 999_000])).capture.uncounted.is_some());
}

#[test]
fn time_and_bytes_are_not_added_up() {
    let profiles = json!([sampled("bytes", json!([64, 8])), sampled("milliseconds", json!([1, 2]))]);
    let profile = read("", named(&["main", "load"]), profiles).unwrap();
    assert_eq!((profile.samples.len(), profile.capture.unit), (2, Unit::Milliseconds));
    assert_eq!(profile.capture.other_events, ["bytes"]);
}

#[test]
fn lines_are_call_sites_only_with_evidence() {
    let leaf = |exporter, second: &str| {
        let frames =
            json!([{"name": "main", "file": "a.py", "line": 3}, {"name": second, "file": "a.py", "line": 9}]);
        read(exporter, frames, json!([sampled("none", json!([1, 1]))])).unwrap().folded_lines().remove(1)
    };
    assert_eq!(leaf("py-spy@0.4.1", "load"), "main (a.py:3);load (a.py:9) 1");
    assert_eq!(leaf("other", "main"), "main (a.py:3);main (a.py:9) 1");
    assert_eq!(leaf("other", "load"), "main;load 1");
}

#[test]
fn dotnet_labels_and_markers_are_not_frames_and_may_close_in_any_order() {
    let frames =
        named(&["Process64 app (7) Args: --key 1", "Thread (8)", "App!App.Main()", "CPU_TIME", "?!?"]);
    let opening = [("O", 0, "1"), ("O", 1, "1"), ("O", 2, "1"), ("O", 3, "1")];
    let closing =
        [("C", 2, "3.5"), ("C", 3, "3.5"), ("O", 4, "3.5"), ("C", 0, "4"), ("C", 1, "4"), ("C", 4, "4")];
    let profile = read("", frames, evented(&[&opening[..], &closing].concat())).unwrap();
    assert_eq!(profile.folded_lines(), ["App.Main() 2.5", "[unknown] 0.5"]);
    assert_eq!((profile.samples.get(0).state, profile.samples.get(0).time), (State::Running, Some(0.001)));
    assert_eq!(profile.locations(profile.samples.get(0).stack)[0].module, "App");
}

#[test]
fn time_with_no_frame_open_belongs_to_nobody() {
    let events =
        evented(&[("O", 0, "0"), ("C", 0, "1"), ("O", 0, "5"), ("O", 0, "6"), ("C", 0, "8"), ("C", 0, "9")]);
    assert_eq!(read("", named(&["a"]), events).unwrap().folded_lines(), ["a 1", "a 1", "a;a 2", "a 1"]);
}

#[test]
fn inconsistent_profiles_are_refused() {
    let fault = |profiles| read("", named(&["main"]), profiles).unwrap_err().to_string();
    assert!(fault(json!([sampled("none", json!([1, 1]))])).contains("in profile 1, it refers to frame 1"));
    assert!(fault(json!([sampled("none", json!([1]))])).contains("2 samples but 1 weights"));
    assert!(fault(evented(&[("C", 0, "1")])).contains("event 1 closes a frame that is not open"));
    assert!(fault(evented(&[("O", 0, "2"), ("C", 0, "1")])).contains("event 2 is earlier"));
    assert!(fault(evented(&[("O", 0, "NaN")])).contains("expected a number"));
}

#[test]
fn stacks_that_share_outer_frames_are_read_in_any_layout() {
    let names: Vec<_> = (0..200).map(|index| format!("f{index}")).collect();
    let stacks =
        [&[1, 22, 133, 4, 55, 166][..], &[1, 22, 133, 4, 55, 16], &[1, 22, 133], &[], &[1, 22, 133, 45]];
    let frames: Value = names.iter().map(|name| json!({"name": name})).collect();
    let track = json!({"name": "\"samples\":[[x]", "samples": stacks, "weights": [1, 1, 1, 1, 1]});
    let document = json!({"profiles": [track], "shared": {"frames": frames}});
    let expected =
        stacks.map(|stack| stack.iter().map(|&index| &*names[index]).collect::<Vec<_>>().join(";") + " 1");
    for text in [format!("{document}"), format!("{document:#}")] {
        assert_eq!(read_bytes(text.as_bytes()).unwrap().folded_lines(), expected);
    }
}

#[test]
fn faults_in_and_after_the_stacks_keep_their_positions() {
    let fault = |rest: &str| {
        read_bytes(format!(r#"{{"profiles":[{{"samples":[[0,0],{rest}"#).as_bytes()).unwrap_err().to_string()
    };
    assert!(fault("[0,-1]").starts_with("input, byte 37: a sample is not a list"));
    assert!(fault("[0,]").starts_with("input, byte 35: a sample is not a list"));
    assert!(fault("[0,").starts_with("input, byte 34: the JSON is cut short"));
    assert!(fault("[0]]?").starts_with("input, byte 36: expected"));
    assert!(fault("\n[0]\n]?").starts_with("input, line 3: expected"));
}

#[test]
fn a_py_spy_thread_that_stays_at_one_line_is_blocked_unless_the_main_one_waits_for_it() {
    let states = |main_file: &str| {
        let frames = json!([{"name": "<module>", "file": main_file, "line": 3}, {"name": "beat", "file": "a.py", "line": 9}]);
        let track = |name: &str, frame: u32| json!({"type": "sampled", "name": name, "unit": "none", "samples": vec![[frame]; 30], "weights": vec![1; 30]});
        let tracks = json!([track("Thread 8", 0), track("Thread 9", 1)]);
        let profile = read("py-spy@0.4.1", frames, tracks).unwrap();
        [0, 30].map(|row| profile.samples.get(row).state)
    };
    assert_eq!(states("a.py"), [State::Unknown, State::Blocked]);
    assert_eq!(states("threading.py"), [State::Unknown; 2]);
}
