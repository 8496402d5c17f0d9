//! The keyboard shortcuts.
//!
//! A Latin layout is taken at its word, so R is wherever Dvorak or AZERTY print it. A key that types
//! no Latin letter and no shortcut counts as the one in its place on a US keyboard. Brackets work
//! without Ctrl too, since many layouts need AltGr for them, which Windows can't add Ctrl to.

use crate::{Axis, Command, Key, Modifiers, Restack, Tool};
use kurbo::Vec2;

#[derive(Clone, Debug, PartialEq)]
pub enum Shortcut {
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

pub fn shortcut(key: &Key) -> Option<Shortcut> {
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
        _ => {
            let typed = key.key.parse::<char>().ok().filter(char::is_ascii);
            let in_place = in_its_place(&key.code).filter(|in_place| match typed {
                Some(typed) => !typed.is_ascii_alphabetic() && !in_place.is_ascii_alphabetic(),
                None => true,
            });
            let typed = typed.map(|typed| typed.to_ascii_lowercase());
            match (typed, in_place, held.shift) {
                (_, Some(digit @ ('1' | '2')), true) if !held.command => of_character(digit, held)?,
                // AZERTY and Czech have their digits on Shift.
                (Some(digit @ '0'..='9'), ..) => {
                    of_character(digit, Modifiers { shift: false, ..held })?
                }
                _ => typed.into_iter().chain(in_place).find_map(|it| of_character(it, held))?,
            }
        }
    })
}

fn of_character(character: char, held: Modifiers) -> Option<Shortcut> {
    Some(match (character, held.command, held.shift) {
        ('?', false, _) | ('/', false, true) => Shortcut::Help,
        ('>', false, _) | ('.', false, true) => Shortcut::Turn(1.0),
        ('<', false, _) | (',', false, true) => Shortcut::Turn(-1.0),
        ('s', false, false) if held.alt => Shortcut::Run(Command::ToggleSnapping),
        // On a Mac, Option types brackets.
        (_, true, shift) | ('[' | ']' | '{' | '}', false, shift) => {
            Shortcut::Run(with_command(character, shift)?)
        }
        _ if held.alt => return None,
        (_, false, shift) => Shortcut::Run(plain(character, shift)?),
    })
}

fn plain(character: char, shift: bool) -> Option<Command> {
    Some(match (character, shift) {
        ('1', true) => Command::FitAll,
        ('2', true) => Command::FitSelection,
        ('h', true) => Command::Flip(Axis::Horizontal),
        ('v', true) => Command::Flip(Axis::Vertical),
        ('p', true) => Command::UsePen(None),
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

fn in_its_place(code: &str) -> Option<char> {
    match code {
        "BracketLeft" => Some('['),
        "BracketRight" => Some(']'),
        "Quote" => Some('\''),
        "Slash" => Some('/'),
        "Comma" => Some(','),
        "Period" => Some('.'),
        "Minus" => Some('-'),
        "Equal" => Some('='),
        _ => code
            .strip_prefix("Key")
            .or(code.strip_prefix("Digit"))?
            .to_ascii_lowercase()
            .parse()
            .ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

    /// What each layout reports for the keys that type these signs: the sign's key, and Shift.
    #[test]
    fn every_sign_works_where_european_layouts_put_it() {
        let layouts = [
            (
                "German",
                "[Digit8 ]Digit9 {Digit7 }Digit0 +BracketRight -Slash '^Backslash ?^Minus <IntlBackslash >^IntlBackslash 0Digit0 6Digit6",
            ),
            (
                "French",
                "[Digit5 ]Minus {Digit4 }Equal +^Equal -Digit6 'Digit4 ?^KeyM <IntlBackslash >^IntlBackslash 0^Digit0 6^Digit6",
            ),
            (
                "Spanish",
                "[BracketLeft ]BracketRight {Quote }Backslash +BracketRight -Slash 'Minus ?^Minus <IntlBackslash >^IntlBackslash 0Digit0 6Digit6",
            ),
            (
                "Swedish",
                "[Digit8 ]Digit9 {Digit7 }Digit0 +Minus -Slash 'Backslash ?^Minus <IntlBackslash >^IntlBackslash 0Digit0 6Digit6",
            ),
            (
                "Czech",
                "[KeyF ]KeyG {KeyB }KeyN +Digit1 -Slash '^Backslash ?^Comma <Comma >Period 0^Digit0 6^Digit6",
            ),
            (
                "Hungarian",
                "[KeyF ]KeyG {KeyB }KeyN +^Digit3 -Slash '^Digit1 ?^Comma <IntlBackslash >KeyZ 0Backquote 6Digit6",
            ),
        ];
        for (layout, signs) in layouts {
            for sign in signs.split(' ') {
                let (key, code) = sign.split_at(1);
                let restack = |way| Shortcut::Run(Command::Restack(way));
                let (command, expected) = match key {
                    "[" => (false, restack(Restack::Backward)),
                    "]" => (false, restack(Restack::Forward)),
                    "{" => (false, restack(Restack::ToBack)),
                    "}" => (false, restack(Restack::ToFront)),
                    "+" => (false, Shortcut::Run(Command::ZoomIn)),
                    "-" => (true, Shortcut::Run(Command::ZoomOut)),
                    "'" => (true, Shortcut::Run(Command::ToggleGrid)),
                    "?" => (false, Shortcut::Help),
                    "<" => (false, Shortcut::Turn(-1.0)),
                    ">" => (false, Shortcut::Turn(1.0)),
                    "0" => (true, Shortcut::Run(Command::ResetZoom)),
                    _ => (false, Shortcut::Run(Command::UseTool(Tool::Line))),
                };
                let modifiers = Modifiers { command, shift: code.starts_with('^'), alt: false };
                let key =
                    Key { key: key.into(), code: code.trim_start_matches('^').into(), modifiers };
                assert_eq!(shortcut(&key), Some(expected), "{layout} {sign}");
            }
        }
    }

    #[test]
    fn the_browser_keeps_its_own_shortcuts() {
        for letter in ["c", "x", "v", "r", "t", "l"] {
            assert_eq!(command(letter, "", true, false), None);
        }
    }

    #[test]
    fn every_tool_is_listed_in_its_own_place() {
        for (tool, name, ..) in Tool::ALL {
            assert_eq!((tool.name(), Tool::named(name)), (name, Some(tool)));
        }
    }
}
