"""Speech to timed tokens, by recognisers that know nothing of the language spoken."""
