//! Parquet's logical types that the decoder does not know, such as GEOMETRY. It refuses the whole footer for one, so
//! it is given a copy in which such a column has only its physical type, as the format asks of older readers.

use std::cell::Cell;
use std::io::Read;

use polars_parquet_format::thrift::protocol::{TCompactInputProtocol, TInputProtocol, TType};

use crate::source::bytes::Bytes;

/// The ids of fields in Parquet's Thrift definition.
const SCHEMA: i16 = 2;
const NAME: i16 = 4;
const LOGICAL_TYPE: i16 = 10;
const LAST_KNOWN_TYPE: i16 = 15;
const GEOMETRY: i16 = 17;
const GEOGRAPHY: i16 = 18;
/// Added to the header byte of a field, it gives the field an id that is five higher, and that means nothing.
const TO_UNUSED_ID: u8 = 5 << 4;

pub struct NewerColumn {
    pub name: String,
    pub is_geometry: bool,
    /// Where the header of its logical type lies in the footer.
    offset: usize,
}

/// A file of the footer alone, without the newer types, and the columns that had one. `None` if there are none.
pub fn without_newer_types(bytes: &Bytes) -> Option<(Vec<u8>, Vec<NewerColumn>)> {
    let end = bytes.len().checked_sub(8)?;
    let length = u32::from_le_bytes(bytes.read_up_to(end, 4).ok()?.try_into().ok()?);
    let mut footer = bytes.read_up_to(end.checked_sub(length.into())?, length as usize + 8).ok()?;
    let columns = newer_columns(&footer).filter(|columns| !columns.is_empty())?;
    for column in &columns {
        footer[column.offset] = footer[column.offset].checked_add(TO_UNUSED_ID)?;
    }
    Some(([b"PAR1", &footer[..]].concat(), columns))
}

/// A reader whose position can be seen while the parser holds it.
struct Tracked<'a> {
    bytes: &'a [u8],
    at: &'a Cell<usize>,
}

impl Read for Tracked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&self.bytes[self.at.get()..]).read(buffer).inspect(|length| self.at.update(|at| at + length))
    }
}

fn newer_columns(footer: &[u8]) -> Option<Vec<NewerColumn>> {
    let at = Cell::new(0);
    let mut thrift = TCompactInputProtocol::new(Tracked { bytes: footer, at: &at }, 4 * footer.len() + 1024);
    thrift.read_struct_begin().ok()?;
    loop {
        match thrift.read_field_begin().ok()? {
            field if field.id == Some(SCHEMA) => break,
            field => thrift.skip(field.field_type).ok()?,
        }
    }
    let mut columns = Vec::new();
    for _ in 0..thrift.read_list_begin().ok()?.size {
        thrift.read_struct_begin().ok()?;
        let mut name = String::new();
        loop {
            let (offset, field) = (at.get(), thrift.read_field_begin().ok()?);
            match (field.id, field.field_type) {
                (_, TType::Stop) => break,
                (Some(NAME), TType::String) => name = thrift.read_string().ok()?,
                (Some(LOGICAL_TYPE), TType::Struct) => {
                    let kind = union_member(&mut thrift)?;
                    if kind > LAST_KNOWN_TYPE {
                        let is_geometry = matches!(kind, GEOMETRY | GEOGRAPHY);
                        columns.push(NewerColumn { name: name.clone(), is_geometry, offset });
                    }
                }
                (_, other) => thrift.skip(other).ok()?,
            }
        }
        thrift.read_struct_end().ok()?;
    }
    Some(columns)
}

/// Reads past a union, and gives the id of its one member.
fn union_member(thrift: &mut impl TInputProtocol) -> Option<i16> {
    thrift.read_struct_begin().ok()?;
    let member = thrift.read_field_begin().ok()?;
    thrift.skip(member.field_type).ok()?;
    thrift.read_field_begin().ok().filter(|next| next.field_type == TType::Stop)?;
    thrift.read_struct_end().ok()?;
    member.id
}
