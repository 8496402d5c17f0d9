//! The keyboard shortcuts.
//!
//! A Latin layout is taken at its word, so R is wherever Dvorak or AZERTY print it. On any other,
//! a key counts as the one in its place on a US keyboard.

use super::{Axis, Command, Key, Restack, Tool};
use kurbo::Vec2;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shortcut {
    Run(Command),
    /// An arrow key, as a unit step in its direction.
    Arrow(Vec2),
    /// Turns the selection by so many steps clockwise.
    Turn(f64),
    Enter,
    Escape,
    Space,
    Tab,
    Help,
    Menu,
}

/// The tools on the digits from 0 up, as Excalidraw has them.
const DIGIT_TOOLS: [Tool; 10] = [
    Tool::Eraser,
    Tool::Select,
    Tool::Rectangle,
    Tool::Diamond,
    Tool::Ellipse,
    Tool::Arrow,
    Tool::Line,
    Tool::Pen,
    Tool::Text,
    Tool::Image,
];

pub(super) fn shortcut(key: &Key) -> Option<Shortcut> {
    let held = key.modifiers;
    Some(match key.key.as_str() {
        "ArrowLeft" => Shortcut::Arrow(Vec2::new(-1.0, 0.0)),
        "ArrowRight" => Shortcut::Arrow(Vec2::new(1.0, 0.0)),
        "ArrowUp" => Shortcut::Arrow(Vec2::new(0.0, -1.0)),
        "ArrowDown" => Shortcut::Arrow(Vec2::new(0.0, 1.0)),
        "Enter" => Shortcut::Enter,
        "Escape" => Shortcut::Escape,
        " " => Shortcut::Space,
        "Tab" if !held.command && !held.alt => Shortcut::Tab,
        "ContextMenu" => Shortcut::Menu,
        "F10" if held.shift => Shortcut::Menu,
        "Delete" | "Backspace" => Shortcut::Run(Command::Delete),
        _ => match (character(key)?, held.command, held.shift) {
            ('?', false, _) | ('/', false, true) => Shortcut::Help,
            ('>', false, _) | ('.', false, true) => Shortcut::Turn(1.0),
            ('<', false, _) | (',', false, true) => Shortcut::Turn(-1.0),
            ('s', false, false) if held.alt => Shortcut::Run(Command::ToggleSnapping),
            // AltGr, which types brackets on many layouts, is reported as Alt.
            (character, true, shift) => Shortcut::Run(with_command(character, shift)?),
            _ if held.alt => return None,
            (character, false, shift) => Shortcut::Run(plain(character, shift)?),
        },
    })
}

fn plain(character: char, shift: bool) -> Option<Command> {
    Some(match (character, shift) {
        ('1', true) => Command::FitAll,
        ('2', true) => Command::FitSelection,
        ('h', true) => Command::Flip(Axis::Horizontal),
        ('v', true) => Command::Flip(Axis::Vertical),
        ('c', false) => Command::Connect,
        ('+' | '=', _) => Command::ZoomIn,
        ('-', _) => Command::ZoomOut,
        (_, true) => return None,
        ('0'..='9', false) => Command::UseTool(DIGIT_TOOLS[character.to_digit(10)? as usize]),
        _ => Command::UseTool(Tool::ALL.iter().find(|tool| tool.2 == character)?.0),
    })
}

fn with_command(character: char, shift: bool) -> Option<Command> {
    Some(match (character, shift) {
        ('z', false) => Command::Undo,
        ('z', true) | ('y', false) => Command::Redo,
        ('a', false) => Command::SelectAll,
        ('d', false) => Command::Duplicate,
        ('g', false) => Command::Group,
        ('g', true) => Command::Ungroup,
        ('k', false) => Command::EditLink,
        ('l', true) => Command::ToggleLock,
        ('[', false) => Command::Restack(Restack::Backward),
        (']', false) => Command::Restack(Restack::Forward),
        ('[' | '{', _) => Command::Restack(Restack::ToBack),
        (']' | '}', _) => Command::Restack(Restack::ToFront),
        ('+' | '=', _) => Command::ZoomIn,
        ('-' | '_', _) => Command::ZoomOut,
        ('0', _) => Command::ResetZoom,
        ('\'', _) => Command::ToggleGrid,
        _ => return None,
    })
}

fn character(key: &Key) -> Option<char> {
    let typed = key.key.parse::<char>().ok().filter(char::is_ascii);
    let digit = key.code.strip_prefix("Digit").and_then(|digit| digit.parse().ok());
    match (typed, digit) {
        // Several layouts keep these on the digit keys.
        (Some(sign @ ('?' | '+' | '-' | '[' | ']')), _) => Some(sign),
        (_, Some(digit)) => Some(digit),
        (Some(typed), None) => Some(typed.to_ascii_lowercase()),
        (None, None) => match key.code.as_str() {
            "BracketLeft" => Some('['),
            "BracketRight" => Some(']'),
            "Quote" => Some('\''),
            "Slash" => Some('/'),
            "Comma" => Some(','),
            "Period" => Some('.'),
            "Minus" => Some('-'),
            "Equal" => Some('='),
            code => code.strip_prefix("Key")?.to_ascii_lowercase().parse().ok(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::editor::Modifiers;

    fn command(key: &str, code: &str, command: bool, shift: bool) -> Option<Command> {
        let modifiers = Modifiers { command, shift, alt: false };
        match shortcut(&Key { key: key.into(), code: code.into(), modifiers })? {
            Shortcut::Run(command) => Some(command),
            _ => None,
        }
    }

    #[test]
    fn non_latin_layouts_go_by_the_physical_key() {
        assert_eq!(command("к", "KeyR", false, false), Some(Command::UseTool(Tool::Rectangle)));
        assert_eq!(command("я", "KeyZ", true, false), Some(Command::Undo));
        assert_eq!(command("Process", "KeyP", false, false), Some(Command::UseTool(Tool::Pen)));
        let backward = Command::Restack(Restack::Backward);
        assert_eq!(command("х", "BracketLeft", true, false), Some(backward));
    }

    #[test]
    fn latin_layouts_go_by_the_printed_letter() {
        assert_eq!(command("z", "KeyY", true, false), Some(Command::Undo));
        assert_eq!(command("Z", "KeyW", true, true), Some(Command::Redo));
        assert_eq!(command(",", "KeyM", false, false), None);
        assert_eq!(command("+", "BracketRight", true, false), Some(Command::ZoomIn));
        assert_eq!(command("!", "Digit1", false, true), Some(Command::FitAll));
        assert_eq!(command("à", "Digit0", true, false), Some(Command::ResetZoom));
    }

    #[test]
    fn the_browser_keeps_its_own_shortcuts() {
        for letter in ["c", "x", "v", "r", "t", "l"] {
            assert_eq!(command(letter, "", true, false), None);
        }
    }

    #[test]
    fn every_tool_is_listed_in_its_own_place() {
        for (tool, name, _) in Tool::ALL {
            assert_eq!((tool.name(), Tool::named(name)), (name, Some(tool)));
        }
    }
}
