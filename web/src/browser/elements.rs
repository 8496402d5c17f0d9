//! Handles to the markup's elements, which are looked up once, at start.
//!
//! Markup is static and ours, so a missing element is a bug. It panics with the id, before anyone
//! has used the panel that needs it.

use super::dom;
use std::any::type_name;
use std::cell::OnceCell;
use std::thread::LocalKey;
use wasm_bindgen::JsCast;
pub use web_sys::{
    Element as Svg, HtmlCanvasElement as Canvas, HtmlDialogElement as Dialog,
    HtmlInputElement as Input, HtmlTemplateElement as Template, HtmlTextAreaElement as TextArea,
};
use web_sys::{Event, HtmlElement};

/// Declares a module's private `UI`: `elements! { own_name: Input, people_list }` gives
/// `UI.own_name` for `<input id="own-name">`. The module calls `UI.look_up()` when it is mounted.
macro_rules! elements {
    ($($name:ident $(: $kind:ident)?),+ $(,)?) => {
        struct Elements { $($name: elements!(@kind $($kind)?)),+ }
        thread_local!(static FOUND: std::cell::OnceCell<&'static Elements> = Default::default());
        static UI: $crate::browser::elements::Handles<Elements> =
            $crate::browser::elements::Handles::new(&FOUND, || Elements {
                $($name: $crate::browser::elements::by_id(&stringify!($name).replace('_', "-"))),+
            });
    };
    (@kind) => { web_sys::HtmlElement };
    (@kind $kind:ident) => { $crate::browser::elements::$kind };
}
pub(crate) use elements;

/// A struct of elements that lives as long as the page, so that a listener needs no copy.
pub struct Handles<T: 'static> {
    found: &'static LocalKey<OnceCell<&'static T>>,
    find: fn() -> T,
}

impl<T> Handles<T> {
    pub const fn new(found: &'static LocalKey<OnceCell<&'static T>>, find: fn() -> T) -> Self {
        Self { found, find }
    }

    pub fn look_up(&self) {
        self.found.with(|found| *found.get_or_init(|| Box::leak(Box::new((self.find)()))));
    }
}

impl<T> std::ops::Deref for Handles<T> {
    type Target = T;

    fn deref(&self) -> &T {
        let found = self.found.with(|found| found.get().copied());
        found.unwrap_or_else(|| panic!("{} is used before `UI.look_up()`", type_name::<T>()))
    }
}

pub fn by_id<T: JsCast>(id: &str) -> T {
    let found = dom::document().get_element_by_id(id).and_then(|it| it.dyn_into().ok());
    found.unwrap_or_else(|| panic!("the markup has no {} with the id {id}", type_name::<T>()))
}

/// Looks up what each button names in an attribute such as `data-opens`. The function that it gives
/// says which of those a click is for.
pub fn named_by<T: JsCast + Clone>(attribute: &str) -> impl Fn(&Event) -> Option<T> + use<T> {
    let selector = format!("[{attribute}]");
    let pair =
        |button: HtmlElement| (by_id(&button.get_attribute(attribute).unwrap_or_default()), button);
    let pairs: Vec<(T, _)> = dom::find_all(&dom::body(), &selector).into_iter().map(pair).collect();
    move |event| {
        let clicked = dom::closest(event, &selector)?;
        Some(pairs.iter().find(|pair| pair.1 == clicked)?.0.clone())
    }
}
