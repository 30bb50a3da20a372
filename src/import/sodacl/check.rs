//! One SodaCL check, with its settings.

use super::definitions::Definitions;
use crate::error::Result;
use crate::import::draft::Draft;
use crate::import::element::{Element, Settings};
use crate::import::measure::Scope;
use crate::import::threshold::Threshold;

pub struct SodaCheck<'a, 'b> {
    pub text: &'a str,
    pub scope: Scope,
    pub settings: Settings<'a>,
    pub definitions: &'b Definitions<'a>,
    pub draft: &'b mut Draft,
}

/// A list's item as a check's first line and its settings.
pub fn text_and_settings(item: Element<'_>) -> (Option<&str>, Settings<'_>) {
    match item.entries()[..] {
        [(text, settings)] => (text.text(), Settings::of([settings])),
        _ => (item.text(), Settings::default()),
    }
}

impl SodaCheck<'_, '_> {
    /// As [`Self::alerts`], with the threshold on the check's first line, if it has one, for `fail`.
    pub fn thresholds(&mut self, inline: Option<&str>) -> Result<[Option<Threshold>; 2]> {
        let [fail, warn] = self.alerts()?;
        Ok([inline.map(Threshold::parse).transpose()?.or(fail), warn])
    }

    /// The numbers that pass at the levels `fail` and `warn`, which state the numbers that don't.
    pub fn alerts(&mut self) -> Result<[Option<Threshold>; 2]> {
        let mut level = |key| -> Result<_> {
            let refused = self.settings.text(key)?.map(|text| Threshold::parse(text.trim().trim_start_matches("when")));
            Ok(refused.transpose()?.map(|refused| refused.negated()))
        };
        Ok([level("fail")?, level("warn")?])
    }
}
