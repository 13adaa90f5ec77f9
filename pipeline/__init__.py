"""What runs the stages. docs/development.md follows a scan through the folders."""
