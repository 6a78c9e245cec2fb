//! Commands and events of the DevTools protocol as plain JSON: the user's browser may be of any version, and an event that
//! a typed decoder drops could be a write.

use std::collections::HashMap;

use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use skillflow_registry::{Error, ErrorKind, Result, plain};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

/// Takes an event's name and parameters, and may answer with a command.
pub(super) type Listener = Box<dyn FnMut(&str, Value) -> Option<(&'static str, Value)> + Send>;
type ReplySender = oneshot::Sender<Result<Value, String>>;

enum Order {
    Command { session: Option<String>, method: &'static str, parameters: Value, answer: ReplySender },
    Listen(String, Listener),
}

/// What the browser sends: the answer to the command with this `id`, or else an event.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Incoming {
    id: Option<u64>,
    result: Value,
    error: Option<Value>,
    method: String,
    #[serde(rename = "sessionId")]
    session: Option<String>,
    params: Value,
}

/// The way to the browser, or to one of its pages.
#[derive(Clone)]
pub(super) struct Protocol {
    orders: mpsc::UnboundedSender<Order>,
    session: Option<String>,
}

impl Protocol {
    pub async fn connect(address: &str) -> Result<Self, String> {
        // A screenshot or the tree of a long page comes as one message, of any size.
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) = connect_async_with_config(address, Some(unlimited), true)
            .await
            .map_err(|error| format!("the browser does not answer: {error}"))?;
        let (orders, received) = mpsc::unbounded_channel();
        tokio::spawn(relay(socket, received));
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

/// Passes commands to the browser, and its answers and events back, until either side ends. When an answer is given, every
/// earlier event has been heard.
async fn relay(mut socket: WebSocketStream<MaybeTlsStream<TcpStream>>, mut orders: mpsc::UnboundedReceiver<Order>) {
    let mut routes = Routes::default();
    loop {
        let command = tokio::select! {
            order = orders.recv() => match order {
                Some(order) => routes.order(order),
                None => return,
            },
            message = socket.next() => match message {
                Some(Ok(message)) => serde_json::from_slice(&message.into_data()).ok().and_then(|one| routes.deliver(one)),
                Some(Err(_)) | None => return,
            },
        };
        if let Some(command) = command
            && socket.send(command.into()).await.is_err()
        {
            return;
        }
    }
}

/// Who waits for each answer, and who listens to each page. Its methods give the command to send next, if there is one.
#[derive(Default)]
struct Routes {
    last_id: u64,
    waiting: HashMap<u64, ReplySender>,
    listeners: HashMap<String, Listener>,
}

impl Routes {
    fn order(&mut self, order: Order) -> Option<String> {
        match order {
            Order::Command { session, method, parameters, answer } => {
                let command = self.command(session, method, parameters);
                self.waiting.insert(self.last_id, answer);
                Some(command)
            }
            Order::Listen(session, listener) => {
                self.listeners.insert(session, listener);
                None
            }
        }
    }

    fn deliver(&mut self, incoming: Incoming) -> Option<String> {
        if let Some(id) = incoming.id {
            let refusal = incoming.error.map(|error| plain(&error["message"]));
            let _ = self.waiting.remove(&id)?.send(refusal.map_or(Ok(incoming.result), Err));
            return None;
        }
        if incoming.method == "Target.detachedFromTarget" {
            self.listeners.remove(incoming.params["sessionId"].as_str()?);
            return None;
        }
        let listener = self.listeners.get_mut(incoming.session.as_ref()?)?;
        let (method, parameters) = listener(&incoming.method, incoming.params)?;
        Some(self.command(incoming.session, method, parameters))
    }

    fn command(&mut self, session: Option<String>, method: &str, parameters: Value) -> String {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        command.to_string()
    }
}
