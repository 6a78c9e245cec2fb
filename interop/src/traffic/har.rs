//! HAR files, as browsers and proxies save them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use url::Url;

use super::exchange::{Exchange, Reply};

fn named_values(list: &Value) -> Vec<(String, String)> {
    let pair =
        |own: &Value| Some((own["name"].as_str()?.to_owned(), own["value"].as_str().unwrap_or_default().to_owned()));
    list.as_array().into_iter().flatten().filter_map(pair).collect()
}

pub(crate) fn read(document: &Value) -> Result<Vec<Exchange>, String> {
    let entries = document["log"]["entries"]
        .as_array()
        .ok_or("it is a HAR file with no list under `log.entries`; save it again")?;
    let mut exchanges = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        let request = &entry["request"];
        let (Some(method), Some(url)) = (request["method"].as_str(), request["url"].as_str()) else {
            return Err(format!("`log.entries[{at}].request` has no `method` or no `url`; save the file again"));
        };
        let url = Url::parse(url).map_err(|error| format!("`log.entries[{at}].request.url` is not a URL: {error}"))?;
        let mut exchange = Exchange::new(method, url);
        (exchange.headers, exchange.reply) = (named_values(&request["headers"]), reply(&entry["response"]));
        // A request that was cancelled or blocked has the status 0.
        exchange.is_unwanted = entry["response"]["status"] == 0 || entry["_resourceType"] == "websocket";
        add_body(&mut exchange, &request["postData"]);
        exchanges.push((entry["startedDateTime"].as_str().unwrap_or_default(), exchange));
    }
    // Some tools write an entry when its response ends.
    if exchanges.iter().all(|(time, _)| time.len() == exchanges[0].0.len()) {
        exchanges.sort_by_key(|(time, _)| *time);
    }
    Ok(exchanges.into_iter().map(|(_, exchange)| exchange).collect())
}

fn add_body(exchange: &mut Exchange, data: &Value) {
    let (text, fields) = (data["text"].as_str().unwrap_or_default(), named_values(&data["params"]));
    if let Some(media_type) =
        data["mimeType"].as_str().filter(|own| !own.is_empty() && exchange.header("content-type").is_none())
    {
        exchange.headers.push(("Content-Type".into(), media_type.into()));
    }
    if !text.is_empty() {
        exchange.body = text.into();
    } else if exchange.header("content-type").is_some_and(|own| own.starts_with("multipart/")) {
        let is_a_file = |name: &str| {
            data["params"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|own| own["name"] == name && own["fileName"].is_string())
        };
        let (files, fields): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(name, _)| is_a_file(name));
        exchange.parts = Some((fields, files.into_iter().map(|(name, _)| (name, "file".into())).collect()));
    } else {
        exchange.body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish().into();
    }
}

fn reply(response: &Value) -> Option<Reply> {
    let (content, status) = (&response["content"], response["status"].as_u64().filter(|own| (100..600).contains(own))?);
    let text = content["text"].as_str().unwrap_or_default();
    let decoded = (content["encoding"] == "base64").then(|| BASE64_STANDARD.decode(text).ok()).flatten();
    let mut headers = named_values(&response["headers"]);
    headers.extend(content["mimeType"].as_str().map(|own| ("content-type".to_owned(), own.to_owned())));
    let body = decoded.map_or(text.to_owned(), |bytes| String::from_utf8(bytes).unwrap_or_default());
    Some(Reply { status: status as u16, headers, body })
}
