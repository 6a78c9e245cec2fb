//! Thin skills through which a test decides what is sent and what comes back.

use skillflow::{Context, Result, Value, json, skill};

/// Gives its input back.
#[skill(read)]
async fn echo(_: &Context, value: Value) -> Result<Value> {
    Ok(value)
}

/// Panics.
#[skill(read)]
async fn explode(_: &Context, message: String) -> Result<()> {
    panic!("{message}")
}

/// One GET.
#[skill(service = "api", read)]
async fn look(cx: &Context, name: Value) -> Result<Value> {
    let name = name.as_str().map_or(name.to_string(), str::to_owned);
    cx.get("/{name}").path("name", name).fetch().await
}

/// One POST.
#[skill(service = "api")]
async fn send(cx: &Context, name: String, body: Option<Value>) -> Result<Value> {
    cx.post("/{name}").path("name", name).header("idempotency-key", cx.idempotency_key()).json(&body).fetch().await
}

/// One PUT.
#[skill(service = "api", idempotent)]
async fn store(cx: &Context, name: String) -> Result<Value> {
    cx.put("/{name}").path("name", name).fetch().await
}

/// A token fetch, then two POSTs.
#[skill(service = "api")]
async fn transfer(cx: &Context) -> Result<Value> {
    cx.post("/token").lookup().send().await?;
    cx.post("/debit").send().await?;
    cx.post("/credit").fetch().await
}

/// Sends a value in a path, a query, a form and JSON, under a name that gives nothing away.
#[skill(service = "api")]
async fn spread(cx: &Context, value: String) -> Result<Value> {
    cx.post("/spread/{value}").path("value", &value).query("q", &value).form(&[("f", &value)]).send().await?;
    cx.post("/spread").json(&json!({"text": format!("<{value}>")})).fetch().await
}
