//! The JSON Schema of a plan, for editors. It knows the keys; the validator decides what is valid.

use serde_json::{Value, json};
use skillflow_registry::Catalogue;

use crate::{Of, Op};

/// The catalogue's skills are offered as completions.
pub fn plan_schema(catalogue: &Catalogue) -> Value {
    let steps =
        |description| json!({"type": "array", "description": description, "items": {"$ref": "#/definitions/step"}});
    let rows = closed(json!({"file": text("A CSV, TSV or JSON file, from this plan's folder.")}));
    let mut plan = closed(json!({
        "$schema": {"type": "string"},
        "version": {"const": 1},
        "name": text("What reports call it."),
        "intent": text("The sentence that it came from."),
        "case": text("The id of the written case that it came from."),
        "imported": object("What `skillflow cases` keeps to tell whether the case or the plan has changed."),
        "assumes": texts("The preconditions that no step brings about or checks."),
        "tags": texts("For `run --tag`."),
        "vars": object("Its own variables, read as `$vars.NAME`."),
        "matrix": {
            "type": "object",
            "description": "One case for each combination of values, read as `$matrix.NAME`.",
            "properties": {"exclude": {"type": "array", "items": object("Values that never go together.")}},
            "additionalProperties": {"anyOf": [{"type": "array", "minItems": 1}, rows]},
        },
        "inputs": object("Of a sub-plan: each input's default, or null. Read as `$inputs.NAME`."),
        "outputs": object("Of a sub-plan: what it gives the plan that uses it."),
        "plan": steps("The steps."),
        "asserts": {"type": "array", "description": "What must hold.", "items": {"$ref": "#/definitions/assert"}},
        "finally": steps("Clean-up steps, which also run after a failure."),
        "locks": texts("Cases that share a lock never run at once."),
        "allow": texts("Rules that a person waived for this plan."),
        "review": {"enum": ["pending", "approved"], "description": "A pending plan does not run."},
        "completeness": {"type": "number"},
        "confidence": {"type": "number"},
    }));
    plan["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    plan["title"] = "skillflow plan".into();
    plan["required"] = json!(["plan"]);
    let assert = check(json!({
        "step": text("A step's id, `outputs_as` or skill."),
        "expr": text("A CEL expression that must be true, in place of the other keys."),
        "sources": {"type": "object"},
    }));
    plan["definitions"] = json!({"step": step(catalogue), "assert": assert});
    plan
}

fn step(catalogue: &Catalogue) -> Value {
    let skills: Vec<_> = catalogue.specs().map(|spec| catalogue.canonical_name(spec)).collect();
    let (status, message) = (json!({"type": ["integer", "string"]}), text("Text that the response must contain."));
    let mut refusal = closed(json!({"status": status, "message": message, "optional": {"type": "boolean"}}));
    refusal["type"] = json!(["object", "string"]);
    let mut step = closed(json!({
        "skill": {"type": "string", "description": "A name from `skillflow skills`.", "examples": skills},
        "use": text("A sub-plan's file, from this plan's folder, in place of `skill`."),
        "inputs": {"type": ["object", "string"], "description": "Values, or references such as `$order.id`."},
        "outputs_as": text("The name by which references read its output."),
        "id": text("A name for reports, asserts and `after`."),
        "after": texts("The steps to wait for, in place of the default order."),
        "as": text("The identity that it calls as."),
        "when": {"description": "A condition; when it is false, the step is skipped."},
        "for_each": {"description": "A list; the step runs for each `$item`."},
        "timeout": time(),
        "until": check(json!({"within": time()})),
        "retry": closed(json!({"on": closed(json!({"status": status, "message": message})), "within": time()})),
        "expect_error": refusal,
        "sources": {"type": "object"},
    }));
    step["oneOf"] = json!([{"required": ["skill"]}, {"required": ["use"]}]);
    step
}

fn check(mut keys: Value) -> Value {
    keys["field"] = text("A path in the step's output.");
    keys["op"] = json!({"enum": Op::SPELLINGS.map(|(name, _)| name), "default": "eq"});
    keys["expected"] = json!({"description": "A value, or a reference."});
    keys["of"] = json!({"enum": Of::ALL.map(Of::name), "default": "output"});
    keys["tolerance"] = json!({"type": "number", "minimum": 0});
    keys["optional"] = json!({"type": "boolean", "description": "Whether its step may run zero times."});
    closed(keys)
}

fn closed(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn object(description: &str) -> Value {
    json!({"type": "object", "description": description})
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn texts(description: &str) -> Value {
    json!({"type": "array", "description": description, "items": {"type": "string"}})
}

fn time() -> Value {
    json!({"type": "string", "examples": ["10s"]})
}
