//! `chat` and `mcp`.

use std::net::SocketAddr;

use skillflow_project::{Options, Project};
use skillflow_report as report;
use skillflow_server::Chat;

use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

const TOKEN: &str = "SKILLFLOW_CHAT_TOKEN";
const TOKEN_CHARS: usize = 16;

pub(super) async fn chat(project: Project, options: Options, address: SocketAddr) -> Result<Exit, Stop> {
    let token = std::env::var(TOKEN).ok().filter(|token| !token.is_empty());
    let is_fit = |token: &String| token.len() >= TOKEN_CHARS && token.bytes().all(|byte| byte.is_ascii_graphic());
    if !token.as_ref().map_or(address.ip().is_loopback(), is_fit) {
        let why = if token.is_none() { format!("other machines can reach {address}, so ") } else { String::new() };
        return Err(Stop::usage(format!("{why}set {TOKEN} to at least {TOKEN_CHARS} random letters and digits")));
    }
    let (listener, url) = super::listening::bind(address).await?;
    let (chat, interrupt) = (open(project, options).await?, interrupt::listen().map_err(Stop::usage)?);
    output::out(&format!("The chat is at {url}\n"));
    chat.serve_http(listener, token, &interrupt).await.map_err(Stop::usage)?;
    Ok(Exit::Interrupted)
}

pub(super) async fn mcp(project: Project, options: Options) -> Result<Exit, Stop> {
    let (chat, interrupt) = (open(project, options).await?, interrupt::listen().map_err(Stop::usage)?);
    chat.serve_mcp(&interrupt).await.map_err(Stop::usage)?;
    Ok(if interrupt.is_cancelled() { Exit::Interrupted } else { Exit::Passed })
}

async fn open(project: Project, options: Options) -> Result<Chat, Stop> {
    Chat::open(project, options, |problem| output::err(&report::warning(problem))).await.map_err(Stop::usage)
}
