//! Follows the tutorials and the task pages as a reader would, against a real Kinto and the demo shop.

use std::process::{Command, Stdio};

use crate::support::server::Server;
use crate::support::{Ended, Sandbox};
use crate::{prepared, skillflow};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs");
const PORTS: [&str; 3] = ["7878", "8888", "8889"];

pub fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{DOCS}/{name}.md")).unwrap()
}

/// The page as a bash script. Its `sh` blocks are run, and a block after a sentence that ends with "`FILE`:" is written to that file.
fn script_of(page: &str) -> String {
    let parts: Vec<_> = page.split("```").collect();
    let step = |pair: &[&str]| {
        let (language, block) = pair[1].split_once('\n').unwrap();
        let sentence = pair[0].trim_end().rsplit(['.', '。']).take(3).collect::<String>();
        match pair[0]
            .trim_end()
            .trim_end_matches([':', '：'])
            .strip_suffix('`')
            .and_then(|rest| rest.rsplit('`').next())
        {
            _ if language == "sh" => block.lines().map(command_of).collect(),
            Some(file) => {
                let arrow = if sentence.contains("Add this") || sentence.contains("追加") { ">>" } else { ">" };
                format!("mkdir -p \"$(dirname {file})\"\ncat {arrow} {file} <<'END'\n{block}END\n")
            }
            None => String::new(),
        }
    };
    parts.chunks_exact(2).map(step).collect()
}

/// The suite has installed the servers already.
fn command_of(line: &str) -> String {
    match line.split_once("# exit code ") {
        _ if line.starts_with("pip install") || line.contains("-m venv") => String::new(),
        Some((command, code)) => format!("code=0; {command} || code=$?; [ $code = {code} ]\n"),
        None => format!("{line}\n"),
    }
}

/// Follows the text in a new folder, on free ports. Every command must end as the text says.
pub fn follow(text: &str) -> (Sandbox, Ended) {
    let free_port = || Server::stopped_url().rsplit(':').next().unwrap().to_owned();
    let script = PORTS.iter().fold(script_of(text), |script, port| script.replace(port, &format!("<{port}>")));
    let script = PORTS.iter().fold(script, |script, port| script.replace(&format!("<{port}>"), &free_port()));
    let (sandbox, program) = (skillflow(), prepared("E2E_BINARY"));
    let mut bash = Command::new("bash");
    bash.arg("-exc").arg(format!("trap 'kill $(jobs -p) || true' EXIT\n{script}")).current_dir(sandbox.path());
    bash.env("PATH", format!("{}:{}", program.trim_end_matches("/skillflow"), prepared("PATH")));
    bash.env("CARGO_TARGET_DIR", prepared("E2E_USER_TARGET"))
        .env("no_proxy", "127.0.0.1")
        .env_remove("SKILLFLOW_MODEL");
    let ended = Ended::of(bash.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    (sandbox, ended.exits(0).says("PASSED"))
}

#[test]
#[ignore = "run by e2e/run"]
fn the_tutorial_ends_with_a_passing_suite_in_both_languages() {
    for name in ["tutorial", "tutorial.zh-CN"] {
        let (sandbox, ended) = follow(&page(name));
        ended.says("GET /v1/__version__ was refused with status 500");
        assert!(sandbox.read("junit.xml").matches("<testcase").count() > 15);
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn each_task_page_works_as_it_is_written() {
    for name in ["log-in", "test-a-refusal", "poll-a-job", "come-from-postman"] {
        follow(&page(&format!("tasks/{name}")));
    }
    let tutorial = page("tutorial");
    let (first_two_steps, _) = tutorial.split_once("## 3.").unwrap();
    for name in ["page-through-a-list", "upload-a-file"] {
        follow(&format!("{first_two_steps}{}", page(&format!("tasks/{name}"))));
    }
}
