"""`msfix-lsp`, the language server. Nothing else imports it."""
