"""Each `NAME_command` is a command. It imports its work late, so that `--help` stays quick."""
