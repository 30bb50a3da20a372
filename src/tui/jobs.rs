//! Work off the drawing thread. Each lane runs one job at a time, and its answer is applied to the state `S`.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::{Result, masking};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;

/// Deep expressions recurse, and a thread's default stack is a quarter of the main one's.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Export,
    /// Sorting, narrowing, searching and opening other rows.
    Query,
    /// Finding the row of the selected anomaly.
    Follow,
    /// What an open sheet shows.
    Sheet,
    Run,
    Page,
    Explain,
    Incidents,
    Store,
    Clipboard,
}

type Change<S> = Box<dyn FnOnce(&mut S) + Send>;
type Work<S> = Box<dyn FnOnce(&Worker<S>) -> Change<S> + Send>;
type Post<S> = Arc<dyn Fn(Reply<S>) + Send + Sync>;

pub struct Reply<S> {
    lane: Lane,
    last: bool,
    change: Change<S>,
}

/// A job's side of the link.
pub struct Worker<S> {
    pub progress: Progress,
    lane: Lane,
    post: Post<S>,
}

impl<S> Worker<S> {
    /// Hands over a part of the answer early.
    pub fn report(&self, change: impl FnOnce(&mut S) + Send + 'static) {
        (self.post)(Reply { lane: self.lane, last: false, change: Box::new(change) });
    }
}

struct Running {
    label: &'static str,
    progress: Progress,
    since: Instant,
    wanted: bool,
}

pub struct Jobs<S> {
    post: Post<S>,
    running: BTreeMap<Lane, Running>,
    waiting: VecDeque<(Lane, &'static str, Work<S>)>,
}

impl<S: 'static> Jobs<S> {
    /// Whatever is given to `post` must come back through [`Jobs::accept`].
    pub fn new(post: impl Fn(Reply<S>) + Send + Sync + 'static) -> Self {
        Self { post: Arc::new(post), running: BTreeMap::new(), waiting: VecDeque::new() }
    }

    /// Runs in place of the lane's older jobs, whose answers are never applied.
    pub fn replace<T: Send + 'static>(
        &mut self,
        lane: Lane,
        label: &'static str,
        work: impl FnOnce(&Worker<S>) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut S, Result<T>) + Send + 'static,
    ) {
        self.abandon(lane);
        self.queue(lane, label, work, done);
    }

    /// Runs after the lane's older jobs.
    pub fn queue<T: Send + 'static>(
        &mut self,
        lane: Lane,
        label: &'static str,
        work: impl FnOnce(&Worker<S>) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut S, Result<T>) + Send + 'static,
    ) {
        let work: Work<S> = Box::new(|worker| {
            let answer = contain_panic(|| work(worker));
            Box::new(|state| done(state, answer))
        });
        self.waiting.push_back((lane, label, work));
        self.start_next(lane);
    }

    fn start_next(&mut self, lane: Lane) {
        if self.running.contains_key(&lane) {
            return;
        }
        let next = self.waiting.iter().position(|(waiting, ..)| *waiting == lane);
        let Some((_, label, work)) = next.and_then(|next| self.waiting.remove(next)) else { return };
        let worker = Worker { progress: Progress::default(), lane, post: self.post.clone() };
        self.running
            .insert(lane, Running { label, progress: worker.progress.clone(), since: Instant::now(), wanted: true });
        // Only what goes to the screen may see sensitive values.
        let is_revealed =
            masking::is_revealed() && matches!(lane, Lane::Query | Lane::Sheet | Lane::Page | Lane::Explain);
        let job = move || {
            masking::reveal(is_revealed);
            if matches!(lane, Lane::Run | Lane::Explain | Lane::Incidents) {
                give_way();
            }
            (worker.post)(Reply { lane, last: true, change: work(&worker) })
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(job).expect("the system refused a thread");
    }

    /// The change to apply, unless its job has been abandoned.
    pub fn accept(&mut self, reply: Reply<S>) -> Option<Change<S>> {
        let wanted = self.running.get(&reply.lane).is_some_and(|running| running.wanted);
        if reply.last {
            self.running.remove(&reply.lane);
            self.start_next(reply.lane);
        }
        wanted.then_some(reply.change)
    }

    pub fn abandon(&mut self, lane: Lane) {
        self.waiting.retain(|(waiting, ..)| *waiting != lane);
        if let Some(running) = self.running.get_mut(&lane) {
            running.progress.cancel();
            running.wanted = false;
        }
    }

    /// Asks the lane's job to stop, and still takes its answer.
    pub fn interrupt(&mut self, lane: Lane) {
        if let Some(running) = self.running.get(&lane) {
            running.progress.cancel();
        }
    }

    /// Whether an answer is still to come.
    pub fn is_busy(&self, lane: Lane) -> bool {
        self.running.get(&lane).is_some_and(|running| running.wanted) || self.has_waiting(lane)
    }

    pub fn can_cancel(&self, lane: Lane) -> bool {
        self.running.get(&lane).is_some_and(|running| !running.progress.is_cancelled()) || self.has_waiting(lane)
    }

    pub fn has_waiting(&self, lane: Lane) -> bool {
        self.waiting.iter().any(|(waiting, ..)| *waiting == lane)
    }

    /// Whether no thread is at work, even on an abandoned job.
    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The job that the user is likeliest to be waiting for: its label, its progress and its age.
    pub fn foremost(&self) -> Option<(&'static str, &Progress, Duration)> {
        let (_, running) = self.running.iter().find(|(lane, _)| self.is_busy(**lane))?;
        Some((running.label, &running.progress, running.since.elapsed()))
    }
}

/// Lets keys and pages go first while long work fills every core. Only Linux has a priority for each thread, which the
/// threads that it starts inherit.
fn give_way() {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no pointer, and failing leaves the priority as it was.
    unsafe {
        libc::nice(5);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, channel};

    use super::*;

    type Log = Vec<Result<u8>>;

    fn jobs() -> (Jobs<Log>, Receiver<Reply<Log>>) {
        let (sender, replies) = channel();
        (Jobs::new(move |reply| sender.send(reply).unwrap()), replies)
    }

    fn finish(mut jobs: Jobs<Log>, replies: Receiver<Reply<Log>>) -> Log {
        let mut log = Log::new();
        while !jobs.is_idle() {
            if let Some(change) = jobs.accept(replies.recv().unwrap()) {
                change(&mut log);
            }
        }
        log
    }

    #[test]
    fn a_newer_job_cancels_the_running_one_and_replaces_the_waiting_one() {
        let (mut jobs, replies) = jobs();
        let endless = |worker: &Worker<Log>| loop {
            worker.progress.check()?;
            std::thread::yield_now();
        };
        jobs.replace(Lane::Page, "", endless, Log::push);
        jobs.replace(Lane::Page, "", endless, Log::push);
        jobs.replace(Lane::Page, "", |_| Ok(3), Log::push);
        assert_eq!(finish(jobs, replies), [Ok(3)]);
    }

    #[test]
    fn queued_jobs_all_run_in_order_and_a_panic_is_one_error() {
        let (mut jobs, replies) = jobs();
        jobs.queue(Lane::Store, "", |_| Ok(1), Log::push);
        jobs.queue(Lane::Store, "", |_| panic!("boom"), Log::push);
        jobs.queue(Lane::Store, "", |_| Ok(3), Log::push);
        let boom = crate::error::Error::internal("boom").to_string();
        let answers = finish(jobs, replies).into_iter().map(|answer| answer.map_err(|error| error.to_string()));
        assert_eq!(answers.collect::<Vec<_>>(), [Ok(1), Err(boom), Ok(3)]);
    }
}
