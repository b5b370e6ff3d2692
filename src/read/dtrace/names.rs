//! Rust symbols that a C++ demangler has taken apart, as DTrace and macOS `sample` print them.

use crate::read::symbols;
use std::borrow::Cow;

/// As [`symbols::readable`], and `_$LT$a..B$GT$::f::h0123456789abcdef (.llvm.7)` is `<a::B>::f`.
pub fn readable(name: &str) -> Cow<'_, str> {
    let name = name.split_once(" (.llvm.").map_or(name, |(name, _)| name);
    let plain = symbols::readable(name);
    if !plain.contains('$') || !name.contains("::h") {
        return plain;
    }
    // Put together again, it is a symbol whose escapes the Rust demangler undoes.
    let parts: String = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
    rustc_demangle::try_demangle(&format!("_ZN{parts}E")).map_or(plain, |rust| format!("{rust:#}").into())
}

#[cfg(test)]
mod tests {
    use super::readable;

    #[test]
    fn escapes_hashes_and_suffixes_go() {
        let name =
            "_$LT$shop..Cart$LT$T$GT$$GT$::sum::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef (.llvm.71)";
        assert_eq!(readable(name), "<shop::Cart<T>>::sum::{{closure}}");
        assert_eq!(readable("stat$INODE64"), "stat$INODE64");
    }
}
