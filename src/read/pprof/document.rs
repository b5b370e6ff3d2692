//! A profile's outermost message. Its samples and locations are many and come before the tables
//! that explain them, so they stay encoded until they are visited, one at a time.

use super::proto;
use crate::read::input::text;
use crate::read::{Fault, Position};
use prost::Message;
use std::borrow::Cow;

pub const SAMPLE: usize = 2;
pub const LOCATION: usize = 4;
const STRING: usize = 6;

pub struct Document<'a> {
    bytes: &'a [u8],
    strings: Vec<Cow<'a, str>>,
    /// Everything but samples, locations and strings.
    pub tables: proto::Profile,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let (mut strings, mut tables) = (Vec::new(), proto::Profile::default());
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                SAMPLE | LOCATION => {}
                STRING => strings.push(text(field.content)),
                _ => tables.merge(field.whole).map_err(|error| field.place(Fault::new(error)))?,
            }
        }
        Ok(Document { bytes, strings, tables })
    }

    pub fn string(&self, index: i64) -> Result<&str, Fault> {
        let string = usize::try_from(index).ok().and_then(|index| self.strings.get(index));
        let missing =
            || format!("it refers to string {index}, but has {}; it may be cut short", self.strings.len());
        string.map(|string| &**string).ok_or_else(|| Fault::new(missing()))
    }

    /// Decodes each message with this field number into the same storage, and visits it.
    pub fn for_each<M: Message + Default>(
        &self,
        number: usize,
        mut visit: impl FnMut(&M) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut message = M::default();
        for field in fields(self.bytes).flatten().filter(|field| field.number == number) {
            message.clear();
            let decoded = message.merge(field.content).map_err(Fault::new);
            decoded.and_then(|()| visit(&message)).map_err(|fault| field.place(fault))?;
        }
        Ok(())
    }
}

pub struct Field<'a> {
    pub number: usize,
    pub is_varint: bool,
    offset: usize,
    whole: &'a [u8],
    content: &'a [u8],
}

impl Field<'_> {
    fn place(&self, fault: Fault) -> Fault {
        fault.at(Position::Byte(self.offset as u64))
    }
}

/// The fields of a message, up to and including the first that is broken.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = Result<Field<'_>, Fault>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = Some(next).filter(|&offset| offset < bytes.len())?;
        let field = field_at(bytes, offset);
        next = field.as_ref().map_or(bytes.len(), |field| offset + field.whole.len());
        let broken = || Fault::new("a field is broken or runs past the end of the file");
        Some(field.ok_or_else(|| broken().at(Position::Byte(offset as u64))))
    })
}

fn field_at(bytes: &[u8], offset: usize) -> Option<Field<'_>> {
    let mut rest = &bytes[offset..];
    let key = prost::decode_length_delimiter(&mut rest).ok()?;
    let length = match key & 7 {
        0 => rest.iter().position(|byte| byte & 0x80 == 0)? + 1,
        2 => prost::decode_length_delimiter(&mut rest).ok()?,
        _ => return None,
    };
    let (content, after) = rest.split_at_checked(length)?;
    let whole = &bytes[offset..bytes.len() - after.len()];
    Some(Field { number: key >> 3, is_varint: key & 7 == 0, offset, whole, content })
}
