//! Every quote is in the request, and every word of the request is quoted or listed as a remark.

use skillflow_reader::Section;
use skillflow_registry::plain;

use super::Grounding;
use super::items::{Item, Part};
use super::request::{Span, overlap, words};
use crate::model::Fault;
use crate::model::reply::Written;

/// Words that join or introduce clauses, and that a test can do without. No negation is among them.
const JOINING: &str = "a an the and then also plus so but now next first finally lastly afterwards please it its that this \
    to of with w in on for check verify confirm expect ensure make sure should shd must will be is are i we you when after \
    once given 然 后 再 并 且 和 与 及 先 最 接 着 之 的 了 请 就 把 给 在 一 下 应 该 还 而 也 时 是 要 会 里 中 上";

impl<'g> Grounding<'g, '_> {
    pub(super) fn place_quotes(&mut self, written: &'g Written) -> Vec<Fault> {
        let (request, mut faults) = (self.request, Vec::new());
        let mut places = |quote: &str| {
            let places = request.places(quote);
            if places.is_empty() && words(quote).next().is_some() {
                let problem = format!("The model quotes \"{quote}\", which the request does not say.");
                faults.push(Fault { quote: None, problem, remedy: "Copy the request's words exactly.".into() });
            }
            places
        };
        let mut quotes = Vec::new();
        for (at, item) in self.items.iter_mut().enumerate() {
            let claim = written.claims.get(&item.pointer);
            item.why = claim.and_then(|claim| claim.why.as_deref());
            quotes.extend(claim.iter().flat_map(|claim| &claim.quotes).map(|quote| (Some(at), places(quote))));
        }
        quotes.extend(written.remarks.iter().chain(&written.plan.assumes).map(|quote| (None, places(quote))));
        self.removed = written.removed.iter().flat_map(|quote| places(quote)).collect();
        self.conversions = written
            .conversions
            .iter()
            .flat_map(|one| places(&one.quote).into_iter().map(move |span| (span, one)))
            .collect();

        // Words that stand twice need two quotes, or else a step that was asked for twice could be dropped. The longest
        // quotes choose first, because they have the fewest places.
        quotes.sort_by_key(|(_, places)| (places.len(), std::cmp::Reverse(places.first().map(Span::len))));
        let mut taken: Vec<Span> = request.exempt.clone();
        for (item, places) in quotes {
            let near = |place: &&Span| {
                let own = item.iter().flat_map(|at| &self.items[*at].quotes);
                own.map(|span| span.start.abs_diff(place.start)).min()
            };
            let is_in = |spans: &[Span], place: &Span| {
                spans.iter().any(|span| span.start <= place.start && place.end <= span.end)
            };
            let rank = |place: &&Span| (is_in(&taken, place), is_in(&request.exempt, place), near(place));
            let Some(place) = places.iter().min_by_key(rank).cloned() else { continue };
            taken.push(place.clone());
            match item {
                Some(at) => self.items[at].quotes.push(place),
                None => self.remarks.push(place),
            }
        }
        self.items.iter_mut().for_each(|item| item.quotes.sort_by_key(|span| span.start));
        self.share_quotes_of_steps();
        faults
    }

    /// An `expect_error` or an `until` with no quote of its own stands for the words of its step.
    fn share_quotes_of_steps(&mut self) {
        for at in 0..self.items.len() {
            let owner =
                self.items[at].pointer.strip_suffix("/expect_error").or(self.items[at].pointer.strip_suffix("/until"));
            let owner = self.items.iter().find(|item| Some(item.pointer.as_str()) == owner);
            if let Some(owner) = owner
                && self.items[at].quotes.is_empty()
            {
                let (quotes, why) = (owner.quotes.clone(), owner.why);
                (self.items[at].quotes, self.items[at].why) = (quotes, self.items[at].why.or(why));
            }
        }
    }

    pub(super) fn unexplained_items(&self) -> Vec<Fault> {
        // The steps of a group have quotes of their own, and its count is checked like any number.
        let needs_words = |item: &&Item| !item.is_clean_up() && item.quotes.is_empty() && item.why.is_none();
        let fault = |item: &Item| {
            let what = match item.part {
                Part::Step(step) => {
                    format!("the step `{}`", step.skill.as_deref().or(step.sub_plan.as_deref()).unwrap_or("repeat"))
                }
                Part::Matrix => "the matrix".into(),
                _ => "one of the checks".into(),
            };
            self.fault(
                item,
                format!("Nothing in the request asks for {what}."),
                "remove it, or give it its `quote` or `why`.",
            )
        };
        self.new_items().filter(needs_words).map(fault).collect()
    }

    pub(super) fn uncovered_words(&self) -> Vec<Fault> {
        let by_items =
            self.items.iter().flat_map(|item| item.quotes.iter().flat_map(|quote| self.borne_clauses(item, quote)));
        let converted =
            self.conversions.iter().map(|(span, _)| span).filter(|span| self.request.clauses(span).len() == 1);
        let others = self.request.exempt.iter().chain(&self.remarks).chain(&self.removed).chain(converted).cloned();
        let covered: Vec<_> = by_items.chain(others).collect();
        let all: Vec<_> = words(self.request.text).collect();
        let is_covered = |word: &Span| covered.iter().any(|span| overlap(span, word));
        let is_joining = |word: &Span| JOINING.split_whitespace().any(|own| own.eq_ignore_ascii_case(self.words(word)));
        let fault = |gap: &[Span]| {
            let span = gap[0].start..gap[gap.len() - 1].end;
            let remedy =
                "Plan these words, or add them as a quote of their own to the item that already stands for them.";
            self.fault_at(&span, format!("No step or check stands for \"{}\".", self.words(&span)), remedy)
        };
        all.split(is_covered).filter(|gap| !gap.iter().all(is_joining)).map(fault).collect()
    }

    /// A quote that runs over several clauses could hide a dropped one. So past its first clause, it counts only for
    /// clauses that hold one of the item's values or names.
    fn borne_clauses(&self, item: &Item, quote: &Span) -> Vec<Span> {
        let inputs = item
            .as_step()
            .into_iter()
            .flat_map(|step| step.inputs().map(|(name, _)| name.clone()).chain(step.identity.clone()));
        let own: Vec<_> = item.values.iter().map(plain).chain(inputs).collect();
        let is_borne =
            |clause: &Span| own.iter().any(|text| self.request.says(text, std::slice::from_ref(clause)).is_some());
        let clauses = self.request.clauses(quote).into_iter().enumerate();
        clauses.filter(|(at, clause)| *at == 0 || is_borne(clause)).map(|(_, clause)| clause).collect()
    }

    /// A remark is the one way to leave words out, so it may not look like an action or an expectation.
    pub(super) fn doubtful_remarks(&self) -> Vec<Fault> {
        let remarks = || self.remarks.iter().filter(|span| self.request.section(span) != Some(Section::Precondition));
        let is_most_of_it = 2 * remarks().map(Span::len).sum::<usize>() > self.request.text.len();
        let is_doubtful = |span: &&Span| {
            let holds_a_value = self.request.mentions.iter().any(|mention| {
                let is_a_ticket_number = self.request.text[..mention.span.start].ends_with('#');
                overlap(&mention.span, span) && (mention.number.is_some() || mention.is_quoted) && !is_a_ticket_number
            });
            let ends_the_request = words(&self.request.text[span.end..]).next().is_none();
            let is_expected = self.request.section(span) == Some(Section::Expected);
            let is_exempt = self.request.exempt.iter().any(|own| own.start <= span.start && span.end <= own.end);
            (is_most_of_it || holds_a_value || ends_the_request || is_expected)
                && !is_exempt
                && self.covering(span).next().is_none()
        };
        let fault = |span: &Span| {
            let remedy = "These words cannot be a remark. Plan them, quote them in the item that they describe, or ask about them.";
            self.fault_at(span, format!("The plan passes over \"{}\".", self.words(span)), remedy)
        };
        remarks().filter(is_doubtful).map(fault).collect()
    }
}
