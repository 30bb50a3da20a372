//! Shows sensitive values on the screen, or masks them again. The store never gets them.

use std::sync::Arc;

use crate::error::{Result, fail, masking};
use crate::insight::Chart;
use crate::tui::jobs::Lane;
use crate::tui::state::{App, ChartState};

pub fn toggle(app: &mut App) -> Result<()> {
    if !masking::is_on() {
        fail!("nothing is masked", help = "list a dataset's personal fields under `sensitive`");
    }
    masking::reveal(!masking::is_revealed());
    for entry in &mut app.board.entries {
        entry.run.iter_mut().for_each(|run| Arc::make_mut(run).outcome.reword());
        entry.explanation = None;
    }
    // What has been laid out or worded holds the other form.
    app.explaining = None;
    [Lane::Explain, Lane::Sheet].into_iter().for_each(|lane| app.jobs.abandon(lane));
    app.overlay.iter_mut().for_each(|overlay| (overlay.asked, overlay.answer) = (None, None));
    app.records.stack.iter_mut().for_each(|grid| grid.pages.clear());
    app.records.stack.iter_mut().for_each(|grid| grid.explanation = None);
    app.explaining_grid = None;
    if let (Some(state), Some(chart)) = (&mut app.records.chart, app.board.run().and_then(Chart::of)) {
        let old = std::mem::replace(state, ChartState::new(chart));
        (state.view, state.at) = (old.view, old.at);
    }
    app.tell(if masking::is_revealed() {
        "Sensitive values are shown. R masks them"
    } else {
        "Sensitive values are masked"
    });
    Ok(())
}
