"""States, records, transcripts and component files on disk."""
