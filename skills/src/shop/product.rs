use skillflow_registry::{Context, Error, Result, data, entity, json, skill};

use super::account::Token;

/// A product's id. 商品编号。
#[entity]
pub struct ProductId(pub u64);

/// A cart's id. 购物车编号。
#[entity]
pub struct CartId(pub u64);

#[data]
#[derive(Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub enum ProductType {
    /// Regular, ordinary, standard, notebook. 普通。
    Normal,
    /// Member, membership, tea set. 会员。
    Vip,
    /// Digital, e-book. 虚拟。
    Virtual,
    /// Pre-sale, calendar. 预售。
    Presale,
}

#[data]
pub struct Product {
    pub id: ProductId,
    /// 名称。
    pub name: String,
    /// 价格，单价。
    pub price: f64,
}

#[data]
pub struct Cart {
    pub id: CartId,
}

/// Select a product of one type. 选择商品。
#[skill(service = "shop", read, phrases = ["product", "item", "goods", "商品", "产品"])]
pub async fn select_product(
    cx: &Context,
    /// The kind of product. 商品类型。
    r#type: ProductType,
) -> Result<Product> {
    let kind = json!(r#type);
    let kind = kind.as_str().unwrap_or_default();
    let products: Vec<Product> = cx.get("/products").query("type", kind).fetch().await?;
    products.into_iter().next().ok_or_else(|| Error::msg(format!("the shop has no product of type {kind}")))
}

/// Add a product to the shopping cart. 把商品加入购物车。
#[skill(service = "shop", phrases = ["add to cart", "add to basket", "加购", "添加到购物车"])]
pub async fn add_to_cart(
    cx: &Context,
    token: Token,
    /// The item. 商品。
    product_id: ProductId,
    /// How many. 数量。
    #[input(default = 1)]
    quantity: u32,
) -> Result<Cart> {
    cx.post("/cart").bearer(token).json(&json!({"product_id": product_id, "quantity": quantity})).fetch().await
}
