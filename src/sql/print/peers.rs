//! The statements for rows that are tested against their peers.

use super::analysis::is_constant;
use super::fragment::{Sql, atom, joined, sql};
use super::name::unused_name;
use super::printer::Printer;
use super::rows::names;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{Expr, Field, NullRows, PeerTest, Peers, Selection, SortKey, Value, Window, WindowFunction};

impl Printer<'_> {
    pub(super) fn unlike_peers(&self, selection: &Selection, peers: &Peers) -> Result<Statement> {
        let fields = &selection.scope.table.fields;
        let rows = self.scan(&selection.scope, peers.takes_part())?;
        let (rows, mut fails) = match &peers.test {
            PeerTest::Commonest => self.outvoted(rows, peers, fields)?,
            PeerTest::Step(step) => self.out_of_step(rows, peers, step, selection)?,
        };
        if peers.nulls == NullRows::All {
            fails = Sql::any(vec![self.condition(&peers.is_complete().negated())?, fails]);
        }
        let narrowing = selection.narrowing.iter().map(|narrowing| self.condition(narrowing));
        let filter = [Ok(fails)].into_iter().chain(narrowing).collect::<Result<_>>()?;
        Ok(Statement { items: self.column_names(fields)?, filter, ..self.nested(rows, fields)? })
    }

    /// The rows with further columns, and the condition on those. A value loses to a commoner one, or ties with another.
    fn outvoted(&self, mut rows: Statement, peers: &Peers, fields: &[Field]) -> Result<(Statement, Sql)> {
        let column = |name: &str| self.name(&unused_name(name, names(fields)));
        let (votes, place, tied) = (column("votes")?, column("vote_rank")?, column("rows_with_as_many")?);
        let keys = peers.partition().filter(|key| !is_constant(key)).map(|key| Ok(self.key(key)?.text));
        let keys = keys.collect::<Result<Vec<String>>>()?;
        let partition = |last: Option<&str>| match keys.is_empty() && last.is_none() {
            true => String::new(),
            false => format!("PARTITION BY {}", joined(keys.iter().map(String::as_str).chain(last), ", ")),
        };
        let value = self.key(&peers.value)?;
        let by_value = partition((!is_constant(&peers.value)).then_some(&value.text));
        rows.items = vec!["*".to_owned(), format!("COUNT({value}) OVER ({by_value}) AS {votes}")];
        let items = vec![
            "*".to_owned(),
            format!("RANK() OVER ({} ORDER BY {votes} DESC) AS {place}", partition(None)),
            format!("COUNT(*) OVER ({}) AS {tied}", partition(Some(&votes))),
        ];
        let mut ties = sql!(Predicate, "{tied} > {votes}");
        if peers.nulls != NullRows::None {
            ties = Sql::all(vec![ties, sql!(Predicate, "{votes} > 0")]);
        }
        let rows = Statement { items, ..rows.nested(&column("counted")?) };
        Ok((rows, Sql::any(vec![sql!(Predicate, "{place} > 1"), ties])))
    }

    fn out_of_step(
        &self,
        mut rows: Statement,
        peers: &Peers,
        step: &Value,
        selection: &Selection,
    ) -> Result<(Statement, Sql)> {
        let (table, value) = (&selection.scope.table, &peers.value);
        let tie_breakers = Peers::tie_breakers(table).into_iter().map(|position| Expr::column(&table.fields[position]));
        let order = [value.clone()].into_iter().chain(tie_breakers.filter(|column| column != value));
        let window = Window {
            function: WindowFunction::Lag(1),
            arguments: vec![value.clone()],
            partition_by: peers.partition().cloned().collect(),
            order_by: order.map(|expr| SortKey { expr, descending: false, nulls_first: false }).collect(),
            frame: None,
        };
        let previous = Field::new(unused_name("previous_value", names(&table.fields)), value.ty);
        rows.items = vec![atom!("*").text, self.item(self.window(&window)?, &previous.name)?];
        Ok((rows, self.condition(&peers.misses_step(Expr::column(&previous), step))?))
    }
}
