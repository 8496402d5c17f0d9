//! Every sentence and label that Quadboard shows to a person, by its key in `locales/en.ftl`.
//!
//! English is compiled in, so it needs no request. `tests/keys.rs` fails on a key that is missing or
//! unused, and on a placeholder that is given no value.

use fluent_bundle::{FluentArgs, FluentBundle, FluentResource, FluentValue};

/// `tr!("key")`, or with values for its placeholders: `tr!("key", name, count = list.len())`.
#[macro_export]
macro_rules! tr {
    ($key:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::text($key, &[$((stringify!($name), &$crate::tr!(@value $name $($value)?))),*])
    };
    (@value $name:ident) => { &$name };
    (@value $name:ident $value:expr) => { &$value };
}

thread_local!(static BUNDLE: FluentBundle<FluentResource> = english());

fn english() -> FluentBundle<FluentResource> {
    let source = include_str!("../locales/en.ftl").into();
    let resource = FluentResource::try_new(source).map_err(|(_, errors)| errors);
    let mut bundle = FluentBundle::new(vec!["en".parse().expect("a language")]);
    bundle.add_resource(resource.expect("en.ftl is valid")).expect("no key stands twice");
    // The marks that isolate a placeholder's direction would get into file names and copied text.
    bundle.set_use_isolating(false);
    bundle.set_formatter(Some(|value, _| match value {
        FluentValue::Number(number) => Some(grouped(number.value as u64)),
        _ => None,
    }));
    bundle
}

/// What a placeholder can hold: text, or a count, which also chooses the plural form.
pub trait Argument {
    fn value(&self) -> FluentValue<'_>;
}

macro_rules! arguments {
    ($($kind:ty),*) => {
        $(impl Argument for $kind {
            fn value(&self) -> FluentValue<'_> {
                self.into()
            }
        })*
    };
}
arguments!(str, String, u16, u32, u64, usize);

impl<T: Argument + ?Sized> Argument for &T {
    fn value(&self) -> FluentValue<'_> {
        T::value(self)
    }
}

/// Prefer [`tr!`], whose keys the test can find. A mistake panics in a debug build, and shows the
/// key or the placeholder's name in a release.
pub fn text(key: &str, arguments: &[(&str, &dyn Argument)]) -> String {
    let values: FluentArgs = arguments.iter().map(|&(name, it)| (name, it.value())).collect();
    BUNDLE.with(|bundle| {
        let pattern = bundle.get_message(key).and_then(|message| message.value());
        let mut errors = Vec::new();
        let text = pattern.map(|it| bundle.format_pattern(it, Some(&values), &mut errors).into());
        debug_assert!(text.is_some(), "the catalogue has no {key}");
        debug_assert!(errors.is_empty(), "{key}: {errors:?}");
        text.unwrap_or_else(|| key.into())
    })
}

/// A count by itself, such as "1,200".
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => {
            format!("{}{}{:03}", grouped(count / 1000), tr!("digit-group-separator"), count % 1000)
        }
    }
}

/// The keys that markup names as `{key}`.
pub fn keys_in(markup: &str) -> impl Iterator<Item = &str> {
    let braced = markup.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    braced.filter(|key| key.chars().all(|it| it.is_ascii_alphanumeric() || it == '-'))
}
