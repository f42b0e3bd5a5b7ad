"""One module a subcommand, each with `main(args) -> exit code`."""
