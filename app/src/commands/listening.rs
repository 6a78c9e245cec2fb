//! Opens the address of a command that serves.

use crate::exit::Stop;

/// The listener and its URL.
pub(super) async fn bind(address: std::net::SocketAddr) -> Result<(tokio::net::TcpListener, String), Stop> {
    let refused = |cause| Stop::usage(format!("cannot listen on {address}: {cause}; choose another with --listen"));
    let listener = tokio::net::TcpListener::bind(address).await.map_err(refused)?;
    let url = format!("http://{}", listener.local_addr().map_err(refused)?);
    Ok((listener, url))
}
