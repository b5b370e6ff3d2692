//! A configuration's keys as options. They go through the command line's own parser, so every option
//! is a key, with the same checks.

use super::RecordArgs;
use crate::cli::output;
use crate::store::config::{Configuration, Configurations, KEYS};
use anyhow::{Context, Result, anyhow, bail};
use clap::{Arg, Args, Command, FromArgMatches, ValueHint};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use toml::Value;

fn parser() -> Command {
    RecordArgs::augment_args(Command::new("stackfrac record").no_binary_name(true))
}

pub fn list() -> Result<()> {
    let file = checked(Configurations::find(&std::env::current_dir()?).context("nothing can be listed")?)?;
    let width = file.by_name.keys().map(|name| name.chars().count()).max().unwrap_or(0);
    let rows = file.by_name.iter().map(|(name, configuration)| {
        let command = configuration.command.as_ref().map(ToString::to_string);
        let about = configuration.description.clone().or(command).unwrap_or_default();
        format!("{}\n", crate::render::labels::harmless(&format!("{name:width$}  {about}")))
    });
    output::text(&rows.collect::<String>())
}

/// A configuration, and its options with those of the command line laid over them.
pub fn load(name: &str) -> Result<(RecordArgs, Configuration)> {
    let hint =
        |error| anyhow!("{error:#}.\nTo record a command, put -- before it: stackfrac record -- {name}");
    let file = checked(Configurations::find(&std::env::current_dir()?).map_err(hint)?)?;
    let mut configuration = file.get(name).map_err(hint)?.clone();
    let given = std::env::args_os().skip_while(|word| word != "record").skip(1);
    let args = parse(options(&configuration, file.folder())?.into_iter().chain(given))
        .with_context(|| format!("[{name}] and the command line do not agree"))?;
    configuration.folder = file.folder().join(&configuration.folder);
    if configuration.command.is_none() && args.pid.is_none() {
        bail!("[{name}] in {} has no `command`. Add one, or give --pid.", file.path.display());
    }
    Ok((args, configuration))
}

/// Checks every configuration, so that a mistake shows at once and not on the day it is used.
fn checked(path: PathBuf) -> Result<Configurations> {
    let file = Configurations::read(path)?;
    for (name, configuration) in &file.by_name {
        let checked = options(configuration, file.folder()).and_then(parse);
        checked.with_context(|| format!("[{name}] in {}", file.path.display()))?;
    }
    Ok(file)
}

fn parse(words: impl IntoIterator<Item = OsString>) -> Result<RecordArgs> {
    let parsed =
        parser().try_get_matches_from(words).and_then(|matches| RecordArgs::from_arg_matches(&matches));
    parsed.map_err(|error| {
        let message = error.to_string();
        anyhow!("{}", message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
    })
}

fn options(configuration: &Configuration, folder: &Path) -> Result<Vec<OsString>> {
    let parser = parser();
    let known = parser.get_arguments().filter_map(|option| Some((option.get_long()?, option)));
    let known: Vec<_> = known.filter(|(name, _)| *name != "list").collect();
    let mut words = Vec::new();
    for (key, value) in &configuration.options {
        let Some((name, option)) = known.iter().find(|(name, _)| *name == key.replace('_', "-")) else {
            let keys = known.iter().map(|(name, _)| *name).chain(KEYS);
            let nearest = keys.min_by_key(|name| strsim::damerau_levenshtein(name, key)).unwrap_or_default();
            bail!(
                "there is no key `{key}`; the nearest is `{nearest}`. `stackfrac record --help` lists the options."
            );
        };
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            words.extend(word(name, option, value, folder)?);
        }
    }
    Ok(words)
}

/// One value as the command line would give it. Paths count from the file's folder.
fn word(name: &str, option: &Arg, value: &Value, folder: &Path) -> Result<Option<OsString>> {
    let mut word = OsString::from(format!("--{name}="));
    match (value, option.get_action().takes_values()) {
        (Value::Boolean(is_set), false) => return Ok(is_set.then(|| format!("--{name}").into())),
        (_, false) => bail!("`{name}` must be true or false"),
        (Value::String(path), _) if option.get_value_hint() == ValueHint::AnyPath && path != "-" => {
            word.push(folder.join(path))
        }
        (Value::String(text), _) => word.push(text),
        (Value::Integer(_) | Value::Float(_), _) => word.push(value.to_string()),
        _ => bail!("`{name}` must be text or a number"),
    }
    Ok(Some(word))
}
