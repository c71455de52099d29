//! Batches steps across the streams of one program.
//!
//! A stream leaves its memory in the pool and sleeps. The one that fills the batch, or whose wait
//! runs out first, runs the whole batch on its own thread and hands each memory back. So nobody
//! waits for a stream that has not come, and no batch waits while a stream does other work.

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::memory::Memory;
use crate::graph::BackendError;

/// With more streams in a batch, arithmetic sets the time, and no longer the reading of weights.
const FULL: usize = 8;
/// A thread earns its longest wait again in this time.
const PERIOD: Duration = Duration::from_millis(20);

thread_local! {
    /// When this thread's last step ended, and how much waiting it had yet to earn back. This keeps
    /// the bound for a buffer of many steps or channels.
    static DEBT: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Reply {
    memory: Memory,
    began: Instant,
    has_run: bool,
}

#[derive(Default)]
struct Mailbox {
    reply: Mutex<Option<Reply>>,
    has_reply: Condvar,
}

impl Mailbox {
    fn receive(&self, within: Duration) -> Option<Reply> {
        let waited = self.has_reply.wait_timeout_while(lock(&self.reply), within, |r| r.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.take()
    }
}

#[derive(Default)]
struct Batch {
    memories: Vec<Memory>,
    mailboxes: Vec<Arc<Mailbox>>,
}

/// The batch that is filling.
#[derive(Default)]
pub struct Pool(Mutex<Batch>);

/// Hands the memories back, even after a panic.
struct Running<'a> {
    batch: &'a mut Batch,
    began: Instant,
    has_run: bool,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Self { batch: Batch { memories, mailboxes }, began, has_run } = self;
        while let Some((memory, mailbox)) = memories.pop().zip(mailboxes.pop()) {
            *lock(&mailbox.reply) = Some(Reply { memory, began: *began, has_run: *has_run });
            mailbox.has_reply.notify_one();
        }
    }
}

/// A stream that takes part.
pub struct Member {
    longest_wait: Duration,
    mailbox: Arc<Mailbox>,
    /// Empty. It takes the place of a batch that this stream runs, so that none is allocated.
    spare: Batch,
}

impl Member {
    pub fn new(longest_wait: Duration) -> Self {
        Self { longest_wait, mailbox: Arc::default(), spare: Batch::default() }
    }

    /// Gets `memory` through some member's `work`.
    pub fn run(
        &mut self,
        pool: &Pool,
        memory: &mut Memory,
        work: &mut dyn FnMut(&mut [Memory]),
    ) -> Result<(), BackendError> {
        let came = Instant::now();
        let debt = DEBT.get().map_or(Duration::ZERO, |(since, debt)| {
            let periods = (came - since).div_duration_f32(PERIOD).min(1.0);
            debt.saturating_sub(self.longest_wait.mul_f32(periods))
        });
        let is_full = {
            let mut batch = lock(&pool.0);
            batch.memories.push(std::mem::take(memory));
            batch.mailboxes.push(Arc::clone(&self.mailbox));
            batch.memories.len() >= FULL
        };
        let mut wait = self.longest_wait.saturating_sub(debt) * u32::from(!is_full);
        let reply = loop {
            match self.mailbox.receive(wait) {
                Some(reply) => break reply,
                None => self.run_batch(pool, work),
            }
            wait = Duration::MAX;
        };
        DEBT.set(Some((Instant::now(), debt + (reply.began - came))));
        *memory = reply.memory;
        reply.has_run.then_some(()).ok_or_else(|| BackendError("a batch of steps failed".into()))
    }

    /// Unless another member has already taken the one that this stream is in.
    fn run_batch(&mut self, pool: &Pool, work: &mut dyn FnMut(&mut [Memory])) {
        let mut batch = lock(&pool.0);
        if batch.mailboxes.iter().any(|mailbox| Arc::ptr_eq(mailbox, &self.mailbox)) {
            std::mem::swap(&mut *batch, &mut self.spare);
            drop(batch);
            let mut running =
                Running { batch: &mut self.spare, began: Instant::now(), has_run: false };
            work(&mut running.batch.memories);
            running.has_run = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    /// Gives each stream's result, and the sizes of the batches.
    fn gather(count: usize, wait: Duration, panics: bool) -> (Vec<Option<bool>>, Vec<usize>) {
        let (pool, sizes) = (Pool::default(), Mutex::new(Vec::new()));
        let stream = || {
            let mut work = |streams: &mut [Memory]| {
                lock(&sizes).push(streams.len());
                assert!(!panics);
            };
            Member::new(wait).run(&pool, &mut Memory::default(), &mut work).is_ok()
        };
        let results = thread::scope(|scope| {
            let threads: Vec<_> = (0..count).map(|_| scope.spawn(stream)).collect();
            threads.into_iter().map(|thread| thread.join().ok()).collect()
        });
        (results, sizes.into_inner().unwrap())
    }

    #[test]
    fn a_full_batch_runs_once_and_waits_no_longer() {
        let day = Duration::from_secs(86_400);
        assert_eq!(gather(FULL, day, false), (vec![Some(true); FULL], vec![FULL]));
    }

    #[test]
    fn streams_that_never_come_are_not_waited_for() {
        let (results, sizes) = gather(3, Duration::from_millis(1), false);
        assert_eq!((results, sizes.iter().sum()), (vec![Some(true); 3], 3));
    }

    #[test]
    fn a_panic_fails_its_batch_and_leaves_nobody_waiting() {
        let (mut results, _) = gather(FULL, Duration::from_secs(86_400), true);
        results.sort();
        assert_eq!(results, [&[None], &[Some(false); FULL - 1][..]].concat());
    }

    #[test]
    fn a_thread_that_has_used_its_wait_does_not_wait_again() {
        let day = Duration::from_secs(86_400);
        DEBT.set(Some((Instant::now() + day, day)));
        assert!(
            Member::new(day).run(&Pool::default(), &mut Memory::default(), &mut |_| ()).is_ok()
        );
    }
}
