//! Large blocking reads and writes move all their bytes, however often the program is paused.

use crate::sandbox::*;

#[test]
fn no_call_comes_back_short_and_every_byte_arrives_in_order() {
    let sandbox = Sandbox::with("transfers");
    for call in ["write", "writev", "send", "sendmsg", "recv", "zero", "random"] {
        let run = sandbox.record(&format!("--rate 2000 -- ./transfers {call}")).expect(0);
        let faults = ["shortened", "short_reads", "wrong"].map(|fault| run.figure(fault));
        assert_eq!(faults, [0.0; 3], "{call}: {run:?}");
    }
}

#[track_caller]
fn assert_ends_early_with_the_right_count(run: &Finished) {
    assert_eq!(run.figure("written"), run.figure("received"));
    assert!(run.figure("written") < f64::from(400 << 20), "{run:?}");
}

#[test]
fn a_signal_still_ends_a_write() {
    let run = Sandbox::with("transfers").record("--rate 5000 -- ./transfers alarm").expect(0);
    assert_ends_early_with_the_right_count(&run);
}

#[test]
fn a_write_that_is_being_finished_has_the_right_count_if_stackfrac_is_killed() {
    let sandbox = Sandbox::with("transfers");
    let script = "$STACKFRAC record -o run --rate 5000 -- ./transfers stall > out &
        until grep -q stalled out; do sleep 0.1; done; sleep 0.5; kill -9 $!
        until grep -q written out; do sleep 0.1; done; cat out";
    assert_ends_early_with_the_right_count(&sandbox.shell(script));
}
