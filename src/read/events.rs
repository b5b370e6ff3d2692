//! Choosing one of the events or sample types in an input. They are never added up.

use super::Fault;
use crate::profile::Capture;

/// The index of the event that the user asked for, else `default`. The choice and the events that
/// were passed over are noted in `capture`.
pub fn choose_event(
    names: &[&str],
    wanted: Option<&str>,
    default: usize,
    capture: &mut Capture,
) -> Result<usize, Fault> {
    let chosen = match wanted {
        None => default,
        Some(wanted) => {
            let exact = names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
            let part = || names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
            exact.or_else(part).ok_or_else(|| {
                Fault::new(format!("it has no event named {wanted:?}"))
                    .next_step(format!("Give --event one of: {}.", names.join(", ")))
            })?
        }
    };
    capture.event = names.get(chosen).map(|&name| name.to_owned());
    let others = names.iter().enumerate().filter(|&(index, _)| index != chosen);
    capture.other_events = others.map(|(_, &name)| name.to_owned()).collect();
    Ok(chosen)
}
