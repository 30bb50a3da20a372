//! Looks at a dataset's values for the binder and the rules, before any check runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use polars::prelude::IntoColumn;

use super::lower::{Errors, lower, select};
use super::parallel::{self, locked};
use super::parts::positions;
use crate::error::Result;
use crate::plan::{Expr, Inspect, Inspector, ReadOptions, TextLook, Type, Value, resolve_name};
use crate::runtime::Progress;
use crate::source::{Source, Upstream, to_values};

struct SourceInspector {
    source: Arc<dyn Source>,
    /// The positions of the fields that `read.types` names.
    declared: Vec<usize>,
    /// Its `types` may name members too.
    options: ReadOptions,
    looks: Mutex<HashMap<Expr, TextLook>>,
    caveats: Mutex<HashMap<usize, Result<Option<String>>>>,
    progress: Progress,
}

pub fn inspector(source: Arc<dyn Source>, options: &ReadOptions, progress: &Progress) -> Inspector {
    let mut declared = declared_in(&*source, options);
    let is_declared = |own: &Upstream| declared_in(&*own.source, &own.options).contains(&own.field);
    declared.extend((0..source.fields().len()).filter(|field| source.upstream(*field).iter().any(is_declared)));
    Inspector(Arc::new(SourceInspector {
        source,
        declared,
        options: options.clone(),
        looks: Mutex::default(),
        caveats: Mutex::default(),
        progress: progress.clone(),
    }))
}

fn declared_in(source: &dyn Source, options: &ReadOptions) -> Vec<usize> {
    let names = || source.fields().iter().map(|field| field.name.as_str());
    options.types.iter().filter_map(|(name, _)| resolve_name(name, "field", names()).ok()).collect()
}

impl SourceInspector {
    fn position(&self, field: &str) -> Result<usize> {
        resolve_name(field, "field", self.source.fields().iter().map(|field| field.name.as_str()))
    }

    fn look_at_parts(&self, text: &Expr, columns: &[usize]) -> Result<TextLook> {
        let lowered = [lower(text, &Errors::Ignore)];
        let look_at = |part: &usize| {
            let values = select(&self.source.read(*part, columns)?, &lowered)?.remove(0);
            Ok(TextLook::of(values.str()?.iter().flatten()))
        };
        let parts: Vec<usize> = (0..self.source.parts().len()).collect();
        let mut look = TextLook::default();
        for batch in parts.chunks(parallel::cores()) {
            parallel::map(batch, &self.progress, look_at)?.iter().for_each(|part| look.merge(part));
            if look.is_plainly_words() {
                break;
            }
        }
        Ok(look)
    }
}

impl Inspect for SourceInspector {
    fn look(&self, text: &Expr) -> Result<Option<TextLook>> {
        let fields = self.source.fields();
        let columns = positions(fields, [text]);
        let is_undeclared_text = |column: &&usize| {
            matches!(fields[**column].ty, Type::Text | Type::Nested) && !self.declared.contains(column)
        };
        let Some(column) = columns.iter().find(is_undeclared_text) else { return Ok(None) };
        // The column of file names is added later, and is not in this source.
        if text.columns().iter().any(|used| columns.iter().all(|column| fields[*column].name != used.name)) {
            return Ok(None);
        }
        if let Some(known) = locked(&self.looks).get(text) {
            return Ok(Some(known.clone()));
        }
        let start = Instant::now();
        let look = self.look_at_parts(text, &columns)?;
        let kind = match (look.is_mostly_measures(), look.is_in_order()) {
            (false, _) => "words",
            (true, true) => "dates, times or quantities that sort rightly as text",
            (true, false) => "dates, times or quantities that don't sort as text",
        };
        log::debug!(
            "text from '{}' is put in order, and looks like {kind} ({:.1?})",
            fields[*column].name,
            start.elapsed()
        );
        locked(&self.looks).insert(text.clone(), look.clone());
        Ok(Some(look))
    }

    fn has_row(&self, condition: &Expr) -> Result<Option<bool>> {
        let (columns, lowered) = (positions(self.source.fields(), [condition]), [lower(condition, &Errors::Ignore)]);
        let holds = |part: &usize| Ok(select(&self.source.read(*part, &columns)?, &lowered)?[0].bool()?.any());
        for batch in Vec::from_iter(0..self.source.parts().len()).chunks(parallel::cores()) {
            if parallel::map(batch, &self.progress, holds)?.contains(&true) {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }

    fn is_declared(&self, field: &str) -> bool {
        self.position(field).is_ok_and(|position| self.declared.contains(&position))
            || self.options.type_of(field).is_some()
    }

    fn caveat(&self, field: &str) -> Result<Option<String>> {
        // The column of file names is added later, and is not in this source.
        let Some(position) = self.source.fields().iter().position(|own| own.name == field) else { return Ok(None) };
        locked(&self.caveats).entry(position).or_insert_with(|| self.source.caveat(position, &self.progress)).clone()
    }

    fn each_spelling(&self, field: &str, visit: &mut dyn FnMut(&str) -> bool) -> Result<()> {
        log::debug!("reading '{field}' as text, to look for two spellings of one number");
        let mut pending = vec![(&*self.source, self.position(field)?)];
        while let Some((source, position)) = pending.pop() {
            let upstream = source.upstream(position);
            let spelled = upstream.iter().filter(|own| own.source.fields()[own.field].number_style.is_some());
            pending.extend(spelled.map(|own| (&*own.source, own.field)));
            for part in (0..source.parts().len()).filter(|_| upstream.is_empty()) {
                self.progress.check()?;
                let texts = source.read_as_written(part, position, None)?;
                if !texts.str()?.iter().flatten().all(|text| visit(text.trim_matches(' '))) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn spellings_at(&self, field: &str, rows: &[u64]) -> Result<Vec<Value>> {
        let (position, parts) = (self.position(field)?, self.source.parts());
        // A query's rows have no place in a file.
        if !self.source.upstream(position).is_empty() {
            return Ok(Vec::new());
        }
        let part_of = |row: u64| parts.partition_point(|part| part.first_row <= row) - 1;
        let mut texts = Vec::with_capacity(rows.len());
        for rows in rows.chunk_by(|a, b| a < b && part_of(*a) == part_of(*b)) {
            let part = part_of(rows[0]);
            let own: Vec<u32> = rows.iter().map(|row| (row - parts[part].first_row) as u32).collect();
            texts.extend(to_values(
                &self.source.read_as_written(part, position, Some(&own))?.into_column(),
                Type::Text,
            )?);
        }
        Ok(texts)
    }
}
