//! Ordered parallel map that can be interrupted.
//!
//! Threads live for one call. A standing pool would not survive `fork`.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The threads that a job may use, and its way of learning that it should stop.
pub struct Workers<'a> {
    threads: usize,
    /// Called on the creating thread only, as Python delivers signals nowhere else.
    should_stop: &'a (dyn Fn() -> bool + Sync),
    owner: ThreadId,
    polled: Mutex<Instant>,
    stopped: AtomicBool,
    /// Set during a parallel `map`, so that a nested one stays on its thread.
    busy: AtomicBool,
}

impl<'a> Workers<'a> {
    /// Workers that are never interrupted.
    pub fn new(threads: usize) -> Self {
        Self::interruptible(threads, &|| false)
    }

    pub fn interruptible(threads: usize, should_stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self {
            threads: threads.max(1),
            should_stop,
            owner: thread::current().id(),
            polled: Mutex::new(Instant::now()),
            stopped: AtomicBool::new(false),
            busy: AtomicBool::new(false),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Fails once the job should stop. `map` calls this between items; a long item calls it too.
    pub fn check(&self) -> Result<()> {
        self.check_every(POLL_INTERVAL)
    }

    /// `check` without its rate limit, for use before a call that may block.
    pub fn check_now(&self) -> Result<()> {
        self.check_every(Duration::ZERO)
    }

    fn check_every(&self, interval: Duration) -> Result<()> {
        if thread::current().id() == self.owner && !self.stopped.load(Relaxed) {
            let mut polled = self.polled.lock().unwrap_or_else(PoisonError::into_inner);
            if polled.elapsed() >= interval {
                self.stopped.store((self.should_stop)(), Relaxed);
                *polled = Instant::now();
            }
        }
        if self.stopped.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    /// Applies `work` to every item, each thread reusing one `scratch()`. Results keep the order
    /// of the items, and an error is that of the earliest item to fail.
    pub fn map<I, S, R>(
        &self,
        items: I,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I::Item) -> Result<R> + Sync,
    ) -> Result<Vec<R>>
    where
        I: Iterator + Send,
        R: Send,
    {
        let threads = self.threads.min(items.size_hint().1.unwrap_or(usize::MAX));
        let checked = |state: &mut S, item| self.check().and_then(|()| work(state, item));
        if threads <= 1 || self.busy.swap(true, Relaxed) {
            let mut state = scratch();
            return items.map(|item| checked(&mut state, item)).collect();
        }
        let queue = Mutex::new(items.enumerate());
        let failed = AtomicBool::new(false);
        let drain = || {
            let (mut state, mut done) = (scratch(), Vec::new());
            while !failed.load(Relaxed) {
                let next = queue.lock().unwrap_or_else(PoisonError::into_inner).next();
                let Some((index, item)) = next else { break };
                let result = checked(&mut state, item);
                failed.fetch_or(result.is_err(), Relaxed);
                done.push((index, result));
            }
            done
        };
        let (caller, finished) = (thread::current(), AtomicUsize::new(0));
        let mut done = thread::scope(|scope| {
            let helper = || {
                let done = drain();
                finished.fetch_add(1, Relaxed);
                caller.unpark();
                done
            };
            // If the system refuses a thread, the others take its share.
            let helpers: Vec<_> = (1..threads)
                .map_while(|_| thread::Builder::new().spawn_scoped(scope, helper).ok())
                .collect();
            let mut done = drain();
            while finished.load(Relaxed) < helpers.len()
                && !helpers.iter().all(|helper| helper.is_finished())
                && self.check().is_ok()
            {
                thread::park_timeout(POLL_INTERVAL);
            }
            for helper in helpers {
                done.extend(
                    helper
                        .join()
                        .unwrap_or_else(|e| std::panic::resume_unwind(e)),
                );
            }
            done
        });
        self.busy.store(false, Relaxed);
        self.check()?;
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        let squares = Workers::new(3).map(0..500, || (), |(), i| Ok(i * i));
        assert_eq!(
            squares.unwrap(),
            (0..500).map(|i| i * i).collect::<Vec<_>>()
        );
    }

    #[test]
    fn an_endless_job_stops_when_asked() {
        let workers = Workers::interruptible(2, &|| true);
        let result = workers.map(
            0u64..,
            || (),
            |(), _| {
                thread::sleep(POLL_INTERVAL / 10);
                Ok(())
            },
        );
        assert!(matches!(result, Err(Error::Interrupted)));
    }
}
