//! A window with no controls that stays with the presenter: a link with `?projector` before its `#`.

use crate::app::{App, Board};
use crate::browser::location::is_projector;
use crate::browser::storage::Storage;
use crate::browser::{dom, elements};
use crate::widgets::toast::toast;
use catalogue::tr;
use client::{Client, Config};
use protocol::session::Link;

elements! { menu_projector, projector_fill }

/// Starts the name of a window that is told who opened it, and is where that window stores it.
const OPENER: &str = "quadboard.opener";

/// Returns whether this page is one.
pub fn mount(app: App) -> bool {
    UI.look_up();
    app.on_click(&UI.menu_projector, open);
    dom::on_click(&UI.projector_fill, || {
        let _ = dom::body().request_fullscreen();
    });
    // No iPhone can, nor Safari 15 by this name.
    dom::set_shown(&UI.projector_fill, dom::has(&dom::body(), "requestFullscreen"));
    let is_projector = is_projector();
    dom::set_class(&dom::body(), "projector", is_projector);
    if is_projector {
        app.with(|board| {
            become_opener(board);
            board.client.look_only(true);
        });
    }
    is_projector
}

/// At another relay's address a browser is another person, whom a closed door would keep out. So
/// the window's name, which unlike its address the room can't read, says whose projector it is.
fn become_opener(board: &mut Board) -> Option<()> {
    let window = dom::window();
    if let Some(opener) = window.name().ok()?.strip_prefix(OPENER) {
        Storage::Tab.set(OPENER, opener);
        window.set_name("").ok()?;
    }
    let opener = Storage::Tab.get(OPENER)?;
    let (secret, name) = opener.trim_start().split_once(' ')?;
    let own = board.client.config().clone();
    let config = Config { secret: secret.parse().ok()?, name: name.into(), ..own };
    board.client = Client::new(config, board.now());
    Some(())
}

/// It gets the view link, since a whole room can read its address bar.
fn open(board: &mut Board) {
    let Some(key) = board.client.facts().and_then(|facts| facts.links.view) else {
        return toast(&tr!("projector-offline"));
    };
    let link = Link::new(&board.page_base(), board.link.board, key);
    let address = link.to_string().replacen('#', "?projector#", 1);
    let Config { secret, name, .. } = board.client.config();
    let (target, features) = match link.base == board.link.base {
        true => ("_blank".into(), "noopener"),
        // A window with no opener gets no name.
        false => (format!("{OPENER} {secret} {name}"), ""),
    };
    let _ = dom::window().open_with_url_and_target_and_features(&address, &target, features);
}
