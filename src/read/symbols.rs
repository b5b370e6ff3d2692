//! Function names as linkers spell them, made readable.

use std::borrow::Cow;

/// A Rust or C++ name demangled, and without the hash that changes from build to build.
pub fn readable(name: &str) -> Cow<'_, str> {
    if name.starts_with('_') {
        if let Ok(rust) = rustc_demangle::try_demangle(name) {
            return format!("{rust:#}").into();
        }
        let cpp = || cpp_demangle::Symbol::new(name).ok()?.demangle().ok();
        if let Some(cpp) = name.trim_start_matches('_').starts_with('Z').then(cpp).flatten() {
            return cpp.into();
        }
    }
    let is_hash = |hash: &str| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    match name.rsplit_once("::h") {
        Some((path, hash)) if is_hash(hash) => path.into(),
        _ => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::readable;

    #[test]
    fn mangled_names_become_readable_and_others_stay() {
        assert_eq!(readable("_ZN4shop5quote17h0123456789abcdefE"), "shop::quote");
        assert_eq!(readable("shop::quote::h0123456789abcdef"), "shop::quote");
        assert_eq!(readable("_ZN4shop5quoteEi"), "shop::quote(int)");
        assert_eq!(readable("_start"), "_start");
        assert_eq!(readable("shop::hash"), "shop::hash");
    }
}
