//! The layout of `--help`: the commands grouped by task, each with an example.

use std::fmt::Write;

use clap::Command;

/// Each task with its commands, as examples. An example starts with the name of its command.
const TASKS: [(&str, &[&str]); 7] = [
    (
        "Set up a project",
        &[
            "init --openapi https://desk.example.com/openapi.json",
            "doctor",
            "skills create_ticket",
            "call get_ticket id=7",
        ],
    ),
    (
        "Write tests",
        &[
            r#"ask "create a ticket, close it, its state is closed" --save plans/close.json"#,
            r#"plan "create a ticket, delete it" --json"#,
            "chat",
            "generate",
            "cases regression.xlsx",
            "pages capture /login",
        ],
    ),
    (
        "Run tests",
        &[
            "check plans",
            "run plans --jobs 8 --junit junit.xml",
            "report shard-1.jsonl shard-2.jsonl --html report.html",
            "clean",
            "worker --temporal localhost:7233",
        ],
    ),
    ("Keep tests useful", &["strength plans", "coverage", "heal plans --apply", "drift old.json new.json"]),
    (
        "Move tests in and out",
        &[
            "import shop.postman_collection.json",
            "record --service desk --save plans/session.json",
            "export plans --to hurl -o exported",
        ],
    ),
    ("Work with editors, agents and models", &["mcp", "schema plan", "completions bash", "eval sentences.jsonl --run"]),
    ("Try it out", &["demo --listen 127.0.0.1:7878"]),
];

const NAME_WIDTH: usize = 13;

/// Replaces the flat list of commands with the groups, and adds each example to its command's own help.
pub(super) fn grouped(mut program: Command) -> Command {
    let (heading, literal) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let mut groups = String::new();
    for (task, examples) in TASKS {
        let _ = writeln!(groups, "{heading}{task}:{heading:#}");
        for example in examples {
            let name = example.split(' ').next().unwrap_or_default();
            let about = program.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
            let _ = writeln!(
                groups,
                "  {literal}{name:NAME_WIDTH$}{literal:#}{about}\n  {:NAME_WIDTH$}$ skillflow {example}",
                ""
            );
            program =
                program.mut_subcommand(name, |command| command.after_help(format!("Example: skillflow {example}")));
        }
        groups.push('\n');
    }
    let usage = "{about-with-newline}\n{usage-heading} {usage}";
    program.help_template(format!("{usage}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"))
}
