//! The library in a few lines: `cargo run --example library -- PROFILE [FOCUS]`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let profile = stackfrac::read(arguments.next().ok_or("name a profile")?)?;
    let mut query = stackfrac::Query::default();
    query.focus = arguments.next();
    let report = stackfrac::analyze(&profile, &query)?;

    // A report prints as the command does, and its figures are plain fields.
    println!("{report}");
    for fix in &report.fixes {
        println!("{:.0}% in {}", 100.0 * fix.share.fraction, fix.lines[0].site.function);
    }
    Ok(())
}
