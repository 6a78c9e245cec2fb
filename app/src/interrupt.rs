//! Ctrl-C. A CI system cancels a job with SIGTERM, and a closed terminal sends SIGHUP. Both count the same.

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
struct Signals {
    others: [tokio::signal::unix::Signal; 2],
    /// Only the first signal can be a hang-up. A closed terminal sends several, and none of them asks to quit at once.
    hangup: Option<tokio::signal::unix::Signal>,
}

/// `nohup` asks for hang-ups to be ignored, and listening for them would undo that.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    // SAFETY: a `sigaction` of zeros is valid, and with no new action the call only writes the present one into it.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let hangup = (!ignores_hangups()).then(|| signal(SignalKind::hangup())).transpose()?;
        Ok(Self { others: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?], hangup })
    }

    async fn next(&mut self) {
        let ([interrupt, terminate], mut hangup) = (&mut self.others, self.hangup.take());
        tokio::select! {
            Some(()) = interrupt.recv() => {}
            Some(()) = terminate.recv() => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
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
