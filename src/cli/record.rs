//! `stackfrac record`.

use super::report::ReportArgs;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct RecordArgs {
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(_: RecordArgs) -> anyhow::Result<ExitCode> {
    anyhow::bail!("the recorder is not written yet")
}
