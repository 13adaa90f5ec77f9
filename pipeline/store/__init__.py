"""The state folder: all SQL, the migrations, the archive, and the formats of stored records and models."""
