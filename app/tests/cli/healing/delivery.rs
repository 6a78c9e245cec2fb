//! What is written, and where.

use std::process::Command;

use serde_json::json;

use super::{ADAPTERS, Billing};

#[test]
fn a_commit_has_only_the_fix_and_a_branch_of_its_own() {
    let mut billing = Billing::disposable();
    billing.project = billing.project.env("PATH", &std::env::var("PATH").unwrap());
    billing.answers(json!({"Total": 30}));
    billing.heal(&["--commit"]).exits(2).says("not a git repository");
    assert!(!billing.has_adapters());

    let git = |line: &str| {
        let mut command = Command::new("git");
        command.args(line.split(' ')).current_dir(billing.project.path()).env_clear();
        let ended = command.env("PATH", std::env::var("PATH").unwrap()).output().unwrap();
        assert!(ended.status.success(), "{ended:?}");
        String::from_utf8(ended.stdout).unwrap().trim().to_owned()
    };
    for line in
        ["init -b main", "config user.name tests", "config user.email tests@example.com", "add .", "commit -m start"]
    {
        git(line);
    }
    billing.write("staged.txt", "mine");
    git("add staged.txt");
    let branch = billing.heal(&["--commit", "--json"]).exits(0).json()["branch"].take();
    assert_eq!(branch, git("branch --show-current"));
    assert_eq!(git("diff --name-only main HEAD"), ADAPTERS);
    assert!(git("log -1").contains("read `Total` as `total`"));
    assert_eq!(git("status --porcelain"), "A  staged.txt");
}

#[test]
fn renamed_skills_and_inputs_change_nothing_else_in_a_plan() {
    let billing = Billing::disposable();
    let plan = |skill: &str, input: &str| {
        format!(
            "\u{feff}{{\"plan\": [\r\n\t{{\"skill\" : \"{skill}\", \"inputs\": {{\"{input}\": 30}}}}],\r\n\"asserts\": \
             [{{\"step\": \"{skill}\", \"field\": \"state\", \"op\": \"ne\", \"expected\": \"create_invoice\"}}]}}"
        )
    };
    billing.write("plans/odd.json", plan("create_invoice", "amount"));
    let config = billing.project.read("skillflow.toml");
    billing.write("skillflow.toml", config.replace("create_invoice", "issue_bill").replace("amount", "totalAmount"));
    billing.run().exits(3);
    billing.heal(&["--apply"]).exits(0).says("`create_invoice` becomes `issue_bill`").says("verified live");
    assert_eq!(billing.project.read("plans/odd.json"), plan("issue_bill", "totalAmount"));
    billing.run().exits(0);
    assert!(!billing.has_adapters());
}
