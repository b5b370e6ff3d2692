use crate::profile::{Profile, State};
use crate::read::{ReadError, read_bytes};
use serde_json::{Value, json};

fn node(id: u32, name: &str, children: &[u32]) -> Value {
    let frame = json!({"functionName": name, "url": "file:///a.js", "lineNumber": 3, "columnNumber": id});
    json!({"id": id, "callFrame": frame, "hitCount": 9, "children": children})
}

fn read(nodes: &[Value], samples: &[u32]) -> Result<Profile, ReadError> {
    let deltas: Vec<_> = [1000, -300, 0, 2300].into_iter().cycle().take(samples.len()).collect();
    read_bytes(json!({"nodes": nodes, "samples": samples, "timeDeltas": deltas}).to_string().as_bytes())
}

#[test]
fn samples_count_whatever_the_gaps_and_first_lines_are_no_call_sites() {
    let nodes =
        [node(3, "load", &[]), node(1, "(root)", &[2, 4]), node(2, "main", &[3]), node(4, "(idle)", &[])];
    let profile = read(&nodes, &[3, 2, 3, 4]).unwrap();
    assert_eq!(profile.folded_lines(), ["main;load 1", "main 1", "main;load 1", "(idle) 1"]);
    let times: Vec<_> = profile.samples.iter().filter_map(|sample| sample.time).collect();
    assert_eq!(times, [0.001, 0.001, 0.001, 0.003]);
    assert_eq!(profile.samples.get(3).state, State::Blocked);
    assert_eq!(profile.locations(profile.samples.get(1).stack)[0].first_line, 4);
}

#[test]
fn parents_can_stand_for_children_and_hit_counts_for_samples() {
    let mut child = node(2, "load", &[]);
    child["parent"] = json!(1);
    assert_eq!(read(&[node(1, "main", &[]), child], &[]).unwrap().folded_lines(), ["main 9", "main;load 9"]);
}

#[test]
fn anonymous_functions_on_one_line_stay_apart() {
    let lines = read(&[node(1, "", &[2]), node(2, "", &[])], &[2]).unwrap().folded_lines();
    assert_eq!(lines, ["(anonymous at column 2);(anonymous at column 3) 1"]);
}

#[test]
fn a_line_gets_only_the_samples_that_it_must_have_had() {
    let mut leaf = node(1, "f", &[]);
    leaf["positionTicks"] = json!([{"line": 5, "ticks": 3}, {"line": 6, "ticks": 1}]);
    let counts = |samples| {
        let lines = read(std::slice::from_ref(&leaf), &vec![1; samples]).unwrap().folded_lines();
        ["f (/a.js:5) 1", "f (/a.js:6) 1", "f 1"]
            .map(|wanted| lines.iter().filter(|line| *line == wanted).count())
    };
    assert_eq!([counts(4), counts(6), counts(3)], [[3, 1, 0], [3, 1, 2], [2, 0, 1]]);
}

#[test]
fn the_old_layout_is_read_at_any_depth() {
    let open: String =
        (1..=50_000).map(|id| format!(r#"{{"functionName":"w\"{{","id":{id},"children":["#)).collect();
    let text =
        format!(r#"{{"head":{open}{},"samples":[50000,1],"timestamps":[0,1000]}}"#, "]}".repeat(50_000));
    let profile = read_bytes(text.as_bytes()).unwrap();
    assert_eq!(profile.locations(profile.samples.get(0).stack).len(), 50_000);
    assert_eq!(profile.folded_lines()[1], "w\"{ 1");
}

#[test]
fn broken_trees_are_refused() {
    let fault = |nodes: &[Value], sample| read(nodes, &[sample]).unwrap_err().to_string();
    assert!(fault(&[node(1, "a", &[2]), node(2, "b", &[1])], 1).contains("its own ancestor"));
    assert!(fault(&[node(1, "a", &[3]), node(2, "b", &[3]), node(3, "c", &[])], 1).contains("two parents"));
    assert!(fault(&[node(1, "a", &[]), node(1, "b", &[])], 1).contains("two nodes have the id 1"));
    assert!(fault(&[node(1, "a", &[])], 99).contains("node 99, which is missing"));
}
