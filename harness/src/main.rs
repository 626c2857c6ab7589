fn main() -> std::process::ExitCode {
    provoke::main()
}
