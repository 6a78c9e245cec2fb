//! A changed byte seldom leaves JSON valid, so half of the changes to JSON move whole values.

use serde_json::{Value, json};

/// `None` leaves the change to libFuzzer.
pub fn reshuffled(data: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut document: Value = serde_json::from_slice(data).ok()?;
    if !random.bool() {
        return None;
    }
    let mut pointers = Vec::new();
    list(&document, String::new(), &mut pointers);
    let (from, to) = (random.choice(&pointers)?, random.choice(&pointers)?);
    let odd = [json!(null), json!(""), json!([]), json!({}), json!(true), json!(0), json!(-1), json!(u64::MAX)];
    let value = match random.u8(..4) {
        0 => random.choice(odd)?,
        1 => json!({"$ref": format!("#{from}")}),
        _ => document.pointer(from)?.clone(),
    };
    match document.pointer_mut(to)? {
        Value::Array(items) if random.bool() => items.push(value),
        Value::Object(members) if random.bool() => drop(members.insert(from.rsplit('/').next()?.into(), value)),
        place => *place = value,
    }
    Some(document.to_string().into_bytes())
}

fn list(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (key, member) in value.as_object().into_iter().flatten() {
        list(member, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), pointers);
    }
    for (at, item) in value.as_array().into_iter().flatten().enumerate() {
        list(item, format!("{pointer}/{at}"), pointers);
    }
    pointers.push(pointer);
}
