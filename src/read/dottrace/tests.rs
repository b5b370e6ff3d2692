use crate::profile::{Detail, Profile, Tally, UNREPORTED};
use crate::read::read_bytes;
use std::collections::{BTreeMap, BTreeSet};

/// A report with one function for each row: name, call stack, total and own time. A sample is 10 ms.
fn report(rows: &[(&str, &str, u64, u64)]) -> String {
    let function = |&(name, stack, total, own): &(&str, &str, u64, u64)| {
        let cost = format!(r#"TotalTime="{total}" OwnTime="{own}" Samples="{}""#, total / 10);
        let stack = if stack.is_empty() { String::new() } else { format!(r#"CallStack="{stack}""#) };
        format!("<Function FQN=\"{name}\" {cost}>\n<Instance {stack} {cost} />\n</Function>\n")
    };
    format!("<Report>\n{}</Report>", String::from_iter(rows.iter().map(function)))
}

fn profile(rows: &[(&str, &str, u64, u64)]) -> Profile {
    read_bytes(report(rows).as_bytes()).unwrap()
}

fn sorted_lines(profile: &Profile) -> Vec<String> {
    let mut lines = profile.folded_lines();
    lines.sort();
    lines
}

fn message(text: &str) -> String {
    read_bytes(text.as_bytes()).unwrap_err().to_string()
}

fn sample_count(profile: &Profile) -> u64 {
    profile.samples.iter().map(|sample| sample.count).sum()
}

#[test]
fn a_whole_report_has_no_scope_and_unescaped_names() {
    let profile =
        profile(&[("A+&lt;B&gt;d.Next", "Main/A+&lt;B&gt;d.Next", 70, 70), ("Main", "Main", 100, 30)]);
    assert_eq!(sorted_lines(&profile), ["Main 30", "Main;A+<B>d.Next 70"]);
    assert_eq!((profile.capture.scope.as_deref(), sample_count(&profile)), (None, 10));
}

#[test]
fn time_in_unlisted_callees_is_not_self_time() {
    let profile = profile(&[("A.Run", "Main/A.Run", 100, 10), ("A.Cmp", "Main/A.Run/Sort/A.Cmp", 30, 30)]);
    let expected = ["Main;A.Run 10", "Main;A.Run;Sort;A.Cmp 30", "Main;A.Run;[unreported callees] 60"];
    assert_eq!(sorted_lines(&profile), expected);
    assert_eq!(profile.capture.scope.as_deref(), Some("time with a listed function on the stack"));
}

#[test]
fn rounding_is_no_sign_of_a_pattern_or_of_damage() {
    let profile = profile(&[("M", "M", 31, 0), ("A", "M/A", 16, 16), ("B", "M/B", 16, 16)]);
    assert_eq!((profile.warnings(), &profile.capture.scope), (&[][..], &None));
}

#[test]
fn callees_that_exceed_their_caller_are_reported() {
    let profile = profile(&[("M", "M", 50, 10), ("A", "M/A", 90, 90)]);
    assert!(profile.warnings()[0].contains("the worst is M, by 50 ms"), "{:?}", profile.warnings());
}

#[test]
fn bare_method_names_are_completed_and_namesakes_keep_their_own_time() {
    let rows =
        [("A.Next", "Go/Next", 50, 10), ("B.Next", "Go/Next", 20, 20), ("C.Add", "Go/Next/Add", 40, 40)];
    let profile = profile(&rows);
    assert_eq!(sorted_lines(&profile), ["Go;A.Next 10", "Go;A.Next;C.Add 40", "Go;B.Next 20"]);
    assert_eq!((profile.warnings().len(), sample_count(&profile)), (1, 7));
}

#[test]
fn a_slash_in_a_listed_name_does_not_split_it() {
    let profile = profile(&[("M.add", "M.in/out/M.add", 20, 20), ("M.in/out", "M.in/out", 30, 10)]);
    assert_eq!(sorted_lines(&profile), ["M.in/out 10", "M.in/out;M.add 20"]);
    assert_eq!(profile.capture.scope, None);
}

#[test]
fn without_a_stack_only_a_pseudo_frame_joins_the_total() {
    let profile =
        profile(&[("M()", "M()", 50, 50), ("[Garbage collection]()", "", 20, 20), ("X()", "", 40, 10)]);
    assert_eq!(sorted_lines(&profile), ["M() 50", "[Garbage collection] 20"]);
    let [row] = profile.table.functions[..] else { panic!("{:?}", profile.table) };
    assert_eq!((profile.frames.name(row.function), row.inclusive.weight), ("X()", 40.0));
}

#[test]
fn a_report_without_stacks_counts_recursion_and_overloads_once() {
    let text = r#"<Report><Function FQN="Main" TotalTime="100" OwnTime="10" Samples="10" Instances="1" />
        <Function FQN="Walk" TotalTime="60" OwnTime="30" Samples="9" Instances="2">
          <Instance TotalTime="60" OwnTime="10" Samples="6" /><Instance TotalTime="30" OwnTime="20" Samples="3" />
        </Function><Function FQN="Walk" TotalTime="20" OwnTime="20" Samples="2" Instances="1" /></Report>"#;
    let profile = read_bytes(text.as_bytes()).unwrap();
    assert_eq!(profile.folded_lines(), ["Main 10", "Walk 50", " 40"]);
    assert_eq!(profile.table.functions[1].inclusive, Tally { weight: 60.0, count: 6 });
    assert_eq!((profile.capture.detail, sample_count(&profile)), (Detail::Flat, 10));
    assert!(profile.capture.scope.is_some());
}

#[test]
fn calls_are_not_samples() {
    let text = report(&[("M", "M", 50, 50)]).replace("Samples", "Calls").replace("\"50\"", "\"6,5\"");
    let profile = read_bytes(text.as_bytes()).unwrap();
    assert_eq!(profile.folded_lines(), ["M 6.5"]);
    assert!(profile.capture.uncounted.is_some());
}

#[test]
fn files_that_are_not_reports_say_what_to_run() {
    let patterns = message("<Patterns><Pattern>.*</Pattern></Patterns>");
    assert!(patterns.contains("pattern file") && patterns.contains("Reporter.exe report"), "{patterns}");
    assert!(message("<Report></Report>").contains("matched none"));
    let whole = report(&[("M", "M", 50, 50)]);
    assert!(message(&whole.replace("\"50", "\"+50")).contains("before.xml --compare after.xml"));
    assert!(message(&whole.replace("\"50", "\"NaN")).starts_with("input, line 2: TotalTime is \"NaN\""));
    assert!(message(&whole.replace("\"50", "\"1,250")).contains("not a plain number"));
    assert!(message(&whole.replace("</Report>", "")).contains("cut short"));
}

/// Stacks, outermost first, each with the number of 10 ms samples that ended in it.
type Truth = BTreeMap<Vec<String>, u64>;

fn random_run(random: &mut fastrand::Rng) -> Truth {
    // Long names put the ends of frames on every side of a hashed block's edge.
    let names: Vec<_> = (0..8).map(|i| format!("{}.F{i}", "N".repeat(random.usize(1..120)))).collect();
    let (mut truth, mut stack) = (Truth::new(), Vec::new());
    for _ in 0..random.usize(1..60) {
        stack.truncate(random.usize(..=stack.len()));
        stack.extend((0..random.usize(1..5)).map(|_| names[random.usize(..names.len())].clone()));
        *truth.entry(stack.clone()).or_default() += random.u64(1..9);
    }
    truth
}

fn filtered_report(truth: &Truth, is_listed: impl Fn(&str) -> bool, random: &mut fastrand::Rng) -> String {
    let mut totals = BTreeMap::<&[String], u64>::new();
    for (stack, count) in truth {
        (1..=stack.len()).for_each(|depth| *totals.entry(&stack[..depth]).or_default() += count);
    }
    let nodes: Vec<_> = totals.iter().map(|(&stack, total)| (stack, stack.join("/"), total * 10)).collect();
    let own = |stack: &[String]| truth.get(stack).map_or(0, |count| count * 10);
    let rows =
        nodes.iter().map(|(stack, path, total)| (&*stack[stack.len() - 1], &**path, *total, own(stack)));
    let mut rows: Vec<_> = rows.filter(|row| is_listed(row.0)).collect();
    random.shuffle(&mut rows);
    report(&rows)
}

#[test]
fn any_filtered_report_gives_back_the_stacks_up_to_their_last_listed_frame() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let truth = random_run(&mut random);
        let names: BTreeSet<_> = truth.keys().flatten().map(String::as_str).collect();
        let listed = random.choose_multiple(names.iter().copied(), 1 + seed as usize % 8);
        let text = filtered_report(&truth, |name| listed.contains(&name), &mut random);
        let profile = read_bytes(text.as_bytes()).unwrap();

        let mut expected = BTreeMap::<Vec<&str>, Tally>::new();
        for (stack, &count) in &truth {
            let Some(last) = stack.iter().rposition(|name| listed.contains(&&**name)) else { continue };
            let mut known: Vec<_> = stack[..=last].iter().map(String::as_str).collect();
            known.extend((last + 1 < stack.len()).then_some(UNREPORTED));
            *expected.entry(known).or_default() += Tally { weight: count as f64 * 10.0, count };
        }
        let found = profile.samples.iter().map(|sample| {
            let names = profile.locations(sample.stack).iter().map(|frame| frame.name).collect();
            (names, Tally { weight: sample.weight, count: sample.count })
        });
        assert_eq!(BTreeMap::from_iter(found), expected, "seed {seed}");
        assert_eq!(profile.warnings(), [""; 0], "seed {seed}");
    }
}
