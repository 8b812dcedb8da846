"""From files to re-checked fixes: roots, traces, rules and the repair loop."""
