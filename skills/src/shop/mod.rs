//! The demo shop's skills. They are in the catalogue only under `--demo`.

pub mod account;
pub mod order;
pub mod payment;
pub mod product;

/// The module that these skills are declared in.
pub const MODULE: &str = module_path!();

/// For a first try in the chat.
pub const SENTENCES: [&str; 9] = [
    "log in by email, pick a VIP product, add it to the cart, order, pay with balance, check the order status is PAID",
    "log in, buy a product, pay by card, refund it, the order is REFUNDED",
    "with every login method, buy every product type and pay with every payment method",
    "log in by phone, buy a normal product, cancel the order, pay with balance, it must fail with 409",
    "log in by email, buy a VIP product, watch the order, pay with balance, wait for the update, the status is PAID",
    "用账号密码登录，买两件会员商品，用余额支付",
    "手机号登录，买一件商品，用微信支付，订单状态是PAID",
    "邮箱登录，买一件普通商品，用每种支付方式支付",
    "邮箱登录，买一件虚拟商品，用支付宝支付，退款，订单状态是REFUNDED",
];
