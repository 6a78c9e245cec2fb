//! A help desk: a second business for the planner.

use skillflow::{Context, Result, RuleStep, Violation, data, entity, json, rule, skill};

/// A ticket's number. 工单号。
#[entity]
pub struct TicketId(pub u64);

#[data]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    /// 低优先级。
    Low,
    /// Urgent. 紧急。
    High,
}

#[data]
pub struct Ticket {
    pub id: TicketId,
    /// 状态。
    pub state: String,
}

/// Open a ticket. 创建工单。
#[skill(service = "desk", group = "intake", phrases = ["file a ticket"])]
pub async fn open_ticket(
    cx: &Context,
    /// 标题。
    title: String,
    priority: Option<Priority>,
) -> Result<Ticket> {
    cx.post("/tickets").json(&json!({"title": title, "priority": priority})).fetch().await
}

/// Close a ticket. 关闭工单。
#[skill(service = "desk", success(state = "closed"))]
pub async fn close_ticket(cx: &Context, ticket_id: TicketId) -> Result<Ticket> {
    cx.post("/tickets/{id}/close").path("id", ticket_id).fetch().await
}

#[rule]
fn close_once(steps: &[RuleStep]) -> Result<(), Violation> {
    match steps.iter().filter(|step| step.skill == "close_ticket").nth(1) {
        Some(second) => Err(Violation::at(second, "a plan closes one ticket at most")),
        None => Ok(()),
    }
}
