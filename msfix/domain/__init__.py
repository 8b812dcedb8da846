"""Values, scopes, events and faults: the words that the interpreter, the analysis and the rules share."""
