//! The table of formats. An input's format is told from its content, never from its name.

use super::*;

/// One kind of input.
pub struct Format {
    /// What users call it.
    pub label: &'static str,
    /// Whether an input that starts like this is of this format.
    pub detect: fn(&Head) -> bool,
    pub read: fn(&mut Input) -> Result<Profile, Fault>,
    /// How to get a good file, as a sentence: the next step for a fault that names no other.
    pub advice: &'static str,
}

/// The first match wins, so formats with a signature come before those told by their lines' shape.
pub const FORMATS: &[Format] = &[
    recording::FORMAT,
    saved::FORMAT,
    perf_data::FORMAT,
    jfr::FORMAT,
    nettrace::FORMAT,
    perfview::FORMAT,
    dottrace::FORMAT,
    xctrace::FORMAT,
    visual_studio::FORMAT,
    dumps::java_json::FORMAT,
    speedscope::FORMAT,
    firefox::FORMAT,
    cpuprofile::FORMAT,
    pprof::FORMAT,
    macos_sample::FORMAT,
    bpftrace::FORMAT,
    perf_script::FORMAT,
    dumps::FORMAT,
    dtrace::FORMAT,
    folded::FORMAT,
];
