"""The form file, lexicons, drafting, typed values, and the pages of one filled-in copy."""
