//! Changes of random bytes seldom turn a number in a text into another that still parses.

const EXTREMES: &str = "0 1 2 -1 0.5 -0.0 999 4294967295 4294967296 9223372036854775807 \
                        -9223372036854775808 18446744073709551615 1e29 1e308 -1e308 1e-200 5e-324 NaN inf";

/// The bytes with an extreme value in the place of one of their decimal numbers.
pub fn with_one_extreme(bytes: &[u8], random: &mut fastrand::Rng) -> Option<Vec<u8>> {
    let is_in_number = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let starts_number =
        |&at: &usize| bytes[at].is_ascii_digit() && !bytes[..at].last().is_some_and(is_in_number);
    let start = random.choice(Vec::from_iter((0..bytes.len()).filter(starts_number)))?;
    let end = start + bytes[start..].iter().take_while(|byte| is_in_number(byte)).count();
    let extreme = random.choice(Vec::from_iter(EXTREMES.split(' ')))?;
    Some([&bytes[..start], extreme.as_bytes(), &bytes[end..]].concat())
}
