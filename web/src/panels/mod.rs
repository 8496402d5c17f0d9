//! The controls round the board, one to a file.

mod address_bar;
mod camera_fit;
mod confirm;
mod copy;
mod cursors;
pub mod editing;
mod history;
mod input;
mod lesson;
mod map;
mod minimap;
mod moved;
mod navigation;
mod new_board;
pub mod notice;
mod owner_link;
mod people;
mod prefetch;
mod recent;
mod replace_link;
mod search;
mod share;
mod slides;
mod status;
mod title;
mod toolbar;
mod tour;
mod unsaved;
mod xray;

use crate::app::{App, Panel};
use crate::device::database::Device;
use crate::widgets::click_guard;

pub fn mount(app: App, device: Device) -> Vec<Box<dyn Panel>> {
    share::mount(app);
    new_board::mount(app, device);
    copy::mount(app, device);
    let xray = xray::mount(app);
    let tour = tour::mount(app, xray.wanted);
    let mut panels: Vec<Box<dyn Panel>> = vec![
        Box::new(navigation::mount(app)),
        Box::new(address_bar::mount(app)),
        Box::new(owner_link::mount(app)),
        Box::new(toolbar::mount(app)),
        Box::new(title::mount(app)),
        Box::new(unsaved::mount(app)),
        Box::new(status::mount(app)),
        Box::new(people::mount(app)),
        Box::new(cursors::mount()),
        Box::new(minimap::mount(app)),
        Box::new(search::mount(app)),
        Box::new(xray),
        Box::new(tour),
        Box::new(recent::mount(app, device)),
        Box::new(prefetch::Prefetch::default()),
    ];
    panels.extend(editing::mount(app));
    click_guard::mount();
    let confirm = confirm::mount(app);
    panels.extend(lesson::mount(app, confirm));
    panels.extend(slides::mount(app, confirm));
    panels.push(Box::new(history::mount(app, confirm)));
    panels.push(Box::new(replace_link::mount(confirm)));
    input::mount(app);
    panels
}
