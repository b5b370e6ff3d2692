//! The interactive terminal view.

use crate::analysis::Query;
use crate::profile::Profile;

pub fn run(_: &Profile, _: &Query) -> anyhow::Result<()> {
    anyhow::bail!("the terminal view is not written yet")
}
