//! Tells the header from the titles, comments and other lines above it.

use std::collections::HashSet;

use super::line::Line;
use crate::source::typing::{Tally, of_missing_word};

const MOST_TITLE_ROWS: usize = 50;
const MOST_LABELS: usize = 9;
/// How many rows show what a column holds.
const SAMPLE_ROWS: usize = 20;

/// The first rows of a file, from the first that is not blank.
pub struct FirstRows<'a> {
    lines: &'a [Line],
    /// The commonest number of cells.
    width: usize,
    /// The most values in any row.
    used: usize,
}

impl<'a> FirstRows<'a> {
    pub fn new(lines: &'a [Line]) -> Self {
        let mut widths: Vec<usize> =
            lines.iter().filter(|line| !line.is_blank()).map(|line| line.cells.len()).collect();
        widths.sort_unstable();
        let width = widths.chunk_by(|a, b| a == b).max_by_key(|alike| alike.len()).map_or(1, |alike| alike[0]);
        Self { lines, width, used: lines.iter().map(Line::filled).max().unwrap_or(0) }
    }

    /// The header's position. It is the first row unless the rows above another one are plainly no part of the table.
    pub fn header(&self) -> usize {
        let first = &self.lines[0];
        let after_labels = self.lines.iter().find(|line| !is_labelled_value(line));
        let starts_with_labels = is_labelled_value(first) && after_labels.is_some_and(|line| line.filled() == 0);
        if first.filled() >= self.width && !self.is_comment(first) && !starts_with_labels {
            return 0;
        }
        (1..self.lines.len().min(MOST_TITLE_ROWS)).find(|row| self.is_header(*row)).unwrap_or(0)
    }

    /// The position of a header of several rows. Its upper rows have few values, like a title, so this counts back
    /// from the first row of data.
    pub fn tall_header(&self, height: usize) -> usize {
        let lines = &self.lines[..self.lines.len().min(MOST_TITLE_ROWS + height)];
        let is_data =
            |row: &usize| lines[*row].filled() * 2 > self.used && lines[*row].typed_cells() > self.periods(*row);
        let is_title = |line: &Line| line.filled() <= 1 || self.is_comment(line);
        let follows_gap = |row: usize| lines[row - 1].filled() == 0 || self.is_comment(&lines[row - 1]);
        let counted_back = (0..lines.len()).find(is_data).and_then(|data| data.checked_sub(height));
        if let Some(row) = counted_back
            && lines[row..row + height].iter().all(|line| line.filled() > 0)
        {
            let is_narrow = |line: &Line| is_title(line) || line.filled() * 2 <= self.used;
            if lines[..row].iter().all(is_title) || follows_gap(row) && lines[..row].iter().all(is_narrow) {
                return row;
            }
        }
        let titles = lines.iter().take_while(|line| is_title(line)).count().min(lines.len() - 1);
        (1..=titles).rfind(|row| follows_gap(*row)).unwrap_or(0)
    }

    /// Whether the second row seems to complete names that the first leaves blank or repeats, or to give units.
    pub fn second_row_is_header(&self) -> bool {
        let [first, second, ..] = self.lines else { return false };
        let lacks_names = first.values().collect::<HashSet<_>>().len() < self.used && second.filled() * 2 > self.used;
        second.typed_cells() == self.periods(1) && self.named_typed_columns(1) >= if lacks_names { 1 } else { 2 }
    }

    /// Over a table of text, or one without rows, nothing tells a title from a header that lacks names.
    pub fn may_start_with_title(&self) -> bool {
        let is_like_header = |line: &Line| match &line.cells[..] {
            [only] => self.lines.len() == 2 && only.matches(['\t', ';']).count() > 1,
            _ => line.filled() > 2 && line.filled() == self.used && line.typed_cells() == 0,
        };
        self.lines[0].filled() == 1 && self.lines[1..].iter().take(MOST_LABELS).any(is_like_header)
    }

    /// How many cells of this row are years or dates that name a column of other values.
    pub fn periods(&self, row: usize) -> usize {
        let names_column =
            |(column, cell): &(usize, &String)| is_period(cell) && !self.is_mostly(row, *column, is_period);
        self.lines[row].cells.iter().enumerate().filter(names_column).count()
    }

    fn is_comment(&self, line: &Line) -> bool {
        let first = &line.cells[0];
        first.starts_with('#') && (line.cells.len() != self.width || first.starts_with("# ") && first.contains(':'))
    }

    fn is_header(&self, row: usize) -> bool {
        let (above, line) = (&self.lines[..row], &self.lines[row]);
        let is_wide = self.width >= 2 && line.cells.len() >= self.width && line.filled() >= 2;
        if !is_wide || line.filled() * 2 <= self.used || self.is_comment(line) {
            return false;
        }
        let is_set_apart = above.iter().any(|line| line.filled() == 0 || self.is_comment(line));
        let typed = line.typed_cells();
        if typed > self.periods(row) || typed == 1 && !is_set_apart {
            return false;
        }
        let heads_typed_column = || (0..line.cells.len()).any(|column| self.is_mostly(row, column, Tally::is_typed));
        let all_above = |test: &dyn Fn(&Line) -> bool| above.iter().all(|other| test(other) || self.is_comment(other));
        if all_above(&|other| other.filled() <= 1) {
            return is_set_apart || heads_typed_column();
        }
        if !all_above(&|other| other.filled() < line.filled() || is_labelled_value(other)) {
            return false;
        }
        // Labels with their values, as on a bank statement.
        if above[row - 1].filled() == 0 {
            return self.lines.len() > 2 * row || heads_typed_column();
        }
        // With no gap below the title, the row must be a header beyond doubt: taking data for one loses that row.
        let is_label = |other: &Line| other.values().next().is_some_and(|first| first.ends_with(':'));
        all_above(&|other| other.filled() * 2 <= line.filled() || is_label(other))
            && line.values().collect::<HashSet<_>>().len() == self.used
            && self.named_typed_columns(row) > 0
    }

    /// How many words the row has above numbers or dates, apart from those that stand for a missing value.
    fn named_typed_columns(&self, row: usize) -> usize {
        let cells = self.lines[row].cells.iter().map(|cell| cell.trim()).enumerate();
        let names = cells.filter(|(_, cell)| !cell.is_empty() && of_missing_word(cell.as_bytes()) == 0);
        names.filter(|(column, _)| self.is_mostly(row, *column, Tally::is_typed)).count()
    }

    /// Whether most of the column's values below this row pass the test.
    fn is_mostly(&self, row: usize, column: usize, test: fn(&str) -> bool) -> bool {
        let cells = self.lines[row + 1..].iter().take(SAMPLE_ROWS).filter_map(|line| line.cells.get(column));
        let values = cells.filter(|cell| !cell.trim().is_empty());
        values.clone().filter(|cell| test(cell)).count() * 2 > values.count()
    }
}

/// Whether the lines above a header look like a table of their own, rather than a title or labels with their values.
pub fn looks_like_data(above: &[Line], header: &Line) -> bool {
    let is_remark = |first: &str| first.starts_with('#') || first.ends_with(':');
    let rows: Vec<&Line> =
        above.iter().filter(|line| line.values().next().is_some_and(|first| !is_remark(first))).collect();
    let Some((_, earlier)) = rows.split_last() else { return false };
    let is_name = |value: &str| header.values().any(|name| name.eq_ignore_ascii_case(value));
    // A title of one word may be a column's name too.
    let is_older_header = |line: &&Line| {
        (line.filled() > 1 || rows.len() > 2)
            && line.values().filter(|value| is_name(value)).count() * 2 > line.filled()
    };
    let has_older_header = earlier.iter().any(is_older_header);
    // A title may have one date on a line of its own.
    let keyed = rows.iter().filter(|line| line.values().next().is_some_and(Tally::is_typed));
    let has_keys = keyed.map(|line| line.filled()).sum::<usize>() > 1;
    let has_typed_column = (1..header.cells.len()).any(|column| {
        let is_typed = |line: &Line| line.cells.get(column).is_some_and(|cell| Tally::is_typed(cell));
        let typed = rows.iter().filter(|line| is_typed(line)).count();
        typed >= 3 && typed * 4 >= rows.len() * 3
    });
    // Labels are few.
    let is_long = rows.iter().filter(|line| line.filled() > 1).count() > MOST_LABELS;
    has_older_header || has_keys || has_typed_column || is_long
}

/// As `Month:` beside `January`, which is as wide as a table of two columns.
fn is_labelled_value(line: &Line) -> bool {
    line.values().map(|value| value.ends_with(':')).eq([true, false])
}

/// A year or a date.
fn is_period(cell: &str) -> bool {
    let cell = cell.trim();
    if cell.parse::<f64>().is_ok() {
        return cell.len() == 4 && cell.parse().is_ok_and(|year: u16| (1700..=2200).contains(&year));
    }
    let numbers = cell.split(|character: char| !character.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let is_date = cell.contains(['-', '/']) || cell.contains(char::is_alphabetic) || cell.matches('.').count() == 2;
    numbers.count() > 0 && !cell.starts_with('-') && is_date && Tally::is_typed(cell)
}
