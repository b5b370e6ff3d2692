//! The values in events and constant pools, decoded by their declared types.

use super::metadata::{Encoding, Field, Type, Types};
use crate::read::cursor::Cursor;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Integer(u64),
    Text(Text<'a>),
    /// A key into the constant pool of a type.
    Pooled {
        type_id: u64,
        key: u64,
    },
    /// A key into the pool of strings.
    PooledText(u64),
    /// The elements of an array, or a single structure, still encoded.
    Elements {
        type_id: u64,
        bytes: &'a [u8],
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Text<'a> {
    Utf8(&'a [u8]),
    Latin1(&'a [u8]),
    /// UTF-16 units, each as an integer.
    Units(&'a [u8]),
}

impl<'a> Text<'a> {
    /// Any number of methods can share one long string, so only this much of it is used.
    const BYTES: usize = 4096;

    pub fn decode(self) -> Cow<'a, str> {
        let start = |bytes: &'a [u8]| &bytes[..bytes.len().min(Text::BYTES)];
        match self {
            Text::Utf8(bytes) => String::from_utf8_lossy(start(bytes)),
            Text::Latin1(bytes) => start(bytes).iter().map(|&byte| char::from(byte)).collect(),
            Text::Units(bytes) => {
                let mut bytes = Cursor(start(bytes));
                let units: Vec<_> =
                    std::iter::from_fn(|| integer(&mut bytes).map(|unit| unit as u16)).collect();
                String::from_utf16_lossy(&units).into()
            }
        }
    }
}

/// Real structures nest two deep. A type that contains itself would nest for ever.
const DEPTH: usize = 8;

/// Seven bits a byte, lowest first, and all eight of a ninth byte.
pub fn integer(bytes: &mut Cursor) -> Option<u64> {
    let mut value = 0;
    for shift in (0..56).step_by(7) {
        let byte = bytes.u8()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value | u64::from(bytes.u8()?) << 56)
}

pub fn string<'a>(bytes: &mut Cursor<'a>) -> Option<Value<'a>> {
    let encoding = bytes.u8()?;
    let is_null_or_empty = encoding < 2;
    let number = if is_null_or_empty { 0 } else { integer(bytes)? };
    Some(match encoding {
        2 => Value::PooledText(number),
        0 | 1 | 3 => Value::Text(Text::Utf8(bytes.bytes(number)?)),
        4 => Value::Text(Text::Units(repeat(bytes, number, |bytes| integer(bytes).map(drop))?)),
        5 => Value::Text(Text::Latin1(bytes.bytes(number)?)),
        _ => return None,
    })
}

/// Appends the fields of one value of `kind` to `values`, or the value itself if it is primitive.
pub fn read_record<'a>(
    types: &Types,
    kind: &Type,
    bytes: &mut Cursor<'a>,
    values: &mut Vec<Value<'a>>,
) -> Option<()> {
    if kind.encoding != Encoding::Fields {
        values.push(primitive(kind.encoding, bytes)?);
    }
    for field in &kind.fields {
        values.push(read_field(types, field, bytes, 0)?);
    }
    Some(())
}

fn read_field<'a>(types: &Types, field: &Field, bytes: &mut Cursor<'a>, depth: usize) -> Option<Value<'a>> {
    let type_id = field.type_id;
    if field.is_pooled && !field.is_array {
        return Some(Value::Pooled { type_id, key: integer(bytes)? });
    }
    let kind = types.get(&type_id).filter(|_| depth < DEPTH)?;
    if kind.encoding != Encoding::Fields && !field.is_array {
        return primitive(kind.encoding, bytes);
    }
    let count = if field.is_array { integer(bytes)? } else { 1 };
    let skip_element = |bytes: &mut Cursor<'a>| match kind.encoding {
        _ if field.is_pooled => integer(bytes).map(drop),
        // An element that takes no bytes could be repeated without end.
        Encoding::Fields if kind.fields.is_empty() => None,
        Encoding::Fields => {
            kind.fields.iter().try_for_each(|inner| read_field(types, inner, bytes, depth + 1).map(drop))
        }
        encoding => primitive(encoding, bytes).map(drop),
    };
    Some(Value::Elements { type_id, bytes: repeat(bytes, count, skip_element)? })
}

fn primitive<'a>(encoding: Encoding, bytes: &mut Cursor<'a>) -> Option<Value<'a>> {
    match encoding {
        Encoding::Bytes(length) => Some(Value::Integer(bytes.bytes(length)?[0].into())),
        Encoding::String => string(bytes),
        Encoding::Integer | Encoding::Fields => integer(bytes).map(Value::Integer),
    }
}

/// The bytes that `count` calls of `skip` pass over.
fn repeat<'a>(
    bytes: &mut Cursor<'a>,
    count: u64,
    skip: impl Fn(&mut Cursor<'a>) -> Option<()>,
) -> Option<&'a [u8]> {
    let start = bytes.0;
    (0..count).try_for_each(|_| skip(bytes))?;
    Some(&start[..start.len() - bytes.0.len()])
}
