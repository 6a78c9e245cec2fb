//! `floor FLOWS STATUS` sends the benchmark's six requests FLOWS times to the shop at `$SHOP`, eight flows at once, and
//! expects each order to end in STATUS. It reads no plan, checks no schema and reports nothing.

use std::error::Error;

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const JOBS: usize = 8;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// One thread costs less CPU time than several that wake each other.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, flows, status]: [String; 3] =
        Vec::from_iter(std::env::args()).try_into().or(Err("give FLOWS and STATUS"))?;
    let (flows, shop) = (flows.parse::<usize>()?, std::env::var("SHOP")?);
    // With no certificates, it does not spend time on reading the system's.
    let client = Client::builder().tls_certs_only([]).no_proxy().user_agent("floor/0.1.0").build()?;
    let mut jobs = tokio::task::JoinSet::new();
    for first in 0..JOBS {
        let (client, shop, status) = (client.clone(), shop.clone(), status.clone());
        jobs.spawn(async move {
            for number in (first..flows).step_by(JOBS) {
                flow(&client, &shop, number, &status).await?;
            }
            Ok(())
        });
    }
    jobs.join_all().await.into_iter().collect()
}

async fn flow(client: &Client, shop: &str, number: usize, status: &str) -> Result<()> {
    let get = |path: &str| client.get(format!("{shop}{path}"));
    let post = |path: &str, body: Value| {
        client.post(format!("{shop}{path}")).header("content-type", "application/json").body(body.to_string())
    };
    let user = json!({"email": format!("user{number:05}@test.com"), "password": format!("secret-{number:05}")});
    let login = fetch(post("/login", user)).await?;
    let token = login["token"].as_str().ok_or("no token")?;
    let product = fetch(get("/products/vip")).await?;
    let cart = fetch(post("/cart", json!({"product_id": product["id"], "quantity": 1})).bearer_auth(token)).await?;
    let order = fetch(post("/orders", json!({"cart_id": cart["id"]})).bearer_auth(token)).await?;
    let path = format!("/orders/{}", order["id"]);
    let payment = fetch(post(&format!("{path}/pay"), json!({"method": "balance"})).bearer_auth(token)).await?;
    let order = fetch(get(&path).bearer_auth(token)).await?;
    if payment["status"] == "SUCCESS" && order["status"] == status { Ok(()) } else { Err("a wrong status".into()) }
}

async fn fetch(request: RequestBuilder) -> Result<Value> {
    let response = request.header("accept-encoding", "gzip").send().await?.error_for_status()?;
    Ok(serde_json::from_slice(&response.bytes().await?)?)
}
