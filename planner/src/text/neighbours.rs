//! Corrects tokens by what stands beside them.

use super::Token;
use super::{Article, Dictionary, Lead, Meaning, Role, is_han, sense};
use skillflow_validator::Op;

const PARTICLES: [&str; 7] = ["in", "out", "up", "down", "off", "back", "on"];

impl Dictionary {
    /// 发一次货 is 发货, once.
    pub(super) fn rejoin_split_words(&self, tokens: &mut Vec<Token>) {
        for at in (2..tokens.len()).rev() {
            let is_between = tokens.get(at - 1).is_some_and(|token| {
                matches!(token.role(), Role::Again | Role::Twice | Role::Count | Role::Article(Article::A))
            });
            let halves =
                tokens.get(at).filter(|_| is_between).map(|last| [tokens[at - 2].text.clone(), last.text.clone()]);
            if let Some((2, meaning)) = halves
                .filter(|halves| halves.iter().all(|half| half.chars().count() == 1))
                .and_then(|halves| self.longest(&halves))
            {
                tokens[at - 2].meaning = meaning;
                tokens.remove(at);
            }
        }
    }

    /// "Look it up" is "look up", and "check the guest in" is "check in".
    pub(super) fn rejoin_phrasal_verbs(&self, tokens: &mut Vec<Token>) {
        for at in (1..tokens.len()).rev() {
            let particle = tokens[at].text.to_lowercase();
            let is_last = tokens
                .get(at + 1)
                .is_none_or(|next| next.role().is_joint() || matches!(next.role(), Role::Lead(_) | Role::Again));
            if !PARTICLES.contains(&particle.as_str()) || !is_last && matches!(tokens[at].role(), Role::Lead(_)) {
                continue;
            }
            let before = (0..at).rev().take(4).take_while(|&verb| !tokens[verb].role().is_joint());
            let mut found = before
                .filter_map(|verb| Some((verb, self.longest(&[tokens[verb].text.to_lowercase(), particle.clone()])?)));
            if let Some((verb, (_, meaning))) = found.find(|(_, (length, _))| *length == 2) {
                tokens[verb].meaning = meaning;
                tokens.remove(at);
            }
        }
    }
}

/// In "1. do this 2. do that" the numbers only count the steps.
pub(super) fn number_steps(tokens: &mut [Token], text: &str) {
    let is_marker =
        |token: &Token| token.role() == Role::Number && text[token.span.end..].starts_with(['.', ')', '）', '、']);
    let mut from = 0;
    for number in 1.. {
        let Some(at) = (from..tokens.len()).find(|&at| is_marker(&tokens[at]) && tokens[at].text == number.to_string())
        else {
            return;
        };
        if number == 1 && at > 0 && !tokens[at - 1].role().is_joint() || at + 2 >= tokens.len() {
            return;
        }
        tokens[at].turn_into(Role::Then);
        from = at + 1;
    }
}

/// The words whose role depends on what stands beside them.
pub(super) fn settle_by_neighbours(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let [before, after] =
            [at.checked_sub(1), Some(at + 1)].map(|at| at.and_then(|at| tokens.get(at)).map(Token::role));
        let (starts, ends) = (before.is_none_or(Role::is_joint), after.is_none_or(Role::is_joint));
        let starts = starts || tokens[at - 1].span == tokens[at].span;
        let is_after_an_edit = at > 0 && tokens[at - 1].meaning.may_be(sense::UPDATE) && tokens[at].is_chinese();
        // 登录后的token is only a token.
        if tokens[at].meaning.is(sense::LOG_IN)
            && after == Some(Role::Afterwards)
            && tokens.get(at + 2).is_some_and(|next| next.text == "的")
        {
            tokens[at..at + 2].iter_mut().for_each(|token| token.meaning = Meaning::new(Role::Soft, ""));
        }
        let is_strange = |token: &Token| {
            token.role() == Role::Word
                && token.meaning.senses.is_empty()
                && token.meaning.hints.is_empty()
                && token.text.starts_with(char::is_uppercase)
        };
        let starts_a_name = is_strange(&tokens[at]) && tokens.get(at + 1).is_some_and(is_strange);
        let is_after = |text: &str| at > 0 && tokens[at - 1].text == text;
        let makes = tokens[at].meaning.is(sense::CREATE) || tokens[at].text == "made";
        // "Newly added" and 新建的 only say that it is new.
        if makes
            && tokens[at].role() != Role::New
            && (tokens[at].text.ends_with('d') || tokens[at].text == "made")
            && (before == Some(Role::New) || is_after("just"))
            || makes && tokens.get(at + 1).is_some_and(|next| next.text == "的")
        {
            tokens[at].meaning = Meaning::new(if before == Some(Role::New) { Role::Soft } else { Role::New }, "");
        }
        // "100 a night" is 100.
        if at > 1 && before == Some(Role::Article(Article::A)) && tokens[at - 2].role().is_number() && ends {
            tokens[at].turn_into(Role::Soft);
        }
        if matches!(tokens[at].role(), Role::Ordinal(_)) && tokens.get(at + 1).is_some_and(|next| next.text == "步") {
            tokens[at..at + 2].iter_mut().for_each(|token| token.turn_into(Role::Then));
        }
        // In "409 Conflict" and 同一张, the last word adds nothing.
        let reason =
            tokens[at].text.parse().ok().and_then(|status| http::StatusCode::from_u16(status).ok()?.canonical_reason());
        if let Some(reason) = reason.filter(|_| tokens[at].role() == Role::Number) {
            let from = at + 1 + usize::from(tokens.get(at + 1).is_some_and(|next| next.text == "("));
            let spelt = |end: &usize| {
                tokens[from..*end]
                    .iter()
                    .map(|token| token.text.as_str())
                    .collect::<Vec<_>>()
                    .join(" ")
                    .eq_ignore_ascii_case(reason)
            };
            if let Some(end) = (from + 1..=tokens.len().min(from + 3)).find(spelt) {
                tokens[at + 1..end]
                    .iter_mut()
                    .for_each(|token| (token.meaning, token.text) = (Meaning::new(Role::Soft, ""), String::new()));
            }
        }
        if before == Some(Role::Same)
            && tokens[at].text.chars().count() == 1
            && super::numerals::MEASURES.contains(&tokens[at].text)
        {
            tokens[at].meaning = Meaning::new(Role::Soft, "");
        }
        // In 同一单再付一次, 再 starts no new clause.
        if tokens[at].text == "再"
            && let clause = tokens[..at].iter().rev().take_while(|token| !token.role().is_joint())
            && clause.clone().any(|token| token.role() == Role::Same)
            && !clause.take(3).any(|token| token.role().is_verb())
        {
            tokens[at].turn_into(Role::Again);
        }
        // "Room 7 × 2" and "2 x room 7".
        if tokens[at].is_one_of("×|x|*") && tokens[at].role() == Role::Word {
            let count = [(after, at + 1), (before, at.wrapping_sub(1))]
                .into_iter()
                .find(|(role, _)| *role == Some(Role::Number));
            if let Some((_, count)) = count {
                tokens[count].turn_into(Role::Count);
                tokens[at].turn_into(Role::Soft);
            }
        }
        // 最后一条 is the last one, where 最后 alone is "finally".
        if tokens[at].text == "最后" && after == Some(Role::Count) && tokens[at + 1].text == "1" {
            tokens[at].turn_into(Role::Ordinal(-1));
        }
        if matches!(before, Some(Role::Ordinal(_))) && tokens[at].text == "次" {
            tokens[at].meaning = Meaning::new(Role::Soft, "");
        }
        let logs_in = tokens[at..].iter().take(4).any(|token| token.meaning.is(sense::LOG_IN));
        if tokens[at].role() == Role::Gone && tokens.get(at + 1).is_some_and(|next| next.text == "的") {
            tokens[at].turn_into(Role::Wrong);
        }
        // "5 or more" and 5以上 are "at least 5".
        let follows_its_value = matches!(tokens[at].role(), Role::Compare(_))
            && (tokens[at].text.starts_with("or ") || tokens[at].text.ends_with(['上', '下', '内']));
        if let Some(value) =
            (at.saturating_sub(2)..at).find(|value| tokens[*value].role().is_number()).filter(|_| follows_its_value)
        {
            tokens[value..=at].rotate_right(1);
            continue;
        }
        let is_before_a_participle = tokens.get(at + 1).is_some_and(|next| next.text.ends_with("ed"));
        let token = &mut tokens[at];
        let is_title = token.text.starts_with(char::is_uppercase) && token.text.contains(char::is_lowercase);
        token.is_name |= !token.role().is_value()
            && token.text.starts_with(char::is_uppercase)
            && (!starts || !is_title || starts_a_name)
            && token.text.len() > 1
            && !token.text.starts_with("I'");
        match token.role() {
            role if token.is_name
                && is_title
                && !role.is_joint()
                && !role.is_glue()
                && !matches!(role, Role::Truth(_) | Role::Beyond) =>
            {
                token.turn_into(Role::Word)
            }
            Role::Ordinal(1)
                if (starts || ends)
                    && !matches!(before, Some(Role::Article(_)))
                    && token.text.eq_ignore_ascii_case("first") =>
            {
                token.turn_into(Role::Soft)
            }
            Role::Count if token.text == "1" && matches!(before, Some(Role::Ordinal(_))) => token.turn_into(Role::Soft),
            Role::Compare(Op::Gt) if token.text == ">" && !after.is_some_and(Role::is_value) => {
                token.turn_into(Role::Then)
            }
            Role::Compare(Op::Lt) if token.text.eq_ignore_ascii_case("under") && !after.is_some_and(Role::is_value) => {
                token.turn_into(Role::Lead(Lead::In))
            }
            Role::Compare(Op::Eq) if is_after_an_edit => token.turn_into(Role::Lead(Lead::To)),
            Role::Article(Article::The)
                if before == Some(Role::Lead(Lead::Object))
                    && token.text.chars().count() > 1
                    && !token.text.ends_with(['个', '的']) =>
            {
                token.turn_into(Role::Pronoun)
            }
            Role::Verb if ["gets", "got"].contains(&token.text.as_str()) && is_before_a_participle => {
                token.turn_into(Role::Compare(Op::Eq))
            }
            // 通过 is "by way of", and also "approve".
            Role::Lead(_)
                if (ends || before == Some(Role::Past) && !logs_in)
                    && token.is_chinese()
                    && !token.meaning.senses.is_empty() =>
            {
                token.turn_into(Role::Word)
            }
            Role::Beyond if token.text == "until" && after.is_some_and(Role::is_value) => {
                token.turn_into(Role::Lead(Lead::To))
            }
            Role::Compare(Op::Eq)
                if token.text == "为"
                    && (starts || after == Some(Role::Pronoun))
                    && after != Some(Role::Literal)
                    && !after.is_some_and(Role::is_number) =>
            {
                token.turn_into(Role::Lead(Lead::For));
            }
            Role::After if token.text.eq_ignore_ascii_case("once") && !starts => token.turn_into(Role::Soft),
            Role::Before | Role::After if after.is_some_and(Role::is_value) => token.turn_into(Role::Word),
            _ => {}
        }
    }
}

/// Unknown characters that stand together are one word. Between Chinese words, a space does a comma's work.
pub(super) fn join_chinese(tokens: Vec<Token>, text: &str) -> Vec<Token> {
    let is_unknown = |token: &Token| {
        token.role() == Role::Word
            && token.is_chinese()
            && token.meaning.senses.is_empty()
            && token.meaning.hints.is_empty()
    };
    let (mut joined, mut is_open) = (Vec::<Token>::new(), false);
    for token in tokens {
        let is_single = is_unknown(&token) && !token.is_name && token.text.chars().count() == 1;
        match joined.last_mut() {
            Some(last) if is_open && is_single && last.span.end == token.span.start => {
                last.span.end = token.span.end;
                last.text += &token.text;
                last.meaning = Meaning::new(Role::Word, &last.text);
            }
            Some(last)
                if last.span.end < token.span.start
                    && !token.is_name
                    && text[..last.span.end].ends_with(is_han)
                    && text[token.span.start..].starts_with(is_han) =>
            {
                let gap = last.span.end..token.span.start;
                joined.extend([Token::new(Meaning::new(Role::Comma, ","), gap, ","), token]);
            }
            _ => joined.push(token),
        }
        is_open = is_single;
    }
    joined
}
