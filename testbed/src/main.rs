// The skills are in another crate, which nothing else here names.
use skillflow_testbed as _;

fn main() -> std::process::ExitCode {
    skillflow::main()
}
