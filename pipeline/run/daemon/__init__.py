"""`samehand serve`: files go from the hot folder to the archive, and results from the ledger to the outbox."""
