//! Function names as linkers spell them, made readable.

use super::limits;
use std::borrow::Cow;
use std::fmt;

/// A Rust or C++ name demangled, and without what changes from build to build: a hash, or the mark of
/// a copy that the optimiser made.
pub fn readable(name: &str) -> Cow<'_, str> {
    match demangled(name) {
        Some(mut plain) => {
            plain.truncate(without_copy_mark(&plain).len());
            plain.into()
        }
        None => without_rust_hash(without_copy_mark(name)),
    }
}

fn demangled(name: &str) -> Option<String> {
    let rest = name.strip_prefix('_')?;
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return Some(format!("{rust:#}"));
    }
    let symbol =
        rest.trim_start_matches('_').starts_with('Z').then(|| cpp_demangle::Symbol::new(name).ok())??;
    let mut plain = BoundedName::default();
    symbol.structured_demangle(&mut plain, &Default::default()).ok().map(|()| plain.0)
}

/// A mangled name can refer to its own parts, and so double in length with every few bytes.
#[derive(Default)]
struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= limits::DEMANGLED_BYTES { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Drops gcc's ` [clone .isra.0]` and LLVM's ` (.llvm.71)`.
fn without_copy_mark(name: &str) -> &str {
    let mark = match name.as_bytes().last() {
        Some(b']') => " [clone .",
        Some(b')') => " (.llvm.",
        _ => return name,
    };
    name.split_once(mark).map_or(name, |(plain, _)| plain)
}

/// For a Rust symbol that a C++ demangler took apart: `_$LT$a..B$GT$::f::h0123456789abcdef`.
fn without_rust_hash(name: &str) -> Cow<'_, str> {
    let before_hash = name.trim_end_matches(|c: char| c.is_ascii_hexdigit());
    let Some(path) = before_hash.strip_suffix("::h").filter(|_| name.len() - before_hash.len() == 16) else {
        return name.into();
    };
    // Put together again, it is a symbol whose escapes the Rust demangler undoes.
    let unescaped = || {
        let parts: String = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
        demangled(&format!("_ZN{parts}E"))
    };
    path.contains('$').then(unescaped).flatten().map_or(path.into(), Cow::from)
}

/// `pow@@GLIBC_2.29` is `pow`.
pub fn without_version(name: &str) -> &str {
    match name.split_once('@') {
        Some((plain, version)) if version.starts_with(|c: char| c == '@' || c.is_ascii_uppercase()) => plain,
        _ => name,
    }
}

/// A template's symbol starts with its return type, which hides the namespace.
pub fn without_return_type(name: &str) -> &str {
    let is_template = name.contains('<') && !name.starts_with('<') && !name.contains('`');
    let end = if is_template { name.find("operator").unwrap_or(name.len()) } else { 0 };
    let (mut depth, mut start) = (0_isize, 0);
    for (index, byte) in name[..end].bytes().enumerate() {
        match byte {
            b'(' if depth == 0 && index > start && !name[..index].ends_with("::") => break,
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' if name[..index].ends_with('-') => {}
            b'>' | b')' | b']' | b'}' => depth -= 1,
            b' ' if depth == 0 => start = index + 1,
            _ => {}
        }
    }
    &name[start..]
}

/// What stands before and within the parentheses that end a text.
pub fn split_parentheses(text: &str) -> Option<(&str, &str)> {
    let unclosed = text.strip_suffix(')')?;
    let mut depth = 0_isize;
    let open = unclosed.bytes().rposition(|byte| {
        depth += isize::from(byte == b')') - isize::from(byte == b'(');
        depth < 0
    })?;
    Some((&unclosed[..open], &unclosed[open + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mangled_names_become_readable_and_others_stay() {
        assert_eq!(readable("_ZN4shop5quote17h0123456789abcdefE"), "shop::quote");
        assert_eq!(readable("shop::quote::h0123456789abcdef"), "shop::quote");
        assert_eq!(readable("_ZN4shop5quoteEi"), "shop::quote(int)");
        assert_eq!(readable("_start"), "_start");
        assert_eq!(readable("shop::hash"), "shop::hash");
    }

    #[test]
    fn escapes_and_the_marks_of_copies_go() {
        let name =
            "_$LT$shop..Cart$LT$T$GT$$GT$::sum::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef (.llvm.71)";
        assert_eq!(readable(name), "<shop::Cart<T>>::sum::{{closure}}");
        assert_eq!(readable("stat$INODE64"), "stat$INODE64");
        assert_eq!(readable("_ZN4shop5quoteEi.isra.0"), "shop::quote(int)");
        assert_eq!(readable("shop::quote(int) [clone .part.0] [clone .cold]"), "shop::quote(int)");
    }

    #[test]
    fn only_a_return_type_is_taken_for_one() {
        assert_eq!(without_return_type("void std::sort<int*>(int*, int*)"), "std::sort<int*>(int*, int*)");
        assert_eq!(without_return_type("std::pair<int, int> const& top<int>() const"), "top<int>() const");
        assert_eq!(without_return_type("bool std::operator< <int>(A, A)"), "std::operator< <int>(A, A)");
        for name in [
            "operator new(unsigned long)",
            "(anonymous namespace)::fill<int, long>(int) const",
            "`anonymous namespace'::fill<int>",
            "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
            "alloc::vec::from_fn<fn(u8) -> u8, &mut u8>",
            "std::function<void ()>::operator()() const",
            "non-virtual thunk to Shop::close()",
        ] {
            assert_eq!(without_return_type(name), name);
        }
    }

    #[test]
    fn a_name_that_would_demangle_to_gigabytes_stays_mangled() {
        let level = |inner: char| format!("S0_I{}E", format!("S{inner}_").repeat(8));
        let name = |levels: usize| {
            format!("_Z1f1a1bIS_E{}", String::from_iter("123456789A".chars().take(levels).map(level)))
        };
        assert!(readable(&name(2)).starts_with("f(a, b<a>, b<b<a>, b<a>,"));
        assert_eq!(readable(&name(10)), name(10));
    }
}
