//! Reads the options of `#[skill(…)]` and `#[input(…)]`, and doc comments.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Expr, ExprLit, Ident, Lit, LitStr, Result, Token, bracketed};

#[derive(Default)]
pub(crate) struct SkillOptions {
    pub service: Option<LitStr>,
    pub group: Option<LitStr>,
    pub read: bool,
    pub idempotent: bool,
    pub aliases: Vec<LitStr>,
    pub phrases: Vec<LitStr>,
    pub one_of: Vec<LitStr>,
    pub timeout_ms: Option<u64>,
    pub success: Option<(String, Expr)>,
}

#[derive(Default)]
pub(crate) struct InputOptions {
    pub default: Option<Expr>,
    pub aliases: Vec<LitStr>,
    pub omit_phrases: Vec<LitStr>,
    pub secret: bool,
}

impl SkillOptions {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let (mut options, mut seen) = (Self::default(), Vec::new());
        let parser = syn::meta::parser(|meta| {
            match option_name(&meta, &mut seen)?.as_str() {
                "service" => options.service = Some(meta.value()?.parse()?),
                "group" => options.group = Some(meta.value()?.parse()?),
                "read" => options.read = true,
                "idempotent" => options.idempotent = true,
                "aliases" => options.aliases = texts(&meta)?,
                "phrases" => options.phrases = texts(&meta)?,
                "one_of" => options.one_of = texts(&meta)?,
                "timeout" => options.timeout_ms = Some(milliseconds(&meta.value()?.parse()?)?),
                "success" => meta.parse_nested_meta(|field| {
                    if options.success.is_some() {
                        return Err(field.error("success names one field"));
                    }
                    options.success = Some((field.path.require_ident()?.unraw().to_string(), field.value()?.parse()?));
                    Ok(())
                })?,
                _ => {
                    return Err(meta.error(
                        "unknown option; #[skill] takes service, group, read, idempotent, aliases, phrases, one_of, \
                         timeout and success",
                    ));
                }
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}

impl InputOptions {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let (mut options, mut seen) = (Self::default(), Vec::new());
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("input")) {
            attribute.parse_nested_meta(|meta| {
                match option_name(&meta, &mut seen)?.as_str() {
                    "default" => options.default = Some(meta.value()?.parse()?),
                    "aliases" => options.aliases = texts(&meta)?,
                    "omit_phrases" => options.omit_phrases = texts(&meta)?,
                    "secret" => options.secret = true,
                    _ => {
                        return Err(
                            meta.error("unknown option; #[input] takes default, aliases, omit_phrases and secret")
                        );
                    }
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}

fn option_name(meta: &ParseNestedMeta, seen: &mut Vec<String>) -> Result<String> {
    let name = meta.path.require_ident()?.to_string();
    if seen.contains(&name) {
        return Err(meta.error(format!("`{name}` is given twice")));
    }
    seen.push(name.clone());
    Ok(name)
}

/// `= ["a", b]`: a bare word counts as its text.
fn texts(meta: &ParseNestedMeta) -> Result<Vec<LitStr>> {
    let text = |input: ParseStream| {
        if input.peek(LitStr) {
            return input.parse();
        }
        let word = Ident::parse_any(input)?;
        Ok(LitStr::new(&word.unraw().to_string(), word.span()))
    };
    let (value, list);
    value = meta.value()?;
    bracketed!(list in value);
    Ok(list.parse_terminated(text, Token![,])?.into_iter().collect())
}

fn milliseconds(text: &LitStr) -> Result<u64> {
    let parsed = humantime::parse_duration(&text.value()).ok().and_then(|time| u64::try_from(time.as_millis()).ok());
    parsed.filter(|&ms| ms > 0).ok_or_else(|| Error::new(text.span(), "write a duration such as \"10s\" or \"500ms\""))
}

/// The doc comment, with the lines of each paragraph joined.
pub(crate) fn documentation(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    let lines: Vec<_> =
        attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(line).collect();
    let paragraphs: Vec<_> = lines.split(String::is_empty).map(|paragraph| paragraph.join(" ")).collect();
    paragraphs.join("\n\n").trim().to_owned()
}

pub(crate) fn no_options(attribute: &str, options: TokenStream) -> Result<()> {
    if options.is_empty() {
        Ok(())
    } else {
        Err(Error::new_spanned(options, format!("#[{attribute}] takes no options")))
    }
}
