//! The keys of a US keyboard, by the names that a `press` step may use.

use serde_json::{Value, json};

/// The modifier keys, in the order of their bits in the DevTools protocol.
const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];
const SHIFT: u8 = 8;

/// Keys that type nothing, and whose value and code are both this name. Each row has its first key's number, and the
/// following keys count up from it.
const NAMED: [(u8, &str); 13] = [
    (0, "Power"),
    (0, "Eject"),
    (6, "Help"),
    (8, "Backspace Tab"),
    (13, "Enter"),
    (19, "Pause CapsLock"),
    (27, "Escape Convert NonConvert Accept ModeChange"),
    (
        33,
        "PageUp PageDown End Home ArrowLeft ArrowUp ArrowRight ArrowDown Select Print Execute PrintScreen Insert Delete",
    ),
    (93, "ContextMenu"),
    (144, "NumLock ScrollLock"),
    (173, "AudioVolumeMute AudioVolumeDown AudioVolumeUp MediaTrackNext MediaTrackPrevious MediaStop MediaPlayPause"),
    (225, "AltGraph"),
    (246, "Attn CrSel ExSel EraseEof Play ZoomOut"),
];

/// The code and number of a key, and its values without and with Shift.
const OTHERS: [(&str, u8, &[&str]); 38] = [
    ("Space", 32, &[" "]),
    ("Semicolon", 186, &[";", ":"]),
    ("Equal", 187, &["="]),
    ("Comma", 188, &[",", "<"]),
    ("Minus", 189, &["-", "_"]),
    ("Period", 190, &[".", ">"]),
    ("Slash", 191, &["/", "?"]),
    ("Backquote", 192, &["`", "~"]),
    ("BracketLeft", 219, &["[", "{"]),
    ("Backslash", 220, &["\\", "|"]),
    ("BracketRight", 221, &["]", "}"]),
    ("Quote", 222, &["'", "\""]),
    ("Abort", 3, &["Cancel"]),
    ("ShiftLeft", 16, &["Shift"]),
    ("ShiftRight", 16, &["Shift"]),
    ("ControlLeft", 17, &["Control"]),
    ("ControlRight", 17, &["Control"]),
    ("AltLeft", 18, &["Alt"]),
    ("AltRight", 18, &["Alt"]),
    ("MetaLeft", 91, &["Meta"]),
    ("MetaRight", 92, &["Meta"]),
    ("NumpadEnter", 13, &["Enter"]),
    ("NumpadMultiply", 106, &["*"]),
    ("NumpadAdd", 107, &["+"]),
    ("NumpadSubtract", 109, &["-"]),
    ("NumpadDivide", 111, &["/"]),
    ("NumpadEqual", 187, &["="]),
    // The rest of the number pad, with Num Lock off.
    ("NumpadDecimal", 46, &["Delete"]),
    ("Numpad0", 45, &["Insert"]),
    ("Numpad1", 35, &["End"]),
    ("Numpad2", 40, &["ArrowDown"]),
    ("Numpad3", 34, &["PageDown"]),
    ("Numpad4", 37, &["ArrowLeft"]),
    ("Numpad5", 12, &["Clear"]),
    ("Numpad6", 39, &["ArrowRight"]),
    ("Numpad7", 36, &["Home"]),
    ("Numpad8", 38, &["ArrowUp"]),
    ("Numpad9", 33, &["PageUp"]),
];

/// A key as a page sees it, in the `key`, `code` and `keyCode` of its event.
pub(super) struct Key {
    pub value: String,
    code: String,
    number: u8,
}

/// A key and the modifiers that are held with it.
pub(super) struct Keystroke {
    pub key: Key,
    modifiers: u8,
}

impl Keystroke {
    /// Reads a name such as `Enter`, `KeyA` or `Control+a`.
    pub fn named(name: &str) -> Result<Self, String> {
        let unknown =
            || format!("there is no key `{name}`; write Enter, Tab, Escape, ArrowDown, Control+a or the like");
        let (held, last) = if name == "+" { ("", name) } else { name.rsplit_once('+').unwrap_or(("", name)) };
        let bit =
            |modifier: &str| MODIFIERS.iter().position(|own| own.eq_ignore_ascii_case(modifier)).map(|at| 1 << at);
        let mut bits = held.split('+').filter(|one| !one.is_empty()).map(bit);
        let modifiers = bits.try_fold(0, |all, one| Some(all | one?)).ok_or_else(unknown)?;
        // The case of a single letter counts, and that of a name does not.
        let is_meant = |key: &Key| {
            key.value == last
                || last.len() > 1 && [&key.value, &key.code].iter().any(|own| own.eq_ignore_ascii_case(last))
        };
        Ok(Self { key: keyboard().find(is_meant).ok_or_else(unknown)?, modifiers })
    }

    /// The parameters of `Input.dispatchKeyEvent`.
    pub fn key_down(&self) -> Value {
        let Key { value, code, number } = &self.key;
        let text = match value.as_str() {
            _ if self.modifiers & !SHIFT != 0 => "",
            "Enter" => "\r",
            character if character.len() == 1 => character,
            _ => "",
        };
        json!({
            "type": "keyDown", "key": value, "code": code, "windowsVirtualKeyCode": number,
            "modifiers": self.modifiers, "text": text,
        })
    }
}

/// Every key. Those of the number pad come last, so that `Home` and `/` mean the main keys.
fn keyboard() -> impl Iterator<Item = Key> {
    fn key(value: impl ToString, code: impl ToString, number: u8) -> Key {
        Key { value: value.to_string(), code: code.to_string(), number }
    }
    let letters = ('A'..='Z').flat_map(|capital| {
        [capital.to_ascii_lowercase(), capital].map(|letter| key(letter, format!("Key{capital}"), capital as u8))
    });
    let digits = ('0'..='9')
        .zip(")!@#$%^&*(".chars())
        .flat_map(|(digit, shifted)| [digit, shifted].map(|value| key(value, format!("Digit{digit}"), digit as u8)));
    let functions = (1..=24).map(|number| key(format!("F{number}"), format!("F{number}"), 111 + number));
    let named = NAMED
        .into_iter()
        .flat_map(|(first, names)| names.split(' ').zip(first..).map(|(name, number)| key(name, name, number)));
    let others =
        OTHERS.into_iter().flat_map(|(code, number, values)| values.iter().map(move |value| key(value, code, number)));
    letters.chain(digits).chain(functions).chain(named).chain(others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_event_that_a_keyboard_would() {
        for (name, expected) in [
            ("enter", json!(["Enter", "Enter", 13, 0, "\r"])),
            ("a", json!(["a", "KeyA", 65, 0, "a"])),
            ("Shift+A", json!(["A", "KeyA", 65, 8, "A"])),
            ("control+shift+KeyZ", json!(["z", "KeyZ", 90, 10, ""])),
            ("ArrowDown", json!(["ArrowDown", "ArrowDown", 40, 0, ""])),
            ("Delete", json!(["Delete", "Delete", 46, 0, ""])),
            ("Space", json!([" ", "Space", 32, 0, " "])),
            ("?", json!(["?", "Slash", 191, 0, "?"])),
            ("+", json!(["+", "NumpadAdd", 107, 0, "+"])),
            ("F12", json!(["F12", "F12", 123, 0, ""])),
        ] {
            let event = Keystroke::named(name).unwrap().key_down();
            let fields = ["key", "code", "windowsVirtualKeyCode", "modifiers", "text"].map(|field| &event[field]);
            assert_eq!(json!(fields), expected, "{name}");
        }
    }

    #[test]
    fn an_unknown_key_or_modifier_is_refused() {
        for name in ["Return", "Hyper+a", "", "Control+"] {
            assert!(Keystroke::named(name).is_err_and(|cause| cause.contains("there is no key")), "{name}");
        }
    }
}
