"""Reading claims about code and reporting false ones, for `dead-path`, `dead-name` and `changed-value`."""
