//! The bottom line: the keys that work here and now, or the line being typed.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use unicode_segmentation::UnicodeSegmentation;

use crate::text::grouped;
use crate::tui::keys::{self, Action, PINNED};
use crate::tui::paint::{gap, plain, put, span, text_width, width};
use crate::tui::state::{App, Prompt, Question};

const BETWEEN: usize = 2;
/// Of a prompt, with the spaces round its text.
const LONGEST_LABEL: usize = 22;

pub struct Offer {
    pub area: Rect,
    pub action: Action,
    pub key: &'static str,
    pub label: String,
}

/// How much a key would decide on, where that is more than one thing.
fn reach(app: &App, action: Action) -> Option<u64> {
    let scope = match action {
        // The key first unfolds such a line.
        _ if app.place() == keys::Place::Checks && app.board.folded_incident().is_some() => return None,
        Action::Acknowledge => app.decision_scope(),
        Action::AcknowledgeCheck if app.narrowed_grid().is_none() => app.whole_check(),
        _ => return None,
    };
    Some(app.active_part(scope.ok()?).count()).filter(|count| *count > 1)
}

/// As many as fit, the most useful first.
pub fn offers(app: &App) -> Vec<Offer> {
    let (line, place) = (app.layout.footer, app.place());
    let applying = keys::bindings().filter_map(|binding| {
        let hint = binding.hints.iter().find(|hint| hint.places.contains(&place) && app.is(hint.when))?;
        let key = binding.keys.split(' ').next()?;
        let label = reach(app, binding.action)
            .map_or(hint.label.to_owned(), |count| format!("{} {}", hint.label, grouped(count)));
        let width = (text_width(key) + 1 + text_width(&label)) as u16;
        Some((hint.rank, Offer { area: Rect { width, ..line }, action: binding.action, key, label }))
    });
    let mut applying: Vec<_> = applying.collect();
    applying.sort_by_key(|(rank, _)| *rank);
    // A prompt has the left half of the line, or more.
    let at_right = |rank: u8| rank == PINNED || app.prompt.is_some();
    let typed =
        app.prompt.as_ref().map(|prompt| (text_width(&prompt.text()) + LONGEST_LABEL).min(line.width.into()) as u16);
    let mut room = typed.map_or(line.width, |typed| (line.width / 2).min(line.width - typed));
    let mut fits =
        |offer: &Offer| room.checked_sub(offer.area.width + BETWEEN as u16).map(|left| room = left).is_some();
    applying.retain(|(_, offer)| fits(offer));
    let pinned =
        applying.iter().filter(|(rank, _)| at_right(*rank)).map(|(_, offer)| offer.area.width + BETWEEN as u16);
    let (mut left, mut right) = (line.x + 1, line.right().saturating_add(1) - pinned.sum::<u16>());
    let placed = applying.into_iter().map(|(rank, offer)| {
        let next = if at_right(rank) { &mut right } else { &mut left };
        let x = std::mem::replace(next, *next + offer.area.width + BETWEEN as u16);
        Offer { area: Rect { x, ..offer.area }, ..offer }
    });
    placed.collect()
}

/// Gives the place of the text cursor, where a line is being typed.
pub fn draw(buffer: &mut Buffer, app: &App) -> Option<Position> {
    let (line, offers) = (app.layout.footer, offers(app));
    for Offer { area, key, label, .. } in &offers {
        put(buffer, *area, vec![span(*key, app.theme.key), gap(1), span(label, app.theme.dim)]);
    }
    let width = offers.first().map_or(line.width, |offer| offer.area.x.saturating_sub(line.x + 1));
    app.prompt
        .as_ref()
        .filter(|_| !line.is_empty())
        .map(|prompt| draw_prompt(buffer, Rect { width, ..line }, app, prompt))
}

fn draw_prompt(buffer: &mut Buffer, area: Rect, app: &App, prompt: &Prompt) -> Position {
    let (label, example) = match prompt.question {
        Question::Search => (" Search ", "any text, in any case"),
        Question::Column => (" Column ", "its name, or a part of it"),
        Question::Condition => (" WHERE ", "a SQL condition"),
        Question::StandingCondition => (" Known rows WHERE ", "a SQL condition"),
        Question::LastDay => (" Last day ", "as in 2026-03-31, or none"),
        Question::Setting => (" Set ", "key: value, as in the suite"),
        Question::NewCheck => (" New check ", "its keys, as in the suite"),
        Question::Note | Question::StandingNote => (" Note ", "what you found, or who has it"),
        Question::Export => (" Export to ", "a .csv, .json or .parquet file"),
        Question::Save => (" Save as ", "a .yaml file"),
    };
    let mut spans = vec![span(label, app.theme.badge), gap(1)];
    // The end of a long line shows, since that is where the typing is.
    let mut room = usize::from(area.width).saturating_sub(width(&spans) + 2);
    let fits = |(_, grapheme): &(usize, &str)| room.checked_sub(text_width(grapheme)).map(|left| room = left).is_some();
    let start = prompt.before.grapheme_indices(true).rev().take_while(fits).last();
    spans.push(plain(&prompt.before[start.map_or(prompt.before.len(), |(start, _)| start)..]));
    let x = area.x + width(&spans).min(area.width.saturating_sub(1).into()) as u16;
    spans.push(if prompt.text().is_empty() { span(example, app.theme.dim.italic()) } else { plain(&prompt.after) });
    put(buffer, area, spans);
    Position::new(x, area.y)
}
