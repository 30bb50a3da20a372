//! A position in a list, and how far the list is scrolled.

use std::ops::Range;

use crate::tui::keys::Motion;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub at: usize,
    pub top: usize,
}

/// Where a motion leads among `length` lines, of which `page` show at once.
pub fn moved(from: usize, motion: Motion, length: usize, page: usize) -> usize {
    let to = match motion {
        Motion::Up => from.saturating_sub(1),
        Motion::Down => from + 1,
        Motion::PageUp => from.saturating_sub(page.max(1)),
        Motion::PageDown => from + page.max(1),
        Motion::HalfUp => from.saturating_sub((page / 2).max(1)),
        Motion::HalfDown => from + (page / 2).max(1),
        Motion::Top => 0,
        Motion::Bottom => length,
        Motion::Left | Motion::Right | Motion::FirstColumn | Motion::LastColumn => from,
    };
    to.min(length.saturating_sub(1))
}

impl Cursor {
    /// Scrolls as little as shows the cursor, with a line to spare on either side where there is room.
    pub fn reveal(&mut self, length: usize, height: usize) {
        let height = height.max(1);
        let margin = usize::from(height >= 5);
        self.at = self.at.min(length.saturating_sub(1));
        self.top = self.top.min(self.at.saturating_sub(margin)).max((self.at + margin + 1).saturating_sub(height));
        self.top = self.top.min(length.saturating_sub(height));
    }

    pub fn visible(&self, length: usize, height: usize) -> Range<usize> {
        self.top..length.min(self.top + height)
    }
}
