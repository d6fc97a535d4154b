"""Charts, cards, tables and sentences for the pages and the terminal."""
