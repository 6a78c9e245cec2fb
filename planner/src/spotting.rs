//! Finds the secrets in a sentence that are known only by the words around them, as in "password hunter2".

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use skillflow_reader::{Role, Section, Token, Vocabulary, labels};
use skillflow_registry::Masker;

/// After "password", these words are about a page or a test, and are no password.
const NO_SECRETS: [&str; 9] = ["field", "box", "input", "textbox", "page", "link", "button", "blank", "mismatch"];

/// Text that ends just before a value which is typed into a secret's box, as 在密码框中输入 does.
static INTO_A_SECRET_BOX: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(密码|口令|验证码|密钥|令牌)["”」]?(输入|文本)?(框|栏|字段|处)[中里内]?\s*(输入|填写|填入|键入|[填为是:：=])*\s*["“「']?$"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// Each secret with its place in the line.
pub(crate) fn typed_secrets(line: &str, words: &Vocabulary, masker: &Masker) -> Vec<(Range<usize>, String)> {
    let tokens = words.tokens(line, 0..line.len());
    let names_a_secret =
        |name: &Token| !name.is_quoted && masker.is_secret_field(&name.text) || words.names_a_secret(name);
    let is_a_link = |token: &Token| {
        use Role::*;
        matches!(token.role(), Is | Equals | Ne | Colon | A | The | To | As | Of | In | Filler | Update | Must)
            // A quotation mark that is never closed.
            || !token.role().is_joint() && !token.text.contains(char::is_alphanumeric)
    };
    let is_named = |at: usize| {
        let is_before_its_name =
            tokens.get(at + 1).is_some_and(|next| matches!(next.role(), Role::As | Role::In) || next.text == "into");
        // "X as the password", and "X in Confirm Password".
        let behind = tokens[at + 1..]
            .iter()
            .take_while(|token| !token.role().is_joint() && is_before_its_name)
            .filter(|token| !is_a_link(token));
        let behind = behind
            .enumerate()
            .take_while(|(at, token)| *at == 0 || *at == 1 && token.text.starts_with(char::is_uppercase))
            .map(|(_, token)| token);
        let before = tokens[..at].iter().rfind(|token| !is_a_link(token) || token.role() == Role::In);
        // "ada@example.com / X".
        let follows_an_account = at > 1 && tokens[at - 1].text == "/" && tokens[at - 2].text.contains('@');
        let is_on_its_line = |name: &&Token| {
            let between = &line[name.span.end.min(tokens[at].span.end)..name.span.start.max(tokens[at].span.start)];
            !between.contains('\n') || between.contains([':', '：'])
        };
        follows_an_account
            || INTO_A_SECRET_BOX.is_match(&line[..tokens[at].span.start])
            || before.into_iter().chain(behind).filter(is_on_its_line).any(names_a_secret)
    };
    let is_a_value = |token: &Token| match token.role() {
        Role::Text => !token.text.starts_with("$vars."),
        // "Password reset works" is a title, and gives no password.
        Role::Word if labels(&line[..token.span.start]).pop().is_some_and(|(section, _)| section == Section::Title) => {
            false
        }
        Role::Word => {
            token.text.is_ascii()
                && token.text.contains(char::is_alphabetic)
                && !words.knows(token)
                && !NO_SECRETS.contains(&token.text.as_str())
        }
        // "… as the password 2. Get the balance" starts a step.
        role => {
            role == Role::Number && !(token.text.len() == 1 && line[token.span.end..].starts_with(['.', ')', '、']))
        }
    };
    let named = (0..tokens.len()).filter(|at| is_a_value(&tokens[*at]) && is_named(*at));
    named.map(|at| whole(line, &tokens[at])).chain(in_pairs(line, &tokens, words)).collect()
}

/// A bare password may hold what is punctuation elsewhere.
fn whole(line: &str, token: &Token) -> (Range<usize>, String) {
    if token.is_quoted {
        return (token.span.clone(), token.text.clone());
    }
    let word = line[token.span.start..].split(|letter: char| !letter.is_ascii_graphic()).next().unwrap_or_default();
    let ends_it =
        |at: &usize| !word[at + 1..].split([',', ';']).next().is_some_and(|more| more.contains(char::is_numeric));
    let word = &word[..word.match_indices([',', ';']).map(|(at, _)| at).find(ends_it).unwrap_or(word.len())];
    let word = word.trim_end_matches(['.', ':']);
    let word = if word.contains('(') { word } else { word.trim_end_matches(')') };
    let end = token.span.end.max(token.span.start + word.len());
    (token.span.start..end, line[token.span.start..end].to_owned())
}

/// "Log in with name/password".
fn in_pairs(line: &str, tokens: &[Token], words: &Vocabulary) -> Vec<(Range<usize>, String)> {
    let in_clause = |clause: &[Token]| {
        let (start, end) = (clause.first()?.span.start, clause.last()?.span.end);
        let (user, rest) = line[start..end].split_once('/')?;
        let rest = rest.trim_start();
        let secret = rest.split(|letter: char| !letter.is_ascii_graphic()).next()?;
        let is_a_word = words.tokens(secret, 0..secret.len()).iter().all(|token| words.knows(token));
        let is_a_path = user.ends_with([' ', '(', '（']) && !line[start + user.len()..].starts_with("/ ");
        (!is_a_word && !is_a_path && !user.ends_with(" w"))
            .then(|| (end - rest.len()..end - rest.len() + secret.len(), secret.to_owned()))
    };
    let clauses = tokens.split(|token| token.role().is_joint() && token.text != "/");
    clauses.filter(|clause| clause.iter().any(|token| token.role() == Role::LogIn)).filter_map(in_clause).collect()
}
