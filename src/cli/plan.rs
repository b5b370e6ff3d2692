//! `stackfrac plan`.

use super::options::fraction;
use super::output;
use crate::render::figures::{counted, percent, times};
use crate::stats::{chance_of_seeing_twice, samples_to_see_twice, speedup};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct PlanArgs {
    /// Suppose a cost with this share of the time
    #[arg(long, value_name = "N%", value_parser = fraction)]
    cost: f64,
    /// Give the chance of seeing it twice in N samples
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// Without --samples, give the samples that it takes to be this sure
    #[arg(long, value_name = "N%", value_parser = fraction, default_value = "95%")]
    confidence: f64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &PlanArgs) -> anyhow::Result<ExitCode> {
    let samples = args.samples.unwrap_or_else(|| samples_to_see_twice(args.cost, args.confidence));
    let (probability, speedup) = (chance_of_seeing_twice(args.cost, samples), speedup(args.cost));
    if args.json {
        output::json(
            &serde_json::json!({"schema": 1, "cost": args.cost, "samples": samples, "probability": probability, "speedup": speedup}),
        )?;
    } else {
        output::text(&format!(
            "A cost of {} is in at least two of {} with probability {:.1}%.\nIf its time went away, the program would run {} as fast.\n",
            percent(args.cost),
            counted(samples, "sample"),
            (probability * 100.0).min(99.9),
            speedup.map(times).unwrap_or_default(),
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
