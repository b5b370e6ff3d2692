//! This runtime is not written yet.

use crate::record::Runtime;

pub const RUNTIME: Runtime =
    Runtime { name: ".NET", prepare: |_| Ok(()), recognise: |_| false, attach: |_, _| Ok(None) };
