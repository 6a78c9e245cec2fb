use skillflow_registry::{Context, Result, data, entity, json, skill};

use super::account::Token;
use super::product::{CartId, ProductId, ProductType};

/// An order's number. 订单号，订单编号。
#[entity]
pub struct OrderId(pub u64);

#[data]
#[serde(rename_all = "UPPERCASE")]
pub enum OrderStatus {
    /// Unpaid. 已创建，待支付，未支付。
    Created,
    /// 已支付，已付款。
    Paid,
    /// 已发货。
    Shipped,
    /// 已退款。
    Refunded,
    /// Canceled. 已取消。
    Cancelled,
}

#[data]
pub struct NewOrder {
    pub id: OrderId,
    /// The amount to pay. 总价，总金额，总额。
    pub total: f64,
}

#[data]
pub struct Discounted {
    /// The amount left to pay. 总价，总金额，总额。
    pub total: f64,
}

#[data]
pub struct OrderState {
    /// The state. 状态。
    pub status: OrderStatus,
    /// The amount. 总价，总金额，总额。
    pub total: f64,
}

#[data]
pub struct Order {
    pub id: OrderId,
    #[serde(flatten)]
    pub state: OrderState,
}

/// Create an order from a cart, a product or a product type. 创建订单。
#[skill(
    service = "shop",
    one_of = [cart_id, product_id, product_type],
    phrases = ["order", "place an order", "submit the order", "buy", "purchase", "check out", "checkout", "下单", "提交订单", "买", "购买", "结算"],
)]
pub async fn create_order(
    cx: &Context,
    /// Leave it out for a guest's order.
    #[input(omit_phrases = ["as a guest", "guest", "anonymously", "游客身份", "游客", "匿名"])]
    token: Option<Token>,
    /// The basket. 购物车。
    cart_id: Option<CartId>,
    /// The item. 商品。
    product_id: Option<ProductId>,
    /// The kind of product. 商品类型。
    product_type: Option<ProductType>,
    /// How many, when not ordering a cart. 数量。
    #[input(default = 1)]
    quantity: u32,
) -> Result<NewOrder> {
    let order =
        json!({"cart_id": cart_id, "product_id": product_id, "product_type": product_type, "quantity": quantity});
    cx.post("/orders").header("idempotency-key", cx.idempotency_key()).bearer(token).json(&order).fetch().await
}

/// Apply a coupon to an unpaid order. 给订单使用优惠券。
#[skill(service = "shop", phrases = ["coupon", "voucher", "discount code", "优惠券", "优惠码"])]
pub async fn apply_coupon(
    cx: &Context,
    token: Token,
    order_id: OrderId,
    /// The coupon's code. 券码。
    ///
    /// For example, SAVE10.
    code: String,
) -> Result<Discounted> {
    cx.post("/orders/{id}/coupon").path("id", order_id).bearer(token).json(&json!({"code": code})).fetch().await
}

/// Check an order's status and total. 查询订单状态。
#[skill(service = "shop", read, phrases = ["check the order", "查订单"])]
pub async fn check_order_status(cx: &Context, token: Token, order_id: OrderId) -> Result<OrderState> {
    cx.get("/orders/{id}").path("id", order_id).bearer(token).fetch().await
}

/// Cancel an unpaid order. 取消订单。
#[skill(service = "shop", success(status = "CANCELLED"))]
pub async fn cancel_order(cx: &Context, token: Token, order_id: OrderId) -> Result<Order> {
    cx.post("/orders/{id}/cancel").path("id", order_id).bearer(token).fetch().await
}

/// Ship a paid order. 订单发货。
#[skill(service = "shop", phrases = ["dispatch", "deliver"], success(status = "SHIPPED"))]
pub async fn ship_order(cx: &Context, token: Token, order_id: OrderId) -> Result<Order> {
    cx.post("/orders/{id}/ship").path("id", order_id).bearer(token).fetch().await
}

/// Refund a paid order. 订单退款。
#[skill(service = "shop", phrases = ["request a refund", "申请退款"], success(status = "REFUNDED"))]
pub async fn refund_order(cx: &Context, token: Token, order_id: OrderId) -> Result<Order> {
    cx.post("/orders/{id}/refund").path("id", order_id).bearer(token).fetch().await
}
