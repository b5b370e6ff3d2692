//! Which of a sample's values to read, and what it means.

use super::document::{Document, SAMPLE};
use crate::profile::{Capture, Clock, Sample, StackId, Unit};
use crate::read::{Fault, choose_event};
use prost::Message;

/// How a sample's values become a weight and a count.
pub struct Measure {
    weight: usize,
    /// The value that is one unit of weight.
    per_unit: f64,
    count: Count,
    /// Whether it lists every thread at one moment, as Go's goroutine profile does.
    pub is_snapshot: bool,
}

enum Count {
    SameAsWeight,
    Column(usize),
    Unknown,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct SampleType<'a> {
    name: &'a str,
    unit: &'a str,
}

/// A sample's values alone. Skipping its stack is much faster than decoding it.
#[derive(Message)]
struct Values {
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
}

impl Measure {
    pub fn choose(document: &Document, wanted: Option<&str>, capture: &mut Capture) -> Result<Self, Fault> {
        let resolve = |kind: &super::proto::ValueType| {
            Ok(SampleType { name: document.string(kind.r#type)?, unit: document.string(kind.unit)? })
        };
        let types = document.tables.sample_type.iter().map(resolve).collect::<Result<Vec<_>, Fault>>()?;
        let period_type = document.tables.period_type.as_ref().map(resolve).transpose()?.unwrap_or_default();
        let names: Vec<_> = types.iter().map(|kind| kind.name).collect();
        let chosen = choose_event(&names, wanted, default_type(document, &types)?, capture)?;
        let kind = types[chosen];
        let counts = types.iter().position(SampleType::counts_samples);
        capture.other_events.retain(|name| counts.is_none_or(|counts| name != names[counts]));
        capture.clock = kind.clock().or(period_type.clock().filter(|_| kind.counts_samples()));

        let period = document.tables.period as f64;
        let is_snapshot = kind.name == "goroutine";
        let counted =
            |weight, per_unit| Measure { weight, per_unit, count: Count::SameAsWeight, is_snapshot };
        if kind.counts_samples() || is_snapshot {
            capture.period =
                period_type.per_second().map(|units| period / units).filter(|&period| period > 0.0);
            return Ok(counted(chosen, 1.0));
        }
        if let Some(per_second) = kind.per_second() {
            let even = match counts {
                Some(counts) => even_period(document, chosen, counts)?.map(|period| (counts, 1.0, period)),
                None if period_type.unit == kind.unit && all_multiples(document, chosen)? => {
                    Some((chosen, period, period))
                }
                None => None,
            };
            if let Some((column, per_unit, period)) = even {
                capture.period = Some(period / per_second);
                return Ok(counted(column, per_unit));
            }
        }
        capture.unit = kind.as_unit();
        if counts.is_none() {
            capture.uncounted = Some(format!("the profile gives {}, but no count of samples", kind.name));
        }
        let per_unit = kind.per_second().map_or(1.0, |units| units / 1e3);
        Ok(Measure {
            weight: chosen,
            per_unit,
            count: counts.map_or(Count::Unknown, Count::Column),
            is_snapshot,
        })
    }

    /// The sample with these values, or `None` if it has none of the chosen type.
    pub fn sample(&self, stack: StackId, values: &[i64]) -> Result<Option<Sample>, Fault> {
        let weight = value(values, self.weight)? as f64 / self.per_unit;
        let count = match self.count {
            Count::SameAsWeight => weight as u64,
            Count::Column(column) => value(values, column)?,
            Count::Unknown => 1,
        };
        Ok((weight > 0.0).then_some(Sample { weight, ..Sample::repeated(stack, count) }))
    }
}

/// The type that the profile prefers, unless another is about time and it is not.
fn default_type(document: &Document, types: &[SampleType]) -> Result<usize, Fault> {
    let preferred = document.string(document.tables.default_sample_type)?;
    let rank = |kind: &SampleType| (kind.per_second().is_some(), kind.name == preferred);
    let best = types.iter().enumerate().max_by_key(|(_, kind)| rank(kind));
    best.map(|(index, _)| index).ok_or_else(|| Fault::new("it names no sample type"))
}

fn value(values: &[i64], column: usize) -> Result<u64, Fault> {
    let value =
        values.get(column).ok_or_else(|| Fault::new("a sample has fewer values than there are types"))?;
    u64::try_from(*value).map_err(|_| {
        Fault::new("a value is negative, as in a difference of two profiles")
            .next_step("Give the two profiles themselves: stackfrac BEFORE --compare AFTER.")
    })
}

/// The time that each sample stands for, if that is the same throughout, apart from rounding.
fn even_period(document: &Document, time: usize, counts: usize) -> Result<Option<f64>, Fault> {
    let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
    document.for_each(SAMPLE, |sample: &Values| {
        let period = value(&sample.value, time)? as f64 / value(&sample.value, counts)? as f64;
        (least, most) = (least.min(period), most.max(period));
        Ok(())
    })?;
    Ok(Some(most).filter(|&most| most > 0.0 && most.is_finite() && most <= least * 1.001))
}

/// Whether every value is a whole number of periods.
fn all_multiples(document: &Document, time: usize) -> Result<bool, Fault> {
    let period = document.tables.period;
    let mut all = period > 1;
    document.for_each(SAMPLE, |sample: &Values| {
        all &= value(&sample.value, time)?.is_multiple_of(period as u64);
        Ok(())
    })?;
    Ok(all)
}

impl SampleType<'_> {
    fn counts_samples(&self) -> bool {
        matches!(self.name, "samples" | "sample") && matches!(self.unit, "count" | "samples" | "")
    }

    /// The number of its units in a second, if it is a time.
    fn per_second(&self) -> Option<f64> {
        match self.unit {
            "nanoseconds" | "nanosecond" | "ns" => Some(1e9),
            "microseconds" | "microsecond" | "us" => Some(1e6),
            "milliseconds" | "millisecond" | "ms" => Some(1e3),
            "seconds" | "second" | "s" => Some(1.0),
            _ => None,
        }
    }

    fn clock(&self) -> Option<Clock> {
        match self.name {
            name if name.starts_with("cpu") => Some(Clock::Cpu),
            name if name.starts_with("wall") || name == "goroutine" => Some(Clock::Wall),
            _ => None,
        }
    }

    fn as_unit(&self) -> Unit {
        let name = if matches!(self.unit, "count" | "") { self.name } else { self.unit };
        match name {
            _ if self.per_second().is_some() => Unit::Milliseconds,
            _ if ["cycles", "instructions", "units"].iter().any(|work| name.contains(work)) => {
                Unit::Work(name.into())
            }
            _ => Unit::Other(name.into()),
        }
    }
}
