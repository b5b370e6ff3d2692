//! The parts of a function's name, whichever language spelled it.
//!
//! `shop::Cart<int>::total(bool) const`, ``Shop.Cart`1+<Total>d__4.MoveNext`` and
//! `shop.(*Cart).total` all come down to a namespace, a type and a method.

/// Stands for every language's spelling of an anonymous function, whose number shifts with edits.
pub const CLOSURE: &str = "{closure}";

/// The namespaces, types and function in a name, outermost first, without parameters, generic
/// arguments and compiler-made parts. Never empty.
pub fn parts(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    if !is_pseudo(name) {
        push_parts(self_type_first(name, &mut parts), &mut parts);
    }
    if parts.is_empty() {
        parts.push(name);
    }
    parts
}

/// The function's own name, without its type or namespace.
pub fn base(name: &str) -> &str {
    parts(name).pop().unwrap_or(name)
}

/// The type and method, which is what a reader needs to recognise a function.
pub fn short(name: &str) -> String {
    let parts = parts(name);
    let named = parts.iter().rposition(|part| !is_closure(part)).unwrap_or(0);
    /// Longer than this, a method needs no type to be recognised, and leaves no room for one.
    const LONG: usize = 32;
    let mut kept = parts[named.saturating_sub(usize::from(parts[named].len() <= LONG))..=named].to_vec();
    kept.extend(parts[named + 1..].last());
    kept.join(if name.contains("::") { "::" } else { "." })
}

/// Whether a profiler made this frame up: `[Native code]`, `(garbage collector)`.
pub fn is_pseudo(name: &str) -> bool {
    let wrapped = |open, close| name.starts_with(open) && name.trim_end_matches("()").ends_with(close);
    wrapped('[', ']') || wrapped('(', ')') && !name.starts_with("(anonymous")
}

pub fn is_closure(part: &str) -> bool {
    matches!(part, CLOSURE | "<lambda>" | "<genexpr>" | "<listcomp>" | "<dictcomp>" | "<setcomp>")
}

/// The type that a C++ constructor or destructor belongs to.
pub fn constructed_type<'a>(parts: &[&'a str]) -> Option<&'a str> {
    let [.., owner, method] = parts else { return None };
    (method.trim_start_matches('~') == *owner).then_some(owner)
}

/// Rust spells a method `<Type as Trait>::method`. Takes the type's parts and returns the rest.
fn self_type_first<'a>(name: &'a str, parts: &mut Vec<&'a str>) -> &'a str {
    let close = name.starts_with('<').then(|| top_level(name).nth(1)).flatten();
    match close {
        Some((end, b':')) => {
            let inner = name[1..end].strip_suffix('>').unwrap_or_default();
            push_parts(inner.split(" as ").next().unwrap_or(inner).trim_start_matches('&'), parts);
            &name[end..]
        }
        _ => name,
    }
}

fn push_parts<'a>(name: &'a str, parts: &mut Vec<&'a str>) {
    let (first, mut start) = (parts.len(), 0);
    let is_cpp = name.contains("::");
    // Rust's `::<T>` holds only generic arguments.
    let push_part = |part: &'a str, parts: &mut Vec<&'a str>| {
        if !(is_cpp && part.starts_with('<') && !part.starts_with("<lambda")) {
            push_part(part, parts);
        }
    };
    for (at, byte) in top_level(name) {
        if at == start && name[at..].starts_with("operator") && (is_cpp || name.starts_with("operator(")) {
            return push_operator(&name[at..], parts);
        }
        match byte {
            b'.' if name[at + 1..].starts_with("ctor") && at == start => continue,
            b'.' | b':' | b'/' | b'+' | b'#' | b'!' | b'`' => push_part(&name[start..at], parts),
            // A space before the parameters ends a C++ return type.
            b' ' if is_cpp && !name[start..at].contains('(') => parts.truncate(first),
            _ => continue,
        }
        start = at + 1;
    }
    push_part(&name[start..], parts);
}

fn push_operator<'a>(rest: &'a str, parts: &mut Vec<&'a str>) {
    let call = "operator()";
    let name = if rest.starts_with(call) { call } else { rest.split('(').next().unwrap_or(rest) };
    // Template arguments start at the first `<` that a name follows.
    let arguments = name.match_indices('<').find(|&(at, _)| name[at + 1..].starts_with(char::is_alphabetic));
    let name = arguments.map_or(name, |(at, _)| name[..at].trim_end());
    match parts.last() {
        Some(&CLOSURE) => {}
        // Debug information gives a lambda's call no class.
        None if name == call => parts.push(CLOSURE),
        _ => parts.push(name),
    }
}

fn push_part<'a>(part: &'a str, parts: &mut Vec<&'a str>) {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| part.starts_with(prefix));
    if part.is_empty()
        || is_number(part)
        || starts(&["<>", "<locals>", "{impl", "<impl ", "(anonymous namespace)"])
    {
        return;
    }
    if starts(&["{closure", "{{closure", "{async", "{lambda", "<lambda(", "<lambda_", "$_"])
        || part.strip_prefix("func").is_some_and(is_number)
    {
        return parts.push(CLOSURE);
    }
    if let Some(owner) = part.strip_prefix("lambda$") {
        return parts.extend([owner.split('$').next().unwrap_or(owner), CLOSURE]);
    }
    // .NET names what it generates after the method that it came from: `<Parse>b__1_0`.
    if let Some((owner, kind)) =
        part.strip_prefix('<').and_then(|rest| rest.split('(').next()?.rsplit_once('>'))
        && !kind.is_empty()
    {
        // An async local function is generated twice over: `<<Parse>g__Read|0>d`.
        match owner.trim_start_matches('<').split_once(">g__") {
            Some((outer, local)) => parts.extend([outer].into_iter().chain(local.split('|').next())),
            None => parts.push(owner.trim_start_matches('<').split('>').next().unwrap_or(owner)),
        }
        match kind.split_at_checked(3) {
            Some(("b__", _)) => parts.push(CLOSURE),
            Some(("g__", local)) => parts.extend(local.split('|').next()),
            _ if kind.starts_with('d') => parts.push(STATE_MACHINE),
            _ => {}
        }
        return;
    }
    let receiver = part.strip_prefix("(*").map(|rest| rest.trim_end_matches(')')).unwrap_or(part);
    let end = receiver.bytes().skip(1).position(|byte| matches!(byte, b'<' | b'(' | b'[' | b'@' | b';'));
    let plain = &receiver[..end.map_or(receiver.len(), |end| end + 1)];
    if parts.pop_if(|last| *last == STATE_MACHINE).is_none() || plain != "MoveNext" {
        parts.push(plain);
    }
}

/// Marks an async method's or iterator's class until its `MoveNext` is dropped with it.
const STATE_MACHINE: &str = "{state}";

/// The bytes of a name that are not inside brackets, with their offsets. An opening bracket counts.
fn top_level(name: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut depth, mut previous) = (0_usize, 0);
    name.bytes().enumerate().filter(move |&(_, byte)| {
        let outside = depth == 0;
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' if previous == b'-' => {}
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = byte;
        outside
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_of_every_language_shorten_to_type_and_method() {
        for (name, expected) in [
            ("shop::Cart<std::vector<int> >::total(bool) const", "Cart::total"),
            ("void std::sort<int*>(int*, int*)", "std::sort"),
            ("int shop::count<int>(int)", "shop::count"),
            ("std::string shop::label<int>(int)", "shop::label"),
            ("std::ostream::operator<<(double)", "ostream::operator<<"),
            ("(anonymous namespace)::tally(int)", "tally"),
            (
                "shop::Cart::total(int) const::{lambda(int)#1}::operator()(int) const",
                "Cart::total::{closure}",
            ),
            ("describe[abi:cxx11](Trip const&)", "describe"),
            ("<toml::de::Map<T> as serde::Access>::next::{{closure}}", "Map::next::{closure}"),
            ("std::panic::catch_unwind::<fn() -> u8, isize>", "panic::catch_unwind"),
            ("app::{impl#2}::load::{closure#0}", "app::load::{closure}"),
            ("Typhon.BTree`1+Node.Remove(TKey, Int32&)", "Node.Remove"),
            ("Typhon.BTree`1.Remove(TKey, Int32&)", "BTree.Remove"),
            ("Jobs.Worker+<Run>d__28.MoveNext()", "Worker.Run"),
            ("Jobs.Worker+<>c.<Run>b__1_0", "Worker.Run.{closure}"),
            ("Jobs.Worker.<Parse>g__Read|0", "Parse.Read"),
            ("Jobs.Worker+<<Parse>g__Read|0>d.MoveNext()", "Parse.Read"),
            ("Jobs.Worker.<Parse>g__Read|0(Int32, <>c__DisplayClass1_0&)", "Parse.Read"),
            ("std::operator+<char, std::allocator<char> >(char const*)", "std::operator+"),
            ("Jobs.Worker..ctor(Int32)", "Worker..ctor"),
            ("Program.<Main>$(String[])", "Program.Main"),
            ("java/util/HashMap.get", "HashMap.get"),
            ("com.acme.Import.lambda$main$0", "Import.main.{closure}"),
            ("java.util.TimSort.<init>", "TimSort.<init>"),
            ("net/http.(*conn).serve.func1", "conn.serve.{closure}"),
            ("Graph.size.<locals>.<genexpr>", "Graph.size.<genexpr>"),
            ("<module>", "<module>"),
            ("[Native or optimized code]", "[Native or optimized code]"),
            ("größe", "größe"),
            ("...", "..."),
        ] {
            assert_eq!(short(name), expected, "{name}");
        }
    }

    #[test]
    fn no_jumble_of_brackets_and_separators_panics() {
        let pieces =
            ["<", ">", "(", ")", "::", ".", " ", "é", "operator", " as ", "d__", "(*", "ctor", "[", "`"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let name: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(!parts(&name).is_empty() && short(&name).len() < 200);
        }
    }
}
