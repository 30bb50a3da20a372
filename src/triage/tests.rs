//! What only the terminal interface does with a store: deciding on a live run, undoing, and history.

use super::*;
use crate::error::Error;
use crate::outcome::{Breach, Status, Triage};
use crate::run::{self, Run};
use crate::runtime::Progress;
use crate::suite::{Location, Overrides, Suite};

struct Bench {
    folder: tempfile::TempDir,
    suite: Suite,
    store: Store,
}

impl Bench {
    fn new(check: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("version: 1\ndatasets:\n  t: {{path: t.csv, checks: [{check}]}}\n");
        let suite = Suite::parse(&text, &folder.path().join("rowcall.yaml"), &Overrides::default()).unwrap();
        Self { folder, store: Store::of(&suite), suite }
    }

    /// The store takes the dataset for a table, while the rows still come from the file.
    fn in_warehouse(mut self) -> Self {
        let table = Location::Warehouse { connection: 0, table: "t".to_owned() };
        let files = std::mem::replace(&mut self.suite.datasets[0].location, table);
        self.store = Store::of(&self.suite);
        self.suite.datasets[0].location = files;
        self
    }

    /// Acknowledges all that is recorded, while the warehouse is out of reach.
    fn acknowledge_offline(&self) {
        let change = Change { status: Some(Triage::Acknowledged), note: None };
        let offline = &mut |_: &str| Err(Error::new("no route to the warehouse"));
        assert_eq!(self.store.decide_recorded(&self.store.anomalies().unwrap(), &change, 1, offline).unwrap().len(), 1);
    }

    /// The rows with these ids have no `x`.
    fn run(&self, failing: &[u32]) -> Run {
        let rows: String = failing.iter().map(|id| format!("{id},\n")).collect();
        std::fs::write(
            self.folder.path().join("t.csv"),
            format!("id,x\n0,ok\n{rows}{}", "0,ok\n".repeat(5 - failing.len())),
        )
        .unwrap();
        run::run(&self.suite, &run::Options::new(0, vec![0]), &Progress::default(), &mut |_| {})
    }

    fn record(&self, failing: &[u32]) -> (Run, CheckReview) {
        let mut run = self.run(failing);
        let review = self.store.record(&mut run, &Progress::default()).unwrap().remove("c").unwrap();
        (run, review)
    }

    fn decide(&self, run: &Run, positions: &[usize], status: Option<Triage>, note: Option<&str>) -> Undo {
        let change = Change { status, note: note.map(String::from) };
        self.store.decide(&[(&run.checks[0], positions)], &change, 1, &Progress::default()).unwrap()
    }

    fn marks(&self, run: &Run) -> Vec<String> {
        let marks = self.store.marks(&run.checks[0].outcome).unwrap().into_iter();
        marks
            .map(|mark| format!("{} {}", mark.status.name(), mark.note.unwrap_or_default()).trim().to_owned())
            .collect()
    }
}

const RECORDS: &str = "{id: c, rule: not_null, field: x}";
const SHAPE: &str = "{id: c, rule: null_count, field: x}";

#[test]
fn decisions_and_notes_are_undone_one_by_one() {
    let bench = Bench::new(RECORDS);
    // It was never recorded, as after a write that failed.
    let run = bench.run(&[1, 2, 1]);
    let decided = bench.decide(&run, &[0], Some(Triage::Acknowledged), None);
    let noted = bench.decide(&run, &[1, 2], None, Some("why"));
    assert_eq!(bench.marks(&run), ["acknowledged why", "active why", "acknowledged why"]);
    assert_eq!(bench.store.undo(&noted), Ok(2));
    assert_eq!(bench.marks(&run), ["acknowledged", "active", "acknowledged"]);
    assert_eq!(bench.store.undo(&decided), Ok(1));
    assert_eq!(bench.marks(&run), ["active"; 3]);
}

#[test]
fn undo_leaves_a_later_decision_alone() {
    let bench = Bench::new(RECORDS);
    let (run, _) = bench.record(&[1, 2]);
    let undo = bench.decide(&run, &[0, 1], Some(Triage::Acknowledged), None);
    bench.decide(&run, &[1], Some(Triage::Invalid), None);
    assert_eq!(bench.store.undo(&undo), Ok(1));
    assert_eq!(bench.marks(&run), ["active", "invalid"]);
}

#[test]
fn undo_brings_back_the_rows_that_the_earlier_decision_covered() {
    let bench = Bench::new(SHAPE);
    bench.decide(&bench.record(&[1, 2]).0, &[0], Some(Triage::Acknowledged), None);
    let undo = bench.decide(&bench.record(&[3, 4]).0, &[0], Some(Triage::Discarded), None);
    let (run, review) = bench.record(&[3, 4]);
    assert_eq!(review.marks[0].status, Triage::Discarded);
    assert_eq!(bench.store.undo(&undo), Ok(1));
    assert_eq!(bench.marks(&run), ["active"]);
    assert_eq!(bench.record(&[2]).1.marks[0].status, Triage::Acknowledged);
}

#[test]
fn a_note_does_not_widen_a_decision() {
    let bench = Bench::new(SHAPE);
    bench.decide(&bench.record(&[1]).0, &[0], Some(Triage::Acknowledged), None);
    let (run, _) = bench.record(&[2]);
    bench.decide(&run, &[0], None, Some("looking"));
    assert_eq!(bench.marks(&run), ["active looking"]);
    assert_eq!(bench.record(&[2]).1.marks[0].status, Triage::Active);
}

#[test]
fn history_has_each_run_and_what_changed_in_the_last() {
    let bench = Bench::new(RECORDS);
    assert_eq!(bench.record(&[]).1.since, None);
    bench.record(&[1, 2, 3]);
    let (_, review) = bench.record(&[3, 4]);
    assert_eq!(review.history.iter().map(|point| point.value).collect::<Vec<_>>(), [Some(0.0), Some(3.0), Some(2.0)]);
    assert_eq!((review.since, review.is_new), (Some(Since { new: 1, open: 1, gone: 2 }), vec![false, true]));
}

#[test]
fn old_runs_are_forgotten_but_decisions_and_notes_are_not() {
    let bench = Bench::new(RECORDS);
    let (run, _) = bench.record(&[1, 2, 3]);
    bench.decide(&run, &[0], Some(Triage::Acknowledged), None);
    bench.decide(&run, &[1], None, Some("why"));
    let aged = "WITH RECURSIVE runs(run) AS (SELECT 2 UNION ALL SELECT run + 1 FROM runs WHERE run < 250)
        INSERT INTO results SELECT 'rowcall.yaml', 'c', run, 0, 'fail', 3, '', '' FROM runs";
    bench.store.database.write(|connection| Ok(connection.execute_batch(aged)?)).unwrap();
    // A check in error sees nothing, and proves nothing gone.
    let mut broken = run.clone();
    (broken.checks[0].outcome.status, broken.checks[0].outcome.anomalies) = (Status::Error, Vec::new());
    bench.store.record(&mut broken, &Progress::default()).unwrap();
    let kept: Vec<_> = bench.store.anomalies().unwrap().into_iter().filter_map(|stored| stored.location).collect();
    assert_eq!(kept, ["row 2", "row 3"]);
    let count = |connection: &rusqlite::Connection| {
        Ok(connection.query_row("SELECT count(*) FROM results", [], |row| row.get(0))?)
    };
    assert_eq!(bench.store.database.read(count), Ok(200));
}

#[test]
fn in_a_warehouse_a_decision_names_a_few_rows() {
    let bench = Bench::new(SHAPE).in_warehouse();
    bench.decide(&bench.record(&[1, 2]).0, &[0], Some(Triage::Acknowledged), None);
    assert_eq!(bench.record(&[2]).1.marks[0].status, Triage::Acknowledged);
    assert_eq!(bench.record(&[3, 4]).1.marks[0].status, Triage::Active);
}

#[test]
fn without_its_rows_a_shape_goes_by_its_count_and_nothing_past_the_cap_is_gone() {
    let mut bench = Bench::new(RECORDS).in_warehouse();
    bench.suite.max_record_anomalies = 1;
    bench.record(&[1, 2]);
    bench.acknowledge_offline();
    let (_, review) = bench.record(&[3, 4]);
    assert_eq!((review.marks[1].status, review.since.unwrap().gone), (Triage::Acknowledged, 0));
    assert_eq!(bench.record(&[3, 4, 5]).1.marks[1].status, Triage::Active);
    assert_eq!(bench.record(&[3]).1.since.unwrap().gone, 2);
}

#[test]
fn without_its_rows_a_shape_is_active_once_its_worst_value_is_worse() {
    let bench = Bench::new(SHAPE).in_warehouse();
    let status = |excess: f64, breach: Breach, distance: f64| {
        let mut run = bench.run(&[1]);
        (run.checks[0].outcome.excess, run.checks[0].outcome.distances) = (excess, Some(vec![(breach, distance)]));
        bench.store.record(&mut run, &Progress::default()).unwrap()["c"].marks[0].status
    };
    status(1.0, Breach::High, 1.0);
    bench.acknowledge_offline();
    assert_eq!(status(1.0, Breach::High, 0.5), Triage::Acknowledged);
    for (excess, breach, distance) in
        [(1.0, Breach::High, 9e7), (1.0, Breach::Low, 0.5), (1.0, Breach::NoValue, f64::NAN), (9e7, Breach::High, 1.0)]
    {
        assert_eq!(status(excess, breach, distance), Triage::Active);
    }
}

#[test]
fn without_its_rows_a_decision_holds_for_one_day() {
    let bench = Bench::new(SHAPE).in_warehouse();
    bench.record(&[1]);
    bench.acknowledge_offline();
    let mut tomorrow = bench.run(&[2]);
    tomorrow.checks[0].outcome.context.now = crate::plan::MICROS_PER_DAY;
    assert_eq!(bench.store.review(&mut tomorrow, &Progress::default()).unwrap()["c"].marks[0].status, Triage::Active);
}

#[test]
fn in_a_warehouse_a_decision_names_many_rows_by_group_too() {
    for check in [SHAPE, "{id: c, rule: not_null, field: x, group_by: [shop]}"] {
        let bench = Bench::new(check).in_warehouse();
        let run_from = |first: u32| {
            let rows: String = (first..first + 10_001).map(|id| format!("{id},a,\n")).collect();
            std::fs::write(bench.folder.path().join("t.csv"), format!("id,shop,x\n{rows}")).unwrap();
            run::run(&bench.suite, &run::Options::new(0, vec![0]), &Progress::default(), &mut |_| {})
        };
        let status =
            |first| bench.store.record(&mut run_from(first), &Progress::default()).unwrap()["c"].marks[0].status;
        status(1);
        let change = Change { status: Some(Triage::Acknowledged), note: None };
        let rerun = &mut |_: &str| Ok(run_from(1).checks.remove(0));
        assert!(bench.store.decide_recorded(&bench.store.anomalies().unwrap(), &change, 1, rerun).unwrap().is_empty());
        assert_eq!([status(1), status(2)], [Triage::Acknowledged, Triage::Active], "{check}");
    }
}

#[test]
fn a_run_on_another_file_is_not_in_the_history() {
    let mut bench = Bench::new(RECORDS);
    bench.record(&[1]);
    let other = bench.folder.path().join("other.csv");
    std::fs::write(&other, "id,x\n7,\n8,\n9,\n").unwrap();
    let elsewhere = Location::Files { path: other.display().to_string(), table: None };
    let own = std::mem::replace(&mut bench.suite.datasets[0].location, elsewhere);
    let values = |review: CheckReview| Vec::from_iter(review.history.iter().filter_map(|point| point.value));
    assert_eq!(values(bench.record(&[]).1), [3.0]);
    bench.suite.datasets[0].location = own;
    assert_eq!(values(bench.record(&[1, 2]).1), [1.0, 2.0]);
}
