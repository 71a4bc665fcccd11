"""The `tongues` command. Each command imports its work late, to keep `--help` quick."""
