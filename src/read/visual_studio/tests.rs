use crate::profile::{Detail, Profile, Unit};
use crate::read::read_bytes;

const TREE: &str = "Level,Function Name,Inclusive Samples,Exclusive Samples,Inclusive Samples %,Module Name,
0,\"shop.exe\",\"3,000\",0,100.00,\"\",
1,\"main\",\"3,000\",500,100.00,\"shop.exe\",
2,\"Walk<int,int>\",\"1,500\",\"1,500\",50.00,\"shop.exe\",
2,\"[ntdll.dll]\",\"1,000\",\"1,000\",33.33,\"ntdll.dll\",
";
const TREE_LINES: [&str; 3] = ["main;Walk<int,int> 1500", "main;[unknown] 1000", "main 500"];

fn profile(text: &str) -> Profile {
    read_bytes(text.as_bytes()).unwrap()
}

fn message(text: &str) -> String {
    read_bytes(text.as_bytes()).unwrap_err().to_string()
}

fn inclusive(profile: &Profile) -> Vec<(&str, f64)> {
    let rows = profile.table.functions.iter();
    rows.map(|row| (profile.frames.name(row.function), row.inclusive.weight)).collect()
}

#[test]
fn a_call_tree_reads_alike_however_it_was_saved() {
    let german = "sep=;\r\nMy report\r\n\r\nLEVEL;FUNCTION NAME;EXCLUSIVE SAMPLES;INCLUSIVE SAMPLES\r\n\
        0;shop.exe;0;3.000\r\n;;;\r\n1;main;500;3.000\r\n2;Walk<int,int>;1.500;1 500\r\n2;[ntdll.dll];1000;1000";
    let xml = r#"<PerformanceReport><Function FunctionName="main" InclSamples="3000" ExclSamples="500" />
        <CallTree Level="0" FunctionName="shop.exe" InclSamples="3,000" ExclSamples="0" />
        <CallTree Level="1" FunctionName="main" InclSamples="3,000" ExclSamples="500" ModuleName="shop.exe" />
        <CallTree Level="2" FunctionName="Walk&lt;int,int&gt;" InclSamples="1500" ExclSamples="1500" />
        <CallTree Level="2" FunctionName="[ntdll.dll]" InclSamples="1000" ExclSamples="1000" /></PerformanceReport>"#;
    for text in [
        TREE,
        &format!("```csv\n{TREE}```"),
        &TREE.replace('\n', "\r"),
        german,
        &german.replace(';', "\t"),
        xml,
    ] {
        let profile = profile(text);
        assert_eq!(profile.folded_lines(), TREE_LINES);
        assert_eq!((&profile.capture.unit, profile.warnings()), (&Unit::Samples, &[][..]));
        assert_eq!(profile.samples.iter().map(|sample| sample.count).sum::<u64>(), 3000);
    }
}

#[test]
fn a_functions_first_line_is_not_a_call_site() {
    let profile =
        profile("Function Name,Exclusive Samples,Source File,Function Line Number\nmain,4,a.c,12\n");
    let location = profile.locations(profile.samples.get(0).stack)[0];
    assert_eq!((location.file, location.line, location.first_line), ("a.c", 0, 12));
}

#[test]
fn the_line_view_keeps_each_line() {
    let profile =
        profile("Function Name,Exclusive Samples,Source File,Source Line Begin\nf,4,a.c,7\nf,2,a.c,9\n");
    assert_eq!(profile.folded_lines(), ["f (a.c:7) 4", "f (a.c:9) 2"]);
    assert_eq!((profile.capture.detail, inclusive(&profile)), (Detail::Flat, vec![("f", 6.0)]));
}

#[test]
fn each_call_counts_once_and_only_roots_make_the_total() {
    let profile = profile(
        "Type,Function Name,Inclusive Samples,Exclusive Samples\n\
         Root,main,10,4\nCallee,write,7,6\nRoot,write,6,6\nCaller,main,7,6\n",
    );
    assert_eq!(profile.folded_lines(), ["main 4", "write 6"]);
    assert_eq!(inclusive(&profile), [("main", 10.0), ("write", 6.0)]);
    let [call] = profile.table.calls[..] else { panic!("{:?}", profile.table) };
    assert_eq!((profile.frames.name(call.caller), call.tally.count), ("main", 6));
}

#[test]
fn instrumented_runs_are_weighed_by_time_and_not_by_calls() {
    let header = "Level,Function Name,Number of Calls,Elapsed Inclusive Time,Elapsed Exclusive Time,\
        Avg Elapsed Exclusive Time,Application Exclusive Time\n";
    let ticks = profile(&format!("{header}1,main,1,90,30,30,5\n2,get,500,60,60,0,7\n"));
    assert_eq!(ticks.folded_lines(), ["main;get 60", "main 30"]);
    assert_eq!((ticks.capture.unit.name(), ticks.capture.uncounted.is_some()), ("ticks", true));
    assert_eq!(ticks.capture.other_events, ["application time"]);
    let timed = profile(&format!("{header}1,main,1,\"1.200,50\",\"1.200,50\",0,0\n"));
    assert_eq!((timed.folded_lines(), timed.capture.unit), (vec!["main 1200.5".into()], Unit::Milliseconds));
}

#[test]
fn copied_rows_keep_the_runs_total_and_mark_what_was_not_copied() {
    let markdown = "|Function Name|Total CPU \\[unit, %\\]|Self CPU \\[unit, %\\]|Module|\n|-|-|-|-|\n\
        |\\|\\|\\|\u{a0}+\u{a0}run\\_frame|500 \\(50,00%\\)|100 \\(10,00%\\)|game|\n\
        |\\|\\|\\|\\| - operator\\|\\||300 \\(30,00 %\\)|300 \\(30,00 %\\)|game|\n";
    let tabs = "Function Name\tTotal CPU [unit, %]\tSelf CPU [unit, %]\n\
        ||| + run_frame\t500 (50.00%)\t100 (10.00%)\n|||| - game.dll!operator||\t300 (30.00%)\t300 (30.00%)\n";
    let expected = [
        "[cut off];run_frame;operator|| 300",
        "[cut off];run_frame 100",
        "[cut off];run_frame;[unreported callees] 100",
        " 500",
    ];
    assert_eq!(profile(markdown).folded_lines(), expected);
    assert_eq!(profile(tabs).folded_lines(), expected);
}

#[test]
fn a_copied_modules_view_is_not_taken_for_a_call_tree() {
    let profile = profile(
        "|Function Name|Total CPU [unit, %]|Self CPU [unit, %]|\n|| + shop|80 (80%)|30 (30%)|\n\
         ||| - Main|80 (80%)|0 (0%)|\n||| - Price|60 (60%)|30 (30%)|\n",
    );
    assert_eq!(inclusive(&profile), [("Main", 80.0), ("Price", 60.0)]);
    assert_eq!(profile.folded_lines(), ["Price 30", " 70"]);
    assert_eq!(profile.locations(profile.samples.get(0).stack)[0].module, "shop");
}

#[test]
fn processes_become_threads() {
    let profile = profile(&format!("{TREE}0,\"tax.exe\",9,0,0.3,\"\",\n1,\"main\",9,9,0.3,\"tax.exe\",\n"));
    assert_eq!(profile.threads[profile.samples.get(3).thread.index()].process, "tax.exe");
}

#[test]
fn a_tree_with_rows_out_of_place_is_warned_of() {
    assert!(profile(&TREE.replace("2,\"Walk", "4,\"Walk")).warnings()[0].contains("caller is missing"));
    assert!(profile(&TREE.replace("2,\"[nt", "3,\"[nt")).warnings()[0].contains("less than their callees"));
}

#[test]
fn tables_that_cannot_be_read_say_why_and_where() {
    let no_functions = message("Module Name,Inclusive Samples,Exclusive Samples\nshop.exe,5,5\n");
    assert!(no_functions.contains("names no functions") && no_functions.contains("vsperfreport"));
    assert!(message("Function Name,Module Name,Number of Calls\nf,a,1\n").contains("no column of samples"));
    let cut = TREE[..TREE.len() - 28].replace('\n', "\r\n");
    assert!(message(&cut).starts_with("input, line 5: the row has 3 cells"), "{}", message(&cut));
    assert!(message(&TREE.replace(",500,", ",-500,")).starts_with("input, line 3: \"-500\" has a sign"));
    let unquoted = TREE.replace("\"1,500\"", "1,500");
    assert!(message(&unquoted).starts_with("input, line 4: the row has 9 cells"));
    let ambiguous = message("Function Name,Elapsed Exclusive Time\n\nf,\"1,250\"\n");
    assert!(ambiguous.starts_with("input, line 3: \"1,250\" is ambiguous"), "{ambiguous}");
}

#[test]
fn a_row_of_totals_is_no_function() {
    let table = "Function Name,Inclusive Samples,Exclusive Samples\nmain,9,3\nf,6,6\nTotal,15,9\n";
    let lines = |text: &str| crate::read::read_bytes(text.as_bytes()).unwrap().folded_lines();
    assert_eq!(lines(table), ["main 3", "f 6"]);
    assert_eq!(lines(&table.replace("15,9", "2,2")), ["main 3", "f 6", "Total 2"]);
}
