//! A small shop to try skillflow on. It keeps everything in memory.
//!
//! `shop.rs` has its state and its rules. `routes.rs` serves them as a JSON API, `updates.rs` as an event stream, and
//! `storefront/` as web pages. The skills that call it are in the crate `skillflow-skills`.

mod model;
mod routes;
mod shop;
mod storefront;
mod updates;

use std::io;

use tokio::net::TcpListener;

macro_rules! pages {
    ($($name:literal),*) => {
        [$((include_str!(concat!("../pages/", $name, ".json")), include_bytes!(concat!("../pages/", $name, ".jpg")))),*]
    };
}

/// The storefront's page library: each page's file and its screenshot.
pub const PAGES: [(&str, &[u8]); 6] = pages!("home", "guest-home", "login", "products", "cart", "order");

/// Serves a fresh shop until the future is dropped.
pub async fn serve(listener: TcpListener) -> io::Result<()> {
    axum::serve(listener, routes::router()).await
}
