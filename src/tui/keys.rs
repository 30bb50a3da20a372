//! The key table. Dispatch, the footer, the help and the manual all read it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    NextPane,
    PreviousPane,
    /// A pane's number, or a menu's, from 0.
    Digit(usize),
    Zoom,
    Open,
    Back,
    NextCheck,
    PreviousCheck,
    CopySql,
    ShowSql,
    NextDialect,
    CopyCell,
    CopyRow,
    Export,
    Search,
    NextMatch,
    PreviousMatch,
    Narrow,
    NarrowToCell,
    Sort,
    FailingOnly,
    AllRows,
    FailedRows,
    OtherChart,
    Differences,
    Explain,
    Profile,
    About,
    Summary,
    Fold,
    WorstRows,
    FollowReference,
    Columns,
    HideColumn,
    PinColumn,
    Mark,
    MarkAll,
    Standing,
    NarrowToStatus,
    TuneCheck,
    AddCheck,
    DropCheck,
    Acknowledge,
    AcknowledgeCheck,
    SetStatus,
    Note,
    Undo,
    Rerun,
    Edit,
    Save,
    Reveal,
    NextTheme,
    Redraw,
    Suspend,
    Help,
    Quit,
    Interrupt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    HalfUp,
    HalfDown,
    Top,
    Bottom,
    FirstColumn,
    LastColumn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChartView {
    Timeline,
    /// Fields or groups against periods.
    Map,
    Bars,
}

/// Where the keys go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Datasets,
    Checks,
    Anomalies,
    Rows,
    Sql,
    Detail,
    Explain,
    Profile,
    Columns,
    Menu,
    /// Any other sheet.
    Reading,
    Prompt,
    ConditionPrompt,
}

/// What must hold for the footer to offer a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    Busy,
    Sql,
    Rows,
    Unfetched,
    /// The check has a number or an error, and no rows.
    NoRows,
    /// It has none, but its dataset can be browsed.
    RowsElsewhere,
    OtherRows,
    AllRows,
    Duplicates,
    Explainable,
    /// There are rows, but no others to explain them by.
    QueryRows,
    /// The check is a reconciliation, and the grid does not show its differences.
    Reconciled,
    Differences,
    /// The sheet has lines to choose from.
    Choices,
    Anomalies,
    Undecided,
    /// That, for a check without groups or periods.
    UndecidedWhole,
    RowAnomaly,
    Marked,
    Undoable,
    Searched,
    Broken,
    /// Broken, and with a file to edit.
    Fixable,
    Unsaved,
    Saved,
    FailingOnly,
    Zoomed,
    /// The selected check's line stands for an incident.
    Folded,
    Unfolded,
    /// Several checks of the dataset have failed rows.
    Rankable,
    Referring,
    Scrolls,
    Unasked,
    /// A chart is on screen, and the point under its cursor has rows.
    PointRows,
    /// The chart has several of these to move among.
    Periods,
    Signals,
    Groups,
    Fields,
    EarlierFailure,
    OtherChart(ChartView),
    /// A chart is on screen in place of the failed rows.
    FailedRowsElsewhere,
    /// The group or period on screen has an anomaly.
    PointAnomaly,
    /// That, or for a check without groups, any anomaly.
    ShownAnomaly,
    /// The explanation's cursor is on a segment whose rows can be decided on.
    Segment,
    /// The grid is narrowed to some of the failed rows.
    NarrowedRows,
    /// The check has some.
    StandingDecisions,
    /// Some of its anomalies are active, and others are decided or older.
    MixedStatuses,
    Draft,
}

/// An offer in the footer. The lowest ranks come first, and are the last to go when room is short.
pub struct Hint {
    pub places: &'static [Place],
    pub when: When,
    pub rank: u8,
    pub label: &'static str,
}

pub struct Binding {
    /// Separated by spaces, as the help shows them. The footer shows the first.
    pub keys: &'static str,
    pub action: Action,
    pub help: &'static str,
    /// The first that applies is shown.
    pub hints: &'static [Hint],
}

/// Hints of this rank stay at the footer's right end.
pub const PINNED: u8 = 0;

const fn hint(places: &'static [Place], when: When, rank: u8, label: &'static str) -> Hint {
    Hint { places, when, rank, label }
}

const fn bind(keys: &'static str, action: Action, help: &'static str, hints: &'static [Hint]) -> Binding {
    Binding { keys, action, help, hints }
}

use Place::{Anomalies, Checks, ConditionPrompt, Datasets, Detail, Explain, Menu, Profile, Prompt, Reading, Rows, Sql};

const PANES: &[Place] = &[Datasets, Checks, Anomalies, Rows];
const ON_CHECK: &[Place] = &[Checks, Anomalies, Rows];
const SHEETS: &[Place] = &[Sql, Detail, Explain, Profile, Place::Columns, Menu, Reading];
const PROMPTS: &[Place] = &[Prompt, ConditionPrompt];

#[rustfmt::skip]
pub const TABLE: &[(&str, &[Binding])] = &[
    ("Find the cause", &[
        bind("Enter", Action::Open, "drill in: dataset, check, anomaly, row; a period, group or duplicated value to its rows", &[
            hint(PROMPTS, When::Always, 1, "done"),
            hint(ON_CHECK, When::Unfetched, 2, "fetch rows"),
            hint(ON_CHECK, When::NoRows, 14, "details"),
            hint(&[Datasets], When::Always, 10, "checks"),
            hint(&[Checks], When::Folded, 9, "unfold"),
            hint(&[Place::Columns], When::Always, 1, "go to"),
            hint(&[Checks], When::Always, 14, "open"),
            hint(&[Anomalies, Rows], When::PointRows, 6, "rows"),
            hint(&[Anomalies], When::Rows, 14, "rows"),
            hint(&[Rows], When::Duplicates, 9, "its rows"),
            hint(&[Rows], When::Rows, 16, "detail"),
            hint(&[Explain, Profile], When::Choices, 1, "show these rows"),
            hint(&[Menu], When::Draft, 1, "choose"),
            hint(&[Menu], When::Always, 1, "set"),
            hint(&[Detail], When::Unasked, 2, "ask the other checks"),
        ]),
        bind("Esc Backspace", Action::Back, "cancel the work under way, or go back", &[
            hint(PROMPTS, When::Always, 2, "cancel"),
            hint(SHEETS, When::Always, PINNED, "close"),
            hint(PANES, When::Busy, 1, "cancel"),
            hint(PANES, When::Marked, 13, "unmark"),
            hint(PANES, When::Searched, 7, "end search"),
            hint(ON_CHECK, When::OtherRows, 13, "back"),
            hint(&[Anomalies, Rows], When::Always, 15, "back"),
        ]),
        bind("e", Action::Explain, "explain: what the failed rows have in common, or what moved in a period", &[
            hint(ON_CHECK, When::Explainable, 10, "explain"),
        ]),
        bind("p", Action::Profile, "profile the column, failed rows beside all rows", &[
            hint(&[Explain], When::Rows, 7, "profile"),
            hint(ON_CHECK, When::QueryRows, 10, "profile"),
            hint(&[Rows], When::Rows, 22, "profile"),
            hint(&[Checks, Anomalies], When::Rows, 36, "profile"),
        ]),
        bind("v", Action::AllRows, "all rows of the dataset, violations in place", &[
            hint(ON_CHECK, When::AllRows, 20, "failed rows"),
            hint(ON_CHECK, When::Rows, 28, "all rows"),
            hint(ON_CHECK, When::RowsElsewhere, 17, "all rows"),
        ]),
        bind("M", Action::OtherChart, "the other chart: timeline, map or bars", &[
            hint(&[Rows], When::OtherChart(ChartView::Map), 11, "map"),
            hint(ON_CHECK, When::OtherChart(ChartView::Map), 16, "map"),
            hint(ON_CHECK, When::OtherChart(ChartView::Timeline), 12, "timeline"),
            hint(ON_CHECK, When::OtherChart(ChartView::Bars), 11, "bars"),
        ]),
        bind("F", Action::FailedRows, "the failed rows of all groups and periods together", &[
            hint(ON_CHECK, When::FailedRowsElsewhere, 27, "failed rows"),
        ]),
        bind("D", Action::Differences, "from a reconciliation, its differences; among those, only this kind of change or this column's", &[
            hint(ON_CHECK, When::Reconciled, 9, "differences"),
            hint(&[Rows], When::Differences, 13, "only such changes"),
        ]),
        bind("i", Action::About, "the check in full, with its notes and history", &[
            hint(&[Checks], When::Always, 38, "about"),
        ]),
        bind("S", Action::Summary, "summary by dataset and dimension", &[
            hint(&[Datasets], When::Always, 12, "summary"),
            hint(&[Checks], When::Always, 26, "summary"),
        ]),
    ]),
    ("Across checks", &[
        bind("I", Action::Fold, "unfold or fold the checks that fail on the same rows", &[
            hint(&[Checks], When::Unfolded, 13, "fold"),
        ]),
        bind("W", Action::WorstRows, "the dataset's worst rows, by the checks that they fail", &[
            hint(&[Datasets], When::Rankable, 11, "worst rows"),
            hint(&[Checks], When::Rankable, 22, "worst rows"),
            hint(&[Rows], When::Rankable, 33, "worst rows"),
        ]),
        bind("J", Action::FollowReference, "from a reference to the target's row, or its nearest keys", &[
            hint(&[Rows, Detail], When::Referring, 9, "target"),
        ]),
        bind("K", Action::Columns, "all columns; there, / goes to one by name", &[
            hint(&[Datasets], When::Always, 13, "columns"),
            hint(&[Rows], When::Rows, 22, "columns"),
            hint(&[Checks], When::Always, 28, "columns"),
        ]),
        bind("H", Action::HideColumn, "hide the column, or show it", &[hint(&[Place::Columns], When::Always, 4, "hide")]),
        bind("P", Action::PinColumn, "pin the column, or unpin it", &[hint(&[Place::Columns], When::Always, 5, "pin")]),
    ]),
    ("Take it with you", &[
        bind("y", Action::CopySql, "copy the SQL for the rows on screen", &[
            hint(ON_CHECK, When::Sql, 11, "copy SQL"),
            hint(&[Sql, Explain], When::Sql, 4, "copy SQL"),
        ]),
        bind("s", Action::ShowSql, "show that SQL", &[hint(ON_CHECK, When::Sql, 21, "show SQL")]),
        bind("d", Action::NextDialect, "next SQL dialect", &[hint(&[Sql], When::Always, 5, "next dialect")]),
        bind("c", Action::CopyCell, "copy the cell", &[hint(&[Rows], When::Rows, 32, "copy cell")]),
        bind("C", Action::CopyRow, "copy the row, as JSON", &[hint(&[Detail], When::Always, 5, "copy row")]),
        bind("x", Action::Export, "export the rows as CSV, JSON or Parquet", &[
            hint(ON_CHECK, When::Rows, 30, "export"),
        ]),
    ]),
    ("Decide", &[
        bind("a", Action::Acknowledge, "acknowledge the check, anomaly, period, group, segment or row under the cursor, or those marked", &[
            hint(ON_CHECK, When::Marked, 8, "ack marked"),
            hint(&[Explain], When::Segment, 3, "ack these"),
            hint(&[Rows, Detail], When::RowAnomaly, 12, "ack row"),
            hint(&[Rows, Detail, Explain], When::PointAnomaly, 12, "ack this"),
            hint(&[Checks], When::Undecided, 12, "acknowledge"),
            hint(&[Explain], When::UndecidedWhole, 12, "acknowledge"),
            hint(&[Anomalies], When::Anomalies, 12, "ack this"),
        ]),
        bind("A", Action::AcknowledgeCheck, "acknowledge all of the check's active anomalies; among narrowed rows, it asks which", &[
            hint(&[Rows], When::NarrowedRows, 12, "ack rows…"),
            hint(&[Anomalies, Rows], When::Undecided, 12, "ack check"),
        ]),
        bind("t", Action::SetStatus, "set another status", &[
            hint(&[Anomalies, Rows], When::Marked, 9, "status"),
            hint(&[Anomalies], When::Anomalies, 18, "status"),
            hint(&[Checks], When::Anomalies, 34, "status"),
            hint(&[Rows], When::ShownAnomaly, 34, "status"),
        ]),
        bind("m", Action::Note, "write a note", &[
            hint(&[Anomalies], When::Anomalies, 19, "note"),
            hint(&[Checks], When::Anomalies, 27, "note"),
            hint(&[Rows], When::ShownAnomaly, 27, "note"),
        ]),
        bind("L", Action::Standing, "standing decisions, which cover the rows that meet a condition from now on", &[
            hint(&[Explain], When::Segment, 5, "from now on"),
            hint(ON_CHECK, When::StandingDecisions, 16, "standing"),
            hint(&[Rows], When::NarrowedRows, 13, "from now on"),
        ]),
        bind("*", Action::MarkAll, "mark all of the rows on screen", &[hint(&[Rows], When::NarrowedRows, 20, "mark all")]),
        bind("Space", Action::Mark, "mark an anomaly or a row, to decide on several", &[
            hint(&[Anomalies], When::Anomalies, 20, "mark"),
        ]),
        bind("u", Action::Undo, "undo the last decision or change to the suite", &[hint(PANES, When::Undoable, 18, "undo")]),
    ]),
    ("Sift", &[
        bind("/", Action::Search, "search the pane, then all of the rows", &[
            hint(&[Rows], When::Rows, 23, "search"),
            hint(&[Place::Columns], When::Always, 3, "by name"),
            hint(&[Datasets, Checks], When::Always, 25, "search"),
        ]),
        bind("n", Action::NextMatch, "next match", &[hint(PANES, When::Searched, 6, "next match")]),
        bind("N", Action::PreviousMatch, "previous match", &[]),
        bind("&", Action::Narrow, "narrow the rows by a SQL condition", &[hint(&[Rows], When::Rows, 24, "narrow")]),
        bind("=", Action::NarrowToCell, "narrow the rows to the cell's value", &[
            hint(&[Rows], When::Rows, 35, "same value"),
        ]),
        bind("U", Action::NarrowToStatus, "undecided rows only, then new ones only, then all", &[
            hint(ON_CHECK, When::MixedStatuses, 19, "undecided"),
        ]),
        bind("o", Action::Sort, "sort by the column: up, down, not at all", &[hint(&[Rows], When::Rows, 25, "sort")]),
        bind("f", Action::FailingOnly, "failing checks only", &[
            hint(&[Datasets, Checks], When::FailingOnly, 16, "all checks"),
            hint(&[Datasets, Checks], When::Always, 24, "failing only"),
        ]),
    ]),
    ("Move", &[
        bind("↓ j", Action::Move(Motion::Down), "down; in a chart, the next signal, field or group", &[
            hint(&[Rows], When::Signals, 8, "signal"),
            hint(&[Rows], When::Groups, 8, "group"),
            hint(&[Rows], When::Fields, 8, "field"),
            hint(&[Datasets], When::Always, 11, "next dataset"),
            hint(&[Checks], When::Always, 15, "next"),
            hint(SHEETS, When::Choices, 2, "next"),
            hint(SHEETS, When::Scrolls, 6, "scroll"),
        ]),
        bind("↑ k", Action::Move(Motion::Up), "up; in a condition, an earlier one", &[]),
        bind("← h", Action::Move(Motion::Left), "left; the period before; in a row's detail, the row before", &[
            hint(&[Rows], When::Periods, 7, "earlier"),
            hint(&[Checks], When::Always, 23, "datasets"),
        ]),
        bind("→ l", Action::Move(Motion::Right), "right; the next period; in a row's detail, the next row", &[
            hint(&[Detail], When::Always, 3, "next row"),
            hint(&[Profile], When::Always, 3, "next column"),
        ]),
        bind("PgDn Ctrl-F", Action::Move(Motion::PageDown), "a page down; over time, the next period that fails", &[]),
        bind("PgUp Ctrl-B", Action::Move(Motion::PageUp), "a page up; over time, the failing period before", &[
            hint(&[Rows], When::EarlierFailure, 13, "earlier failure"),
        ]),
        bind("Ctrl-D", Action::Move(Motion::HalfDown), "half a page down", &[]),
        bind("Ctrl-U", Action::Move(Motion::HalfUp), "half a page up", &[]),
        bind("g Home", Action::Move(Motion::Top), "the first", &[]),
        bind("G End", Action::Move(Motion::Bottom), "the last", &[]),
        bind("0 ^", Action::Move(Motion::FirstColumn), "the first column or period", &[]),
        bind("$", Action::Move(Motion::LastColumn), "the last column or period", &[]),
        bind("]", Action::NextCheck, "the next check, from any pane", &[
            hint(&[Anomalies, Rows], When::Always, 14, "next check"),
        ]),
        bind("[", Action::PreviousCheck, "the check before", &[]),
    ]),
    ("Panes", &[
        bind("Tab", Action::NextPane, "the next pane; in a condition, complete a field's name", &[
            hint(&[ConditionPrompt], When::Always, 3, "complete"),
            hint(PANES, When::Always, 40, "pane"),
        ]),
        bind("Shift-Tab", Action::PreviousPane, "the pane before", &[]),
        bind("1", Action::Digit(0), "datasets", &[]),
        bind("2", Action::Digit(1), "checks", &[]),
        bind("3", Action::Digit(2), "anomalies", &[]),
        bind("4", Action::Digit(3), "source records, or the chart", &[]),
        bind("z", Action::Zoom, "zoom the pane", &[
            hint(PANES, When::Zoomed, 13, "unzoom"),
            hint(PANES, When::Always, 31, "zoom"),
        ]),
    ]),
    ("The suite", &[
        bind("r", Action::Rerun, "run again", &[
            hint(PANES, When::Broken, 4, "run again"),
            hint(PANES, When::Always, 29, "run again"),
        ]),
        bind("b", Action::TuneCheck, "change the check's bound or severity, or allow the cell's value", &[
            hint(&[Checks], When::Unsaved, 9, "tune"),
            hint(ON_CHECK, When::Always, 22, "tune"),
        ]),
        bind("+", Action::AddCheck, "add a check, from the column, its profile or the narrowing", &[
            hint(&[Profile], When::Always, 7, "add check"),
            hint(ON_CHECK, When::Always, 26, "add check"),
        ]),
        bind("-", Action::DropCheck, "drop the check", &[hint(&[Checks], When::Unsaved, 9, "drop")]),
        bind("E", Action::Edit, "edit the check in $EDITOR, then run again", &[
            hint(PANES, When::Fixable, 3, "edit"),
            hint(&[Checks], When::Saved, 33, "edit"),
        ]),
        bind("w", Action::Save, "save suggested checks as a suite", &[hint(PANES, When::Unsaved, 5, "save suite")]),
    ]),
    ("The program", &[
        bind("?", Action::Help, "help", &[hint(PANES, When::Always, PINNED, "help")]),
        bind("R", Action::Reveal, "reveal sensitive values, or mask them again", &[]),
        bind("T", Action::NextTheme, "next theme", &[]),
        bind("Ctrl-L", Action::Redraw, "redraw", &[]),
        bind("Ctrl-Z", Action::Suspend, "suspend", &[]),
        bind("q", Action::Quit, "quit, or close the sheet", &[hint(PANES, When::Always, PINNED, "quit")]),
        bind("Ctrl-C", Action::Interrupt, "quit from anywhere", &[]),
    ]),
];

pub fn bindings() -> impl Iterator<Item = &'static Binding> {
    TABLE.iter().flat_map(|(_, bindings)| bindings.iter())
}

const NAMED: [(&str, KeyCode); 14] = [
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Backspace", KeyCode::Backspace),
    ("Space", KeyCode::Char(' ')),
    ("Tab", KeyCode::Tab),
    ("Shift-Tab", KeyCode::BackTab),
    ("↑", KeyCode::Up),
    ("↓", KeyCode::Down),
    ("←", KeyCode::Left),
    ("→", KeyCode::Right),
    ("PgUp", KeyCode::PageUp),
    ("PgDn", KeyCode::PageDown),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
];

/// The key that the table writes so.
pub fn key_named(name: &str) -> Option<KeyEvent> {
    if let Some((_, code)) = NAMED.iter().find(|(known, _)| *known == name) {
        return Some((*code).into());
    }
    match name.strip_prefix("Ctrl-") {
        Some(letter) => Some(KeyEvent::new(KeyCode::Char(letter.to_lowercase().parse().ok()?), KeyModifiers::CONTROL)),
        None => Some(KeyCode::Char(name.parse().ok()?).into()),
    }
}

/// Ctrl with Alt is how some terminals report AltGr, which types plain characters.
pub fn is_control(key: KeyEvent) -> bool {
    key.modifiers.contains(KeyModifiers::CONTROL) && !key.modifiers.contains(KeyModifiers::ALT)
}

pub fn action(key: KeyEvent) -> Option<Action> {
    let matches = |known: KeyEvent| known.code == key.code && is_control(known) == is_control(key);
    bindings().find(|binding| binding.keys.split(' ').filter_map(key_named).any(matches)).map(|binding| binding.action)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_the_table_reaches_its_own_action() {
        for binding in bindings() {
            for name in binding.keys.split(' ') {
                assert_eq!(key_named(name).and_then(action), Some(binding.action), "{name}");
            }
        }
    }

    #[test]
    fn the_manual_lists_the_table() {
        const START: &str = "<!-- keys: generated by ROWCALL_UPDATE_DOCS=1 cargo test -->\n";
        const END: &str = "\n<!-- end of keys -->";
        let mut tables = String::new();
        for (group, bindings) in TABLE {
            tables += &format!("\n| {group} | |\n|---|---|\n");
            for Binding { keys, help, .. } in *bindings {
                tables += &format!("| `{}` | {help} |\n", keys.replace(' ', "` `"));
            }
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/interface.md");
        let page = std::fs::read_to_string(path).unwrap();
        let (before, after) = (page.split_once(START).unwrap().0, page.split_once(END).unwrap().1);
        let fresh = format!("{before}{START}{tables}{END}{after}");
        if std::env::var_os("ROWCALL_UPDATE_DOCS").is_some() {
            std::fs::write(path, fresh).unwrap();
        } else {
            assert!(page == fresh, "docs/interface.md is stale; run ROWCALL_UPDATE_DOCS=1 cargo test");
        }
    }
}
