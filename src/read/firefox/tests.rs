use crate::profile::{Profile, State, Unit};
use crate::read::{ReadError, read, read_bytes};
use serde_json::{Value, json};

/// `main` calls `load`, in the layout of version 48.
fn per_thread() -> Value {
    json!({
        "meta": {"preprocessedProfileVersion": 48, "interval": 2},
        "libs": [{"name": "app", "path": "/nowhere/app", "debugName": "app", "codeId": "ab"}],
        "threads": [{
            "name": "app", "pid": 7, "tid": 7,
            "samples": {"stack": [1, 0, null], "time": [10, 12, 30], "weight": [1, 9, 1], "threadCPUDelta": [0, 0, 5]},
            "stackTable": {"frame": [0, 1], "prefix": [null, 0]},
            "frameTable": {"func": [0, 1], "line": [5, null], "address": [16, 32]},
            "funcTable": {"name": [0, 1], "fileName": [2, 2], "lineNumber": [3, 20], "resource": [0, 0]},
            "resourceTable": {"lib": [0]},
            "stringArray": ["main", "load", "a.c"],
        }],
    })
}

fn profile(document: &Value) -> Result<Profile, ReadError> {
    read_bytes(document.to_string().as_bytes())
}

const LINES: [&str; 3] = ["main (a.c:5);load 1", "main (a.c:5) 9", " 1"];

#[test]
fn a_row_can_stand_for_many_sleeping_samples() {
    let profile = profile(&per_thread()).unwrap();
    assert_eq!(profile.folded_lines(), LINES);
    let sleeping = profile.samples.get(1);
    assert_eq!((sleeping.count, sleeping.state, sleeping.time), (9, State::Blocked, Some(0.012)));
    assert_eq!((profile.capture.period, profile.threads[1].is_main), (Some(0.002), true));
}

#[test]
fn the_newest_layout_gives_the_same_stacks() {
    let mut document = json!({
        "meta": {"preprocessedProfileVersion": 70},
        "libs": [{"name": "app"}],
        "shared": {
            "stackTable": {"frame": [0, 1], "prefixOffset": [0, 1]},
            "frameTable": {"func": [0, 1], "line": [5, null], "lib": [0, -1]},
            "funcTable": {"name": [0, 1], "source": [0, 0]},
            "sources": {"filename": [2, 3]},
            "sourceLocationTable": {"source": [1], "line": [44]},
            "stringArray": ["main", "load", "a.c", "a.ts"],
        },
        "threads": [{"samples": {"stack": [1, 0, null], "timeDeltas": [10, 2, 18], "weight": [1, 9, 1]}}],
    });
    let newest = profile(&document).unwrap();
    assert_eq!(newest.folded_lines(), LINES);
    assert_eq!(newest.samples.get(2).time, Some(0.03));
    assert_eq!(newest.locations(newest.samples.get(1).stack)[0].module, "app");
    document["shared"]["frameTable"]["originalLocation"] = json!([0, null]);
    assert_eq!(profile(&document).unwrap().folded_lines()[1], "main (a.ts:44) 9");
}

#[test]
fn bytes_are_not_time() {
    let mut document = per_thread();
    document["threads"][0]["samples"]["weightType"] = json!("bytes");
    let capture = profile(&document).unwrap().capture;
    assert_eq!((capture.unit, capture.uncounted.is_some()), (Unit::Other("bytes".into()), true));
}

#[test]
fn addresses_are_named_from_the_sidecar_or_else_explained() {
    let mut document = per_thread();
    document["threads"][0]["stringArray"] = json!(["0x10", "0x20", ""]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("profile.json");
    std::fs::write(&path, document.to_string()).unwrap();
    let bare = read(&path).unwrap();
    assert_eq!(bare.folded_lines()[0], "0x10;0x20 1");
    assert!(bare.warnings()[0].starts_with("addresses in app have no names"));

    let frames = json!([{"function": 2, "file": 3, "line": 8}, {"function": 1, "file": 3, "line": 21}]);
    let symbols = json!([{"symbol": 0, "frames": [{"file": 3, "line": 4}]}, {"symbol": 1, "frames": frames}]);
    let known = json!([[16, 0], [18, 0], [32, 1]]);
    let library =
        json!({"debug_name": "app", "code_id": "AB", "symbol_table": symbols, "known_addresses": known});
    let sidecar = json!({"string_table": ["main", "load", "mix", "a.c"], "data": [library]});
    std::fs::write(folder.path().join("profile.syms.json"), sidecar.to_string()).unwrap();
    // Two addresses share the one line saved for `main`, so it may be wrong for either.
    assert_eq!(read(&path).unwrap().folded_lines()[0], "main;load (a.c:21);mix (a.c:8) 1");
}

#[test]
fn other_versions_and_broken_tables_are_refused() {
    let fault = |pointer: &str, value: Value| {
        let mut document = per_thread();
        *document.pointer_mut(pointer).unwrap() = value;
        profile(&document).unwrap_err().to_string()
    };
    assert!(fault("/meta/preprocessedProfileVersion", json!(71)).contains("Update stackfrac"));
    assert!(fault("/meta", json!({"version": 30})).contains("raw Gecko format"));
    assert!(fault("/threads/0/stackTable/prefix/0", json!(1)).contains("does not come before it"));
    assert!(fault("/threads/0/samples/stack/0", json!(99)).contains("stack 99"));
    assert!(fault("/threads/0/frameTable/func/0", json!(99)).contains("function 99"));
    assert!(fault("/threads/0/samples/weight/0", json!(-1)).contains("impossible weight"));
}
