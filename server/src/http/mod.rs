//! The page and its API. `openapi.yaml` describes the routes.

mod extract;
mod guard;
mod page;
mod routes;
mod streams;
mod workbench;

use std::io;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router, middleware};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::guard::Guard;
use crate::error::{ChatError, Code};
use crate::{Chat, limits};

impl Chat {
    /// Serves until `interrupt`, and then until the runs under way have cleaned up. With a `token`, every call of the
    /// API must show it.
    pub async fn serve_http(
        self,
        listener: TcpListener,
        token: Option<String>,
        interrupt: &CancellationToken,
    ) -> io::Result<()> {
        let guard = Arc::new(Guard::new(token, self.clone()));
        let api = routes::routes()
            .merge(workbench::routes())
            .with_state(self.clone())
            .layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::authorize))
            .route(
                "/session",
                post(guard::sign_in).get(guard::describe).delete(guard::sign_out).with_state(Arc::clone(&guard)),
            );
        let router = Router::new()
            .nest("/api", api)
            .merge(page::routes())
            .fallback(async || Code::NotFound.because("there is no such route; /openapi.yaml lists them"))
            .layer(DefaultBodyLimit::max(limits::BODY_BYTES))
            .layer(middleware::from_fn_with_state(guard, guard::protect));
        let stopped = async {
            interrupt.cancelled().await;
            self.stop().await;
        };
        tokio::select! {
            served = axum::serve(axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true))), router) => served,
            () = stopped => Ok(()),
        }
    }
}

impl IntoResponse for ChatError {
    fn into_response(self) -> Response {
        let (status, header) = match self.code {
            Code::BadRequest => (StatusCode::BAD_REQUEST, None),
            Code::Unauthorized => (StatusCode::UNAUTHORIZED, Some([(header::WWW_AUTHENTICATE, "Bearer")])),
            Code::Forbidden => (StatusCode::FORBIDDEN, None),
            Code::NotFound => (StatusCode::NOT_FOUND, None),
            Code::Stale | Code::WrongState | Code::Exists => (StatusCode::CONFLICT, None),
            Code::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, None),
            Code::InvalidPlan => (StatusCode::UNPROCESSABLE_ENTITY, None),
            Code::Busy => (StatusCode::TOO_MANY_REQUESTS, Some([(header::RETRY_AFTER, "2")])),
            Code::Internal => (StatusCode::INTERNAL_SERVER_ERROR, None),
        };
        (status, header, Json(self)).into_response()
    }
}
