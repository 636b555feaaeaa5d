"""The commands of the `qarena` program."""
