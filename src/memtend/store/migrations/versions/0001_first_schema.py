"""The baseline. A new database is made from the schema's tables, so none is ever upgraded to this."""

revision = "0001"
down_revision = None
