//! `#[data]` and `#[entity]`: the derives, with paths that need no dependency but ours.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Result};

use crate::attributes::{documentation, no_options};

pub(crate) fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    let parsed = no_options("data", options).and_then(|()| syn::parse2::<DeriveInput>(item.clone()));
    let added = parsed.map_or_else(|error| error.to_compile_error(), |_| derives());
    quote!(#added #item)
}

pub(crate) fn entity(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = no_options("entity", options).and_then(|()| newtype(&syn::parse2(item.clone())?));
    expanded.unwrap_or_else(|error| {
        let error = error.to_compile_error();
        quote!(#error #item)
    })
}

fn newtype(item: &DeriveInput) -> Result<TokenStream> {
    let ident = &item.ident;
    let wraps_one = matches!(&item.data, Data::Struct(data) if matches!(&data.fields, Fields::Unnamed(all) if all.unnamed.len() == 1));
    if !wraps_one || !item.generics.params.is_empty() {
        let message = format!("an entity wraps one value, as in `struct {ident}(u64);`; other types take #[data]");
        return Err(Error::new(ident.span(), message));
    }
    let (name, description, derives) = (ident.to_string(), documentation(&item.attrs), derives());
    Ok(quote! {
        #[derive(Clone, Debug, PartialEq)]
        #derives
        #[schemars(extend("x-entity" = {"name": #name, "description": #description}))]
        #item

        impl ::core::fmt::Display for #ident {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Display::fmt(&self.0, f)
            }
        }
    })
}

fn derives() -> TokenStream {
    let krate = crate::our_crate();
    let (serde, schemars) = (format!("::{krate}::__private::serde"), format!("::{krate}::__private::schemars"));
    quote! {
        #[derive(
            ::#krate::__private::serde::Serialize,
            ::#krate::__private::serde::Deserialize,
            ::#krate::__private::schemars::JsonSchema,
        )]
        #[serde(crate = #serde)]
        #[schemars(crate = #schemars)]
    }
}
