use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ItemFn;

use crate::attributes::no_options;

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let registration = no_options("rule", options).and_then(|()| syn::parse2::<ItemFn>(item.clone())).map(|function| {
        let (krate, ident) = (crate::our_crate(), &function.sig.ident);
        let name = ident.to_string().replace('_', "-");
        let rule = quote_spanned!(ident.span()=> ::#krate::__private::Rule { name: #name, check: #ident });
        quote!(const _: () = { ::#krate::__private::register!(::#krate::__private::Registration::Rule(#rule)); };)
    });
    let registration = registration.unwrap_or_else(|error| error.to_compile_error());
    quote!(#item #registration)
}
