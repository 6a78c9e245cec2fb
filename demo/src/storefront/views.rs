use axum::response::{Html, IntoResponse, Response};
use html_escape::encode_double_quoted_attribute as escaped;

use crate::model::*;
use crate::shop::{NICKNAME, Shop};

const TYPES: [(ProductType, &str); 4] = [
    (ProductType::Normal, "Normal"),
    (ProductType::Vip, "VIP"),
    (ProductType::Virtual, "Virtual"),
    (ProductType::Presale, "Presale"),
];

pub enum Notice {
    Done(String),
    Refused(String),
}

impl From<ShopError> for Notice {
    fn from(ShopError(_, reason): ShopError) -> Self {
        Self::Refused(reason[..1].to_uppercase() + &reason[1..])
    }
}

pub fn page(title: &str, is_logged_in: bool, notice: Option<Notice>, content: String) -> Response {
    let account = match is_logged_in {
        true => format!(
            r#"<output aria-label="Nickname">{NICKNAME}</output><form method="post" action="/shop/logout"><button>Log out</button></form>"#
        ),
        false if title == "Log in" => String::new(),
        false => r#"<a href="/shop/login">Log in</a>"#.into(),
    };
    let notice = match notice {
        Some(Notice::Done(text)) => format!(r#"<p role="status">{}</p>"#, escaped(&text)),
        Some(Notice::Refused(text)) => format!(r#"<p role="alert">{}</p>"#, escaped(&text)),
        None => String::new(),
    };
    let style = include_str!("style.css");
    Html(format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title} · Demo shop</title><style>{style}</style>
<nav><b>Demo shop</b><a href="/shop">Home</a><a href="/shop/products">Products</a><a href="/shop/cart">Cart</a><span></span>{account}</nav>
<main><h1>{title}</h1>{notice}{content}</main>"#
    ))
    .into_response()
}

pub fn home(is_logged_in: bool) -> String {
    let greeting = if is_logged_in { "Welcome back." } else { "Welcome, guest." };
    format!(r#"<p>{greeting}</p><p><a href="/shop/products">Start shopping</a></p>"#)
}

pub fn login(username: &str) -> String {
    format!(
        r#"<form method="post" class="column"><label>Username <input name="username" value="{}"></label>
<label>Password <input name="password" type="password"></label><button>Log in</button></form>"#,
        escaped(username)
    )
}

pub fn products(shop: &Shop, words: &str, kind: &str) -> String {
    let option =
        |(_, name): &(_, &str)| format!("<option{}>{name}</option>", if *name == kind { " selected" } else { "" });
    let wanted = TYPES.iter().find(|(_, name)| *name == kind).map(|(kind, _)| *kind);
    let is_wanted = |product: &&Product| {
        product.name.to_lowercase().contains(&words.trim().to_lowercase())
            && wanted.is_none_or(|kind| kind == product.r#type)
    };
    let item = |Product { id, name, price, .. }: &Product| {
        format!(
            r#"<li><h2>{name}</h2><output aria-label="Price">{price}</output><form method="post" action="/shop/products">
<input type="hidden" name="product_id" value="{id}"><label>Quantity <input type="number" name="quantity" value="1" min="0" required></label>
<button>Add to cart</button></form></li>"#
        )
    };
    let items: String = shop.products.iter().filter(is_wanted).map(item).collect();
    format!(
        r#"<form role="search" action="/shop/products"><input type="search" name="q" aria-label="Search products" value="{}">
<label>Type <select name="type"><option>All</option>{}</select></label><button>Search</button></form>
<ul aria-label="Products">{items}</ul>{}"#,
        escaped(words),
        TYPES.iter().map(option).collect::<String>(),
        if items.is_empty() { "<p>No products found</p>" } else { "" },
    )
}

/// The table and the sum of its lines.
fn lines(shop: &mut Shop, lines: &[Line], can_be_removed: bool) -> (String, Cents) {
    let (mut rows, mut total) = (String::new(), Cents(0));
    for Line { product_id, quantity } in lines {
        let Ok(product) = shop.product(*product_id) else { continue };
        let amount = Cents(product.price.0 * i64::from(*quantity));
        let remove = can_be_removed.then(|| {
            format!(r#"<td><form method="post"><button name="remove" value="{product_id}">Remove</button></form>"#)
        });
        rows += &format!("<tr><td>{}<td>{quantity}<td>{amount}{}", product.name, remove.unwrap_or_default());
        total.0 += amount.0;
    }
    (format!(r#"<table aria-label="Items"><thead><tr><th>Product<th>Quantity<th>Amount<tbody>{rows}</table>"#), total)
}

pub fn cart(shop: &mut Shop, token: &str) -> String {
    let items = shop.cart(token).map(|cart| cart.items.clone()).unwrap_or_default();
    if items.is_empty() {
        return "<p>Your cart is empty</p>".into();
    }
    let (table, total) = lines(shop, &items, true);
    format!(r#"{table}<dl><dt>Total<dd>{total}</dl><form method="post"><button>Place order</button></form>"#)
}

pub fn order(shop: &mut Shop, order: &Order) -> String {
    let next = match (order.status, order.paid_by) {
        (OrderStatus::Created, None) => {
            r#"<form method="post"><label>Coupon code <input name="code"></label><button>Apply coupon</button></form>
<form method="post"><label>Payment method <select name="method"><option value="balance">Balance<option value="card">Card
<option value="wechat">WeChat<option value="alipay">Alipay</select></label><button>Pay</button></form>
<form method="post"><button name="cancel">Cancel order</button></form>"#
        }
        (OrderStatus::Created, _) => {
            r#"<meta http-equiv="refresh" content="1"><p role="status">Waiting for the bank</p>"#
        }
        _ => "",
    };
    let (status, (table, _)) = (format!("{:?}", order.status).to_uppercase(), lines(shop, &order.items, false));
    format!("<dl><dt>Status<dd>{status}<dt>Total<dd>{}</dl>{table}{next}", order.total)
}
