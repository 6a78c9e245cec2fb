//! Temporal's own gRPC API as a service under test, and streams on workers.

use serde_json::json;

use super::{KEY, Temporal};
use crate::skillflow;
use crate::support::shop::Shop;

#[test]
#[ignore = "run by e2e/run"]
fn temporals_api_is_found_by_reflection_and_checked_without_the_server() {
    let temporal = Temporal::start();
    let config = format!(
        "[services.temporal]\nbase_url = 'http://{}'\ngrpc = true\n[env.live]\nread_only = true",
        temporal.address
    );
    let execution = |id: &str| json!({"namespace": "default", "execution": {"workflowId": id}});
    let start = json!({
        "namespace": "default", "workflowId": "w-${run.id}", "requestId": "$random.uuid",
        "workflowType": {"name": "Sleep"}, "taskQueue": {"name": "nobody"}, "workflowRunTimeout": "60s",
    });
    let plan = json!({
        "plan": [
            {"skill": "start_workflow_execution", "inputs": start, "outputs_as": "started"},
            {"id": "found", "skill": "describe_workflow_execution", "inputs": execution("w-${run.id}")},
            {"id": "missing", "skill": "describe_workflow_execution", "inputs": execution("none"), "expect_error": {"status": "NOT_FOUND"}},
        ],
        "asserts": [
            {"step": "found", "field": "workflowExecutionInfo.status", "expected": "WORKFLOW_EXECUTION_STATUS_RUNNING"},
            {"step": "found", "field": "workflowExecutionInfo.execution.runId", "expected": "$started.runId"},
        ],
    });
    let sandbox = skillflow().file("skillflow.toml", config).plan(plan);
    sandbox.run(&["run", "plan.json"]).exits(0).never_says("warning");
    sandbox
        .run(&["--env", "live", "call", "describe_namespace", "namespace=default"])
        .exits(0)
        .says("NAMESPACE_STATE_REGISTERED");
    drop(temporal);
    sandbox.run(&["check", "plan.json"]).exits(0).never_says("warning");
    sandbox.run(&["--env", "live", "check", "plan.json"]).exits(3).says("read-only");
}

#[test]
#[ignore = "run by e2e/run"]
fn a_stream_stays_open_between_the_steps_that_workers_run() {
    let sandbox = skillflow()
        .env("SKILLFLOW_PAYLOAD_KEY", KEY)
        .file("plan.json", include_str!("../../../../plans/order-updates.json"));
    let (temporal, shop) = (Temporal::start(), Shop::start(&sandbox));
    let demo = format!("--demo={}", shop.url);
    let _workers = [(); 3].map(|()| temporal.worker(&sandbox, &[&demo]));
    temporal.run(&sandbox, &["plan.json", &demo]).exits(0);
}
