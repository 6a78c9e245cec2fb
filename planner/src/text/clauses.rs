//! Cuts tokens into clauses, and puts those in the order in which they happen.

use super::{Role, Token};

/// How a clause follows the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Joint {
    Then,
    Comma,
    Colon,
    And,
    /// "After X" may recall what an earlier clause did.
    Recalls,
    /// "Before X", where no other clause does X.
    Foresees,
}

#[derive(Default)]
struct Clause {
    tokens: Vec<Token>,
    opener: Option<Role>,
    /// Whether its opener is the first word since a pause: "After X, Y", and not "Y after X".
    is_fronted: bool,
    closer: Option<Role>,
}

impl Clause {
    fn foresees(&self) -> bool {
        self.opener == Some(Role::Before) || self.closer == Some(Role::Beforehand)
    }

    /// Whether `other` names the action that this one starts with.
    fn is_done_by(&self, other: &Self) -> bool {
        let is_action = |token: &&Token| matches!(token.role(), Role::Word | Role::Verb);
        let action = self.tokens.iter().find(is_action);
        action.is_some_and(|action| other.tokens.iter().any(|token| action.meaning.said_by(token).is_some()))
            && !other.foresees()
            && !other.tokens.iter().any(|token| matches!(token.role(), Role::Compare(_)))
    }
}

/// The words and values alone. Clauses are numbered on from `count`, and `reword` may give other tokens for one.
pub(crate) fn in_order(
    tokens: Vec<Token>,
    count: &mut usize,
    reword: &mut dyn FnMut(usize) -> Option<Vec<Token>>,
) -> Vec<Token> {
    let mut clauses = Vec::new();
    for mut clause in cut(tokens) {
        *count += 1;
        let (first, number) = (clauses.len(), *count);
        match reword(number) {
            Some(other) => clauses.extend(cut(other)),
            None => clauses.push(std::mem::take(&mut clause)),
        }
        clauses[first..].iter_mut().flat_map(|clause| &mut clause.tokens).for_each(|token| token.clause = number);
    }
    share_verbs(&mut clauses);
    reorder(&mut clauses);
    clauses.into_iter().flat_map(|clause| clause.tokens).collect()
}

fn cut(tokens: Vec<Token>) -> Vec<Clause> {
    let (mut clauses, mut open) = (Vec::new(), Clause { opener: Some(Role::Then), ..Clause::default() });
    let (mut lead, mut article, mut has_pronoun) = (None, None, false);
    for token in tokens {
        if matches!(token.role(), Role::Pronoun | Role::Article(super::Article::The))
            && lead.is_none()
            && !["he", "she", "they"].contains(&token.text.as_str())
        {
            open.tokens.last_mut().into_iter().for_each(|last| last.takes_object = last.article.is_none());
        }
        match token.role() {
            Role::Lead(own) => (lead, article) = (Some(own), None),
            Role::Article(own) => article = Some(own),
            Role::Pronoun => {
                let is_person = ["him", "her", "他", "她"].contains(&token.text.to_lowercase().as_str());
                open.tokens
                    .last_mut()
                    .into_iter()
                    .for_each(|last| (last.has_pronoun, last.has_person) = (true, is_person));
                (lead, has_pronoun) = (None, open.tokens.is_empty());
            }
            role if role.is_joint() && open.tokens.is_empty() => {
                // Of ", and then", the strongest counts.
                let orders = matches!(role, Role::After | Role::Before | Role::Earlier);
                open.is_fronted |= orders;
                let is_weaker = !orders
                    && matches!(open.opener, Some(Role::Then | Role::After | Role::Before | Role::Earlier))
                    || (open.opener, role) == (Some(Role::Comma), Role::And);
                open.opener = if is_weaker { open.opener } else { Some(role) };
                (lead, article) = (None, None);
            }
            role if role.is_joint() => {
                open.closer = Some(role);
                clauses.push(std::mem::replace(&mut open, Clause { opener: Some(role), ..Clause::default() }));
                (lead, article) = (None, None);
            }
            role => {
                open.tokens.push(Token { lead, article, has_pronoun, ..token });
                // In "in a new shelf" the preposition and the article are the shelf's too.
                if !matches!(role, Role::New | Role::Soft | Role::Ordinal(_)) {
                    (lead, article, has_pronoun) = (None, None, false);
                }
            }
        }
    }
    clauses.extend((!open.tokens.is_empty()).then_some(open));
    for clause in &mut clauses {
        clause.tokens[0].joint = Some(match clause.opener {
            Some(Role::After) => Joint::Recalls,
            _ if clause.closer == Some(Role::Afterwards) => Joint::Recalls,
            Some(Role::Comma) => Joint::Comma,
            Some(Role::Colon) => Joint::Colon,
            Some(Role::And) => Joint::And,
            _ => Joint::Then,
        });
    }
    clauses
}

/// "Add 2 pens and 3 books to the cart" adds both to the cart.
fn share_verbs(clauses: &mut [Clause]) {
    for at in 1..clauses.len() {
        let (first, second) = (&clauses[at - 1].tokens, &clauses[at].tokens);
        let is_parallel = second[0].joint == Some(Joint::And)
            && first[0].role() == Role::Verb
            && first.iter().all(|token| token.lead.is_none())
            && (second[0].role().is_number() || second[0].article == Some(super::Article::A));
        if let Some(place) = second.iter().position(|token| token.lead == Some(super::Lead::To)).filter(|_| is_parallel)
        {
            let (verb, goal) = (
                Token {
                    joint: Some(Joint::And),
                    clause: second[0].clause,
                    span: second[0].span.start..second[0].span.start,
                    ..first[0].clone()
                },
                second[place..].to_vec(),
            );
            let clause = first[0].clause;
            clauses[at - 1].tokens.extend(goal.into_iter().map(|token| Token { clause, ..token }));
            clauses[at].tokens[0].joint = None;
            clauses[at].tokens.insert(0, verb);
        }
    }
}

fn reorder(clauses: &mut Vec<Clause>) {
    // The clauses from `start` up to the next "then" or full stop.
    let end_of = |clauses: &[Clause], start: usize, joints: &[Joint]| {
        let continues = |at: &usize| clauses[*at].tokens[0].joint.is_some_and(|joint| joints.contains(&joint));
        (start + 1..clauses.len()).find(|at| !continues(at)).unwrap_or(clauses.len())
    };
    for at in 1..clauses.len() {
        let is_earlier = clauses[at].opener == Some(Role::Earlier);
        if is_earlier || clauses[at].opener == Some(Role::After) && !clauses[at].is_fronted {
            let end = end_of(clauses, at, &[Joint::And]);
            let start = (0..at).rfind(|start| clauses[*start].tokens[0].joint != Some(Joint::And)).unwrap_or(0);
            clauses[start].tokens[0].joint = Some(Joint::Then);
            clauses[start..end].rotate_left(at - start);
        }
    }
    while let Some(at) = clauses.iter().position(Clause::foresees) {
        let follows = clauses[at].opener == Some(Role::Before) && !clauses[at].is_fronted;
        let (start, end) = if follows {
            (at - 1, at)
        } else {
            (at + 1, end_of(clauses, at + 1, &[Joint::And, Joint::Comma]).min(clauses.len()))
        };
        let is_done = |other: &usize| clauses[at].is_done_by(&clauses[*other]);
        let (earlier, later) =
            ((0..start.min(at)).rfind(is_done), (start + 1..clauses.len()).filter(|&other| other != at).find(is_done));
        clauses.get_mut(start).into_iter().for_each(|first| first.tokens[0].joint = Some(Joint::Then));
        let mut foreseen = clauses.remove(at);
        let (start, end) = if follows { (start, end) } else { (start - 1, end - 1) };
        let has_values = foreseen.tokens.iter().any(|token| token.role().is_value() || token.is_name);
        match (earlier, later) {
            (_, Some(_)) if !has_values => {}
            (Some(earlier), _) if !has_values => clauses[earlier..end].rotate_right(end - start),
            _ => {
                (foreseen.opener, foreseen.closer, foreseen.tokens[0].joint) = (None, None, Some(Joint::Foresees));
                clauses.insert(end, foreseen);
            }
        }
    }
}
