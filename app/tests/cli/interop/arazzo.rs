use serde_json::json;

use crate::skillflow;
use crate::support::server::{Server, reply};

const OPENAPI: &str = "
openapi: 3.1.0
info: {title: Jobs, version: '1'}
servers: [{url: /api}]
paths:
  /jobs: {post: {operationId: startJob, requestBody: {content: {application/json: {schema: {type: object, properties: {size: {}, note: {}}}}}}}}
  /jobs/{id}: {get: {operationId: getJob, parameters: [{name: id, in: path, required: true, schema: {type: integer}}]}}
";
const ARAZZO: &str = "
arazzo: 1.0.1
info: {title: Jobs, version: '1'}
sourceDescriptions: [{name: jobs, url: jobs.yaml, type: openapi}]
workflows:
  - workflowId: finish
    steps:
      - {stepId: begin, workflowId: start, parameters: [{name: size, value: 3}], outputs: {id: $outputs.id}}
      - stepId: wait
        operationPath: '{$sourceDescriptions.jobs.url}#/paths/~1jobs~1{id}/get'
        parameters: [{name: id, in: path, value: $steps.begin.outputs.id}]
        successCriteria:
          - condition: $statusCode == 200 && $response.body#/id == $steps.begin.outputs.id
          - {context: $response.body, condition: '$.parts[?@.size > 2]', type: jsonpath}
          - condition: $response.body#/state == 'done'
        onFailure: [{name: again, type: retry, retryAfter: 0.5, retryLimit: 60}]
  - workflowId: start
    inputs: {type: object, properties: {size: {type: integer, default: 1}}}
    steps:
      - stepId: post
        operationId: startJob
        requestBody: {contentType: application/json, payload: {size: $inputs.size, note: 'Of {$inputs.size}'}}
        successCriteria: [{condition: $statusCode == 201}]
        outputs: {id: $response.body#/id}
    outputs: {id: $steps.post.outputs.id}
";

fn jobs(size: u64) -> Server {
    Server::start(move |request| match request.line.as_str() {
        "POST /api/jobs" => reply(201, json!({"id": 7})),
        _ => reply(
            200,
            json!({"id": 7, "state": if request.repeats == 0 { "busy" } else { "DONE" }, "parts": [{"size": size}]}),
        ),
    })
}

#[test]
fn workflows_become_plans_that_call_poll_and_check() {
    for (size, code) in [(3, 0), (2, 1)] {
        let (server, sandbox) = (jobs(size), skillflow().file("jobs.yaml", OPENAPI).file("a.yaml", ARAZZO));
        let imported = sandbox.run(&["import", "a.yaml", "--base-url", &server.url, "--json"]).exits(0).json();
        assert_eq!((&imported["new_skills"], &imported["pending"]), (&json!(0), &json!([])));
        sandbox.run(&["run", "plans/jobs/finish.json"]).exits(code);
        assert_eq!(server.lines(), ["POST /api/jobs", "GET /api/jobs/7", "GET /api/jobs/7"]);
        assert_eq!(server.received()[0].body, r#"{"size":3,"note":"Of 3"}"#);
    }
}

#[test]
fn a_jump_waits_for_review_and_a_source_is_never_downloaded() {
    let jumping = ARAZZO.replace("type: retry, retryAfter: 0.5, retryLimit: 60", "type: goto, stepId: begin");
    skillflow()
        .file("jobs.yaml", OPENAPI)
        .file("a.yaml", jumping)
        .run(&["import", "a.yaml"])
        .exits(0)
        .says("step wait")
        .says("pending review");

    let server = jobs(1);
    let remote = ARAZZO.replace("url: jobs.yaml", &format!("url: '{}/jobs.yaml'", server.url));
    skillflow().file("a.yaml", remote).run(&["import", "a.yaml"]).exits(2).says("downloads nothing");
    assert!(server.received().is_empty());

    let circular = ARAZZO.replace("workflowId: start, ", "workflowId: finish, ");
    skillflow()
        .file("jobs.yaml", OPENAPI)
        .file("a.yaml", circular)
        .run(&["import", "a.yaml"])
        .exits(2)
        .says("calls itself");
}
