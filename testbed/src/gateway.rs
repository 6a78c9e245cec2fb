//! A payment gateway whose charges are signed in code.

use md5::{Digest, Md5};
use skillflow::{Context, Result, data, json, skill};

#[data]
pub struct Charge {
    pub amount: u64,
    pub status: String,
}

/// Quote a trade with the gateway.
#[skill(service = "gateway")]
pub async fn quote_trade(cx: &Context, trade: String, amount: u64) -> Result<Charge> {
    cx.post("/quotes").json(&json!({"trade": trade, "amount": amount})).fetch().await
}

/// Charge a trade through the gateway.
#[skill(service = "gateway")]
pub async fn charge_trade(cx: &Context, trade: String, amount: u64) -> Result<Charge> {
    let sign = hex::encode(Md5::digest(format!("{trade}|{amount}|{}", cx.var::<String>("merchant_key")?)));
    cx.post("/charges").json(&json!({"trade": trade, "amount": amount, "sign": sign})).fetch().await
}
