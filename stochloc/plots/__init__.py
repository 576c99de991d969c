"""Pictures of results. Matplotlib is slow to import, so only a command that draws comes here."""
