"""`msfix-bot`: keeps one pull request up to date with msfix's fixes."""
