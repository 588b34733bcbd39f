//! `#[derive(Module)]` for [tealight](https://docs.rs/tealight), which re-exports and documents it.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, LitStr, Result, ext::IdentExt, parse_quote};

/// Implements `Module` by visiting every field under its name.
///
/// `#[module(skip)]` leaves a field out, `#[module(flatten)]` leaves out only its name, and
/// `#[module(rename = "name")]` gives it another.
#[proc_macro_derive(Module, attributes(module))]
pub fn derive_for_core(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input, quote!(::tealight_core)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `Module` by visiting every field under its name.
///
/// `#[module(skip)]` leaves a field out, `#[module(flatten)]` leaves out only its name, and
/// `#[module(rename = "name")]` gives it another.
// A macro cannot see which crate re-exported it, so each of the two has its own entry point.
#[proc_macro_derive(FacadeModule, attributes(module))]
pub fn derive_for_facade(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(input, quote!(::tealight)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: proc_macro::TokenStream, root: TokenStream) -> Result<TokenStream> {
    let DeriveInput { ident, mut generics, data, .. } = syn::parse(input)?;
    let variants: Vec<(TokenStream, &Fields)> = match &data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let path = |name| quote!(Self::#name);
            data.variants.iter().map(|variant| (path(&variant.ident), &variant.fields)).collect()
        }
        Data::Union(_) => return Err(Error::new(ident.span(), "a union cannot be a Module")),
    };

    let parameters: Vec<Ident> = generics.type_params().map(|p| p.ident.clone()).collect();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync));
    let mut arms = Vec::new();
    for (path, fields) in variants {
        let (mut bindings, mut visits, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let binding = format_ident!("field_{index}", span = field.ty.span());
            let name = field.ident.as_ref().map_or(index.to_string(), |i| i.unraw().to_string());
            let visitor = quote!(visitor);
            visits.push(match role(field, name)? {
                Role::Skip => continue,
                Role::Flatten => quote!(#root::Module::visit(#binding, #visitor);),
                Role::Child(name) if names.contains(&name) => {
                    let fault = format!("two fields are named {name:?}; rename one");
                    return Err(Error::new(field.span(), fault));
                }
                Role::Child(name) => {
                    names.push(name.clone());
                    quote_spanned!(field.ty.span()=> #visitor.child(#name, #binding);)
                }
            });
            bindings.push(quote!(#member: #binding));
            // A recursive type would make a bound on the field itself circular.
            let ty = &field.ty;
            if mentions(ty.to_token_stream(), &ident) {
                bounds.extend(
                    parameters
                        .iter()
                        .map::<syn::WherePredicate, _>(|p| parse_quote!(#p: #root::Module)),
                );
            } else if parameters.iter().any(|p| mentions(ty.to_token_stream(), p)) {
                bounds.push(parse_quote!(#ty: #root::Module));
            }
        }
        // A bare variant is a choice, and anything else a layer.
        let visit = match (path.clone().into_iter().last(), fields, &data) {
            (Some(variant), Fields::Unit, Data::Enum(_)) => {
                quote!(visitor.setting(stringify!(#variant)))
            }
            _ => quote!(visitor.layer(self, |visitor| { let _ = &visitor; #(#visits)* })),
        };
        arms.push(quote!(#path { #(#bindings,)* .. } => #visit,));
    }

    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #root::Module for #ident #type_generics #where_clause {
            fn visit(&self, visitor: &mut #root::Visitor) {
                match self { #(#arms)* }
            }
        }
    })
}

enum Role {
    Child(String),
    Flatten,
    Skip,
}

fn role(field: &Field, name: String) -> Result<Role> {
    const EXPECTED: &str =
        r#"expected one of #[module(skip)], #[module(flatten)] and #[module(rename = "name")]"#;
    let mut role = None;
    for attribute in field.attrs.iter().filter(|a| a.path().is_ident("module")) {
        attribute.parse_nested_meta(|option| {
            role = Some(match option.path.get_ident().filter(|_| role.is_none()) {
                Some(word) if word == "skip" => Role::Skip,
                Some(word) if word == "flatten" => Role::Flatten,
                Some(word) if word == "rename" => {
                    match option.value()?.parse::<LitStr>()?.value() {
                        name if name.is_empty() => {
                            return Err(option.error("for no name, use flatten"));
                        }
                        name => Role::Child(name),
                    }
                }
                _ => return Err(option.error(EXPECTED)),
            });
            Ok(())
        })?;
    }
    Ok(role.unwrap_or(Role::Child(name)))
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
