//! The buttons for a table's rows and columns, and the keys and pastes that mean more in a cell.

use super::text_field::COMPOSING;
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use editor::{Command, Side, TableCommand};
use protocol::board::grid::Dimension::{Columns, Rows};
use web_sys::{ClipboardEvent, Element, Event, KeyboardEvent};

elements! {
    board_page, table_bar, table_column_after, table_column_before, table_delete_column,
    table_delete_row, table_header, table_row_after, table_row_before, text_field: TextArea,
}

/// Whether the table has a header, and whether each button would do anything.
pub struct TableBar(Option<Option<(bool, [bool; 7])>>);

fn buttons() -> [(&'static Element, TableCommand); 7] {
    [
        (&UI.table_row_before, TableCommand::Insert(Rows, Side::Start)),
        (&UI.table_row_after, TableCommand::Insert(Rows, Side::End)),
        (&UI.table_delete_row, TableCommand::Delete(Rows)),
        (&UI.table_column_before, TableCommand::Insert(Columns, Side::Start)),
        (&UI.table_column_after, TableCommand::Insert(Columns, Side::End)),
        (&UI.table_delete_column, TableCommand::Delete(Columns)),
        (&UI.table_header, TableCommand::ToggleHeader),
    ]
}

pub fn mount(app: App) -> TableBar {
    UI.look_up();
    for (button, command) in buttons() {
        app.on(button, "click", move |app, _: Event| run(app, command));
    }
    // These come before the field's own listeners.
    dom::on_capture(&UI.board_page, "keydown", move |event: KeyboardEvent| {
        let Some(command) = is_in_field(&event).then(|| step_of(&event)).flatten() else { return };
        if app.read(|board| board.editor.can(&board.client, &Command::Table(command))) {
            take(&event);
            run(app, command);
        }
    });
    dom::on_capture(&UI.board_page, "paste", move |event: ClipboardEvent| {
        let Some(data) = event.clipboard_data().filter(|_| is_in_field(&event)) else { return };
        let text = data.get_data("text/plain").unwrap_or_default();
        if app.with(|Board { editor, client, .. }| editor.fill_cells(client, client.now(), &text)) {
            take(&event);
        }
    });
    TableBar(None)
}

fn is_in_field(event: &Event) -> bool {
    dom::closest(event, "#text-field").is_some()
}

fn take(event: &Event) {
    event.prevent_default();
    event.stop_propagation();
}

fn step_of(event: &KeyboardEvent) -> Option<TableCommand> {
    let is_plain = !(event.ctrl_key() || event.meta_key() || event.alt_key());
    match (event.key().as_str(), event.shift_key()) {
        _ if !is_plain || event.is_composing() || event.key_code() == COMPOSING => None,
        ("Tab", false) => Some(TableCommand::Next),
        ("Tab", true) => Some(TableCommand::Previous),
        ("Enter", false) => Some(TableCommand::Down),
        _ => None,
    }
}

/// As in a spreadsheet, typing replaces the words of a cell that has just been reached.
fn run(app: App, command: TableCommand) {
    let typed_in = || app.read(|board| Some(board.editor.text_field(&board.client)?.id));
    let before = typed_in();
    app.run(Command::Table(command));
    if typed_in().is_some_and(|id| Some(id) != before) {
        UI.text_field.select();
    }
}

impl Panel for TableBar {
    fn refresh(&mut self, Board { editor, client, .. }: &mut Board) {
        let can = |(_, command)| editor.can(client, &Command::Table(command));
        let state = editor.table_has_header(client).map(|header| (header, buttons().map(can)));
        if !changed(&mut self.0, state) {
            return;
        }
        dom::set_shown(&UI.table_bar, state.is_some());
        let Some((has_header, able)) = state else { return };
        dom::set_state(&UI.table_header, "aria-pressed", has_header);
        for ((button, _), can) in buttons().into_iter().zip(able) {
            dom::set_flag(button, "disabled", !can);
        }
    }
}
