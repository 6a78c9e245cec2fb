use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, LitStr, Pat, Result, ReturnType, Type};

use crate::attributes::{InputOptions, SkillOptions, documentation};

struct Input {
    name: String,
    ty: Type,
    description: String,
    options: InputOptions,
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function: ItemFn = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(error) => {
            let error = Error::new(error.span(), "#[skill] goes on an async function").to_compile_error();
            return quote!(#error #item);
        }
    };
    let registration = register(options, &function).unwrap_or_else(|error| error.to_compile_error());
    // The function stays even after a mistake, so that its callers show no errors of their own.
    for parameter in &mut function.sig.inputs {
        if let FnArg::Typed(parameter) = parameter {
            parameter
                .attrs
                .retain(|attribute| !attribute.path().is_ident("input") && !attribute.path().is_ident("doc"));
        }
    }
    quote!(#function #registration)
}

fn register(options: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let options = SkillOptions::parse(options)?;
    let returned = check_signature(function)?;
    let inputs = function.sig.inputs.iter().skip(1).map(input).collect::<Result<Vec<_>>>()?;
    check_names(&options, &inputs)?;

    let krate = crate::our_crate();
    let ident = &function.sig.ident;
    // Hygienic, so that these cannot hide the user's function or a name in a default.
    let [cx, arguments, schema, spec] =
        ["cx", "arguments", "schema", "spec"].map(|name| Ident::new(name, Span::mixed_site()));
    let declarations = inputs.iter().map(|input| declaration(&krate, &schema, input));
    let values = inputs.iter().map(|input| argument(&krate, &arguments, input));
    let returns = quote_spanned!(returned.span()=> <#returned as ::#krate::__private::SkillReturn>);

    let (name, description) = (ident.unraw().to_string(), documentation(&function.attrs));
    let SkillOptions { idempotent, aliases, phrases, one_of, .. } = &options;
    let effect = if options.read { quote!(Read) } else { quote!(Write) };
    let (service, group, timeout) = (options.service.iter(), options.group.iter(), options.timeout_ms.iter());
    let success = options.success.iter().map(
        |(field, expected)| quote!(::#krate::__private::Success { field: #field.into(), expected: ::#krate::json!(#expected) }),
    );
    let line = quote_spanned!(ident.span()=> ::core::line!());
    Ok(quote! {
        const _: () = {
            fn __skillflow_build() -> ::#krate::__private::FunctionSkill {
                #[allow(unused_mut)]
                let mut #schema = ::#krate::__private::InputsBuilder::default();
                #(#declarations)*
                let mut #spec = ::#krate::__private::SkillSpec::default();
                #spec.name = #name.into();
                #spec.description = #description.into();
                #spec.effect = ::#krate::Effect::#effect;
                #spec.idempotent = #idempotent;
                #spec.inputs = #schema.finish();
                #spec.outputs = #returns::schema();
                #spec.aliases = ::std::vec![#(#aliases.into()),*];
                #spec.phrases = ::std::vec![#(#phrases.into()),*];
                #spec.one_of = ::std::vec![#(#one_of.into()),*];
                #(#spec.service = Some(#service.into());)*
                #(#spec.group = Some(#group.into());)*
                #(#spec.timeout = Some(::core::time::Duration::from_millis(#timeout));)*
                #(#spec.success = Some(#success);)*
                #spec.source = Some(::#krate::__private::SourceLine {
                    module: ::core::module_path!(),
                    file: ::core::file!(),
                    line: #line,
                });
                ::#krate::__private::FunctionSkill {
                    spec: #spec,
                    call: |#cx, #[allow(unused_mut, unused_variables)] mut #arguments| {
                        ::std::boxed::Box::pin(async move { #returns::into_json(#ident(#cx, #(#values),*).await) })
                    },
                }
            }
            ::#krate::__private::register!(::#krate::__private::Registration::Skill(__skillflow_build));
        };
    })
}

/// Gives the return type of a function that can be a skill.
fn check_signature(function: &ItemFn) -> Result<&Type> {
    let signature = &function.sig;
    if signature.asyncness.is_none() {
        return Err(Error::new(signature.fn_token.span, "a skill is async; write `async fn`"));
    }
    if !signature.generics.params.is_empty() {
        return Err(Error::new_spanned(&signature.generics, "a skill cannot be generic: its types are its schema"));
    }
    let needs_context = "the first parameter of a skill is `cx: &Context`";
    match signature.inputs.first() {
        Some(FnArg::Typed(first)) if matches!(*first.ty, Type::Reference(_)) => {}
        Some(other) => return Err(Error::new_spanned(other, needs_context)),
        None => return Err(Error::new(signature.paren_token.span.join(), needs_context)),
    }
    match &signature.output {
        ReturnType::Type(_, returned) => Ok(returned),
        ReturnType::Default => Err(Error::new(signature.ident.span(), "a skill returns `Result<T>`, or `Result<()>`")),
    }
}

fn input(parameter: &FnArg) -> Result<Input> {
    let unnamed = || Error::new_spanned(parameter, "give this input a plain name: plans use it");
    let FnArg::Typed(typed) = parameter else { return Err(unnamed()) };
    let Pat::Ident(pattern) = &*typed.pat else { return Err(unnamed()) };
    if matches!(*typed.ty, Type::Reference(_) | Type::ImplTrait(_)) {
        return Err(Error::new_spanned(&typed.ty, "an input is an owned, concrete type, such as `String`"));
    }
    Ok(Input {
        name: pattern.ident.unraw().to_string(),
        ty: (*typed.ty).clone(),
        description: documentation(&typed.attrs),
        options: InputOptions::parse(&typed.attrs)?,
    })
}

fn check_names(options: &SkillOptions, inputs: &[Input]) -> Result<()> {
    let refuse = |name: &LitStr, why: &str| Err(Error::new(name.span(), format!("`{}` {why}", name.value())));
    let is_option =
        |ty: &Type| matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "Option"));
    for member in &options.one_of {
        match inputs.iter().find(|input| input.name == member.value()) {
            None => return refuse(member, "is not an input of this skill"),
            Some(input) if !is_option(&input.ty) => return refuse(member, "is in one_of, so its type is `Option<…>`"),
            Some(_) => {}
        }
    }
    let mut taken: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
    for alias in inputs.iter().flat_map(|input| &input.options.aliases) {
        if taken.contains(&alias.value()) {
            return refuse(alias, "already names an input");
        }
        taken.push(alias.value());
    }
    Ok(())
}

fn default_value(input: &Input) -> Option<TokenStream> {
    Some(match input.options.default.as_ref()? {
        text @ Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => quote_spanned!(text.span()=> #text.into()),
        other => quote!(#other),
    })
}

fn as_input(krate: &Ident, ty: &Type) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as ::#krate::__private::SkillInput>)
}

fn declaration(krate: &Ident, schema: &Ident, input: &Input) -> TokenStream {
    let Input { name, description, options: InputOptions { aliases, omit_phrases, secret, .. }, .. } = input;
    let default = default_value(input).map_or(quote!(None), |value| quote!(Some(#value)));
    let ty = as_input(krate, &input.ty);
    quote! {
        #ty::declare(&mut #schema, ::#krate::__private::InputDecl {
            name: #name,
            description: #description,
            aliases: &[#(#aliases),*],
            omit_phrases: &[#(#omit_phrases),*],
            secret: #secret,
            default: #default,
        });
    }
}

fn argument(krate: &Ident, arguments: &Ident, input: &Input) -> TokenStream {
    let (name, secret, ty) = (&input.name, input.options.secret, as_input(krate, &input.ty));
    match default_value(input) {
        Some(default) => quote! {
            match #arguments.take(#name) {
                None => #default,
                given => #ty::read(#name, #secret, given)?,
            }
        },
        None => quote!(#ty::read(#name, #secret, #arguments.take(#name))?),
    }
}
