//! Whatever is said, and whatever a model replies, the planner gives a valid plan or a question.

use std::sync::{Arc, LazyLock, Mutex};

use serde_json::json;
use skillflow_llm::{Backend, Model, Provider, Server};
use skillflow_planner::Planner;
use skillflow_registry::{Request, Response, Transport, TransportError};

use crate::{RUNTIME, SHOP};

/// The second goes to the reader of pages, whose model answers in another form.
const SENTENCES: [&str; 2] = [
    "log in by email, buy two VIP products, settle up by card, the status is PAID",
    "open the products page, poke the thing, it shows Notebook",
];

static REPLY: Mutex<String> = Mutex::new(String::new());

struct Parrot;

#[async_trait::async_trait]
impl Transport for Parrot {
    async fn send(&self, _: &Request) -> Result<Response, TransportError> {
        let body = json!({"choices": [{"message": {"content": *REPLY.lock().expect("no panic")}}]});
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
    let sentence = SENTENCES[usize::from(reply.contains("\"action\""))];
    *REPLY.lock().expect("no panic") = reply;
    plan(&PLANNER, sentence, ["yes"]);
}

/// Once no question is open, an answer is a follow-up.
fn plan<'t>(planner: &Planner, sentence: &str, answers: impl IntoIterator<Item = &'t str>) {
    let Ok(mut draft) = RUNTIME.block_on(planner.read(sentence)) else { return };
    let mut planned = draft.planned();
    for answer in answers {
        match (planned.questions.first(), planned.plan) {
            (Some(question), _) => drop(draft.answer(question, answer, true)),
            (None, plan) => match planner.follow_up(plan.expect("a plan or a question"), answer) {
                Ok(next) => draft = next,
                Err(_) => return,
            },
        }
        planned = draft.planned();
    }
    if planned.questions.is_empty() {
        let plan = planned.plan.expect("a plan or a question");
        assert!(SHOP.validator().validate("", plan.to_string()).is_ok(), "{plan:#}");
    }
}
