//! Rows as CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::fmt::Write;

use super::options::Options;
use super::rows::{Export, offset};
use super::sink::Sink;
use crate::error::Result;
use crate::plan::{Field, Value};
use crate::text::printable;

struct Lines<'a> {
    fields: &'a [Field],
    options: Options,
    text: String,
    guarded_cells: u64,
}

pub fn write(export: &mut Export, out: &mut Sink) -> Result<()> {
    let mut lines = Lines { fields: export.fields, options: export.options, text: String::new(), guarded_cells: 0 };
    let header: Vec<Value> = export.fields.iter().map(|field| Value::Text(field.name.clone())).collect();
    lines.push_row(&header);
    out.send(&lines.text)?;
    let result = export.each_batch(|batch| {
        lines.text.clear();
        batch.iter().for_each(|row| lines.push_row(&row.cells));
        out.send(&lines.text)
    });
    export.written.guarded_cells = lines.guarded_cells;
    result
}

impl Lines<'_> {
    fn push_row(&mut self, cells: &[Value]) {
        for (index, (cell, field)) in cells.iter().zip(self.fields).enumerate() {
            self.text.push_str(if index > 0 { "," } else { "" });
            match cell {
                Value::Null => {}
                Value::Text(cell) | Value::Nested(cell) => self.push_text(cell),
                other => _ = write!(self.text, "{other}{}", offset(other, field)),
            }
        }
        self.text.push('\n');
    }

    fn push_text(&mut self, text: &str) {
        let would_run = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        let is_guarded = would_run && !self.options.raw;
        self.guarded_cells += u64::from(is_guarded);
        let guard = if is_guarded { "'" } else { "" };
        let text = if self.options.to_terminal { printable(text) } else { Cow::Borrowed(text) };
        // A spreadsheet may split at semicolons or tabs, and so find a formula further in.
        if text.is_empty() || text.contains([',', '"', '\n', '\r', ';', '\t']) || text.starts_with([' ', '\u{feff}']) {
            self.text.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
        } else {
            self.text.extend([guard, &text]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_symbols_for_control_characters() {
        let options = Options { to_terminal: true, ..Options::default() };
        let mut lines = Lines { fields: &[], options, text: String::new(), guarded_cells: 0 };
        lines.push_text("a\x1b[2J\nb");
        assert_eq!(lines.text, "a␛[2J↵b");
    }
}
