//! `perf.data` itself, as a file or in pipe mode, compressed or not. It holds addresses and copies of
//! stacks, which are unwound and named here with the binaries on this machine.

use super::*;

cfg_select! {
    unwinder => {
        mod builds;
        mod container;
        mod features;
        mod names;
        mod processes;
        mod replay;
        mod symbol_list;
        #[cfg(test)]
        mod tests;

        pub(super) use builds::open_build;
        use replay::read;
    }
    _ => {
        fn read(_: &mut Input) -> Result<Profile, Fault> {
            Err(Fault::new("this build of stackfrac cannot unwind and name the addresses in perf.data"))
        }
    }
}

pub const FORMAT: Format = Format {
    label: "perf.data",
    detect: |head| head.bytes.starts_with(b"PERFILE2") || head.bytes.starts_with(b"2ELIFREP"),
    read,
    advice: "Run `perf script -F +srcline > perf.txt` where it was recorded, and give that file.",
};
