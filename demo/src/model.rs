//! What the shop takes and gives, as `openapi.json` describes it.

use std::time::Instant;

use serde::{Deserialize, Serialize, Serializer};

/// Money is counted in cents and shown in whole units.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Cents(pub i64);

impl Serialize for Cents {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0 as f64 / 100.0)
    }
}

impl std::fmt::Display for Cents {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{:02}", self.0 / 100, self.0 % 100)
    }
}

/// A request that the shop's rules do not allow: the status and the reason.
pub struct ShopError(pub u16, pub String);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProductType {
    Normal,
    Vip,
    Virtual,
    Presale,
}

#[derive(Clone, Serialize)]
pub struct Product {
    pub id: u64,
    pub name: &'static str,
    pub r#type: ProductType,
    pub price: Cents,
    pub stock: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    pub phone: Option<String>,
    pub email: Option<String>,
    pub username: Option<String>,
    pub password: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub product_id: u64,
    #[serde(default = "one")]
    pub quantity: u32,
}

#[derive(Clone, Serialize)]
pub struct Cart {
    pub id: u64,
    pub items: Vec<Line>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    pub cart_id: Option<u64>,
    pub product_id: Option<u64>,
    pub product_type: Option<ProductType>,
    #[serde(default = "one")]
    pub quantity: u32,
}

fn one() -> u32 {
    1
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum OrderStatus {
    Created,
    Paid,
    Shipped,
    Refunded,
    Cancelled,
}

#[derive(Clone, Serialize)]
pub struct Order {
    pub id: u64,
    pub status: OrderStatus,
    pub total: Cents,
    pub items: Vec<Line>,
    /// Nobody's, until a guest's order is paid.
    pub user_id: Option<u64>,
    pub coupon: Option<String>,
    #[serde(skip)]
    pub paid_by: Option<Method>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Wechat,
    Alipay,
    Card,
    Balance,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum PaymentStatus {
    Pending,
    Success,
}

#[derive(Clone, Serialize)]
pub struct Payment {
    pub id: u64,
    pub order_id: u64,
    pub method: Method,
    pub status: PaymentStatus,
    #[serde(skip)]
    pub settles_at: Instant,
}

/// Money that moved: positive for a payment, negative for a refund.
#[derive(Clone, Serialize)]
pub struct LedgerEntry {
    pub order_id: u64,
    pub method: Method,
    pub amount: Cents,
}
