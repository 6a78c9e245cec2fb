fn main() -> std::process::ExitCode {
    skillflow::main()
}
