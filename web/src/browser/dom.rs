//! Finding, changing and listening to elements.
//!
//! Text goes in only as text: nothing here parses HTML.

use wasm_bindgen::prelude::*;
use web_sys::{
    AddEventListenerOptions, Document, Element, Event, EventTarget, HtmlElement,
    HtmlTemplateElement, Node, Window,
};

const SVG: Option<&str> = Some("http://www.w3.org/2000/svg");

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

pub fn body() -> HtmlElement {
    document().body().expect("the page has a body")
}

pub fn find(within: &Element, selector: &str) -> HtmlElement {
    let found = within.query_selector(selector).ok().flatten();
    found.unwrap_or_else(|| panic!("no {selector}")).unchecked_into()
}

pub fn find_all(within: &Element, selector: &str) -> Vec<HtmlElement> {
    let list = within.query_selector_all(selector).expect("a valid selector");
    (0..list.length()).filter_map(|index| list.get(index)).map(JsCast::unchecked_into).collect()
}

/// The nearest element at or above an event's target that matches `selector`.
pub fn closest(event: &Event, selector: &str) -> Option<HtmlElement> {
    let target: Element = event.target()?.dyn_into().ok()?;
    Some(target.closest(selector).ok()??.unchecked_into())
}

pub fn create<T: JsCast>(tag: &str) -> T {
    document().create_element(tag).expect("a valid tag").unchecked_into()
}

/// A new element at the end of `parent`.
pub fn append(parent: &Element, tag: &str, class: &str) -> HtmlElement {
    let child: HtmlElement = create(tag);
    child.set_class_name(class);
    let _ = parent.append_child(&child);
    child
}

/// A copy of a `<template>`'s element, at the end of `parent`.
pub fn append_template(parent: &Element, template: &HtmlTemplateElement) -> HtmlElement {
    let original = template.content().first_element_child();
    let copy = original.and_then(|original| original.clone_node_with_deep(true).ok());
    let copy: HtmlElement = copy.expect("a template holds an element").unchecked_into();
    let _ = parent.append_child(&copy);
    draw_icons(&copy);
    copy
}

/// Makes a list hold so many rows. Rows are reused, so that a keyboard user keeps the focus.
pub fn rows(list: &Element, template: &HtmlTemplateElement, count: usize) -> Vec<HtmlElement> {
    let mut rows = find_all(list, "li");
    rows.drain(count.min(rows.len())..).for_each(|row| row.remove());
    rows.resize_with(count, || append_template(list, template));
    rows
}

pub fn clear(element: &Element) {
    element.set_text_content(None);
}

// The setters leave an unchanged element alone, so refreshing a panel costs no layout.

pub fn set_text(element: &Element, text: &str) {
    if element.text_content().as_deref() == Some(text) {
        return;
    }
    let is_only_text =
        |node: &Node| node.node_type() == Node::TEXT_NODE && node.next_sibling().is_none();
    match element.first_child().filter(is_only_text) {
        // A new node would have every `:has()` above it checked again, which takes 2 ms.
        Some(node) if !text.is_empty() => node.set_node_value(Some(text)),
        _ => element.set_text_content(Some(text)),
    }
}

pub fn set_attribute(element: &Element, name: &str, value: &str) {
    if element.get_attribute(name).as_deref() != Some(value) {
        let _ = element.set_attribute(name, value);
    }
}

/// Adds or removes an attribute such as `hidden` or `disabled`.
pub fn set_flag(element: &Element, name: &str, on: bool) {
    let _ = element.toggle_attribute_with_force(name, on);
}

/// Sets an attribute such as `aria-pressed` to "true" or "false".
pub fn set_state(element: &Element, name: &str, on: bool) {
    set_attribute(element, name, if on { "true" } else { "false" });
}

/// Names a control that shows no words, for screen readers and on hovering.
pub fn set_label(element: &Element, label: &str) {
    set_attribute(element, "aria-label", label);
    set_attribute(element, "title", label);
}

pub fn state(element: &Element, name: &str) -> bool {
    element.get_attribute(name).as_deref() == Some("true")
}

pub fn set_class(element: &Element, class: &str, on: bool) {
    let _ = element.class_list().toggle_with_force(class, on);
}

pub fn set_shown(element: &Element, shown: bool) {
    set_flag(element, "hidden", !shown);
}

/// Shows a bar or a callout with these words, or hides it. They go in its `p` or `span`, if any.
pub fn set_message(element: &Element, words: Option<&str>) {
    set_shown(element, words.is_some());
    let inner = element.query_selector("p, span").ok().flatten();
    set_text(inner.as_ref().unwrap_or(element), words.unwrap_or_default());
}

/// The content security policy forbids `style` attributes, but not this.
pub fn set_style(element: &HtmlElement, property: &str, value: &str) {
    let _ = element.style().set_property(property, value);
}

/// Puts an icon from `icons.html` at the start of an element, in place of any that is there.
pub fn set_icon(element: &Element, name: &str) {
    let drawn = element.query_selector(":scope > .icon > use").ok().flatten();
    let reference = drawn.unwrap_or_else(|| {
        let [icon, reference] =
            ["svg", "use"].map(|tag| document().create_element_ns(SVG, tag).expect("a valid tag"));
        set_attribute(&icon, "class", "icon");
        set_attribute(&icon, "aria-hidden", "true");
        let _ = icon.append_child(&reference);
        let _ = element.prepend_with_node_1(&icon);
        reference
    });
    set_attribute(&reference, "href", &format!("#icon-{name}"));
}

/// Gives an icon to everything in `root` that names one in `data-icon`.
pub fn draw_icons(root: &Element) {
    for element in find_all(root, "[data-icon]") {
        set_icon(&element, &element.get_attribute("data-icon").unwrap_or_default());
    }
}

/// Listens for as long as the page lives. The handler may call `prevent_default`.
pub fn on<E: JsCast>(target: &EventTarget, name: &str, handler: impl Fn(E) + 'static) {
    listen(target, name, false, Box::new(move |event| handler(event.unchecked_into())));
}

/// The same, but hears of an event before anything inside `target` does.
pub fn on_capture<E: JsCast>(target: &EventTarget, name: &str, handler: impl Fn(E) + 'static) {
    listen(target, name, true, Box::new(move |event| handler(event.unchecked_into())));
}

fn listen(target: &EventTarget, name: &str, capture: bool, handler: Box<dyn Fn(Event)>) {
    let options = AddEventListenerOptions::new();
    options.set_passive(false);
    options.set_capture(capture);
    let handler = Closure::wrap(handler).into_js_value();
    let _ = target.add_event_listener_with_callback_and_add_event_listener_options(
        name,
        handler.unchecked_ref(),
        &options,
    );
}

pub fn on_click(button: &EventTarget, handler: impl Fn() + 'static) {
    listen(button, "click", false, Box::new(move |_| handler()));
}

pub fn dispatch(target: &EventTarget, name: &str) {
    let _ = target.dispatch_event(&Event::new(name).expect("a valid name"));
}

#[wasm_bindgen]
extern "C" {
    /// web-sys rounds these to whole pixels, which makes ink jagged.
    type ExactPosition;

    #[wasm_bindgen(method, getter, js_name = clientX)]
    fn client_x(this: &ExactPosition) -> f64;

    #[wasm_bindgen(method, getter, js_name = clientY)]
    fn client_y(this: &ExactPosition) -> f64;
}

/// Where a mouse, pointer or drag event happened, in CSS pixels of the window.
pub fn client_point(event: &web_sys::MouseEvent) -> kurbo::Point {
    let exact: &ExactPosition = event.unchecked_ref();
    kurbo::Point::new(exact.client_x(), exact.client_y())
}

/// Whether the browser has a feature. Many are absent on plain http.
pub fn has(object: &JsValue, property: &str) -> bool {
    js_sys::Reflect::has(object, &property.into()).unwrap_or(false)
}

/// Whether the keyboard has Command and Option keys.
pub fn is_apple() -> bool {
    window().navigator().user_agent().is_ok_and(|agent| agent.contains("Mac OS"))
}
