//! Waiting is a cost; idle threads are not.

use crate::scratch::*;
use serde_json::json;
use stackfrac::Report;

/// A wall-clock profile with pauses. `threads` gives each thread's name and stack at a pause.
pub fn pauses(
    count: usize,
    whole_run: bool,
    mut threads: impl FnMut(usize) -> Vec<(&'static str, &'static str)>,
) -> String {
    let (mut frames, mut nodes, mut names) = (Vec::new(), Vec::new(), Vec::new());
    let (mut starts, mut samples) = (Vec::new(), Vec::new());
    fn index<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
        list.iter().position(|known| *known == item).unwrap_or_else(|| {
            list.push(item);
            list.len() - 1
        })
    }
    for pause in 0..count {
        starts.push(json!([samples.len(), pause as f64 / 100.0]));
        for (name, stack) in threads(pause) {
            let node = stack
                .split(' ')
                .fold(0, |caller, frame| 1 + index(&mut nodes, (caller, index(&mut frames, frame))));
            samples.push(json!([node, 1, 1, index(&mut names, name), null, 0]));
        }
    }
    let parts = |frame: &'static str| {
        frame
            .split_once(':')
            .map_or((frame, "", 0), |(name, line)| (name, "/app/app.c", line.parse().unwrap()))
    };
    let rest = json!({
        "format": "", "unit": "samples", "unit_is_time": true, "clock": 0, "detail": 2, "ordered": true,
        "period": 0.01, "whole_run": whole_run, "notes": [], "marks": [[0.5, "loaded"]],
        "functions": frames.iter().map(|&frame| json!([parts(frame).0, "", parts(frame).1, 0])).collect::<Vec<_>>(),
        "frames": frames.iter().enumerate().map(|(n, &frame)| json!([n, parts(frame).1, parts(frame).2])).collect::<Vec<_>>(),
        "threads": names.iter().map(|name| json!([name, name, if name.starts_with("child") { "2" } else { "1" }, name.ends_with("main")])).collect::<Vec<_>>(),
        "stacks": nodes, "pauses": starts, "samples": samples, "function_totals": [], "call_totals": [], "source_lines": [],
    });
    format!("{{\"stackfrac_profile\":1,{}", &rest.to_string()[1..])
}

fn share_of(report: &Report, line: u32) -> f64 {
    report.sites.iter().find(|row| row.site.line == Some(line)).map_or(0.0, |row| row.share.fraction)
}

const JOINING: (&str, &str) = ("main", "main:1 pthread_join");
const HEARTBEAT: (&str, &str) = ("heartbeat", "start_thread beat:90 nanosleep");
const PARKED: &str = "start_thread work:10 pthread_cond_wait";

fn pool(pause: usize) -> Vec<(&'static str, &'static str)> {
    let job =
        |is_waste| if is_waste { "start_thread work:11 waste:20" } else { "start_thread work:12 render:30" };
    vec![
        JOINING,
        ("worker-1", job(pause % 5 < 3)),
        ("worker-2", job(pause % 5 > 1)),
        ("retry-1", PARKED),
        ("retry-2", PARKED),
    ]
}

#[test]
fn each_pause_is_shared_among_those_who_work_and_a_heartbeat_changes_nothing() {
    for extra in [vec![], vec![HEARTBEAT]] {
        let report = report(&pauses(100, true, |pause| [pool(pause), extra.clone()].concat()));
        assert_near(share_of(&report, 20), 0.6, 1e-9);
        assert_eq!(
            (report.summary.total, report.summary.n, report.summary.samples),
            (100.0, Some(100.0), Some(200))
        );
    }
}

#[test]
fn all_threads_counts_every_stack_but_the_interval_still_counts_pauses() {
    let report = ask(&pauses(100, true, pool), |query| query.scope.all_threads = true);
    assert_eq!((report.summary.total, report.summary.n, share_of(&report, 20)), (500.0, Some(100.0), 0.24));
    assert!(report.summary.set_aside.is_empty());
}

#[test]
fn workers_that_wait_on_a_database_are_the_cost() {
    for waiting_of_100 in [80, 98] {
        let worker = |pause: usize| {
            if pause < waiting_of_100 { "start_thread work:11 query:20 recv" } else { "start_thread work:12" }
        };
        let report = report(&pauses(100, true, |pause| {
            vec![JOINING, HEARTBEAT, ("worker-1", worker(pause)), ("worker-2", worker(pause))]
        }));
        assert_near(share_of(&report, 20), waiting_of_100 as f64 / 100.0, 1e-9);
        assert_eq!(report.fixes[0].beneath.as_deref(), Some("blocked, in recv"));
    }
}

#[test]
fn a_main_thread_that_waits_on_a_child_process_is_the_cost() {
    let main = |pause: usize| if pause < 97 { "main:1 convert:20 waitpid" } else { "main:2" };
    let report = report(&pauses(100, false, |pause| vec![("main", main(pause)), HEARTBEAT]));
    assert_near(share_of(&report, 20), 0.97, 1e-9);
}

#[test]
fn a_child_in_the_profile_speaks_for_itself_only_if_it_runs_own_code() {
    let with_child = |child| {
        report(&pauses(100, true, |_| vec![("main", "main:1 convert:20 waitpid"), ("child main", child)]))
    };
    assert_eq!(share_of(&with_child("_start deflate"), 20), 1.0);
    assert_eq!(share_of(&with_child("main:3 work:30"), 30), 1.0);
}

#[test]
fn a_server_that_is_mostly_idle_shows_what_it_does_when_it_works() {
    let worker = |pause: usize| match pause {
        0..6 => "start_thread work:11 encode:20",
        6..10 => "start_thread work:12 query:30 recv",
        _ => PARKED,
    };
    let report = report(&pauses(200, false, |pause| {
        vec![("main", "main:1 accept"), HEARTBEAT, ("worker-1", worker(pause)), ("worker-2", PARKED)]
    }));
    assert_eq!((report.summary.total, share_of(&report, 20), share_of(&report, 30)), (10.0, 0.6, 0.4));
    assert_says(&report.to_string(), "In 95% of the pauses nobody worked");
}

#[test]
fn a_client_that_waits_in_an_event_loop_shows_that_cost() {
    let main = |pause: usize| {
        vec![
            ("main", if pause < 70 { "main:1 fetch:20 epoll_wait" } else { "main:2 parse:30" }),
            ("resolver", PARKED),
        ]
    };
    assert_near(share_of(&report(&pauses(100, true, main)), 20), 0.7, 1e-9);
    assert_eq!(share_of(&report(&pauses(100, false, main)), 30), 1.0);
}

#[test]
fn an_own_function_named_like_a_wait_is_running() {
    let report = report(&pauses(10, false, |pause| {
        vec![("main", if pause < 6 { "main:1 accept:20" } else { "main:2" })]
    }));
    assert_eq!(share_of(&report, 20), 0.6);
}

#[test]
fn without_pauses_threads_add_up_and_other_roots_waits_are_set_aside() {
    let report = report(&stacks(&[
        "main:1 load:20 | 30",
        "main:2 nanosleep | 10",
        "start_thread work:10 pthread_cond_wait | 161",
    ]));
    assert_eq!((report.summary.total, share_of(&report, 20)), (40.0, 0.75));
    assert_says(&report.to_string(), "less thread time");
}

#[test]
fn threads_and_time_can_be_chosen() {
    let phases = |pause: usize| {
        vec![
            ("main", if pause < 50 { "main:1 load:20" } else { "main:2 solve:30" }),
            ("worker-1", "start_thread work:40"),
        ]
    };
    let scratch = Scratch::new().with("p", pauses(100, true, phases));
    let first_fix = |options: &str| {
        let report = scratch.json(&format!("p {options}"));
        (report["total"].as_u64().unwrap(), report["fixes"][0]["lines"][0]["line"].as_u64().unwrap())
    };
    assert_eq!(first_fix("--thread main --to 295ms"), (30, 20));
    assert_eq!(first_fix("--thread main --from loaded"), (50, 30));
    assert_eq!(first_fix("--thread worker --from 75%"), (25, 40));
    let header = "The total is the part of the run in the threads that match main from loaded up to 75%.";
    assert_says(&scratch.text("p --thread main --from loaded --to 75%"), header);
    assert_says(&scratch.text("p --view threads"), "100 worker-1 100% running work app/app.c:40");
    assert_says(&scratch.error("p --thread nobody"), "`--view threads` lists them");
    assert_says(&scratch.error("p --from 9s"), "The profile lasts 0.990 s");
}
