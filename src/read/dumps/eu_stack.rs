//! elfutils' `eu-stack`, with any of `-s`, `-i`, `-m`, `-a` and `-b`.
//!
//! ```text
//! PID 21747 - process
//! TID 21747:
//! #0  0x0000558fedf6bd56 - 1 Pool::wait_idle() - /home/dev/app/thumbs
//!     src/thumbs.cpp:30:19
//! ```

use super::words::{after_address, is_number, numbered, place};
use super::*;

pub const DIALECT: Dialect = Dialect {
    label: "eu-stack backtraces",
    recognises: |line| thread_id(line).is_some(),
    parser: parser::<EuStack>,
    review: native::review,
    native: true,
    depth_limit: Some((256, "run eu-stack with -n 0")),
};

#[derive(Default)]
struct EuStack {
    process: String,
}

impl Parser for EuStack {
    fn line(&mut self, line: &str, dump: &mut Dump) {
        let text = line.trim_start();
        if let Some((number, frame)) = numbered(text) {
            if dump.takes_frame(number) {
                dump.spelled_frame(frame, parse_frame);
            }
        } else if let Some(id) = thread_id(text) {
            dump.thread(Header { id, is_main: id == self.process, ..Header::default() });
        } else if let Some((process, _)) = text.strip_prefix("PID ").and_then(|rest| rest.split_once(' ')) {
            process.clone_into(&mut self.process);
            dump.pauses().begin();
        } else if let Some(place) = place(text) {
            dump.place(place);
        }
    }
}

fn thread_id(text: &str) -> Option<&str> {
    text.strip_prefix("TID ")?.strip_suffix(':').filter(|id| is_number(id))
}

fn parse_frame(text: &str) -> Location<'_> {
    let text = after_address(text).unwrap_or(text);
    let text =
        text.strip_prefix("- 1").filter(|rest| rest.is_empty() || rest.starts_with(' ')).unwrap_or(text);
    let text = text.trim_start();
    let unnamed = text.strip_prefix("- ").map(|module| ("", module));
    let (name, module) = unnamed.or_else(|| text.rsplit_once(" - ")).unwrap_or((text, ""));
    Location { module, ..Location::named(name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_gives_the_same_frames() {
        let text = "PID 7 - process\nTID 7:\n#0  0x01     pow@@GLIBC_2.29 - /lib/libm.so.6\n    [ab12]@0x7f+0x12\n\
                    #1  0x02 - 1 - /lib/libz.so\n#2  0x03 - 1 void fill<int>(int)\n    src/a.cpp:30:19\n\
                    TID 8:\n#0  0x04\neu-stack: dwfl_thread_getframes tid 8: no matching address range\n";
        let pause = ["*7 fill<int>(int) (src/a.cpp:30);[unknown];pow", "8 [unknown]"];
        assert_eq!(pauses_in(&text.repeat(2)), [pause, pause]);
    }
}
