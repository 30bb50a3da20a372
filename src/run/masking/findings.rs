//! A check's outcome without sensitive values. A message stays only where the plan shows that it holds just counts.

use super::rows::{is_sensitive_measure, masked_sample};
use crate::error::masking::{self, MASK};
use crate::outcome::{
    Anomaly, Breach, CellTest, CheckOutcome, Group, Limits, Reconciled, Row, Series, Signal, Wording,
};
use crate::plan::{Probe, Rows, Table, Value};
use crate::rules::{Expectation, Metric, Plan};
use crate::run::answers::Answers;
use crate::run::planned::Planned;
use crate::suite::Check;

/// The signals of `monitor` that count cells of some kind, and name no value.
const COUNTING_SIGNALS: &str =
    "nulls columns zeros negatives fractions not_finite lower_case upper_case digits symbols non_ascii padding";
/// Those that count the cells with one value.
const MIX_SIGNALS: [&str; 3] = ["mix", "new_value", "vanished_value"];

/// How the messages start that say why there is no verdict on the number.
const UNMEASURED: [&str; 3] = ["No rows were evaluated", "Nothing was judged", "It passes only"];

struct Masker<'a> {
    planned: &'a Planned,
    table: &'a Table,
    /// Where the check's number is made of sensitive values.
    metric: Option<(&'a Metric, &'a Expectation)>,
    /// Ends each message.
    suffix: &'a str,
}

pub fn mask_findings(outcome: &mut CheckOutcome, planned: &Planned, answers: &Answers, suffix: &str) {
    let table = &*planned.grouped.grouping.scope.table;
    if masking::is_on() {
        publish_conditions(planned, table);
    }
    let mut tables = planned.probes().flat_map(Probe::tables);
    if !table.has_sensitive_fields() && !tables.any(|table| table.has_sensitive_fields()) {
        return;
    }
    if outcome.diff.is_some() {
        // It masks its own messages, whose cells are not the table's.
        let tables = planned.probes().flat_map(Probe::tables);
        outcome.notes = tables.fold(std::mem::take(&mut outcome.notes), |notes, table| masked_notes(&notes, table));
        return;
    }
    let measures_values =
        [&planned.probes.own, &planned.probes.target].into_iter().flatten().any(reads_sensitive_values);
    let metric = match &planned.plan {
        Plan::Metric(metric, expectation) if measures_values => Some((metric, expectation)),
        _ => None,
    };
    let masker = Masker { planned, table, metric, suffix };
    outcome.has_sensitive_measures = measures_values && !matches!(planned.plan, Plan::Monitor(_));

    let failed = planned.probes.failed.as_ref().and_then(|probe| answers.rows(probe).ok());
    let width = failed.as_ref().map_or(0, |failed| failed.rows.selection().fields().len());
    let sample = failed.map(|failed| masked_sample(&failed.sample, failed.rows.selection())).unwrap_or_default();
    for (index, anomaly) in outcome.anomalies.iter_mut().enumerate() {
        let message = match (&anomaly.record, &anomaly.group) {
            (Some(_), _) => masker.record(anomaly, sample.get(index).map(|row| row.to_row(width)).as_ref()),
            (None, Some(_)) => masker.group(anomaly),
            (None, None) => masker.whole_check(anomaly, &outcome.value, &outcome.breaches),
        };
        anomaly.wording = Wording::mask(&mut anomaly.message, message);
    }
    outcome.series.iter_mut().for_each(|series| masker.series(series));
    outcome.notes = masked_notes(&outcome.notes, table);
    if let Some((metric, expectation)) = metric.filter(|_| !masker.has_groups()) {
        if !outcome.value.is_null() {
            outcome.wording = Wording::mask(&mut outcome.shown_value, MASK.to_owned());
        }
        outcome.value.mask();
        outcome.shown_bound = Some(expectation.shown(metric.unit));
        mask_sides(&mut outcome.reconciled);
    }
}

/// A query can give a sensitive field any name, so the field that its error names proves nothing.
pub fn mask_error(outcome: &mut CheckOutcome, check: &Check) {
    if check.sql.is_some() && masking::is_on() {
        outcome.error = outcome.error.as_ref().map(crate::error::Error::masked);
    }
}

/// A note that names a sensitive field may quote only names.
pub fn masked_notes(notes: &[String], table: &Table) -> Vec<String> {
    notes.iter().map(|note| without_quoted_values(note, table)).collect()
}

fn without_quoted_values(text: &str, table: &Table) -> String {
    if !masking::is_about_hidden(text) {
        return text.to_owned();
    }
    let is_name = |name: &str| name == table.name || table.all_fields().any(|field| field.name == name);
    let is_date_format = |quoted: &str| quoted.starts_with('%') && quoted.len() < 24;
    masking::without_quoted(text, |quoted| is_name(quoted) || quoted.split(", ").all(is_name) || is_date_format(quoted))
}

fn reads_sensitive_values(probe: &Probe) -> bool {
    match probe {
        Probe::Rows(selection, sample) => sample.rows > 0 && selection.sensitive_fields().contains(&true),
        Probe::Aggregate(asked) => {
            asked.measures.iter().any(|measure| is_sensitive_measure(measure, &asked.scope.table))
        }
    }
}

fn publish_conditions(planned: &Planned, table: &Table) {
    let grouping = &planned.grouped.grouping;
    grouping.scope.condition().iter().for_each(|condition| table.publish(condition));
    for rows in planned.probes().flat_map(Probe::counted).chain(&grouping.failed_rows) {
        match rows {
            Rows::Where(condition) => table.publish(condition),
            Rows::Orphaned { keys, target, target_keys, .. } | Rows::Matched { keys, target, target_keys, .. }
                if target_keys.iter().any(|key| target.table.is_sensitive(key)) =>
            {
                table.join_to_sensitive(keys)
            }
            _ => {}
        }
    }
}

fn mask_sides(reconciled: &mut Option<Reconciled>) {
    if let Some(sides) = reconciled {
        sides.source_value.mask();
        sides.target_value.mask();
    }
}

impl Masker<'_> {
    fn has_groups(&self) -> bool {
        let grouping = &self.planned.grouped.grouping;
        !grouping.fields.is_empty() || grouping.calendar.is_some()
    }

    fn is_sensitive(&self, name: &str) -> bool {
        self.table.position(name).map_or(true, |position| self.table.field(position).is_sensitive)
    }

    fn mask_named(&self, cells: &mut Group) {
        cells.iter_mut().filter(|(name, _)| self.is_sensitive(name)).for_each(|(_, value)| value.mask());
    }

    /// Learned limits are made of earlier values.
    fn hides_limits(&self) -> bool {
        self.metric.is_some_and(|(_, expectation)| expectation.is_usual() || expectation.has_change())
    }

    /// The rule words it again, from the masked row.
    fn record(&self, anomaly: &mut Anomaly, row: Option<&Row>) -> String {
        let Some(record) = &mut anomaly.record else { return MASK.to_owned() };
        self.mask_named(&mut record.key);
        let (Plan::Rows(plan), Some(row)) = (&self.planned.plan, row) else {
            return format!("This row is at fault in '{}'{}", record.fields.join(", "), self.suffix);
        };
        let own_message = self.planned.message_field.map(|position| &row.cells[position]);
        if own_message.is_some_and(|own| !own.is_masked() && own.to_string() == anomaly.message) {
            return anomaly.message.clone();
        }
        let marked = plan.highlight.columns().into_iter().filter(|column| plan.highlight.marks(*column, &row.cells));
        let named = marked.chain(plan.mentioned.iter().copied());
        let cells: Vec<_> = named.map(|column| (self.table.field(column).name.as_str(), &row.cells[column])).collect();
        // The first wording may name the value that other rows have in the same field.
        if self.planned.message_field.is_none() && !cells.iter().any(|(name, _)| self.is_sensitive(name)) {
            return anomaly.message.clone();
        }
        (plan.record)(&cells) + self.suffix
    }

    fn whole_check(&self, anomaly: &mut Anomaly, value: &Value, breaches: &[Breach]) -> String {
        let is_measured = !UNMEASURED.iter().any(|start| anomaly.message.starts_with(start));
        anomaly.limits = anomaly.limits.filter(|_| !self.hides_limits());
        match self.verdict(value, breaches).filter(|_| is_measured && !self.has_groups()) {
            Some(message) => message + self.suffix,
            None => self.counts(&anomaly.message),
        }
    }

    /// A message that should hold only counts and the suite's own words.
    fn counts(&self, message: &str) -> String {
        if matches!(self.planned.plan, Plan::Rows(_)) {
            return message.to_owned();
        }
        let body = message.strip_suffix(self.suffix).unwrap_or(message);
        without_quoted_values(body, self.table) + &message[body.len()..]
    }

    /// `None` where the check's number is no secret.
    fn verdict(&self, value: &Value, breaches: &[Breach]) -> Option<String> {
        let (metric, expectation) = self.metric?;
        let found = match breaches.first() {
            _ if value.is_null() => "has nothing to measure".to_owned(),
            _ if self.planned.probes.target.is_some() => format!("is {MASK}, which is too high"),
            Some(Breach::Low) => format!("is {MASK}, which is too low"),
            Some(Breach::High) => format!("is {MASK}, which is too high"),
            _ => format!("is {MASK}"),
        };
        Some(format!("{} {found} (expected: {})", metric.subject, expectation.shown(metric.unit)))
    }

    fn group(&self, anomaly: &mut Anomaly) -> String {
        let Some(failure) = &mut anomaly.group else { return MASK.to_owned() };
        let term = |(name, value): &(String, Value)| {
            if value.is_null() { format!("{name} is NULL") } else { format!("{name} = {}", value.quoted()) }
        };
        let described = |group: &Group| Vec::from_iter(group.iter().map(term)).join(", ");
        // A message is `period, group: verdict`. One of any other form is not shown.
        let plain = described(&failure.group) + ": ";
        let has_place = failure.period.is_some() || !failure.group.is_empty();
        let (period, said) = match anomaly.message.split_once(&plain) {
            _ if !has_place => ("", anomaly.message.as_str()),
            Some(parts) => parts,
            None => ("", "It fails"),
        };
        self.mask_named(&mut failure.group);
        let place = if has_place { format!("{period}{}: ", described(&failure.group)) } else { String::new() };

        let strongest = failure.signals.first().map(|signal| signal.message.clone());
        failure.signals.iter_mut().for_each(|signal| self.signal(signal));
        let said = match (self.verdict(&failure.value, &failure.breaches), strongest) {
            (Some(verdict), _) => verdict + self.suffix,
            (None, Some(plain)) => failure.signals[0].message.clone() + said.strip_prefix(&plain).unwrap_or_default(),
            (None, None) => self.counts(said),
        };
        if self.metric.is_some() {
            failure.value.mask();
            mask_sides(&mut failure.reconciled);
        }
        anomaly.limits = anomaly.limits.map(|limits| if self.hides_limits() { Limits::default() } else { limits });
        place + &said
    }

    fn hides_signal(&self, name: &str, field: Option<&str>) -> bool {
        field.is_some_and(|field| self.is_sensitive(field)) && !COUNTING_SIGNALS.split(' ').any(|own| own == name)
    }

    fn signal(&self, signal: &mut Signal) {
        let Some(field) = signal.field.as_deref().filter(|field| self.hides_signal(signal.name, Some(field))) else {
            return;
        };
        signal.message = match signal.name {
            "new_value" => format!("'{field}' has the new value {MASK}"),
            "vanished_value" => format!("No '{field}' is {MASK}, which is not usual"),
            name => format!("{} is not usual", signal_subject(name, field)),
        };
        if !MIX_SIGNALS.contains(&signal.name) {
            (signal.value, signal.limits) = (f64::NAN, Limits::default());
        }
        if let Some((_, CellTest::Compare(_, value))) = &mut signal.cells {
            value.mask();
        }
    }

    fn series(&self, series: &mut Series) {
        self.mask_named(&mut series.group);
        let (mut hides_values, mut hides_limits) = (self.metric.is_some(), self.hides_limits());
        if let Some((name, Some(field))) = &series.signal
            && self.hides_signal(name, Some(field))
        {
            series.subject = signal_subject(name, field);
            hides_values = !MIX_SIGNALS.contains(name);
            hides_limits = hides_values;
        }
        for point in &mut series.points {
            if hides_values {
                point.value.mask();
            }
            if hides_limits {
                point.limits = Limits::default();
            }
        }
    }
}

fn signal_subject(name: &str, field: &str) -> String {
    if MIX_SIGNALS.contains(&name) {
        format!("The share of '{field}' that is {MASK}")
    } else {
        format!("The {name} of '{field}'")
    }
}
