use std::net::SocketAddr;

use crate::exit::{Exit, Stop};

#[cfg(feature = "demo")]
pub(super) async fn serve(address: SocketAddr) -> Result<Exit, Stop> {
    let (listener, url) = super::listening::bind(address).await?;
    let interrupt = crate::interrupt::listen().map_err(Stop::usage)?;
    crate::output::out(&format!("The demo shop is at {url}\nIts OpenAPI document is {url}/openapi.json\n"));
    let served = interrupt.run_until_cancelled(skillflow_demo::serve(listener)).await;
    served.transpose().map(|_| Exit::Interrupted).map_err(Stop::usage)
}

#[cfg(not(feature = "demo"))]
pub(super) async fn serve(_: SocketAddr) -> Result<Exit, Stop> {
    Err(Stop::usage("this program was built without skillflow's `demo` feature"))
}
