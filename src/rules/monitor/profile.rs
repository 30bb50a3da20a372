//! All that `monitor` knows of one period or run, and its form in the store.

use std::collections::BTreeMap;

use super::gauge::Gauge;
use super::mix::Mix;
use super::plan::{MixGauge, Monitor};
use crate::learn::Measured;
use crate::outcome::pseudonym;
use crate::plan::{Field, Totals, Type, Value, Width, convert};

/// A tab parts the words of a name, and a field's name comes last or in JSON, so that no two names are alike.
type Numbers = BTreeMap<String, f64>;

pub struct Profile {
    pub rows: u64,
    /// One for each of the monitor's gauges, and for each of its mixes.
    pub(super) readings: Vec<Option<Measured>>,
    pub(super) mixes: Vec<Option<Mix>>,
    /// The name and type of each column, where they were recorded and may differ from today's.
    pub(super) columns: Option<Vec<(String, String)>>,
}

/// What a column of only NULLs has for a type, which fits any other.
pub const NO_TYPE: &str = "none";

/// What a column that is not watched has for a type.
pub const IGNORED: &str = "ignored";
/// What a member has where most rows fill it, and where they don't. Keys come and go, so only the loss of the first
/// kind is watched.
pub const MEMBER: &str = "member";
pub const RARE_MEMBER: &str = "rare member";

fn gauge_name(gauge: &Gauge, part: &str) -> String {
    format!("{}\t{part}\t{}", gauge.signal, gauge.field.as_ref().map_or("", |(_, name)| name))
}

fn mix_name(gauge: &MixGauge, part: &str) -> String {
    format!("mix\t{part}\t{}\t", serde_json::Value::from(gauge.field.name.as_str()))
}

/// Those whose names start so, by the rest of their names.
fn starting<'a>(numbers: &'a Numbers, start: &'a str) -> impl Iterator<Item = (&'a str, f64)> {
    numbers.range(start.to_owned()..).map_while(move |(name, number)| Some((name.strip_prefix(start)?, *number)))
}

fn recorded_columns(numbers: &Numbers) -> Vec<(String, String)> {
    let columns = starting(numbers, "column\t").filter_map(|(rest, _)| rest.split_once('\t'));
    columns.map(|(ty, name)| (name.to_owned(), ty.to_owned())).collect()
}

impl Profile {
    pub fn with_columns_of(self, recorded: Option<&Numbers>) -> Self {
        Self { columns: recorded.map(recorded_columns), ..self }
    }
}

impl Monitor {
    pub fn profile(&self, totals: &Totals) -> Profile {
        let mix = |gauge: &MixGauge| {
            let filled = Some(totals.count(gauge.filled)).filter(|filled| *filled > 0)?;
            Some(Mix::of(totals.frequencies(gauge.frequencies)?, filled))
        };
        Profile {
            rows: totals.rows(),
            readings: self.gauges.iter().map(|gauge| gauge.read(totals)).collect(),
            mixes: self.mixes.iter().map(mix).collect(),
            columns: None,
        }
    }

    /// Each name with its type: as they were recorded, or else today's.
    pub(super) fn columns_in(&self, profile: &Profile) -> Vec<(String, String)> {
        let today = |field: &Field| {
            let ty = match field.ty {
                _ if self.ignored.contains(&field.name) => IGNORED,
                Type::Null => NO_TYPE,
                _ => field.type_name(),
            };
            (field.name.clone(), ty.to_owned())
        };
        let is_rare = |name: &String| {
            let is_own =
                |gauge: &Gauge| gauge.signal == "nulls" && gauge.field.as_ref().is_some_and(|own| own.1 == *name);
            let nulls = self.gauges.iter().position(is_own).and_then(|gauge| profile.readings[gauge]);
            nulls.is_none_or(|nulls| nulls.value > 0.5)
        };
        let members =
            self.members.iter().map(|name| (name.clone(), if is_rare(name) { RARE_MEMBER } else { MEMBER }.to_owned()));
        profile.columns.clone().unwrap_or_else(|| self.columns.iter().map(today).chain(members).collect())
    }

    pub fn to_numbers(&self, profile: &Profile) -> Numbers {
        let mut numbers = Numbers::new();
        for (gauge, reading) in self.gauges.iter().zip(&profile.readings) {
            let Some(Measured { value, rows, slack }) = *reading else { continue };
            numbers.extend(
                [("value", value), ("rows", rows), ("slack", slack)]
                    .map(|(part, number)| (gauge_name(gauge, part), number)),
            );
        }
        for (gauge, mix) in self.mixes.iter().zip(&profile.mixes) {
            let Some(mix) = mix else { continue };
            numbers.insert(mix_name(gauge, if mix.is_partial { "partial" } else { "whole" }), mix.filled);
            let start = mix_name(gauge, "share");
            let text = |value: &Value| {
                if gauge.field.is_sensitive { pseudonym::of(value) } else { value.to_string() }
            };
            numbers.extend(mix.shares.iter().map(|(value, share)| (format!("{start}{}", text(value)), *share)));
        }
        numbers.extend(self.columns_in(profile).iter().map(|(name, ty)| (format!("column\t{ty}\t{name}"), 1.0)));
        numbers
    }

    /// Gives the values that were recorded by their pseudonyms back, where another profile has them.
    pub fn resolve_pseudonyms(&self, profiles: &mut [Profile]) {
        for position in 0..self.mixes.len() {
            let values =
                || profiles.iter().flat_map(|profile| &profile.mixes[position]).flat_map(|mix| mix.shares.keys());
            if !values().any(Value::is_masked) {
                continue;
            }
            let plain = values().filter(|value| !value.is_masked());
            let known: BTreeMap<String, Value> = plain.map(|value| (pseudonym::of(value), value.clone())).collect();
            for mix in profiles.iter_mut().flat_map(|profile| &mut profile.mixes[position]) {
                let resolved = |value: Value| known.get(&pseudonym::of(&value)).cloned().unwrap_or(value);
                mix.shares = std::mem::take(&mut mix.shares)
                    .into_iter()
                    .map(|(value, share)| (resolved(value), share))
                    .collect();
            }
        }
    }

    pub fn recorded(&self, numbers: &Numbers, rows: u64) -> Profile {
        let reading = |gauge: &Gauge| {
            let part = |part| numbers.get(&gauge_name(gauge, part)).copied();
            Some(Measured { value: part("value")?, rows: part("rows")?, slack: part("slack")? })
        };
        let mix = |gauge: &MixGauge| {
            let (partial, whole) = (numbers.get(&mix_name(gauge, "partial")), numbers.get(&mix_name(gauge, "whole")));
            let typed = |(text, share): (&str, f64)| {
                let cast = || convert::cast(&Value::Text(text.to_owned()), gauge.field.ty, Width::Full);
                Some((pseudonym::to_value(text).or_else(cast)?, share))
            };
            let shares = starting(numbers, &mix_name(gauge, "share")).filter_map(typed).collect();
            Some(Mix { shares, filled: *partial.or(whole)?, is_partial: partial.is_some() })
        };
        Profile {
            rows,
            readings: self.gauges.iter().map(reading).collect(),
            mixes: self.mixes.iter().map(mix).collect(),
            columns: Some(recorded_columns(numbers)),
        }
    }
}
