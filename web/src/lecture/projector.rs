//! A window with no controls that stays with the presenter: a link with `?projector` before its `#`.

use crate::browser::dom;
use crate::page::{App, Board, is_projector, toast};
use protocol::session::Link;

/// Returns whether this page is one.
pub fn mount(app: &App) -> bool {
    app.on_click("menu-projector", open);
    dom::on_click("projector-fill", || {
        let _ = dom::body().request_fullscreen();
    });
    // No iPhone can, nor Safari 15 by this name.
    dom::set_shown(&dom::by_id("projector-fill"), dom::has(&dom::body(), "requestFullscreen"));
    let is_projector = is_projector();
    dom::set_class(&dom::body(), "projector", is_projector);
    app.with(|board| board.client.look_only(is_projector));
    is_projector
}

/// It gets the view link, since a whole room can read its address bar.
fn open(board: &mut Board) {
    let Some(key) = board.client.facts().and_then(|facts| facts.links.view) else {
        return toast("The projector view needs a connection to the relay.");
    };
    let link = Link::new(&board.page_base(), board.link.board, key).to_string();
    let address = link.replacen('#', "?projector#", 1);
    let _ = dom::window().open_with_url_and_target_and_features(&address, "_blank", "noopener");
}
