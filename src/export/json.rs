//! Rows as one JSON array of objects, a row on each line.

use super::rows::{Export, offset};
use super::sink::Sink;
use crate::error::Result;
use crate::plan::{Field, JsonStyle, Value, json_string};
use crate::text::printable_json;

pub fn write(export: &mut Export, out: &mut Sink) -> Result<()> {
    let fields = export.fields;
    let keys: Vec<String> = fields.iter().map(|field| printable_json(&json_string(&field.name))).collect();
    let mut before = "[\n";
    export.each_batch(|batch| {
        let mut text = String::new();
        for row in batch {
            text.extend([std::mem::replace(&mut before, ",\n"), "  {"]);
            for (index, ((cell, field), key)) in row.cells.iter().zip(fields).zip(&keys).enumerate() {
                text.extend([if index > 0 { ", " } else { "" }, key, ": ", &member(cell, field)]);
            }
            text.push('}');
        }
        out.send(&text)
    })?;
    out.send(if export.written.rows == 0 { "[]\n" } else { "\n]\n" })
}

fn member(value: &Value, field: &Field) -> String {
    match value {
        Value::Timestamp(_) => json_string(&format!("{value}{}", offset(value, field))),
        Value::Text(_) | Value::Nested(_) => printable_json(&value.to_json(JsonStyle::EXPORT)),
        _ => value.to_json(JsonStyle::EXPORT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Type;

    #[test]
    fn no_control_character_reaches_a_terminal() {
        let text = Value::Text("\x1b\x7f\u{9b}".to_owned());
        assert_eq!(member(&text, &Field::new("a", Type::Text)), r#""\u001b\u007f\u009b""#);
    }
}
