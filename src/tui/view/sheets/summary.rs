//! The whole run: how the checks fare by dataset and by dimension, and what has changed since the last one.

use ratatui::style::Style;

use crate::outcome::{Dimension, Tally};
use crate::text::{counted, grouped};
use crate::tui::paint::{Spans, gap, hanging, left, plain, right, span, text_width, width};
use crate::tui::state::{App, Sheet};
use crate::tui::view::words;

pub fn sheet(app: &App, room: usize) -> Sheet {
    let (theme, board) = (&app.theme, &app.board);
    let names = board.datasets.iter().map(|dataset| text_width(&dataset.name)).fold(12, usize::max).min(room / 4);
    let heading = |text: &str| vec![span(text, Style::new().bold())];
    let line = |name: &str, tally: Tally, rest: Spans| {
        [
            left(vec![plain(name)], names + 2),
            meter(app, tally),
            vec![gap(2)],
            left(words::tally(tally, false, theme), 18),
            rest,
        ]
        .concat()
    };
    let mut lines = vec![heading("By dataset")];
    for (index, dataset) in board.datasets.iter().enumerate() {
        let rows = dataset.outcome.as_ref().and_then(|outcome| outcome.rows);
        let rows = right(rows.map(|rows| span(counted(rows, "row"), theme.dim)).into_iter().collect(), 15);
        let mut whole = line(&dataset.name, board.tally(Some(index), None), rows);
        let since = board.since(Some(index)).map(|since| words::since(since, theme)).unwrap_or_default();
        if !since.is_empty() && width(&whole) + width(&since) + 3 <= room {
            whole.extend([vec![gap(3)], since].concat());
        }
        lines.push(whole);
    }
    lines.extend([Vec::new(), heading("By dimension")]);
    for dimension in board.dimensions(None) {
        lines.push(line(dimension.name(), board.tally(None, Some(dimension)), failing_datasets(app, dimension)));
    }

    let all: usize = board.entries.iter().map(|entry| entry.anomalies().len()).sum();
    let active: usize = board.entries.iter().map(|entry| entry.active().count()).sum();
    let mut fact = |label: &str, text: Spans| lines.extend(hanging(heading(label), names + 2, &text, room));
    fact("", Vec::new());
    fact(
        "Anomalies",
        vec![plain(format!("{} active, {} decided", grouped(active as u64), grouped((all - active) as u64)))],
    );
    let first = || vec![span("no earlier run is recorded", theme.dim)];
    fact("Since last", board.since(None).map_or_else(first, |since| words::since(since, theme)));
    app.store_error.iter().for_each(|store_error| fact("Not recorded", vec![span(store_error, theme.warn)]));
    for outcome in board.datasets.iter().filter_map(|dataset| dataset.outcome.as_ref()) {
        outcome
            .notes
            .iter()
            .for_each(|note| fact("Note", vec![plain(format!("{}: ", outcome.name)), span(note, theme.warn)]));
    }
    Sheet { corner: vec![span(words::moment(app.clock), theme.dim)], lines, ..Sheet::default() }
}

/// The verdicts as shares of one bar, in which even one failure shows.
fn meter(app: &App, tally: Tally) -> Spans {
    const CELLS: usize = 12;
    let all: usize = words::counts(tally).map(|(_, count)| count).sum();
    let (mut counted, mut drawn) = (0, 0);
    let parts = words::counts(tally).map(|(status, count)| {
        counted += count;
        let cells = (counted * CELLS).div_ceil(all) - drawn;
        drawn += cells;
        let mark = if status == crate::outcome::Status::Pass { "─" } else { "━" };
        span(mark.repeat(cells), app.theme.status(Some(status)).1)
    });
    left(parts.collect(), CELLS)
}

fn failing_datasets(app: &App, dimension: Dimension) -> Spans {
    let failing = app.board.entries.iter().filter(|entry| entry.dimension == dimension && entry.is_failing());
    let datasets: std::collections::BTreeSet<usize> = failing.map(|entry| entry.dataset).collect();
    let names: Vec<&str> = datasets.into_iter().map(|index| app.board.datasets[index].name.as_str()).collect();
    vec![span(names.join(", "), app.theme.dim)]
}
