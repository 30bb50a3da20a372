//! What only the terminal interface does with a store: deciding on a live run, undoing, and history.

use super::*;
use crate::outcome::{Status, Triage};
use crate::run::{self, Run};
use crate::runtime::Progress;
use crate::suite::{Overrides, Suite};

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

    /// The rows with these ids have no `x`.
    fn run(&self, failing: &[u32]) -> Run {
        let rows: String = failing.iter().map(|id| format!("{id},\n")).collect();
        std::fs::write(self.folder.path().join("t.csv"), format!("id,x\n0,ok\n{rows}")).unwrap();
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
    let aged = "INSERT INTO results VALUES ('rowcall.yaml', 'c', 500, 0, 'fail', 3, '', '')";
    bench.store.database.write(|connection| Ok(connection.execute_batch(aged)?)).unwrap();
    // A check in error sees nothing, and proves nothing gone.
    let mut broken = run.clone();
    (broken.checks[0].outcome.status, broken.checks[0].outcome.anomalies) = (Status::Error, Vec::new());
    bench.store.record(&mut broken, &Progress::default()).unwrap();
    let kept: Vec<_> = bench.store.entries().unwrap().into_iter().filter_map(|entry| entry.location).collect();
    assert_eq!(kept, ["row 2", "row 3"]);
    assert_eq!(bench.record(&[1]).1.history.len(), 3);
}

#[test]
fn in_a_warehouse_a_shape_goes_by_its_count_and_nothing_past_the_cap_is_gone() {
    let mut bench = Bench::new(RECORDS);
    bench.suite.max_record_anomalies = 1;
    // The store takes the dataset for a table, while the rows still come from the file.
    let in_warehouse = crate::suite::Location::Warehouse { connection: 0, table: "t".to_owned() };
    let in_files = std::mem::replace(&mut bench.suite.datasets[0].location, in_warehouse);
    bench.store = Store::of(&bench.suite);
    bench.suite.datasets[0].location = in_files;

    bench.decide(&bench.record(&[1, 2]).0, &[0, 1], Some(Triage::Acknowledged), None);
    let (_, review) = bench.record(&[3, 4]);
    assert_eq!((review.marks[1].status, review.since.unwrap().gone), (Triage::Acknowledged, 0));
    assert_eq!(bench.record(&[3, 4, 5]).1.marks[1].status, Triage::Active);
    assert_eq!(bench.record(&[3]).1.since.unwrap().gone, 2);
}
