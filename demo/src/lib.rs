//! A small shop with real state and rules, to try skillflow on. It keeps everything in memory.

mod model;
mod routes;
mod shop;

use std::io;

use tokio::net::TcpListener;

/// Serves a fresh shop until the future is dropped.
pub async fn serve(listener: TcpListener) -> io::Result<()> {
    axum::serve(listener, routes::router()).await
}
