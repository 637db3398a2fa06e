//! Reads a hook's event from stdin, which a host may leave open.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const MAX_BYTES: u64 = 32 << 20;
/// It is the host's silence that is timed, so a hook that is slow to get its turn on a busy machine loses nothing.
const LONGEST_SILENCE: Duration = Duration::from_millis(800);

/// Stops at the end of the JSON value.
pub fn read() -> Result<String> {
    let (mut input, mut chunk) = (Vec::new(), vec![0; 9 << 10]);
    while input.len() as u64 <= MAX_BYTES {
        let Some(length) = read_some(&mut chunk).context("cannot read the input")? else {
            ensure!(!input.is_empty(), "the input did not arrive, so nothing was checked");
            break;
        };
        input.extend(&chunk[..length]);
        let may_be_whole = length < chunk.len() && input.trim_ascii_end().ends_with(b"}");
        if length == 0 || (may_be_whole && serde_json::from_slice::<serde::de::IgnoredAny>(&input).is_ok()) {
            break;
        }
    }
    ensure!(input.len() as u64 <= MAX_BYTES, "the input is larger than the limit of {} MB", MAX_BYTES >> 20);
    ensure!(!input.trim_ascii().is_empty(), "the input is empty");
    Ok(crate::base::files::decode_for_search(&input))
}

/// `None` after too long a silence. `chunk` is larger than stdin's buffer, so nothing waits there unseen.
#[cfg(unix)]
fn read_some(chunk: &mut [u8]) -> Result<Option<usize>> {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut stdin = std::io::stdin();
    let ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&LONGEST_SILENCE.try_into()?));
    Ok((ready != Ok(0)).then(|| stdin.read(chunk)).transpose()?)
}

#[cfg(not(unix))]
fn read_some(chunk: &mut [u8]) -> Result<Option<usize>> {
    let mut bytes = vec![0; chunk.len()];
    let read =
        crate::store::team::within(LONGEST_SILENCE, move || std::io::stdin().read(&mut bytes).map(|n| (n, bytes)));
    let Some((length, bytes)) = read.transpose()? else { return Ok(None) };
    chunk.copy_from_slice(&bytes);
    Ok(Some(length))
}
