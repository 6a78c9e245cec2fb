use axum::extract::{FromRequestParts, OptionalFromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::*;
use crate::shop::{Shared, USER_ID};

type JsonResult<T> = Result<Json<T>, ShopError>;

pub fn router() -> Router {
    let openapi = ([(header::CONTENT_TYPE, "application/json")], include_str!("../openapi.json"));
    Router::new()
        .route("/openapi.json", get(openapi))
        .route("/login", post(log_in))
        .route("/products", get(products))
        .route("/cart", post(add_to_cart))
        .route("/orders", post(create_order))
        .route("/orders/{id}", get(order))
        .route("/orders/{id}/events", get(order_events))
        .route("/orders/{id}/coupon", post(apply_coupon))
        .route("/orders/{id}/pay", post(pay))
        .route("/orders/{id}/cancel", post(cancel))
        .route("/orders/{id}/ship", post(ship))
        .route("/orders/{id}/refund", post(refund))
        .route("/payments/{id}", get(payment))
        .route("/balance", get(balance))
        .route("/ledger", get(ledger))
        .merge(crate::storefront::router())
        .with_state(Shared::new())
}

impl IntoResponse for ShopError {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.0).unwrap_or_default(), Json(json!({"message": self.1}))).into_response()
    }
}

/// The token of a logged-in caller.
struct User(String);

impl OptionalFromRequestParts<Shared> for User {
    type Rejection = ShopError;

    async fn from_request_parts(parts: &mut Parts, shop: &Shared) -> Result<Option<Self>, ShopError> {
        let Some(header) = parts.headers.get(header::AUTHORIZATION) else { return Ok(None) };
        match header.to_str().unwrap_or_default().strip_prefix("Bearer ") {
            Some(token) if shop.open().knows(token) => Ok(Some(Self(token.to_owned()))),
            _ => Err(ShopError(401, "the token is not valid".into())),
        }
    }
}

impl FromRequestParts<Shared> for User {
    type Rejection = ShopError;

    async fn from_request_parts(parts: &mut Parts, shop: &Shared) -> Result<Self, ShopError> {
        let user = <Self as OptionalFromRequestParts<Shared>>::from_request_parts(parts, shop).await?;
        user.ok_or(ShopError(401, "log in first".into()))
    }
}

#[derive(Deserialize)]
struct ProductFilter {
    r#type: Option<ProductType>,
}

#[derive(Deserialize)]
struct Coupon {
    code: String,
}

#[derive(Deserialize)]
struct NewPayment {
    method: Method,
}

async fn log_in(shop: State<Shared>, credentials: Json<Credentials>) -> JsonResult<Value> {
    Ok(Json(json!({"token": shop.open().log_in(&credentials)?, "user_id": USER_ID})))
}

async fn products(shop: State<Shared>, filter: Query<ProductFilter>) -> Json<Vec<Product>> {
    let wanted = |product: &&Product| filter.r#type.is_none_or(|kind| kind == product.r#type);
    Json(shop.open().products.iter().filter(wanted).cloned().collect())
}

async fn add_to_cart(shop: State<Shared>, user: User, line: Json<Line>) -> JsonResult<Cart> {
    shop.open().add_to_cart(&user.0, *line).map(Json)
}

async fn create_order(
    shop: State<Shared>,
    user: Option<User>,
    headers: HeaderMap,
    new: Json<NewOrder>,
) -> Result<(StatusCode, Json<Order>), ShopError> {
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let order = shop.open().create_order(user.as_ref().map(|user| user.0.as_str()), key, &new)?;
    Ok((StatusCode::CREATED, Json(order)))
}

async fn order(shop: State<Shared>, _: User, id: Path<u64>) -> JsonResult<Order> {
    shop.open().order(*id).cloned().map(Json)
}

async fn order_events(State(shop): State<Shared>, _: User, id: Path<u64>) -> Result<impl IntoResponse, ShopError> {
    shop.open().order(*id)?;
    Ok(crate::updates::of_order(shop, *id))
}

async fn apply_coupon(shop: State<Shared>, _: User, id: Path<u64>, coupon: Json<Coupon>) -> JsonResult<Order> {
    shop.open().apply_coupon(*id, &coupon.code).map(Json)
}

async fn pay(shop: State<Shared>, _: User, id: Path<u64>, new: Json<NewPayment>) -> JsonResult<Payment> {
    shop.open().pay(*id, new.method).map(Json)
}

async fn cancel(shop: State<Shared>, _: User, id: Path<u64>) -> JsonResult<Order> {
    shop.open().cancel(*id).map(Json)
}

async fn ship(shop: State<Shared>, _: User, id: Path<u64>) -> JsonResult<Order> {
    shop.open().ship(*id).map(Json)
}

async fn refund(shop: State<Shared>, _: User, id: Path<u64>) -> JsonResult<Order> {
    shop.open().refund(*id).map(Json)
}

async fn payment(shop: State<Shared>, _: User, id: Path<u64>) -> JsonResult<Payment> {
    shop.open().payment(*id).map(Json)
}

async fn balance(shop: State<Shared>, _: User) -> Json<Value> {
    Json(json!({"balance": shop.open().balance}))
}

async fn ledger(shop: State<Shared>, _: User) -> Json<Vec<LedgerEntry>> {
    Json(shop.open().ledger.clone())
}
