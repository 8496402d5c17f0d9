//! The panels for a deck: paging, the strip of slides, and paper.

mod alone;
mod menu;
mod paging;
mod paper;
mod strip;
mod thumbnail;

use super::confirm::Confirm;
use crate::app::{App, Panel};

pub fn mount(app: App, confirm: Confirm) -> Vec<Box<dyn Panel>> {
    let paper = paper::mount(app);
    let menu = menu::mount(app, confirm, paper);
    vec![
        Box::new(paging::mount(app)),
        Box::new(alone::mount(app)),
        Box::new(strip::mount(app, menu)),
        Box::new(paper),
    ]
}
