use skillflow_registry::{Context, Result, skill};

struct NoSchema;

#[skill]
async fn bad_input(_: &Context, _thing: NoSchema) -> Result<()> {
    Ok(())
}

#[skill]
async fn bad_output(_: &Context) -> Result<NoSchema> {
    Ok(NoSchema)
}

#[skill]
async fn bad_default(_: &Context, #[input(default = true)] count: u8) -> Result<u8> {
    Ok(count)
}

fn main() {}
