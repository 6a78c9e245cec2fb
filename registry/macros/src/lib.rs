//! The attributes that `skillflow` and `skillflow-registry` export.

mod attributes;
mod rule;
mod skill;
mod types;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::Span;
use syn::Ident;

/// Makes an async function a skill. Its signature and doc comments are its whole description.
///
/// Options: `service = "…"`, `group = "…"`, `read`, `idempotent`, `aliases = ["…"]`, `phrases = ["…"]`,
/// `one_of = [input, …]`, `timeout = "10s"`, `success(field = value)`.
///
/// A parameter takes doc comments and `#[input(default = value, aliases = ["…"], omit_phrases = ["…"], secret)]`.
#[proc_macro_attribute]
pub fn skill(options: TokenStream, item: TokenStream) -> TokenStream {
    skill::expand(options.into(), item.into()).into()
}

/// Marks a newtype, such as `struct OrderId(u64)`, as an entity: plans are wired and checked by it.
#[proc_macro_attribute]
pub fn entity(options: TokenStream, item: TokenStream) -> TokenStream {
    types::entity(options.into(), item.into()).into()
}

/// Gives a struct or an enum the JSON form and schema that a skill's input or output needs.
#[proc_macro_attribute]
pub fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    types::data(options.into(), item.into()).into()
}

/// Makes `fn(&[RuleStep]) -> Result<(), Violation>` a rule that every plan must pass.
#[proc_macro_attribute]
pub fn rule(options: TokenStream, item: TokenStream) -> TokenStream {
    rule::expand(options.into(), item.into()).into()
}

/// The name by which the user's crate knows us; either package will do, renamed or not.
fn our_crate() -> Ident {
    let name = |package: &str| match crate_name(package).ok()? {
        FoundCrate::Name(name) => Some(name),
        FoundCrate::Itself => Some(package.replace('-', "_")),
    };
    let found = name("skillflow").or_else(|| name("skillflow-registry"));
    Ident::new(found.as_deref().unwrap_or("skillflow"), Span::call_site())
}
