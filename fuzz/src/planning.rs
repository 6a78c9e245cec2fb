//! Whatever is said, and whatever a model replies, the planner gives a valid plan or a question.

use std::sync::{Arc, LazyLock, Mutex};

use serde_json::json;
use skillflow_llm::{Backend, Model, Provider, Server};
use skillflow_planner::{Brief, Planner};
use skillflow_registry::{Request, Response, Transport, TransportError};

use crate::{RUNTIME, SHOP};

/// The second is for replies with browser steps.
const SENTENCES: [&str; 2] = [
    "log in by email, buy two VIP products, settle up by card, the status is PAID",
    "open the products page, poke the thing, it shows Notebook",
];

static REPLY: Mutex<String> = Mutex::new(String::new());

struct Parrot;

#[async_trait::async_trait]
impl Transport for Parrot {
    /// It approves whatever it is asked to review, so that only the rules stand between a reply and a plan.
    async fn send(&self, request: &Request) -> Result<Response, TransportError> {
        let is_a_review = String::from_utf8_lossy(&request.body).contains("You review a test");
        let content =
            if is_a_review { r#"{"differences": []}"#.into() } else { REPLY.lock().expect("no panic").clone() };
        let body = json!({"choices": [{"message": {"content": content}}]});
        Ok(Response::new(200, Default::default(), body.to_string().into_bytes()))
    }
}

fn planner(model: Option<Model>) -> Planner<'static> {
    Planner::of(&SHOP).expect("the shop's planner").with_model(model)
}

/// Each further line answers the first open question.
pub(crate) fn sentences(data: &[u8]) {
    static PLANNER: LazyLock<Planner> = LazyLock::new(|| planner(None));
    let text = String::from_utf8_lossy(data);
    plan(&PLANNER, &text, []);
    if let Some((sentence, answers)) = text.split_once('\n') {
        plan(&PLANNER, sentence, answers.lines().take(3));
    }
}

pub(crate) fn replies(data: &[u8]) {
    static PLANNER: LazyLock<Planner> = LazyLock::new(|| {
        let server = Server::new(Provider::Compatible, "http://127.0.0.1:1".parse().expect("a URL"), Arc::new(Parrot));
        planner(Some(Model::new("parrot", Backend::Server(server))))
    });
    let reply = String::from_utf8_lossy(data).into_owned();
    let sentence = SENTENCES[usize::from(reply.contains("web_"))];
    *REPLY.lock().expect("no panic") = reply;
    plan(&PLANNER, sentence, ["yes"]);
}

/// Once no question is open, an answer is a follow-up.
fn plan<'p, 't>(planner: &'p Planner<'p>, sentence: &str, answers: impl IntoIterator<Item = &'t str>) {
    let Ok(mut session) = planner.begin(Brief::new(sentence)) else { return };
    for answer in answers.into_iter().map(Some).chain([None]) {
        if RUNTIME.block_on(session.think(&|_| {})).is_err() {
            return;
        }
        let planned = session.planned();
        match (planned.questions.first(), answer) {
            (Some(question), Some(answer)) => drop(session.answer(question, answer, true)),
            (Some(_), None) => {}
            (None, answer) => {
                let plan = planned.plan.expect("a plan or a question");
                assert!(SHOP.validate_draft(&plan, None).is_ok(), "{}", plan.to_text());
                let Some(Ok(next)) =
                    answer.map(|text| planner.begin(Brief { earlier: Some(plan), ..Brief::new(text) }))
                else {
                    return;
                };
                session = next;
            }
        }
    }
}
