//! `stackfrac generate`: shell completions and the man page, from the options themselves.

use super::{Cli, output};
use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct GenerateArgs {
    /// The man page, or the completions for a shell
    #[arg(value_parser = ["man", "bash", "zsh", "fish", "powershell", "elvish"])]
    what: String,
}

pub fn run(args: &GenerateArgs) -> anyhow::Result<ExitCode> {
    let mut text = Vec::new();
    match Shell::from_str(&args.what, false) {
        Ok(shell) => clap_complete::generate(shell, &mut Cli::command(), "stackfrac", &mut text),
        Err(_) => clap_mangen::Man::new(Cli::command()).render(&mut text)?,
    }
    output::stream(|out| out.write_all(&text))?;
    Ok(ExitCode::SUCCESS)
}
