use skillflow_registry::{Context, Result, skill};

#[skill]
fn not_async(_: &Context) -> Result<()> {
    Ok(())
}

#[skill]
async fn no_context(name: String) -> Result<String> {
    Ok(name)
}

#[skill]
async fn generic<T>(_: &Context, _value: T) -> Result<()> {
    Ok(())
}

#[skill]
async fn borrowed(_: &Context, _name: &str) -> Result<()> {
    Ok(())
}

#[skill]
async fn no_result(_: &Context) {}

#[skill]
struct NoFunction;

// The function stays, so its caller shows no error of its own.
fn main() {
    drop(no_context(String::new()));
}
