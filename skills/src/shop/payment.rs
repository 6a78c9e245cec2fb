use std::time::Duration;

use skillflow_registry::{Context, Result, data, entity, json, skill};

use super::account::Token;
use super::order::OrderId;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A payment's id. 支付单号。
#[entity]
pub struct PaymentId(pub u64);

#[data]
#[derive(PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub enum PaymentStatus {
    /// 处理中。
    Pending,
    /// 成功。
    Success,
}

#[data]
pub struct Payment {
    pub id: PaymentId,
    /// The result. 支付状态，支付结果。
    pub status: PaymentStatus,
}

/// Pay an order with WeChat Pay. 用微信支付订单。
#[skill(
    service = "shop",
    group = "payment",
    aliases = ["pay_by_wechat"],
    phrases = ["settle by WeChat", "微信支付", "微信付款"],
    success(status = "SUCCESS"),
)]
pub async fn pay_wechat(cx: &Context, token: Token, order_id: OrderId) -> Result<Payment> {
    pay(cx, &token, order_id, "wechat").await
}

/// Pay an order with Alipay. 用支付宝支付订单。
#[skill(service = "shop", group = "payment", phrases = ["settle by Alipay", "支付宝", "支付宝付款"], success(status = "SUCCESS"))]
pub async fn pay_alipay(cx: &Context, token: Token, order_id: OrderId) -> Result<Payment> {
    pay(cx, &token, order_id, "alipay").await
}

/// Pay an order by bank card, and wait until it settles. 用银行卡支付订单。
#[skill(
    service = "shop",
    group = "payment",
    phrases = ["settle by credit card", "pay by debit card", "银行卡支付", "信用卡付款", "刷卡"],
    timeout = "10s",
    success(status = "SUCCESS"),
)]
pub async fn pay_card(cx: &Context, token: Token, order_id: OrderId) -> Result<Payment> {
    let mut payment = pay(cx, &token, order_id, "card").await?;
    while payment.status == PaymentStatus::Pending {
        tokio::time::sleep(POLL_INTERVAL).await;
        payment = cx.get("/payments/{id}").path("id", &payment.id).bearer(&token).lookup().fetch().await?;
    }
    Ok(payment)
}

/// Pay an order from the account balance. 用账户余额支付订单。
#[skill(
    service = "shop",
    group = "payment",
    phrases = ["pay from the wallet", "settle from the balance", "余额支付", "钱包付款"],
    success(status = "SUCCESS"),
)]
pub async fn pay_balance(cx: &Context, token: Token, order_id: OrderId) -> Result<Payment> {
    pay(cx, &token, order_id, "balance").await
}

async fn pay(cx: &Context, token: &Token, order_id: OrderId, method: &str) -> Result<Payment> {
    cx.post("/orders/{id}/pay").path("id", order_id).bearer(token).json(&json!({"method": method})).fetch().await
}

#[cfg(test)]
mod tests {
    use skillflow_registry::testing::{FakeService, block_on};

    use super::*;

    #[test]
    fn a_card_payment_is_sent_once_and_polled_until_it_settles() {
        let state = |status| json!({"id": 9, "status": status});
        let shop = FakeService::new().reply(202, state("PENDING")).reply(200, state("PENDING")).hang_up();
        let shop = shop.reply(200, state("SUCCESS"));

        let payment = block_on(pay_card(&shop.context(), Token("t".into()), OrderId(4))).unwrap();

        assert!(payment.status == PaymentStatus::Success);
        let sent: Vec<_> = shop.requests().iter().map(|one| format!("{} {}", one.method, one.url.path())).collect();
        assert_eq!(sent, ["POST /orders/4/pay", "GET /payments/9", "GET /payments/9", "GET /payments/9"]);
    }
}
