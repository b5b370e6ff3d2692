//! The `stackfrac` command.

fn main() -> std::process::ExitCode {
    stackfrac::cli::main()
}
