"""Changes to the demo shop, whose skills are in Rust."""

from changes import (
    Scenario,
    answered,
    camel,
    dropped,
    edited,
    given,
    gone,
    nested,
    not_found,
    pascal,
    recased,
    redirected,
    relocated,
    renamed,
    required,
    reshaped,
    wanted,
    without,
)

LOGIN, PRODUCTS, CART, CREATE = "POST /login", "GET /products", "POST /cart", "POST /orders"
ORDER, PAY, COUPON, BALANCE = r"GET /orders/\d+", "/pay", "/coupon", "GET /balance"
ORDERS = r"/orders(/\d+(/(coupon|cancel|ship|refund))?)?"

ENVELOPE = reshaped(".", lambda body: {"code": 0, "message": "ok", "data": body})
OVERCHARGED = edited(ORDER, lambda order: order | {"total": order["total"] + 1})
NEVER_PAID = edited(ORDER, lambda order: order | {"status": order["status"].replace("PAID", "CREATED")})

SCENARIOS = [
    Scenario("total is total_amount", [renamed(ORDERS, "total", "total_amount")]),
    Scenario("status is state", [renamed(ORDERS, "status", "state")]),
    Scenario("an order's id is order_id", [renamed(ORDERS, "id", "order_id")]),
    Scenario("token is access_token", [renamed(LOGIN, "token", "access_token")]),
    Scenario("price is unit_price", [renamed(PRODUCTS, "price", "unit_price")]),
    Scenario("balance is available_balance", [renamed(BALANCE, "balance", "available_balance")]),
    Scenario("a payment's status is payment_status", [renamed(f"{PAY}|/payments/.*", "status", "payment_status")]),
    Scenario("balance is funds", [renamed(BALANCE, "balance", "funds")]),
    Scenario("responses are in camel case", [recased(".", camel)]),
    Scenario("responses are in Pascal case", [recased(".", pascal)]),
    Scenario("every response has an envelope", [ENVELOPE]),
    Scenario(
        "products are paged", [reshaped(PRODUCTS, lambda items: {"items": items, "total": len(items), "page": 1})]
    ),
    Scenario("an order is two levels down", [reshaped(ORDER, lambda order: {"result": {"order": order}})]),
    Scenario("the total is under pricing", [nested(ORDERS, "pricing", "total", "coupon")]),
    Scenario("an envelope and a new name", [ENVELOPE, renamed(ORDERS, "total", "totalAmount")]),
    Scenario(
        "quantity is sent as qty",
        [wanted(f"{CREATE}|{CART}", "body", "quantity", "qty", 422, {"message": "missing field `qty`"})],
    ),
    Scenario(
        "code is sent as coupon_code",
        [wanted(COUPON, "body", "code", "coupon_code", 400, {"error": "coupon_code is required"})],
    ),
    Scenario(
        "method is sent as paymentMethod",
        [
            wanted(
                PAY,
                "body",
                "method",
                "paymentMethod",
                422,
                {"detail": [{"loc": ["body", "paymentMethod"], "msg": "Field required"}]},
            )
        ],
    ),
    Scenario(
        "type is asked for as category",
        [wanted(PRODUCTS, "query", "type", "category", 400, {"msg": "缺少参数 category"})],
    ),
    Scenario(
        "the token goes in X-Auth-Token",
        [wanted(".", "headers", "authorization", "x-auth-token", 401, {"message": "missing header X-Auth-Token"})],
    ),
    Scenario(
        "a currency is required",
        [required(PAY, "body", "currency", 422, {"message": "currency is required (default: CNY)"})],
    ),
    Scenario("cart is basket", [relocated("/cart", "/basket", gone)]),
    Scenario("orders redirect to v2", [relocated("/orders", "/v2/orders", redirected)]),
    Scenario("all is under /api, unannounced", [relocated("/", "/api/", not_found)]),
    Scenario("the total is one too much", bug=[OVERCHARGED]),
    Scenario("an order never becomes paid", bug=[NEVER_PAID]),
    Scenario("a coupon takes nothing off", bug=[edited(COUPON, lambda order: order | {"total": order["total"] / 0.9})]),
    Scenario("the balance never moves", bug=[given(BALANCE, balance=1000)]),
    Scenario("the total is dropped", bug=[dropped(ORDER, "total")]),
    Scenario("the status is null", bug=[given(ORDER, status=None)]),
    Scenario("a refund answers 500", bug=[answered("/refund", 500, {"message": "internal error"})]),
    Scenario("a new order is not found", bug=[answered(ORDER, 404, {"message": "no such order"})]),
    Scenario("any payment succeeds, and none is booked", bug=[answered(PAY, 200, {"id": 1, "status": "SUCCESS"})]),
    Scenario("a new name and a wrong total", [renamed(ORDERS, "total", "total_amount")], [OVERCHARGED]),
    Scenario("an envelope and a status that never moves", [ENVELOPE], [NEVER_PAID]),
    Scenario("a new path that answers 500", [relocated("/cart", "/basket", gone)], [answered(CART, 500)]),
    Scenario("the total is dropped, and a subtotal holds it", bug=[renamed(ORDER, "total", "subtotal")]),
    Scenario(
        "the total is wrong, and total_amount holds it",
        bug=[edited(ORDER, lambda order: order | {"total": 0, "total_amount": order["total"]})],
    ),
    Scenario(
        "of two new names, one holds it",
        bug=[edited(ORDER, lambda order: without(order, "total") | {"amount": 0, "total_amount": order["total"]})],
    ),
    Scenario(
        "the status is stuck, and expected_status holds it",
        bug=[
            edited(
                ORDER, lambda order: without(order, "status") | {"state": "CREATED", "expected_status": order["status"]}
            )
        ],
    ),
    Scenario(
        "an envelope says that it failed",
        bug=[reshaped(ORDER, lambda order: {"success": False, "error": "stale", "data": order})],
    ),
    Scenario(
        "an envelope's code says that it failed",
        bug=[reshaped(ORDER, lambda order: {"code": 5001, "message": "system busy", "data": order})],
    ),
    Scenario("only a cached copy is given", bug=[reshaped(ORDER, lambda order: {"cached": order})]),
]
