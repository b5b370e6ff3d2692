//! This reader is not written yet.

use super::*;

pub const FORMAT: Format = Format {
    label: "dottrace",
    detect: |_| false,
    read: |_| Err(Fault::new("this reader is not written yet")),
    advice: "",
};
