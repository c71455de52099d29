//! A value that one thread changes and engines follow, with no lock while it stays the same.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The side that changes it.
#[derive(Debug, Default)]
pub struct Watched<T> {
    value: Mutex<T>,
    changes: AtomicUsize,
}

impl<T> Watched<T> {
    /// Starts as `value`.
    pub fn new(value: T) -> Self {
        Self { value: value.into(), changes: AtomicUsize::new(0) }
    }

    /// Changes the value.
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut value = self.lock();
        change(&mut value);
        // The lock orders the value, so the count need not.
        self.changes.fetch_add(1, Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One engine's copy.
pub struct Watcher<T> {
    source: Arc<Watched<T>>,
    changes: usize,
    seen: T,
}

impl<T: Clone> Watcher<T> {
    /// Starts with the value as it stands.
    pub fn new(source: Arc<Watched<T>>) -> Self {
        let changes = source.changes.load(Ordering::Relaxed);
        let seen = source.lock().clone();
        Self { source, changes, seen }
    }

    /// Takes the newest value, and says whether it had changed.
    pub fn catch_up(&mut self) -> bool {
        let changes = self.source.changes.load(Ordering::Relaxed);
        let has_changed = changes != self.changes;
        if has_changed {
            (self.changes, self.seen) = (changes, self.source.lock().clone());
        }
        has_changed
    }

    /// The value as of the last [`catch_up`](Self::catch_up).
    pub fn seen(&self) -> &T {
        &self.seen
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_watcher_sees_each_change_and_otherwise_takes_no_lock() {
        let watched = Arc::new(Watched::new(1));
        let mut watcher = Watcher::new(Arc::clone(&watched));
        watched.update(|value| *value = 2);
        assert_eq!((watcher.catch_up(), *watcher.seen()), (true, 2));

        let (_held, (sender, answer)) = (watched.lock(), mpsc::channel());
        std::thread::spawn(move || sender.send(watcher.catch_up()));
        assert_eq!(answer.recv_timeout(Duration::from_secs(60)), Ok(false));
    }
}
