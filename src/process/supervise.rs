//! What every command that starts agents or judges does about Ctrl-C and stray processes.

use std::io;
use std::pin::pin;

use tokio_util::sync::CancellationToken;

use super::platform::{self, Subreaper};

/// Awaits `work`, and also returns whether the user interrupted it. That cancels `cancel`, at
/// which `work` must wind up. No process that it started outlives the call.
pub async fn supervise<T>(
    cancel: &CancellationToken,
    work: impl Future<Output = T>,
) -> io::Result<(T, bool)> {
    let interruption = platform::interruption()?;
    let _subreaper = Subreaper::start();
    let mut work = pin!(work);
    Ok(tokio::select! {
        biased;
        () = interruption => {
            cancel.cancel();
            (work.await, true)
        }
        done = &mut work => (done, false),
    })
}
