//! Answers probes with as few scans as can be: questions over the same rows and groups share one statement.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::Warehouse;
use super::batch::make_keys;
use super::question::{Question, as_count, questions};
use super::rows::{MOST_AGGREGATES, RemoteRows};
use super::{first_rows, frequencies};
use crate::backend::{Answer, SampledRows};
use crate::error::Result;
use crate::plan::{AggregateTable, Aggregation, Expr, Probe, Total, Totals, Type, Value};
use crate::runtime::Progress;
use crate::sql::print::{Style, remote};

/// The questions that one statement answers, each with its position among all.
type Batch<'a> = Vec<(usize, &'a Question)>;

/// A question's value, by the keys of each group.
type Reply = IndexMap<Vec<Value>, Value>;

pub fn statements(probes: &[Probe], style: Style) -> Vec<Result<String>> {
    let questions: Vec<_> = probes.iter().map(|probe| questions(probe, style)).collect();
    let refused = questions.iter().filter_map(|own| own.as_ref().err().cloned().map(Err));
    let has_groups =
        probes.iter().any(|probe| matches!(probe, Probe::Aggregate(aggregation) if !aggregation.groups.is_empty()));
    let of_groups =
        has_groups.then(|| Ok("-- Also a count of the rows in the groups that fail, once those are known.".to_owned()));
    let has_rows = probes.iter().any(|probe| matches!(probe, Probe::Rows(_, sample) if sample.rows > 0));
    let of_report = has_rows.then(|| Ok("-- If checks fail, a report also asks for a few of their rows to show, and for how many rows they share.".to_owned()));
    let of_frequencies = probes.iter().flat_map(|probe| frequencies::queries(probe, style)).map(|query| query.sql);
    let batches = batches(questions.iter().flatten().flatten());
    batches
        .iter()
        .map(|batch| statement(batch, style).0)
        .chain(of_frequencies)
        .chain(first_rows::statements(probes, style))
        .chain(of_groups)
        .chain(of_report)
        .chain(refused)
        .collect()
}

pub fn measure(warehouse: &Warehouse, probes: &[Probe], progress: &Progress) -> Vec<Result<Answer>> {
    let questions: Vec<_> = probes.iter().map(|probe| questions(probe, warehouse.style)).collect();
    let mut replies: Vec<Result<Reply>> = questions.iter().flatten().flatten().map(|_| Ok(Reply::new())).collect();
    let batches = batches(questions.iter().flatten().flatten());
    progress.begin("querying the warehouse", batches.len() as u64);
    for batch in &batches {
        ask(warehouse, batch, &mut replies, progress);
        progress.advance(1);
    }
    progress.begin("fetching the first failed rows", probes.len() as u64);
    let mut replies = replies.into_iter();
    let answer = |(probe, questions): (&Probe, Result<Vec<Question>>)| {
        progress.advance(1);
        let questions = questions?;
        let own: Vec<Result<Reply>> = replies.by_ref().take(questions.len()).collect();
        let own = own.into_iter().collect::<Result<Vec<Reply>>>()?;
        let Probe::Rows(selection, _) = probe else {
            let mut table = table(&questions, &own);
            for query in frequencies::queries(probe, warehouse.style) {
                query.fill(&mut table, warehouse.session.rows(query.sql.clone()?, &query.types, progress)?)?;
            }
            return Ok(Answer::Table(Arc::new(table)));
        };
        let rows = RemoteRows::new(warehouse.clone(), selection.clone(), as_count(&own[0][0])?);
        Ok(Answer::Rows(SampledRows { sample: Vec::new(), rows: Arc::new(rows) }))
    };
    let mut answers: Vec<Result<Answer>> = probes.iter().zip(questions).map(answer).collect();
    first_rows::fill(warehouse, probes, &mut answers, progress);
    answers
}

/// The first question counts all rows, so its reply has every group.
fn table(questions: &[Question], replies: &[Reply]) -> AggregateTable {
    let totals = |keys: &Vec<Value>| {
        let total = |(question, reply): (&Question, &Reply)| {
            Total::Value(reply.get(keys).cloned().unwrap_or(question.without_rows()))
        };
        (keys.clone(), Totals(questions.iter().zip(replies).map(total).collect()))
    };
    replies[0].keys().map(totals).collect()
}

/// A statement that the warehouse turns down is halved until the question at fault stands alone.
fn ask(warehouse: &Warehouse, batch: &[(usize, &Question)], replies: &mut [Result<Reply>], progress: &Progress) {
    let (sql, aggregates) = statement(batch, warehouse.style);
    let groups = &batch[0].1.groups;
    let types: Vec<Type> = groups.iter().chain(aggregates.iter().copied()).map(|column| column.ty).collect();
    let rows = sql.map_err(Into::into).and_then(|sql| {
        if groups.is_empty() {
            warehouse.session.row(sql, &types, progress).map(|row| vec![row])
        } else {
            warehouse.session.try_rows(sql, &types, progress)
        }
    });
    match rows {
        Ok(rows) if rows.len() > Aggregation::MAX_GROUPS => {
            batch.iter().for_each(|(index, _)| replies[*index] = Err(Aggregation::too_many_groups()));
        }
        Ok(mut rows) => {
            rows.iter_mut().for_each(|row| make_keys(&mut row[..groups.len()], &types));
            for (index, question) in batch {
                let columns: Vec<usize> =
                    question.aggregates.iter().filter_map(|own| aggregates.get_index_of(own)).collect();
                let of_group = |row: &Vec<Value>| {
                    let (keys, values) = row.split_at(groups.len());
                    Ok((
                        keys.to_vec(),
                        question.conclude(columns.iter().map(|column| values[*column].clone()).collect())?,
                    ))
                };
                replies[*index] = rows.iter().map(of_group).collect();
            }
        }
        Err(failure)
            if failure.is_refusal && batch.iter().any(|(_, other)| other.aggregates != batch[0].1.aggregates) =>
        {
            let (first, second) = batch.split_at(batch.len() / 2);
            ask(warehouse, first, replies, progress);
            ask(warehouse, second, replies, progress);
        }
        Err(failure) => batch.iter().for_each(|(index, _)| replies[*index] = Err(failure.error.clone())),
    }
}

fn batches<'a>(questions: impl Iterator<Item = &'a Question>) -> Vec<Batch<'a>> {
    let mut by_rows: IndexMap<_, (Vec<Batch>, usize)> = IndexMap::new();
    let questions: Vec<&Question> = questions.collect();
    let unfiltered = questions.iter().filter(|question| question.filter.is_none() && !question.is_table_size());
    let scanned_whole: IndexSet<_> = unfiltered.map(|question| &question.rows).collect();
    for (index, question) in questions.iter().copied().enumerate() {
        // Beside filtered questions only, the table's size would keep their filters out of the WHERE.
        let is_apart = question.is_table_size() && !scanned_whole.contains(&question.rows);
        let (batches, size) = by_rows.entry((&question.rows, &question.groups, is_apart)).or_default();
        *size += question.aggregates.len();
        match batches.last_mut() {
            Some(batch) if *size <= MOST_AGGREGATES => batch.push((index, question)),
            _ => {
                batches.push(vec![(index, question)]);
                *size = question.aggregates.len();
            }
        }
    }
    by_rows.into_values().flat_map(|(batches, _)| batches).collect()
}

fn statement<'a>(batch: &[(usize, &'a Question)], style: Style) -> (Result<String>, IndexSet<&'a Expr>) {
    let aggregates: IndexSet<&Expr> = batch.iter().flat_map(|(_, question)| &question.aggregates).collect();
    let listed: Vec<Expr> = aggregates.iter().copied().cloned().collect();
    let filters: Option<IndexSet<&Expr>> = batch.iter().map(|(_, question)| question.filter.as_ref()).collect();
    let mut rows = batch[0].1.rows.clone();
    if let Some(filters) = filters {
        rows.scope = rows.scope.narrowed(Expr::any(filters.into_iter().cloned()));
    }
    (remote::grouped_aggregates(&rows, &batch[0].1.groups, &listed, style), aggregates)
}
