"""One module for each family of rules, and the registry that parses rulestrings."""
