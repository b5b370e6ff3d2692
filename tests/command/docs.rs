//! The manual's examples give the output that it shows.

#[test]
fn console_examples_are_current() {
    trycmd::TestCases::new().env("COLUMNS", "110").case("README.md");
}
