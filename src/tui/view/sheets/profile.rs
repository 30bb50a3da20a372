//! One column among the failed rows, beside the same column among all rows.

use ratatui::style::Style;

use super::paragraph::waiting;
use crate::error::Result;
use crate::insight::{Side, percent};
use crate::plan::Value;
use crate::text::grouped;
use crate::tui::cell;
use crate::tui::paint::{Spans, bar, gap, left, plain, right, span, text_width};
use crate::tui::state::{Answer, App, Overlay, Sheet};

pub fn sheet(app: &App, overlay: &Overlay, room: usize) -> Result<Sheet> {
    let (theme, grid) = (&app.theme, app.grid()?);
    let answer = overlay.answer.as_ref().map(|answer| answer.as_ref().map_err(Clone::clone)).transpose()?;
    let Some(Answer::Profile(profile, heading)) = answer else {
        return Ok(waiting(app, grid.field().map_or("", |field| &grid.fields[field].name), "Counting…", room));
    };
    let first_style = if *heading == "all rows" { theme.accent } else { theme.fail };
    let mut sides = vec![(*heading, &profile.failed, first_style)];
    sides.extend(profile.all.iter().map(|all| ("all rows", all, theme.accent)));
    let room = room.min(116);
    let labels = profile.bars.iter().map(|bar| text_width(&bar.label)).fold(9, usize::max).min(room / 3);
    let rate_width = if profile.all.is_some() { 7 } else { 0 };
    let each = (room.saturating_sub(labels + rate_width) / sides.len()).min(44);
    let line = |label: Spans, cells: Vec<Spans>| -> Spans {
        let cells = cells.into_iter().flat_map(|cell| left([vec![gap(2)], cell].concat(), each));
        left(label, labels).into_iter().chain(cells).collect()
    };
    let fact = |name: &str, of: &dyn Fn(&Side) -> Spans| {
        line(vec![span(name, theme.dim)], sides.iter().map(|(_, side, _)| of(side)).collect())
    };
    let nulls = |side: &Side| {
        vec![plain(grouped(side.nulls)), span(format!(" ({})", percent(side.nulls, side.rows)), theme.dim)]
    };
    let mut lines = vec![
        line(Vec::new(), sides.iter().map(|(heading, _, style)| vec![span(*heading, style.bold())]).collect()),
        fact("rows", &|side| vec![plain(grouped(side.rows))]),
        fact("NULLs", &nulls),
        fact("distinct", &|side| side.distinct.map(|distinct| plain(grouped(distinct))).into_iter().collect()),
    ];
    let shown = |value: &Value| if value.is_null() { Vec::new() } else { cell::brief(value, theme) };
    lines.push(fact("least", &|side| shown(&side.min)));
    if sides.iter().any(|(_, side, _)| side.quartiles.is_some()) {
        for (index, name) in ["25%", "median", "75%"].into_iter().enumerate() {
            lines.push(fact(name, &|side| side.quartiles.iter().flat_map(|own| shown(&own[index])).collect()));
        }
    }
    lines.push(fact("greatest", &|side| shown(&side.max)));
    let rate_heading = if *heading == "failed rows" { "fail" } else { "these" };
    lines.push(
        [line(Vec::new(), vec![Vec::new(); sides.len()]), right(vec![span(rate_heading, theme.dim)], rate_width)]
            .concat(),
    );

    let counts =
        |side: usize| profile.bars.iter().map(move |bar| if side == 0 { bar.failed } else { bar.all.unwrap_or(0) });
    let share = |count: u64, side: &Side| count as f64 / side.rows.max(1) as f64;
    // One scale for both sides, so that their bars can be compared.
    let shares =
        sides.iter().enumerate().flat_map(|(index, (_, side, _))| counts(index).map(|count| share(count, side)));
    let longest = shares.fold(f64::MIN_POSITIVE, f64::max);
    let digits = sides.iter().map(|(_, side, _)| grouped(side.rows).len()).max().unwrap_or(0);
    let first = lines.len();
    for own in &profile.bars {
        let cell = |((_, side, style), count): (&(_, &Side, Style), u64)| {
            let number = span(grouped(count), if count == 0 { theme.dim } else { Style::new() });
            let bar = span(bar(share(count, side) / longest, each.saturating_sub(digits + 9)), *style);
            let share = span(percent(count, side.rows), theme.dim);
            [right(vec![number], digits), right(vec![share], 6), vec![gap(1), bar]].concat()
        };
        let cells = sides.iter().zip([own.failed, own.all.unwrap_or(0)]).map(cell).collect();
        let rate = own
            .all
            .filter(|all| *all > 0)
            .map(|all| span(percent(own.failed, all), if own.failed == 0 { theme.dim } else { Style::new() }));
        lines.push([line(vec![plain(&own.label)], cells), right(Vec::from_iter(rate), rate_width)].concat());
    }
    Ok(Sheet {
        title: vec![plain(&profile.field.name)],
        corner: vec![span(profile.field.type_name(), theme.dim)],
        choices: (first..lines.len()).map(|line| line..line + 1).collect(),
        lines,
        ..Sheet::default()
    })
}
