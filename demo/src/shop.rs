//! The shop's state and rules.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::model::*;

pub const USER_ID: u64 = 1;
pub const NICKNAME: &str = "qa-demo";
const OPENING_BALANCE: Cents = Cents(1_000_000_000);
const OPENING_STOCK: u32 = 10_000_000;
const CARD_SETTLES_AFTER: Duration = Duration::from_millis(200);

type Outcome<T> = Result<T, ShopError>;

fn refuse<T>(status: u16, reason: impl Into<String>) -> Outcome<T> {
    Err(ShopError(status, reason.into()))
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<Shop>>);

impl Shared {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Shop::new())))
    }

    pub fn open(&self) -> MutexGuard<'_, Shop> {
        let mut shop = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        shop.settle();
        shop
    }
}

pub struct Shop {
    pub products: Vec<Product>,
    pub balance: Cents,
    pub ledger: Vec<LedgerEntry>,
    /// Each change of an order: its id, its new status and its total.
    pub changes: Vec<(u64, OrderStatus, Cents)>,
    /// Each login has its own cart, so that plans running at once do not share one.
    sessions: HashMap<String, Option<Cart>>,
    orders: HashMap<u64, Order>,
    orders_by_key: HashMap<String, u64>,
    payments: HashMap<u64, Payment>,
    unsettled: Vec<u64>,
    last_id: u64,
}

impl Shop {
    pub fn new() -> Self {
        let product = |id, name, r#type, cents| Product { id, name, r#type, price: Cents(cents), stock: OPENING_STOCK };
        Self {
            products: vec![
                product(101, "Notebook", ProductType::Normal, 2500),
                product(102, "Members' tea set", ProductType::Vip, 9990),
                product(103, "E-book", ProductType::Virtual, 1200),
                product(104, "Next year's calendar", ProductType::Presale, 4000),
            ],
            balance: OPENING_BALANCE,
            ledger: Vec::new(),
            changes: Vec::new(),
            sessions: HashMap::new(),
            orders: HashMap::new(),
            orders_by_key: HashMap::new(),
            payments: HashMap::new(),
            unsettled: Vec::new(),
            last_id: 1000,
        }
    }

    /// One sequence for every kind of thing, so that an id of the wrong kind finds nothing.
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn log_in(&mut self, credentials: &Credentials) -> Outcome<String> {
        let Credentials { phone, email, username, password } = credentials;
        match (phone.as_deref(), email.as_deref(), username.as_deref(), password.as_str()) {
            (Some("13800138000"), None, None, "xxx")
            | (None, Some("test@test.com"), None, "123")
            | (None, None, Some("tester"), "123") => {
                let token = format!("{:032x}", fastrand::u128(..));
                self.sessions.insert(token.clone(), None);
                Ok(token)
            }
            _ => refuse(401, "wrong account or password"),
        }
    }

    pub fn knows(&self, token: &str) -> bool {
        self.sessions.contains_key(token)
    }

    pub fn log_out(&mut self, token: &str) {
        self.sessions.remove(token);
    }

    pub fn cart(&mut self, token: &str) -> Option<&mut Cart> {
        self.sessions.get_mut(token)?.as_mut()
    }

    pub fn product(&mut self, id: u64) -> Outcome<&mut Product> {
        self.products.iter_mut().find(|product| product.id == id).ok_or(ShopError(404, "no such product".into()))
    }

    fn check_stock(&mut self, line: Line) -> Outcome<()> {
        match self.product(line.product_id)? {
            _ if line.quantity == 0 => refuse(400, "quantity must be at least 1"),
            product if product.stock < line.quantity => refuse(409, format!("out of stock: {}", product.name)),
            _ => Ok(()),
        }
    }

    pub fn add_to_cart(&mut self, token: &str, line: Line) -> Outcome<Cart> {
        self.check_stock(line)?;
        let id = self.next_id();
        let cart = self.sessions.entry(token.to_owned()).or_default().get_or_insert(Cart { id, items: Vec::new() });
        match cart.items.iter_mut().find(|held| held.product_id == line.product_id) {
            Some(held) => held.quantity = held.quantity.saturating_add(line.quantity),
            None => cart.items.push(line),
        }
        Ok(cart.clone())
    }

    fn lines(&self, token: Option<&str>, new: &NewOrder) -> Outcome<Vec<Line>> {
        let line = |product_id| Line { product_id, quantity: new.quantity };
        match (new.cart_id, new.product_id, new.product_type) {
            (Some(_), None, None) if new.quantity != 1 => refuse(400, "a cart has its own quantities"),
            (Some(id), None, None) => match token.and_then(|token| self.sessions.get(token)?.as_ref()) {
                Some(cart) if cart.id == id => Ok(cart.items.clone()),
                _ => refuse(404, "no such cart"),
            },
            (None, Some(id), None) => Ok(vec![line(id)]),
            (None, None, Some(kind)) => {
                Ok(self.products.iter().filter(|one| one.r#type == kind).take(1).map(|one| line(one.id)).collect())
            }
            _ => refuse(400, "give exactly one of cart_id, product_id and product_type"),
        }
    }

    pub fn create_order(&mut self, token: Option<&str>, key: Option<&str>, new: &NewOrder) -> Outcome<Order> {
        if let Some(&id) = key.and_then(|key| self.orders_by_key.get(key)) {
            return self.order(id).cloned();
        }
        let items = self.lines(token, new)?;
        items.iter().try_for_each(|&line| self.check_stock(line))?;
        let mut total = Cents(0);
        for line in &items {
            let product = self.product(line.product_id)?;
            product.stock -= line.quantity;
            total.0 += product.price.0 * i64::from(line.quantity);
        }
        if let (Some(token), Some(_)) = (token, new.cart_id) {
            self.sessions.insert(token.to_owned(), None);
        }
        let (id, user_id) = (self.next_id(), token.map(|_| USER_ID));
        let order = Order { id, status: OrderStatus::Created, total, items, user_id, coupon: None, paid_by: None };
        self.orders.insert(id, order.clone());
        self.orders_by_key.extend(key.map(|key| (key.to_owned(), id)));
        Ok(order)
    }

    pub fn order(&mut self, id: u64) -> Outcome<&mut Order> {
        self.orders.get_mut(&id).ok_or(ShopError(404, "no such order".into()))
    }

    fn open_order(&mut self, id: u64) -> Outcome<&mut Order> {
        match self.order(id)? {
            order if order.status == OrderStatus::Cancelled => refuse(409, "the order is cancelled"),
            order if order.paid_by.is_some() => refuse(409, "the order is already paid"),
            order => Ok(order),
        }
    }

    pub fn apply_coupon(&mut self, id: u64, code: &str) -> Outcome<Order> {
        match self.open_order(id)? {
            _ if code != "SAVE10" => refuse(404, "no such coupon"),
            order if order.coupon.is_some() => refuse(409, "the order already has a coupon"),
            order => {
                order.total.0 -= order.total.0 / 10;
                order.coupon = Some(code.to_owned());
                Ok(order.clone())
            }
        }
    }

    pub fn pay(&mut self, order_id: u64, method: Method) -> Outcome<Payment> {
        let amount = self.open_order(order_id)?.total;
        if method == Method::Balance {
            if self.balance < amount {
                return refuse(402, "insufficient balance");
            }
            self.balance.0 -= amount.0;
        }
        let order = self.order(order_id)?;
        order.paid_by = Some(method);
        order.user_id = Some(USER_ID);
        self.ledger.push(LedgerEntry { order_id, method, amount });

        let id = self.next_id();
        let settles_at = Instant::now() + if method == Method::Card { CARD_SETTLES_AFTER } else { Duration::ZERO };
        self.payments.insert(id, Payment { id, order_id, method, status: PaymentStatus::Pending, settles_at });
        self.unsettled.push(id);
        self.settle();
        self.payment(id)
    }

    /// Completes the payments whose time has come.
    pub fn settle(&mut self) {
        let now = Instant::now();
        self.unsettled.retain(|id| {
            let Some(payment) = self.payments.get_mut(id).filter(|payment| payment.settles_at <= now) else {
                return true;
            };
            payment.status = PaymentStatus::Success;
            if let Some(order) = self.orders.get_mut(&payment.order_id) {
                order.status = OrderStatus::Paid;
                self.changes.push((order.id, order.status, order.total));
            }
            false
        });
    }

    pub fn payment(&self, id: u64) -> Outcome<Payment> {
        self.payments.get(&id).cloned().ok_or(ShopError(404, "no such payment".into()))
    }

    pub fn cancel(&mut self, id: u64) -> Outcome<Order> {
        self.open_order(id)?;
        self.close(id, OrderStatus::Cancelled)
    }

    pub fn ship(&mut self, id: u64) -> Outcome<Order> {
        let order = self.order(id)?;
        if order.status != OrderStatus::Paid {
            return refuse(409, "only a paid order can be shipped");
        }
        self.set_status(id, OrderStatus::Shipped)
    }

    fn set_status(&mut self, id: u64, status: OrderStatus) -> Outcome<Order> {
        let order = self.order(id)?;
        order.status = status;
        let order = order.clone();
        self.changes.push((id, status, order.total));
        Ok(order)
    }

    pub fn refund(&mut self, order_id: u64) -> Outcome<Order> {
        let order = self.order(order_id)?;
        let (OrderStatus::Paid | OrderStatus::Shipped, Some(method)) = (order.status, order.paid_by) else {
            return refuse(409, "only a paid order can be refunded");
        };
        let amount = order.total.0;
        if method == Method::Balance {
            self.balance.0 += amount;
        }
        self.ledger.push(LedgerEntry { order_id, method, amount: Cents(-amount) });
        self.close(order_id, OrderStatus::Refunded)
    }

    /// Ends an order and puts its goods back.
    fn close(&mut self, id: u64, status: OrderStatus) -> Outcome<Order> {
        let order = self.set_status(id, status)?;
        for line in &order.items {
            self.product(line.product_id)?.stock += line.quantity;
        }
        Ok(order)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shop_with_an_order(key: Option<&str>) -> (Shop, u64) {
        let mut shop = Shop::new();
        let id = order(&mut shop, key);
        (shop, id)
    }

    fn order(shop: &mut Shop, key: Option<&str>) -> u64 {
        let new = NewOrder { cart_id: None, product_id: Some(101), product_type: None, quantity: 2 };
        shop.create_order(None, key, &new).ok().unwrap().id
    }

    fn status<T>(outcome: Outcome<T>) -> u16 {
        outcome.map_or_else(|ShopError(status, _)| status, |_| 200)
    }

    #[test]
    fn an_order_is_paid_once() {
        let (mut shop, id) = shop_with_an_order(None);
        assert_eq!([Method::Balance, Method::Card].map(|method| status(shop.pay(id, method))), [200, 409]);
        assert_eq!((shop.ledger.len(), OPENING_BALANCE.0 - shop.balance.0), (1, 5000));
    }

    #[test]
    fn a_refund_gives_back_the_money_and_the_stock() {
        let (mut shop, id) = shop_with_an_order(None);
        assert_eq!(
            [status(shop.refund(id)), status(shop.pay(id, Method::Balance)), status(shop.refund(id))],
            [409, 200, 200]
        );
        assert_eq!((shop.balance.0, shop.products[0].stock), (OPENING_BALANCE.0, OPENING_STOCK));
    }

    #[test]
    fn the_same_idempotency_key_gives_the_same_order() {
        let (mut shop, id) = shop_with_an_order(Some("key"));
        assert_eq!(order(&mut shop, Some("key")), id);
        assert_ne!(order(&mut shop, Some("other")), id);
    }
}
