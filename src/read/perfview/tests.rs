use crate::profile::{Clock, Profile, State, Unit};
use crate::read::read_bytes;
use std::io::{Cursor, Write};

const LONG: &str = r#"<StackWindow><StackSource><Frames>
<Frame ID="0">Process64 shop (16) Args: --key hunter2</Frame><Frame ID="1">Thread (7) CPU=2ms (Startup Thread)</Frame>
<Frame ID="2">BROKEN</Frame><Frame ID="3">c:\app\shop!List&lt;T&gt;.Add</Frame><Frame ID="4">c:\os\ntdll!?</Frame>
</Frames><Stacks>
<Stack ID="0" CallerID="4" FrameID="4" /><Stack ID="1" CallerID="-1" FrameID="0" />
<Stack ID="2" CallerID="1" FrameID="1" /><Stack ID="3" CallerID="2" FrameID="2" />
<Stack ID="4" CallerID="3" FrameID="3" /></Stacks><Samples>
<Sample ID="0" Time="500" StackID="0" /><Sample ID="1" Time="501" StackID="4" /><Sample Time="502" StackID="-1" />
</Samples></StackSource><StackWindowGuiState><Notes>x</Notes></StackWindowGuiState></StackWindow>"#;

fn profile(text: &str) -> Profile {
    read_bytes(text.as_bytes()).unwrap()
}

fn message(bytes: impl AsRef<[u8]>) -> String {
    read_bytes(bytes.as_ref()).unwrap_err().to_string()
}

fn zipped(text: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("stacks", zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(text.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

#[test]
fn processes_and_threads_are_not_frames_and_arguments_are_dropped() {
    let profile = profile(LONG);
    assert_eq!(
        profile.folded_lines(),
        ["[cut off];List<T>.Add;[unknown] 1", "[cut off];List<T>.Add 1", " 1"]
    );
    let sample = profile.samples.get(0);
    assert_eq!((profile.locations(sample.stack)[2].module, sample.time), ("ntdll", Some(0.5)));
    let thread = &profile.threads[sample.thread.index()];
    assert_eq!((&*thread.id, &*thread.process, thread.is_main), ("7", "shop", true));
    assert!(profile.capture.ordered && !format!("{profile:?}").contains("hunter2"));
}

#[test]
fn the_short_form_and_json_agree_and_markers_are_states() {
    let xml = "<StackSource><Samples><Sample Metric='2.5'>\r\n BLOCKED_TIME\r\n a!Wait\r\n a!Main\r\n</Sample></Samples></StackSource>";
    let json = r#"{ "StackSource": {"Samples": [{"Time": 1, "Metric": "2.5", "Stack": ["BLOCKED_TIME", "a!Wait", "a!Main"]}]}}"#;
    for profile in [profile(xml), profile(json)] {
        assert_eq!(profile.folded_lines(), ["Main;Wait 2.5"]);
        assert_eq!(profile.samples.get(0).state, State::Blocked);
        assert_eq!((profile.capture.unit, profile.capture.clock), (Unit::Milliseconds, Some(Clock::Wall)));
    }
}

#[test]
fn allocations_are_not_time() {
    let profile =
        profile("<StackSource><Sample Metric='96'>Type System.String\na!Main</Sample></StackSource>");
    assert_eq!(profile.capture.unit, Unit::Other("bytes".into()));
}

#[test]
fn a_zip_is_read_only_if_it_is_whole_and_holds_stacks() {
    let zip = zipped(LONG);
    assert_eq!(read_bytes(&zip).unwrap().folded_lines(), profile(LONG).folded_lines());
    assert!(message(&zip[..zip.len() / 2]).contains("cannot be opened"));
    assert!(message(zipped("main;f 1")).contains("unpack it"));
}

#[test]
fn broken_references_and_metrics_are_placed() {
    for (from, to, problem) in [
        ("CallerID=\"-1\"", "CallerID=\"0\"", "stack 0 is its own caller"),
        ("FrameID=\"3\"", "FrameID=\"99\"", "stack 4 needs frame 99"),
        ("StackID=\"4\"", "StackID=\"9\"", "this sample needs stack 9"),
        ("Time=\"501\"", "Metric=\"NaN\"", "a metric is NaN"),
        ("Time=\"501\"", "Metric=\"-1\"", "a metric is negative"),
    ] {
        let message = message(LONG.replace(from, to));
        assert!(message.starts_with(&format!("input, line 8: {problem}")), "{message}");
    }
}
