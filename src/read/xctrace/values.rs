//! The values in an export, each remembered by its id for the rows that refer to it.

use crate::profile::{Builder, FrameId, Location, StackId, State, TextId, ThreadId, UNKNOWN};
use crate::read::by_id::ById;
use crate::read::xml::{Element, unescape};
use crate::read::{Fault, excerpt, symbols};

#[derive(Clone, Copy)]
pub enum Value {
    Seconds(f64),
    Milliseconds(f64),
    Cycles(f64),
    Events(f64),
    Thread(ThreadId),
    State(State),
    Stack(StackId),
    Frame(FrameId),
    Module(TextId),
    File(TextId),
}

type Id = u64;
type Parse = fn(&Element, &mut Builder) -> Result<Value, Fault>;

#[derive(Default)]
pub struct Values {
    known: ById<Value>,
    /// The ids of the elements being read, whose values are known only at their ends.
    open_tagged: Option<Id>,
    open_stack: Option<Id>,
    open_frame: Option<Id>,
    /// The frames of the open stack, innermost first.
    frames: Vec<FrameId>,
    last_stack: StackId,
    /// The parts of the open frame.
    name: String,
    module: TextId,
    file: TextId,
    line: u32,
}

impl Values {
    /// The element's value, if its start tells it.
    pub fn start(&mut self, element: &Element, builder: &mut Builder) -> Result<Option<Value>, Fault> {
        let parse: Option<Parse> = match element.name {
            "frame" | "backtrace" | "tagged-backtrace" => None,
            "sample-time" => Some(|element, _| Ok(Value::Seconds(number::<u64>(element.text)? as f64 / 1e9))),
            "weight" => Some(|element, _| Ok(Value::Milliseconds(number::<u64>(element.text)? as f64 / 1e6))),
            "cycle-weight" => Some(|element, _| Ok(Value::Cycles(number::<u64>(element.text)? as f64))),
            "pmc-event" => Some(|element, _| Ok(Value::Events(number::<u64>(element.text)? as f64))),
            "thread" => Some(|element, builder| Ok(Value::Thread(parse_thread(element, builder)))),
            "thread-state" => Some(|element, _| Ok(Value::State(parse_state(element.text)))),
            "binary" => Some(|element, builder| Ok(Value::Module(intern(element.get("name"), builder)))),
            "path" => Some(|element, builder| Ok(Value::File(intern(Some(element.text), builder)))),
            "source" => {
                self.line = element.get("line").and_then(|line| line.parse().ok()).unwrap_or(0);
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let value = if let Some(id) = element.get("ref") {
            let missing =
                || Fault::new(format!("<{}> refers to id {id}, which no earlier one has", element.name));
            self.known.get(number(id)?).ok_or_else(missing)?
        } else {
            // An export's ids start at 1.
            let id = element.get("id").map_or(Ok(0), number)?;
            let Some(parse) = parse else { return Ok(self.open(id, element)) };
            self.remember(id, parse(element, builder)?)
        };
        match value {
            Value::Frame(frame) => self.frames.push(frame),
            Value::Module(module) => self.module = module,
            Value::File(file) => self.file = file,
            Value::Stack(stack) => self.last_stack = stack,
            _ => {}
        }
        Ok(Some(value))
    }

    fn open(&mut self, id: Id, element: &Element) -> Option<Value> {
        match element.name {
            "frame" => {
                self.open_frame = Some(id);
                self.name.clear();
                self.name.push_str(&unescape(element.get("name").unwrap_or_default()));
                (self.module, self.file, self.line) = Default::default();
                return None;
            }
            "backtrace" => self.open_stack = Some(id),
            _ => self.open_tagged = Some(id),
        }
        self.frames.clear();
        self.last_stack = StackId::EMPTY;
        None
    }

    /// The element's value, if it took its children to tell it.
    pub fn end(&mut self, name: &str, builder: &mut Builder) -> Option<Value> {
        let id = match name {
            "frame" => {
                let id = self.open_frame.take()?;
                let frame = self.intern_frame(builder);
                self.frames.push(frame);
                return Some(self.remember(id, Value::Frame(frame)));
            }
            "backtrace" => self.open_stack.take()?,
            "tagged-backtrace" => self.open_tagged.take()?,
            _ => return None,
        };
        if !self.frames.is_empty() {
            self.last_stack = builder.stacks.intern(self.frames.drain(..).rev());
        }
        Some(self.remember(id, Value::Stack(self.last_stack)))
    }

    fn remember(&mut self, id: Id, value: Value) -> Value {
        self.known.insert(id, value);
        value
    }

    fn intern_frame(&self, builder: &mut Builder) -> FrameId {
        let is_unresolved = self.name.is_empty() || self.name.starts_with("0x");
        let name = symbols::readable(if is_unresolved { UNKNOWN } else { &self.name });
        let [module, file] = [self.module, self.file].map(|text| builder.frames.text(text).to_owned());
        let line = if file.is_empty() { 0 } else { self.line };
        builder.frames.intern_native(Location {
            name: &name,
            module: &module,
            file: &file,
            line,
            first_line: 0,
        })
    }
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, Fault> {
    text.trim_ascii().parse().map_err(|_| Fault::new(format!("{} is not a whole number", excerpt(text))))
}

fn intern(escaped: Option<&str>, builder: &mut Builder) -> TextId {
    builder.frames.intern_text(&unescape(escaped.unwrap_or_default().trim()))
}

fn parse_state(text: &str) -> State {
    match text.trim() {
        "Running" | "Runnable" | "Preempted" | "Interrupted" => State::Running,
        "Blocked" | "Waiting" => State::Blocked,
        _ => State::Unknown,
    }
}

/// A thread is described as `Main Thread  0xe7716 (java, pid: 23369)`, with or without parentheses
/// around its id.
fn parse_thread(element: &Element, builder: &mut Builder) -> ThreadId {
    let text = unescape(element.get("fmt").or(element.get("id")).unwrap_or_default());
    let (name, rest) = text.find("0x").map_or(("", &*text), |at| text.split_at(at));
    let (id, process) = rest.split_once(" (").unwrap_or((rest, ""));
    builder.thread(id.trim_end_matches(')'), |thread| {
        thread.name = name.trim_end_matches([' ', '(']).to_owned();
        thread.process = process.rsplit_once(", pid").map_or("", |(name, _)| name).to_owned();
        thread.is_main = thread.name == "Main Thread";
    })
}
