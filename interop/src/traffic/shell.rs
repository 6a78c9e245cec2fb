//! Splits shell commands into words, without running anything.

use std::iter::Peekable;
use std::str::Chars;

/// A command's line number, from 1, and its words.
pub(super) type Command = (usize, Vec<String>);

/// Stands where the shell would put a variable's value, on both sides of its name.
pub(super) const VARIABLE: char = '\u{fdd2}';

struct Reader<'t> {
    letters: Peekable<Chars<'t>>,
    line: usize,
}

pub(super) fn commands(text: &str) -> Result<Vec<Command>, String> {
    let text = text.replace("\r\n", "\n");
    let text = if text.contains("^\"") || text.contains(" ^\n") { from_cmd(&text) } else { text };
    let mut reader = Reader { letters: text.chars().peekable(), line: 1 };
    let (mut commands, mut words, mut word, mut start) = (Vec::new(), Vec::new(), None::<String>, 1);
    loop {
        let letter = reader.next();
        match letter {
            None | Some(' ' | '\t' | '\n' | ';' | '&' | '|' | '\u{a0}') => {
                words.extend(word.take());
                if !matches!(letter, Some(' ' | '\t' | '\u{a0}')) {
                    commands.extend((!words.is_empty()).then(|| (start, std::mem::take(&mut words))));
                    start = reader.line;
                }
            }
            Some('#') if word.is_none() => while reader.letters.next_if(|own| *own != '\n').is_some() {},
            Some('\\') => match reader.next() {
                Some('\n') | None => {}
                Some(letter) => word.get_or_insert_default().push(letter),
            },
            Some(letter) => reader
                .piece(letter, word.get_or_insert_default())
                .map_err(|fault| format!("line {}: {fault}", reader.line))?,
        }
        if letter.is_none() {
            return Ok(commands);
        }
    }
}

/// Windows' cmd escapes with `^`, and has only double quotes, in which `$` and a backquote are plain text.
fn from_cmd(text: &str) -> String {
    let (mut plain, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let letter = match letter {
            '^' if letters.next_if_eq(&'\n').is_some() => letters.next_if_eq(&'\n').unwrap_or(' '),
            '^' => letters.next().unwrap_or('^'),
            letter => letter,
        };
        plain.extend(matches!(letter, '$' | '`').then_some('\\'));
        plain.push(letter);
    }
    plain
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let letter = self.letters.next();
        self.line += usize::from(letter == Some('\n'));
        letter
    }

    fn quoted(&mut self) -> Result<char, String> {
        self.next().ok_or("a quote is never closed".into())
    }

    fn piece(&mut self, first: char, word: &mut String) -> Result<(), String> {
        match first {
            '\'' => loop {
                match self.quoted()? {
                    '\'' => return Ok(()),
                    letter => word.push(letter),
                }
            },
            '"' => loop {
                match self.quoted()? {
                    '"' => return Ok(()),
                    '\\' => match self.quoted()? {
                        '\n' => {}
                        letter @ ('"' | '\\' | '$' | '`') => word.push(letter),
                        letter => word.extend(['\\', letter]),
                    },
                    letter => self.plain(letter, word)?,
                }
            },
            '$' if self.letters.next_if_eq(&'\'').is_some() => self.escaped_text(word),
            letter => self.plain(letter, word),
        }
    }

    fn plain(&mut self, letter: char, word: &mut String) -> Result<(), String> {
        match (letter, self.letters.peek()) {
            ('`', _) | ('$', Some('(')) => {
                return Err("it runs another command, which import never does; write its result in its place".into());
            }
            ('$', Some(&next)) if next == '{' || next == '_' || next.is_ascii_alphabetic() => {
                let is_braced = self.letters.next_if_eq(&'{').is_some();
                word.push(VARIABLE);
                word.extend(std::iter::from_fn(|| {
                    self.letters.next_if(|own| own.is_ascii_alphanumeric() || *own == '_')
                }));
                word.push(VARIABLE);
                if is_braced && self.next() != Some('}') {
                    return Err("only a plain ${NAME} is understood".into());
                }
            }
            _ => word.push(letter),
        }
        Ok(())
    }

    /// The rest of `$'…'`, which browsers use for a value that has a quote or a line break.
    fn escaped_text(&mut self, word: &mut String) -> Result<(), String> {
        let mut bytes = Vec::new();
        let mut units = Vec::new();
        loop {
            let (letter, escape) = match self.quoted()? {
                '\\' => (self.quoted()?, true),
                letter => (letter, false),
            };
            if !(escape && letter == 'u') {
                bytes.extend(String::from_utf16_lossy(&std::mem::take(&mut units)).into_bytes());
            }
            let mut number = |first: Option<char>, radix: u32, digits: usize| {
                let rest = std::iter::from_fn(|| self.letters.next_if(|own| own.is_digit(radix))).take(digits);
                u32::from_str_radix(&first.into_iter().chain(rest).collect::<String>(), radix).unwrap_or_default()
            };
            match (escape, letter) {
                (false, '\'') => break,
                (true, 'u') => units.push(number(None, 16, 4) as u16),
                (true, 'x') => bytes.push(number(None, 16, 2) as u8),
                (true, '0'..='7') => bytes.push(number(Some(letter), 8, 2) as u8),
                (true, 'n') => bytes.push(b'\n'),
                (true, 'r') => bytes.push(b'\r'),
                (true, 't') => bytes.push(b'\t'),
                _ => bytes.extend(letter.to_string().into_bytes()),
            }
        }
        *word += &String::from_utf8(bytes).map_err(|_| "a value is not UTF-8 text")?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        commands(text).unwrap().remove(0).1
    }

    #[test]
    fn each_browsers_quoting_gives_the_same_words() {
        let expected = ["curl", "http://h/?a=1&b", "--data-raw", "{\"it's\":\"$5 中\"}"];
        assert_eq!(
            words("curl 'http://h/?a=1&b' \\\r\n  --data-raw $'{\"it\\'s\":\"$5 \\u4e2d\"}' ;\ncurl x"),
            expected
        );
        assert_eq!(words("curl \"http://h/?a=1&b\" --data-raw '{\"it'\\''s\":\"$5 中\"}' # a note"), expected);
        assert_eq!(
            words("curl ^\"http://h/?a=1^&b^\" ^\r\n  --data-raw ^\"^{^\\^\"it's^\\^\":^\\^\"^$5 ^中^\\^\"^}^\""),
            expected
        );
    }

    #[test]
    fn a_command_inside_a_command_is_refused_with_its_line() {
        assert!(
            commands("curl x\ncurl \"$(cat /etc/passwd)\"")
                .is_err_and(|own| own.starts_with("line 2: it runs another"))
        );
        assert!(commands("curl 'x").is_err_and(|own| own.contains("never closed")));
    }
}
