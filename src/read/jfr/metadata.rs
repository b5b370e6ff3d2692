//! The types that a chunk declares. Its metadata is a table of strings and a tree of elements:
//!
//! ```text
//! <class name="jdk.types.StackTrace" id="26">
//!   <field name="frames" class="27" dimension="1"/>
//! ```

use super::values::{Value, integer, string};
use crate::read::cursor::Cursor;
use foldhash::HashMap;

pub type Types = HashMap<u64, Type>;

#[derive(Debug)]
pub struct Type {
    pub name: String,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Bytes(u8),
    Integer,
    String,
    Fields,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub type_id: u64,
    /// Whether it holds a key into the constant pool of its type, in place of a value.
    pub is_pooled: bool,
    pub is_array: bool,
}

/// Real trees are five deep.
const DEPTH: usize = 16;
/// Real names are far shorter, and one string can be the name of any number of elements.
const NAME_BYTES: usize = 256;

/// Reads the metadata event from after its type id.
pub fn read_types(mut event: Cursor) -> Option<Types> {
    let [_start, _duration, _id] = [integer(&mut event)?, integer(&mut event)?, integer(&mut event)?];
    let mut strings = Vec::new();
    for _ in 0..integer(&mut event)? {
        let Value::Text(text) = string(&mut event)? else { return None };
        let text = text.decode();
        strings.push(text[..text.floor_char_boundary(NAME_BYTES)].to_owned());
    }
    let mut types = Types::default();
    read_element(&mut event, &strings, &mut types, &mut Vec::new(), 0)?;
    Some(types)
}

fn read_element(
    event: &mut Cursor,
    strings: &[String],
    types: &mut Types,
    fields_of_parent: &mut Vec<Field>,
    depth: usize,
) -> Option<()> {
    let next_string = |event: &mut Cursor| strings.get(integer(event)? as usize).map(String::as_str);
    let tag = next_string(event).filter(|_| depth < DEPTH)?;
    let mut attributes = Vec::new();
    for _ in 0..integer(event)? {
        attributes.push((next_string(event)?, next_string(event)?));
    }
    let attribute = |wanted| attributes.iter().find(|&&(key, _)| key == wanted).map(|&(_, value)| value);
    let mut fields = Vec::new();
    for _ in 0..integer(event)? {
        read_element(event, strings, types, &mut fields, depth + 1)?;
    }
    match tag {
        "class" => {
            let name = attribute("name")?;
            types.insert(
                attribute("id")?.parse().ok()?,
                Type { name: name.into(), encoding: encoding(name), fields },
            );
        }
        "field" => fields_of_parent.push(Field {
            name: attribute("name")?.into(),
            type_id: attribute("class")?.parse().ok()?,
            is_pooled: attribute("constantPool") == Some("true"),
            is_array: attribute("dimension") == Some("1"),
        }),
        _ => {}
    }
    Some(())
}

fn encoding(type_name: &str) -> Encoding {
    match type_name {
        "boolean" | "byte" => Encoding::Bytes(1),
        "float" => Encoding::Bytes(4),
        "double" => Encoding::Bytes(8),
        "char" | "short" | "int" | "long" => Encoding::Integer,
        "java.lang.String" => Encoding::String,
        _ => Encoding::Fields,
    }
}
