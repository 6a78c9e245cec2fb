//! The outside world, as skills reach it.

mod http;

pub use http::HttpTransport;
