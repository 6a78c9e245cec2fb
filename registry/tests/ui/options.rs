use skillflow_registry::{Context, Result, entity, skill};

#[skill(servise = "shop")]
async fn misspelt(_: &Context) -> Result<()> {
    Ok(())
}

#[skill(timeout = "soon")]
async fn no_duration(_: &Context) -> Result<()> {
    Ok(())
}

#[skill(one_of = [a, c])]
async fn no_such_input(_: &Context, a: Option<u8>, b: Option<u8>) -> Result<Option<u8>> {
    Ok(a.or(b))
}

#[skill]
async fn alias_taken(_: &Context, a: u8, #[input(aliases = ["a"])] b: u8) -> Result<u8> {
    Ok(a + b)
}

#[entity]
struct NoNewtype {
    id: u64,
}

fn main() {}
