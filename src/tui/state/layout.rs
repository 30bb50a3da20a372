//! Where the panes lie. Drawing, scrolling and the mouse share it.

use ratatui::layout::{Constraint, Layout as Split, Margin, Position, Rect};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Datasets,
    Checks,
    Anomalies,
    Rows,
}

impl Pane {
    pub const ALL: [Self; 4] = [Self::Datasets, Self::Checks, Self::Anomalies, Self::Rows];
}

/// What the panes have to show.
pub struct PaneContents {
    pub banner_lines: usize,
    pub datasets: usize,
    pub longest_dataset: usize,
    pub checks: usize,
    pub focus: Pane,
    pub zoomed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub header: Rect,
    pub banner: Rect,
    pub body: Rect,
    pub footer: Rect,
    /// Empty for a pane that is hidden.
    panes: [Rect; 4],
}

impl Layout {
    pub fn new(screen: Rect, needs: &PaneContents) -> Self {
        let bars = Constraint::Length(u16::from(screen.height >= 6));
        let banner = Constraint::Length(needs.banner_lines.min(usize::from(screen.height / 4)) as u16);
        let [header, banner, body, footer] =
            Split::vertical([bars, banner, Constraint::Fill(1), Constraint::Length(1)]).areas(screen);
        let mut panes = [Rect::ZERO; 4];
        if needs.zoomed || body.height < 13 || body.width < 48 {
            panes[needs.focus as usize] = body;
            return Self { header, banner, body, footer, panes };
        }
        let anomalies = (body.height / 5 + 1).min(9);
        let wanted = (needs.checks + 2).max((needs.datasets + 2).saturating_sub(anomalies.into()));
        let checks = wanted.min(usize::from(body.height) * 36 / 100).max(4) as u16;
        let side = (needs.longest_dataset + 10).max(if body.width >= 120 { 26 } else { 16 });
        let side = side.min(usize::from(body.width / 4).max(14)) as u16;
        let [top, rows] = Split::vertical([Constraint::Length(checks + anomalies), Constraint::Fill(1)]).areas(body);
        let [datasets, lists] = Split::horizontal([Constraint::Length(side), Constraint::Fill(1)]).areas(top);
        let [checks, anomalies] = Split::vertical([Constraint::Length(checks), Constraint::Fill(1)]).areas(lists);
        Self { header, banner, body, footer, panes: [datasets, checks, anomalies, rows] }
    }

    pub fn pane(&self, pane: Pane) -> Rect {
        self.panes[pane as usize]
    }

    pub fn inside(&self, pane: Pane) -> Rect {
        self.pane(pane).inner(Margin::new(1, 1))
    }

    /// The lines of a pane that scroll: for the grid, those under its headline and its header.
    pub fn list(&self, pane: Pane) -> Rect {
        let inside = self.inside(pane);
        let above = if pane == Pane::Rows { inside.height.saturating_sub(1).min(2) } else { 0 };
        Rect { y: inside.y + above, height: inside.height - above, ..inside }
    }

    pub fn pane_at(&self, position: Position) -> Option<Pane> {
        Pane::ALL.into_iter().find(|pane| self.pane(*pane).contains(position))
    }

    /// The widest that a sheet's text may be.
    pub fn sheet_room(&self) -> usize {
        usize::from(self.body.width.saturating_sub(if self.body.width >= 60 { 8 } else { 4 })).clamp(1, 124)
    }

    /// A sheet's frame, for text of this size.
    pub fn sheet(&self, width: usize, lines: usize) -> Rect {
        let width = (width + 4).min(self.body.width.into()) as u16;
        let height = (lines + 2).min(self.body.height.into()) as u16;
        let (x, y) = ((self.body.width - width) / 2, (self.body.height - height) / 3);
        Rect { x: self.body.x + x, y: self.body.y + y, width, height }
    }
}
