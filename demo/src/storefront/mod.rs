//! The shop's pages, under `/shop`. A login's token is kept in the cookie `session`.

mod views;

use axum::extract::{FromRequestParts, OptionalFromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router};
use serde::Deserialize;

use self::views::{Notice, page};
use crate::model::*;
use crate::shop::Shared;

pub fn router() -> Router<Shared> {
    Router::new()
        .route("/", get(Redirect::to("/shop")))
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
        .route("/shop", get(async |user: Option<User>| page("Home", user.is_some(), None, views::home(user.is_some()))))
        .route("/shop/login", get(async || page("Log in", false, None, views::login(""))).post(log_in))
        .route("/shop/logout", post(log_out))
        .route("/shop/products", get(products).post(add_to_cart))
        .route("/shop/cart", get(cart).post(change_cart))
        .route("/shop/orders/{id}", get(order).post(change_order))
}

struct User(String);

impl OptionalFromRequestParts<Shared> for User {
    type Rejection = Redirect;

    async fn from_request_parts(parts: &mut Parts, shop: &Shared) -> Result<Option<Self>, Redirect> {
        let cookies = parts.headers.get(header::COOKIE).and_then(|line| line.to_str().ok()).unwrap_or_default();
        let token = cookies.split(';').find_map(|pair| pair.trim().strip_prefix("session="));
        Ok(token.filter(|token| shop.open().knows(token)).map(|token| Self(token.into())))
    }
}

impl FromRequestParts<Shared> for User {
    type Rejection = Redirect;

    async fn from_request_parts(parts: &mut Parts, shop: &Shared) -> Result<Self, Redirect> {
        <Self as OptionalFromRequestParts<Shared>>::from_request_parts(parts, shop)
            .await?
            .ok_or(Redirect::to("/shop/login"))
    }
}

#[derive(Deserialize)]
struct Account {
    username: String,
    password: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    q: String,
    r#type: String,
}

#[derive(Deserialize)]
struct CartChange {
    remove: Option<u64>,
}

#[derive(Deserialize)]
struct OrderChange {
    code: Option<String>,
    method: Option<Method>,
}

async fn log_in(shop: State<Shared>, Form(Account { username, password }): Form<Account>) -> Response {
    let credentials = Credentials { phone: None, email: None, username: Some(username.clone()), password };
    match shop.open().log_in(&credentials) {
        Ok(token) => {
            ([(header::SET_COOKIE, format!("session={token}; Path=/; HttpOnly; SameSite=Lax"))], Redirect::to("/shop"))
                .into_response()
        }
        Err(refusal) => page("Log in", false, Some(refusal.into()), views::login(&username)),
    }
}

async fn log_out(shop: State<Shared>, user: User) -> Redirect {
    shop.open().log_out(&user.0);
    Redirect::to("/shop")
}

async fn products(shop: State<Shared>, user: Option<User>, search: Query<Search>) -> Response {
    page("Products", user.is_some(), None, views::products(&shop.open(), &search.q, &search.r#type))
}

async fn add_to_cart(shop: State<Shared>, user: User, line: Form<Line>) -> Response {
    let mut shop = shop.open();
    let name = shop.add_to_cart(&user.0, *line).and_then(|_| Ok(shop.product(line.product_id)?.name));
    let notice = name.map_or_else(Notice::from, |name| Notice::Done(format!("Added {name} to the cart")));
    page("Products", true, Some(notice), views::products(&shop, "", ""))
}

async fn cart(shop: State<Shared>, user: User) -> Response {
    page("Cart", true, None, views::cart(&mut shop.open(), &user.0))
}

async fn change_cart(shop: State<Shared>, user: User, change: Form<CartChange>) -> Response {
    let mut shop = shop.open();
    let Some(cart) = shop.cart(&user.0).filter(|cart| !cart.items.is_empty()) else {
        return Redirect::to("/shop/cart").into_response();
    };
    if let Some(product) = change.remove {
        cart.items.retain(|line| line.product_id != product);
        return Redirect::to("/shop/cart").into_response();
    }
    let new = NewOrder { cart_id: Some(cart.id), product_id: None, product_type: None, quantity: 1 };
    match shop.create_order(Some(&user.0), None, &new) {
        Ok(order) => Redirect::to(&format!("/shop/orders/{}", order.id)).into_response(),
        Err(refusal) => page("Cart", true, Some(refusal.into()), views::cart(&mut shop, &user.0)),
    }
}

async fn order(shop: State<Shared>, _: User, id: Path<u64>) -> Response {
    order_page(&shop, *id, None)
}

async fn change_order(shop: State<Shared>, _: User, id: Path<u64>, change: Form<OrderChange>) -> Response {
    let changed = match (&change.code, change.method) {
        (Some(code), _) => shop.open().apply_coupon(*id, code).map(drop),
        (_, Some(method)) => shop.open().pay(*id, method).map(drop),
        _ => shop.open().cancel(*id).map(drop),
    };
    match changed {
        Ok(()) => Redirect::to(&format!("/shop/orders/{}", *id)).into_response(),
        Err(refusal) => order_page(&shop, *id, Some(refusal.into())),
    }
}

fn order_page(shop: &Shared, id: u64, notice: Option<Notice>) -> Response {
    let mut shop = shop.open();
    match shop.order(id).cloned() {
        Ok(order) => page(&format!("Order {id}"), true, notice, views::order(&mut shop, &order)),
        Err(refusal) => {
            (StatusCode::NOT_FOUND, page("Not found", true, Some(refusal.into()), String::new())).into_response()
        }
    }
}
