"""What is learned after a page is stored: corrections, undo, rereads, audits, and carrying to a new model."""
