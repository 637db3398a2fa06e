//! How long to wait for another process. A hook has one allowance for all its waits, so that they cannot add up.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// All that a hook spends on locks that it never gets.
const IN_VAIN_IN_A_HOOK: Duration = Duration::from_millis(600);
/// Even when that is spent, as most locks are held for less.
const SHORTEST: Duration = Duration::from_millis(5);
/// For a queue that is moving. In a hook it counts from the start, which leaves time to answer.
const LONGEST_QUEUE_IN_A_HOOK: Duration = Duration::from_millis(2500);
const LONGEST_QUEUE: Duration = Duration::from_mins(1);

static HOOK_STARTED: OnceLock<Instant> = OnceLock::new();
static MICROS_IN_VAIN: AtomicU64 = AtomicU64::new(0);

/// From now on this process is a hook.
pub fn hurry() {
    HOOK_STARTED.get_or_init(Instant::now);
}

pub fn is_hurried() -> bool {
    HOOK_STARTED.get().is_some()
}

/// One wait for one lock.
pub struct Wait {
    /// How long one holder may keep it.
    patience: Duration,
    ends: Instant,
    taken_at: Option<SystemTime>,
    last_move: Instant,
}

impl Wait {
    pub fn new(patience: Duration) -> Self {
        let now = Instant::now();
        let (patience, ends) = match HOOK_STARTED.get() {
            Some(started) => {
                let spent = Duration::from_micros(MICROS_IN_VAIN.load(Ordering::Relaxed));
                let left = IN_VAIN_IN_A_HOOK.saturating_sub(spent).max(SHORTEST);
                (patience.min(left), (*started + LONGEST_QUEUE_IN_A_HOOK).max(now + SHORTEST))
            }
            None => (patience, now + LONGEST_QUEUE.max(patience)),
        };
        Self { patience, ends, taken_at: None, last_move: now }
    }

    /// Sleeps for a moment, or returns false when it is time to give up. A new `taken_at` shows a new holder.
    pub fn pause(&mut self, taken_at: Option<SystemTime>) -> bool {
        let now = Instant::now();
        if taken_at != self.taken_at {
            (self.taken_at, self.last_move) = (taken_at, now);
        }
        let stuck_for = now - self.last_move;
        if stuck_for > self.patience || now > self.ends {
            MICROS_IN_VAIN.fetch_add(stuck_for.as_micros() as u64, Ordering::Relaxed);
            return false;
        }
        // Of random length and never growing, so that whoever has waited longest is not the least likely to be next.
        std::thread::sleep(Duration::from_micros(fastrand::u64(300..3000)));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_outwaits_a_moving_queue_but_not_one_holder() {
        let (patience, holder) = (Duration::from_secs(5), |n| Some(SystemTime::UNIX_EPOCH + Duration::from_secs(n)));
        let mut wait = Wait::new(patience);
        // As if it had waited twice its patience.
        (wait.ends, wait.last_move) = (wait.ends - 2 * patience, wait.last_move - 2 * patience);
        assert!(wait.pause(holder(1)));
        wait.last_move -= 2 * patience;
        assert!(!wait.pause(holder(1)));
    }
}
