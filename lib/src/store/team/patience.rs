//! A time limit on work whose cost a stranger chooses. No cap on size bounds what a regex or a glob may cost.

use std::sync::mpsc;
use std::time::Duration;

/// As a hook's own thread has: the parsers recurse.
const STACK_BYTES: usize = 32 << 20;

/// What `work` returns, if it does so in time and without a panic. Work that is given up on ends with the process.
pub fn within<T: Send + 'static>(limit: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (done, result) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drop(done.send(work()))).ok()?;
    result.recv_timeout(limit).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_never_ends_is_given_up_on() {
        let (_kept_open, never) = mpsc::channel::<()>();
        assert_eq!(within(Duration::from_millis(1), move || never.recv()), None);
        assert_eq!(within(Duration::from_secs(600), || 7), Some(7));
    }
}
