use crate::profile::{Clock, Profile, Unit};
use crate::read::read_bytes;

const ROWS: &str = r#"
<row><sample-time id="1">5000000</sample-time><thread id="2" fmt="Main Thread (0x13e) (shop, pid: 3)"/>
<thread-state id="3">Running</thread-state><weight id="4">2000000</weight>
<tagged-backtrace id="5"><backtrace id="6">
<frame id="7" name="add&lt;int&gt;"><binary id="8" name="shop"/><source line="6"><path id="9">a.c</path></source></frame>
<frame id="10" name="0x1f0"/><frame id="11" name="main"><binary ref="8"/><source line="9"><path ref="9"/></source></frame>
</backtrace></tagged-backtrace></row>
<row><sample-time ref="1"/><thread ref="2"/><weight ref="4"/><tagged-backtrace ref="5"/></row>
<row><sample-time id="12">9000000</sample-time><weight ref="4"/><backtrace id="13"><frame ref="11"/></backtrace></row>
<row><sample-time id="14">9500000</sample-time><weight ref="4"/><sentinel/></row>"#;

fn export(tables: &[(&str, &str)]) -> String {
    let node = |(schema, rows): &(&str, &str)| format!("<node><schema name='{schema}'/>{rows}</node>");
    format!("<trace-query-result>{}</trace-query-result>", String::from_iter(tables.iter().map(node)))
}

fn profile(tables: &[(&str, &str)]) -> Profile {
    read_bytes(export(tables).as_bytes()).unwrap()
}

fn weights(profile: &Profile) -> Vec<f64> {
    profile.samples.iter().map(|sample| sample.weight).collect()
}

#[test]
fn references_give_what_their_ids_gave() {
    let profile = profile(&[("time-profile", ROWS)]);
    let deep = "main (a.c:9);[unknown];add<int> (a.c:6) 1";
    assert_eq!(profile.folded_lines(), [deep, deep, "main (a.c:9) 1", " 1"]);
    let (sample, capture) = (profile.samples.get(1), &profile.capture);
    assert_eq!((sample.time, profile.locations(sample.stack)[0].module), (Some(0.005), "shop"));
    let thread = &profile.threads[sample.thread.index()];
    assert_eq!((&*thread.id, &*thread.process, thread.is_main), ("0x13e", "shop", true));
    assert_eq!((capture.period, capture.clock, capture.ordered), (Some(0.002), Some(Clock::Cpu), true));
}

#[test]
fn frames_may_stand_directly_in_a_tagged_backtrace() {
    let direct = ROWS.replacen("<backtrace id=\"6\">", "", 1).replacen("</backtrace>", "", 1);
    let lines = |rows| profile(&[("time-profile", rows)]).folded_lines();
    assert_eq!(lines(&direct), lines(ROWS));
}

#[test]
fn a_huge_id_is_found_and_takes_no_room() {
    let rows = ROWS.replace("\"11\"", "\"4000000000\"");
    assert_eq!(profile(&[("time-profile", &rows)]).folded_lines()[2], "main (a.c:9) 1");
}

#[test]
fn uneven_weights_are_times_or_cycles_and_not_samples() {
    let rows = format!("{ROWS}<row><weight id='20'>500000</weight></row>");
    let timed = profile(&[("time-profile", &rows)]);
    assert_eq!((weights(&timed), timed.capture.unit), (vec![2.0, 2.0, 2.0, 2.0, 0.5], Unit::Milliseconds));
    let cycles = profile(&[("cpu-profile", &ROWS.replace("weight", "cycle-weight"))]);
    assert_eq!((weights(&cycles), cycles.capture.unit.name()), (vec![2e6; 4], "cycles"));
}

#[test]
fn tables_are_never_added_up() {
    let again = "<row><weight ref='4'/><backtrace ref='6'/></row>";
    let profile = profile(&[("syscall", ROWS), ("time-profile", again), ("cpu-profile", again)]);
    assert_eq!(profile.samples.len(), 1);
    assert_eq!(profile.capture.other_events, ["cpu-profile"]);
}

#[test]
fn exports_without_usable_samples_say_what_to_run() {
    let message = |text: &str| read_bytes(text.as_bytes()).unwrap_err().to_string();
    assert!(message("<trace-toc><run/></trace-toc>").contains("xctrace export --input"));
    assert!(message(&export(&[("time-sample", ROWS)])).contains("the table \"time-sample\""));
    let old = "<row><backtrace id='1'><text-addresses id='2'>43 44</text-addresses></backtrace></row>";
    assert!(message(&export(&[("time-profile", old)])).contains("bare addresses"));
    let dangling = message(&export(&[("time-profile", &ROWS.replace("ref=\"11\"", "ref=\"99\""))]));
    assert!(dangling.starts_with("input, line 9: <frame> refers to id 99"), "{dangling}");
}
