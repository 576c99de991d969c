"""Amaranth components. They import golden's parameters and tables, never its results."""
