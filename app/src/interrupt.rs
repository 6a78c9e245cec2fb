//! Ctrl-C. A CI system cancels a job with SIGTERM, which counts the same.

use std::io;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::exit::Exit;
use crate::output;

const ECHO: Duration = Duration::from_millis(20);

/// The first signal cancels the token, and the second quits. It listens from the moment that it returns.
pub(crate) fn listen() -> io::Result<CancellationToken> {
    let (mut signals, token) = (Signals::new()?, CancellationToken::new());
    let interrupt = token.clone();
    // On a thread of its own, so that a skill that blocks every worker cannot keep the second signal from quitting.
    let runtime = tokio::runtime::Handle::current();
    std::thread::spawn(move || {
        runtime.block_on(signals.next());
        // `timeout` signals the process and then its group, which is one request to stop.
        let _ = runtime.block_on(async { tokio::time::timeout(ECHO, signals.next()).await });
        output::err("\nStopping and cleaning up. Press Ctrl-C again to quit at once.\n");
        interrupt.cancel();
        runtime.block_on(signals.next());
        std::process::exit(Exit::Interrupted as i32);
    });
    Ok(token)
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            Some(()) = interrupt.recv() => {}
            Some(()) = terminate.recv() => {}
            else => std::future::pending().await,
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        if self.0.recv().await.is_none() {
            std::future::pending().await
        }
    }
}
