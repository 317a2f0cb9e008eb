"""Choosing pictures by what they are and show. Extracting, searching, exporting and viewing all choose here."""
