//! Processes and threads that samplers write as if they were the outermost frames.

/// py-spy's `process 41:"python app.py"`.
pub fn is_process(piece: &str) -> bool {
    piece.starts_with("process ") && piece.contains(":\"")
}

/// The id and name in py-spy's `thread (42): Name` or async-profiler's `[Name tid=42]`.
pub fn thread(piece: &str) -> Option<(&str, &str)> {
    if let Some((id, name)) = piece.strip_prefix("thread (").and_then(|rest| rest.split_once(')')) {
        return Some((id, name.trim_start_matches([':', ' '])));
    }
    let (name, id) = piece.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("tid=")?;
    Some((id, name.trim_end()))
}
