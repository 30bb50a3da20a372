//! From the answers to a check's probes to its outcome and anomalies.

use std::sync::Arc;

use super::answers::Answers;
use super::backends::{Backends, Home};
use super::caveats::Expected;
use super::circumstances;
use super::groups::{self, Layout, Lines, Subject};
use super::planned::Planned;
use super::records::{Listing, row_verdict};
use super::{CheckRun, Evidence};
use crate::backend::{Answer, RowSet, SampledRows, mismatch};
use crate::error::{Error, Result};
use crate::history::{Contexts, History};
use crate::learn::Kind;
use crate::outcome::fingerprint;
use crate::outcome::{Anomaly, Breach, CheckOutcome, Highlight, Status};
use crate::plan::{AggregateTable, Change, Diff, Probe, Rows, Sample, Totals, Value};
use crate::rules::{Expectation, Metric, Plan, Reading, RowPlan, Source, Verdict};
use crate::runtime::Progress;
use crate::suite::{Check, Suite};

pub struct Judge<'a> {
    pub suite: &'a Suite,
    /// The check's position in the suite.
    pub index: usize,
    pub planned: &'a Planned,
    pub answers: &'a Answers,
    pub history: &'a History,
    pub now: i64,
    pub home: Home,
    pub backends: &'a Backends,
    /// Whether the check's whole dataset has no rows.
    pub is_empty: bool,
    pub progress: &'a Progress,
}

/// A check with its verdict. Which rows have failed in its groups is known only now, so they are still to be asked for.
pub struct Judged {
    pub run: CheckRun,
    pub pending: Option<(Probe, Highlight)>,
}

/// What one kind of check has found.
#[derive(Default)]
struct Found {
    verdict: Verdict,
    anomalies: Vec<Anomaly>,
    evaluated_rows: Option<u64>,
    /// Its failed rows, and their marks. Without marks they were only counted, and did not fail.
    rows: Option<Arc<dyn RowSet>>,
    highlight: Option<Highlight>,
    pending: Option<(Probe, Highlight)>,
    lines: Lines,
    caveats: Vec<String>,
    /// Whether nothing could be judged, as for lack of history.
    is_unjudged: bool,
}

fn blank(suite: &Suite, check: &Check) -> CheckOutcome {
    CheckOutcome {
        id: check.id.clone(),
        dataset: suite.datasets[check.dataset].name.clone(),
        rule: check.rule.name,
        dimension: check.rule.dimension,
        description: check.description.clone(),
        fields: check.fields.clone(),
        status: Status::Error,
        value: Value::Null,
        shown_value: String::new(),
        shown_bound: None,
        excess: 0.0,
        breaches: Vec::new(),
        distances: None,
        evaluated_rows: None,
        failed_rows: None,
        reconciled: None,
        diff: None,
        error: None,
        has_unread_data: false,
        notes: Vec::new(),
        anomalies: Vec::new(),
        series: Vec::new(),
        context: Default::default(),
        observations: Vec::new(),
        has_sensitive_measures: false,
        wording: None,
    }
}

pub fn errored(suite: &Suite, index: usize, error: &Error) -> CheckRun {
    log::debug!("check {}: error: {}", suite.checks[index].id, error.masked());
    CheckRun {
        index,
        outcome: CheckOutcome { error: Some(error.clone()), ..blank(suite, &suite.checks[index]) },
        evidence: None,
        counted: None,
        evaluated: None,
        datasets: Vec::new(),
        grouping: None,
        sides: None,
    }
}

impl Judged {
    /// The verdict stands even where its rows can't be had.
    pub fn with_rows(mut self, answers: &Answers, backends: &Backends, progress: &Progress) -> CheckRun {
        let Some((probe, highlight)) = self.pending else { return self.run };
        match answers.rows(&probe) {
            Ok(SampledRows { rows, .. }) => {
                self.run.outcome.failed_rows = Some(rows.count());
                let highlight = circumstances::added_to(highlight, &*rows, backends, progress);
                self.run.evidence = Some(backends.home(&self.run.outcome.dataset).evidence(rows, highlight));
            }
            Err(error) => self.run.outcome.notes.push(format!("its failed rows could not be read: {error}")),
        }
        self.run
    }
}

impl Home {
    fn evidence(&self, rows: Arc<dyn RowSet>, highlight: Highlight) -> Evidence {
        Evidence { rows, highlight, backend: self.backend.clone(), style: self.style }
    }
}

impl Judge<'_> {
    fn check(&self) -> &Check {
        &self.suite.checks[self.index]
    }

    pub fn judge(&self) -> Result<Judged> {
        let (check, planned) = (self.check(), self.planned);
        let evaluated = self.rows(&planned.probes.evaluated)?.map(|evaluated| evaluated.rows);
        let evaluated_rows = evaluated.as_ref().map(|rows| rows.count());
        let has_groups = check.division.divides() || matches!(planned.plan, Plan::Monitor(_));
        let mut found = match &planned.plan {
            Plan::Rows(plan @ RowPlan { rows: Rows::Differences { diff, .. }, .. }) => self.of_diff(plan, diff)?,
            Plan::Rows(plan) if !has_groups => self.of_rows(plan, evaluated_rows.unwrap_or(0))?,
            Plan::Metric(metric, expectation) if !has_groups => self.of_metric(metric, expectation, evaluated_rows)?,
            _ => self.of_groups()?,
        };
        let extent = self.extent(&planned.grouped.clock)?;
        let target = planned.grouped.target_clock.is_some().then(|| self.extent(&planned.grouped.target_clock));
        let (target, judged_rows) = (target.transpose()?, found.evaluated_rows.unwrap_or(0));
        let mut of_times = groups::caveats(check, (&extent, target.as_ref()), judged_rows);
        of_times.extend(planned.loads.as_ref().and_then(|loads| loads.caveat(&extent)));
        let is_unmet = |own: &&Expected| own.is_unmet(|probe| self.answers.size(probe));
        let unmet = planned.expected.iter().filter(is_unmet).map(|expected| expected.caveat.clone());
        let unmet = indexmap::IndexSet::<String>::from_iter(unmet);
        let of_groups = found.lines.judgements.iter().flatten().flat_map(|judgement| &judgement.verdict);
        // They are about the last digits of floats, in which a warehouse's sums are less careful.
        if planned.probes().flat_map(Probe::tables).all(|table| table.inspector.connection().is_none()) {
            found
                .caveats
                .extend([&found.verdict].into_iter().chain(of_groups).find_map(|verdict| verdict.caveat.clone()));
        }
        found.caveats.extend(found.lines.restated.take().or_else(|| self.dated_runs(&found.lines)));
        found.caveats.extend(found.lines.lasting_stop().filter(|_| !self.is_empty));
        found.caveats.extend(found.lines.unjudged_part().filter(|_| !found.is_unjudged));
        let caveats = [planned.caveats.clone(), of_times, Vec::from_iter(unmet), found.caveats.clone()].concat();
        let status = self.status(&mut found, planned.grouped.clock.is_some() && extent.latest.is_null(), &caveats);
        found.verdict.notes.extend(extent.notes);
        found.verdict.notes.extend(planned.doubts.iter().map(|doubt| doubt.note.clone()));
        let Found { verdict, mut anomalies, rows, highlight, .. } = found;
        let failed_rows = rows.as_ref().map(|rows| if highlight.is_some() { rows.count() } else { 0 });
        if status != Status::Pass && (anomalies.is_empty() || Some(anomalies.len() as u64) < failed_rows) {
            let anomaly =
                Anomaly::new(format!("{}{}", verdict.message, self.suffix()), fingerprint::of_shape(&check.id));
            anomalies.push(Anomaly { limits: verdict.is_learned.then_some(verdict.limits), ..anomaly });
        }
        let outcome = CheckOutcome {
            fields: planned.fields.clone(),
            status,
            value: verdict.value,
            shown_value: verdict.shown_value,
            shown_bound: verdict.shown_bound,
            excess: verdict.excess.unwrap_or(0.0),
            breaches: verdict.breaches,
            distances: if has_groups { None } else { self.distances()? },
            evaluated_rows: found.evaluated_rows,
            failed_rows,
            reconciled: verdict.reconciled,
            diff: verdict.diff,
            has_unread_data: !caveats.is_empty(),
            notes: [planned.notes.clone(), caveats, verdict.notes].concat(),
            anomalies,
            series: found.lines.series,
            observations: found.lines.observations,
            ..blank(self.suite, check)
        };
        let others = planned.probes().flat_map(Probe::tables).map(|table| table.name.clone());
        let run = CheckRun {
            index: self.index,
            datasets: [outcome.dataset.clone()].into_iter().chain(others).collect(),
            outcome,
            counted: rows.clone().filter(|_| highlight.is_none()),
            evidence: rows.zip(highlight).map(|(rows, highlight)| self.home.evidence(rows, highlight)),
            evaluated: evaluated.map(|rows| self.home.evidence(rows, Highlight::default())),
            grouping: has_groups.then(|| planned.grouped.grouping.clone()),
            sides: None,
        };
        Ok(Judged { run, pending: found.pending })
    }

    fn of_rows(&self, plan: &RowPlan, evaluated_rows: u64) -> Result<Found> {
        let (check, suffix) = (self.check(), self.suffix());
        let failed = self.rows(&self.planned.probes.failed)?.ok_or_else(mismatch)?;
        // The verdict stands without them.
        let commonest = super::commonest::of_peers(plan, &failed, &*self.home.backend, self.progress)
            .inspect_err(|error| log::debug!("check {}: no commonest values: {}", check.id, error.masked()))
            .unwrap_or_default();
        let highlight = circumstances::added_to(plan.highlight.clone(), &*failed.rows, self.backends, self.progress);
        let message_field = self.planned.message_field;
        let listing =
            Listing { check: &check.id, plan, highlight: &highlight, message_field, suffix: &suffix, commonest };
        Ok(Found {
            verdict: row_verdict(plan, check.tolerance, failed.rows.count(), evaluated_rows),
            anomalies: listing.anomalies(&failed)?,
            evaluated_rows: Some(evaluated_rows),
            rows: Some(failed.rows),
            highlight: Some(highlight),
            ..Found::default()
        })
    }

    fn of_diff(&self, plan: &RowPlan, diff: &Diff) -> Result<Found> {
        let probe = self.planned.probes.failed.as_ref().ok_or_else(mismatch)?;
        let Answer::Differences(found, summary) = self.answers.answer(probe)? else { return Err(mismatch()) };
        let mut highlight = super::diff::highlight(diff, &summary);
        if summary.counts.of(Change::Repeated) > 0 {
            highlight = circumstances::added_to(highlight, &*found.rows, self.backends, self.progress);
        }
        let judged = super::diff::judge(self.check(), (plan, diff), (&found, &highlight), &summary, &self.suffix());
        Ok(Found {
            verdict: judged.verdict,
            anomalies: judged.anomalies,
            evaluated_rows: Some(judged.evaluated),
            rows: Some(found.rows),
            highlight: Some(highlight),
            is_unjudged: judged.is_unjudged,
            ..Found::default()
        })
    }

    /// It is judged as a line of one cell, so that recorded runs serve it as they serve a group.
    fn of_metric(&self, metric: &Metric, expectation: &Expectation, evaluated_rows: Option<u64>) -> Result<Found> {
        let rows = self.rows(&self.planned.probes.failed)?.map(|failed| failed.rows);
        let (reading, grouping) = (self.reading(metric)?, &self.planned.grouped.grouping);
        let read = |_: &Totals, _: &Totals| reading.clone();
        let (subject, totals) =
            (Subject::Metric(metric, expectation, &read), Totals::of_rows(evaluated_rows.unwrap_or(1)));
        let past = subject.past(self.check(), grouping, self.history, self.now);
        let mut lines = Lines::judge(
            &subject,
            (&Layout::whole(&totals), grouping),
            &past,
            (self.check().learns, self.now),
            self.progress,
        )?;
        let note = lines.history_note(grouping, Some(expectation));
        let verdict = lines.judgements[0][0].verdict.take();
        let is_unjudged = verdict.is_none();
        let mut verdict = verdict.unwrap_or_else(|| Verdict {
            shown_bound: Some(expectation.shown(metric.unit)),
            ..Verdict::passing(metric, &reading)
        });
        verdict.notes.extend(note);
        if !self.check().learns {
            lines.series.clear();
        }
        let shown = metric.failed_rows.as_ref().filter(|rows| verdict.excess.is_some() || !rows.only_on_failure);
        let highlight = shown.map(|rows| rows.highlight.clone());
        Ok(Found { verdict, evaluated_rows, rows, highlight, lines, is_unjudged, ..Found::default() })
    }

    fn of_groups(&self) -> Result<Found> {
        let (check, Planned { plan, probes, grouped, .. }) = (self.check(), self.planned);
        let (subject, expectation) = match (plan, grouped.failures) {
            (Plan::Rows(plan), Some(failures)) => (Subject::Rows(plan, check.tolerance, failures), None),
            (Plan::Metric(metric @ Metric { source: Source::Aggregates { read, .. }, .. }, expectation), _) => {
                (Subject::Metric(metric, expectation, read), Some(expectation))
            }
            (Plan::Monitor(monitor), _) => (Subject::Monitor(monitor), None),
            _ => return Err(mismatch()),
        };
        let tables = [self.table(&probes.own)?, self.table(&probes.target)?];
        let past = subject.past(check, &grouped.grouping, self.history, self.now);
        let has_due = grouped.clock.as_ref().is_some_and(|clock| clock.due.is_some());
        let recent_rows = grouped.window.as_ref().map(|window| self.rows(&window.recent_rows)).transpose()?.flatten();
        let is_first_older = recent_rows.is_some_and(|recent| recent.rows.count() == 0);
        let settings = (check.division.min_rows, has_due || matches!(subject, Subject::Monitor(_)), is_first_older);
        let extent = self.extent(&grouped.clock)?;
        let layout = Layout::new(
            grouped,
            tables.each_ref().map(Option::as_deref),
            &extent,
            [past.groups(&tables), self.planned.absent.of_empty_files.clone()].concat(),
            settings,
        )?;
        let lines =
            Lines::judge(&subject, (&layout, &grouped.grouping), &past, (check.learns, self.now), self.progress)?;
        let cap = self.suite.max_record_anomalies;
        let groups::Findings {
            mut verdict,
            anomalies,
            evaluated_rows,
            has_judged,
            failed_rows: (selection, highlight),
        } = groups::findings(&check.id, &subject, grouped, (&layout, &lines), &self.suffix(), cap);
        verdict.notes.extend(lines.history_note(&grouped.grouping, expectation));
        let counts_rows = matches!(subject, Subject::Metric(metric, ..) if metric.failed_rows.is_none() && metric.kind == Kind::Count);
        if counts_rows && check.division.recent.is_some() && check.division.every.is_none() {
            verdict
                .notes
                .push("a group without recent rows is not judged; with `every` it has a count of 0".to_owned());
        }
        let absent = &self.planned.absent;
        let lost_groups = (self.table(&absent.unfiltered)?.and_then(|all| groups::filtered_out(&layout, &all)))
            .or_else(|| absent.caveat(&layout).filter(|_| !self.is_empty));
        // The earlier days may have too many groups, which must not cost the recent ones their verdict.
        let stopped =
            self.planned.stopped.as_ref().and_then(|own| own.caveat(&layout, &*self.answers.table(&own.probe).ok()?));
        let late_start = self.planned.loads.as_ref().and_then(|loads| loads.late_start(&layout, &extent));
        Ok(Found {
            verdict,
            anomalies,
            evaluated_rows: Some(evaluated_rows),
            pending: Some((Probe::Rows(selection, Sample::default()), highlight)),
            caveats: [lost_groups, stopped, late_start].into_iter().flatten().collect(),
            lines,
            is_unjudged: !has_judged,
            ..Found::default()
        })
    }

    /// Runs on other dates teach nothing, so a check that waits for earlier runs would wait for ever.
    fn dated_runs(&self, lines: &Lines) -> Option<String> {
        let learns_from_runs = self.check().learns && self.planned.grouped.grouping.calendar.is_none();
        let is_dated = || !Contexts::new(self.suite, self.now).of(self.check()).dates.is_empty();
        (learns_from_runs && lines.knows_only_retries() && is_dated()).then(|| {
            "runs on a path or variable with another date teach it nothing; give the dataset a `time`, and judge by \
             period"
                .to_owned()
        })
    }

    fn distances(&self) -> Result<Option<Vec<(Breach, f64)>>> {
        let (Some(extremes), Some(probe)) = (&self.planned.grouped.extremes, &self.planned.probes.own) else {
            return Ok(None);
        };
        Ok(self.answers.table(probe)?.values().next().map(|totals| extremes.distances(totals)))
    }

    /// Whether it is about an average or the like, which fails without rows where it has no groups.
    fn measures_values(&self) -> bool {
        matches!(&self.planned.plan, Plan::Metric(metric, _) if matches!(metric.kind, Kind::Level | Kind::Size))
    }

    pub fn suffix(&self) -> String {
        self.check().filter.as_ref().map(|filter| format!(" [filter: {}]", filter.typed)).unwrap_or_default()
    }

    fn rows(&self, probe: &Option<Probe>) -> Result<Option<SampledRows>> {
        probe.as_ref().map(|probe| self.answers.rows(probe)).transpose()
    }

    fn table(&self, probe: &Option<Probe>) -> Result<Option<Arc<AggregateTable>>> {
        probe.as_ref().map(|probe| self.answers.table(probe)).transpose()
    }

    fn extent(&self, clock: &Option<groups::Clock>) -> Result<groups::Extent> {
        let Some(clock) = clock else { return Ok(Default::default()) };
        Ok(clock.extent(&*self.answers.table(&clock.probe)?))
    }

    fn reading(&self, metric: &Metric) -> Result<Reading> {
        let probes = &self.planned.probes;
        let totals = |probe| {
            Result::<_>::Ok(self.table(probe)?.and_then(|table| table.values().next().cloned()).unwrap_or_default())
        };
        match &metric.source {
            Source::Columns(reading) => Ok(reading.clone()),
            Source::Aggregates { read, .. } => Ok(read(&totals(&probes.own)?, &totals(&probes.target)?)),
            Source::Query { read, .. } => {
                let result = self.rows(&probes.own)?.ok_or_else(mismatch)?;
                read(result.rows.count(), result.sample.first().map(|row| row.cell(0)))
            }
        }
    }

    /// A pass is none where there were no rows, nothing could be judged, or data was left out. The verdict then says so.
    fn status(&self, found: &mut Found, has_no_times: bool, caveats: &[String]) -> Status {
        let (check, verdict) = (self.check(), &mut found.verdict);
        let mut status = if verdict.excess.is_some() { check.on_failure } else { Status::Pass };
        if found.lines.is_retry() {
            status = Status::Warn;
            verdict.notes.push(
                "it repeats a run of the last 18 hours, so it is held against the one before that, and only warns"
                    .to_owned(),
            );
        }
        if found.evaluated_rows == Some(0) {
            let needs_rows = check.learns || groups::needs_a_row(check, &self.planned.plan) || self.measures_values();
            let (cause, by_default) = match (self.is_empty, has_no_times) {
                (true, _) => ("the dataset is empty", Status::Warn),
                (false, true) => ("no row has a usable time", Status::Warn),
                (false, false) => (
                    "the filter matches nothing",
                    if found.is_unjudged && needs_rows { Status::Warn } else { Status::Pass },
                ),
            };
            verdict.notes.push(format!("no rows were evaluated: {cause}"));
            verdict.breaches = vec![Breach::NoRows];
            if status == Status::Pass {
                // An empty table is what a check that learns is there to find.
                let is_unlearned = found.is_unjudged && check.learns && self.is_empty;
                status = check.on_empty.filter(|own| *own != Status::Pass || !is_unlearned).unwrap_or(by_default);
                verdict.message = format!("No rows were evaluated: {cause}");
            }
        } else if found.is_unjudged {
            let why = verdict.notes.last().map_or("", String::as_str);
            (status, verdict.breaches, verdict.message) =
                (Status::Warn, vec![Breach::NoHistory], format!("Nothing was judged: {why}"));
            // Too little history is worded anew as it grows.
            verdict.breaches.extend((!check.learns).then(|| Breach::Unread(why.to_owned())));
        }
        if let (Status::Pass, Some(doubt)) = (status, self.planned.doubts.iter().find(|doubt| doubt.is_grave)) {
            (status, verdict.message) =
                (Status::Warn, format!("It passes, but may not mean what was meant: {}", doubt.note));
            verdict.breaches.push(Breach::Unread(doubt.note.clone()));
        }
        if let (Status::Pass, Some(caveat)) = (status, caveats.first()) {
            (status, verdict.message) = (Status::Warn, format!("It passes, but with a doubt: {caveat}"));
            verdict.breaches.extend(caveats.iter().cloned().map(Breach::Unread));
        }
        status
    }
}
