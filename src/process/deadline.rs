//! What ends a piece of work early: its time, or Ctrl-C.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::End;

/// How often the time is looked at. A gap of twice that means that skillexam itself stood still.
const TICK: Duration = Duration::from_millis(250);

/// All trials share one thread. While that is held up, as by another trial's files or a suspended
/// machine, nobody answers this trial's agent, so that time is not counted against it.
#[derive(Debug, Clone)]
pub struct Deadline {
    /// The time that is left, and when it was.
    left: Rc<Cell<(Duration, Instant)>>,
    pub cancel: CancellationToken,
}

impl Deadline {
    pub fn new(limit: Duration, cancel: &CancellationToken) -> Self {
        Self { left: Rc::new(Cell::new((limit, Instant::now()))), cancel: cancel.clone() }
    }

    /// The result of `work`, unless this comes first.
    pub async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, End> {
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(End::Cancelled),
            () = self.runs_out() => Err(End::TimedOut),
            done = work => Ok(done),
        }
    }

    pub async fn runs_out(&self) {
        loop {
            let (left, then) = self.left.get();
            let left = left.saturating_sub(then.elapsed().min(2 * TICK));
            self.left.set((left, Instant::now()));
            if left.is_zero() {
                return;
            }
            sleep(left.min(TICK)).await;
        }
    }
}
