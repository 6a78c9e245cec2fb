use skillflow_registry::{Context, Result, Value, data, entity, json, skill};

/// A login token. 登录令牌。
#[entity]
pub struct Token(pub String);

/// A user's id. 用户ID。
#[entity]
pub struct UserId(pub u64);

#[data]
pub struct Login {
    pub token: Token,
    pub user_id: UserId,
}

#[data]
pub struct Account {
    /// The money in the account. 余额。
    pub balance: f64,
}

/// Log in with a phone number. 手机号登录。
#[skill(service = "shop", group = "login", aliases = ["login_by_phone"], phrases = ["log in by mobile", "手机登录"])]
pub async fn login_phone(
    cx: &Context,
    /// The mobile phone number. 手机号码。
    #[input(default = "13800138000")]
    phone: String,
    /// 密码。
    #[input(default = "xxx", aliases = ["pwd"])]
    password: String,
) -> Result<Login> {
    log_in(cx, json!({"phone": phone, "password": password})).await
}

/// Log in with an email address. 邮箱登录。
#[skill(service = "shop", group = "login", phrases = ["邮件登录"])]
pub async fn login_email(
    cx: &Context,
    /// The email address. 电子邮箱地址。
    #[input(default = "test@test.com")]
    email: String,
    /// 密码。
    #[input(default = "123", aliases = ["pwd"])]
    password: String,
) -> Result<Login> {
    log_in(cx, json!({"email": email, "password": password})).await
}

/// Log in with a username and a password. 账号密码登录。
#[skill(service = "shop", group = "login", phrases = ["log in by username", "用户名登录", "账号登录", "密码登录"])]
pub async fn login_password(
    cx: &Context,
    /// The account's user name. 用户名，账号，帐号。
    #[input(default = "tester")]
    username: String,
    /// 密码。
    #[input(default = "123", aliases = ["pwd"])]
    password: String,
) -> Result<Login> {
    log_in(cx, json!({"username": username, "password": password})).await
}

async fn log_in(cx: &Context, credentials: Value) -> Result<Login> {
    cx.post("/login").json(&credentials).fetch().await
}

/// Get the account balance. 查询账户余额。
#[skill(service = "shop", read, phrases = ["check the wallet", "查余额"])]
pub async fn get_balance(cx: &Context, token: Token) -> Result<Account> {
    cx.get("/balance").bearer(token).fetch().await
}
