//! Commands and events of the DevTools protocol as plain JSON: the user's browser may be of any version, and an event that
//! a typed decoder drops could be a write.

use std::collections::HashMap;

use chromiumoxide::Connection;
use chromiumoxide::types::{EventMessage, Message, Method, MethodId};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::Value;
use skillflow_registry::{Error, ErrorKind, Result};
use tokio::sync::{mpsc, oneshot};

/// Takes an event's name and parameters, and may answer with a command.
pub(super) type Listener = Box<dyn FnMut(&str, Value) -> Option<(&'static str, Value)> + Send>;
type Answer = oneshot::Sender<Result<Value, String>>;

enum Order {
    Command { session: Option<String>, method: &'static str, parameters: Value, answer: Answer },
    Listen(String, Listener),
}

#[derive(Debug, Deserialize)]
struct Event {
    method: String,
    #[serde(rename = "sessionId")]
    session: Option<String>,
    #[serde(default)]
    params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

/// The way to the browser, or to one of its pages.
#[derive(Clone)]
pub(super) struct Protocol {
    orders: mpsc::UnboundedSender<Order>,
    session: Option<String>,
}

impl Protocol {
    pub async fn connect(address: &str) -> Result<Self, String> {
        let connection =
            Connection::connect(address).await.map_err(|error| format!("the browser does not answer: {error}"))?;
        let (orders, received) = mpsc::unbounded_channel();
        tokio::spawn(relay(connection, received));
        Ok(Self { orders, session: None })
    }

    pub fn is_lost(&self) -> bool {
        self.orders.is_closed()
    }

    pub fn of_page(&self, session: &str, listener: Listener) -> Self {
        let _ = self.orders.send(Order::Listen(session.into(), listener));
        Self { orders: self.orders.clone(), session: Some(session.into()) }
    }

    /// It is sent at once, whether or not the answer is awaited. A refusal mostly means that the page has just changed.
    pub fn send(&self, method: &'static str, parameters: Value) -> impl Future<Output = Result<Value>> + use<> {
        let (answer, answered) = oneshot::channel();
        let _ = self.orders.send(Order::Command { session: self.session.clone(), method, parameters, answer });
        async move {
            let answer = answered.await.map_err(|_| Error::new(ErrorKind::Unreachable, "the browser has ended"))?;
            answer.map_err(|cause| Error::new(ErrorKind::NotYet, format!("the browser refuses {method}: {cause}")))
        }
    }
}

/// When an answer is given, every earlier event has been heard.
async fn relay(mut connection: Connection<Event>, mut orders: mpsc::UnboundedReceiver<Order>) {
    let (mut waiting, mut listeners) = (HashMap::<_, Answer>::new(), HashMap::<String, Listener>::new());
    loop {
        tokio::select! {
            order = orders.recv() => match order {
                Some(Order::Command { session, method, parameters, answer }) => {
                    let id = connection.submit_command(method.into(), session.map(Into::into), parameters);
                    waiting.extend(id.ok().map(|id| (id, answer)));
                }
                Some(Order::Listen(session, listener)) => drop(listeners.insert(session, listener)),
                None => return,
            },
            message = connection.next() => match message {
                Some(Ok(Message::Response(response))) => {
                    let result = response.error.map_or(Ok(response.result.unwrap_or_default()), |error| Err(error.message));
                    waiting.remove(&response.id).map(|answer| answer.send(result));
                }
                Some(Ok(Message::Event(event))) if event.method == "Target.detachedFromTarget" => {
                    listeners.remove(event.params["sessionId"].as_str().unwrap_or_default());
                }
                Some(Ok(Message::Event(Event { method, session, params }))) => {
                    let listener = session.as_ref().and_then(|session| listeners.get_mut(session));
                    if let Some((method, parameters)) = listener.and_then(|listener| listener(&method, params)) {
                        let _ = connection.submit_command(method.into(), session.map(Into::into), parameters);
                    }
                }
                Some(Err(chromiumoxide::error::CdpError::InvalidMessage(..))) => {}
                Some(Err(_)) | None => return,
            },
        }
    }
}
