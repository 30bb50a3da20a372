//! One SodaCL check, with its settings.

use super::definitions::Definitions;
use crate::error::Result;
use crate::import::draft::Draft;
use crate::import::element::Settings;
use crate::import::measure::Scope;
use crate::import::threshold::Threshold;

pub struct SodaCheck<'a, 'b> {
    pub text: &'a str,
    pub scope: Scope,
    pub settings: Settings<'a>,
    pub definitions: &'b Definitions<'a>,
    pub draft: &'b mut Draft,
}

impl SodaCheck<'_, '_> {
    /// The numbers that pass at the levels `fail` and `warn`, which state the numbers that don't.
    pub fn alerts(&mut self) -> Result<[Option<Threshold>; 2]> {
        let mut level = |key| -> Result<_> {
            let refused = self.settings.text(key)?.map(|text| Threshold::parse(text.trim().trim_start_matches("when")));
            Ok(refused.transpose()?.map(|refused| refused.negated()))
        };
        Ok([level("fail")?, level("warn")?])
    }
}
