"""Isolating users inside PostgreSQL: two roles, and row security on every table.

The maintenance role owns the tables and has a policy for all rows. Requests run as the application role,
with the user's name in the setting `memtend.owner`.
"""

import re
from contextlib import suppress

from sqlalchemy import Connection, Table, text
from sqlalchemy.exc import DBAPIError

from memtend.model.access import SHARED
from memtend.model.digest import digest
from memtend.model.errors import SourceError
from memtend.store.migrations import whole_schema

_OWN = "owner = current_setting('memtend.owner', true)"
_ADMIN = "current_setting('memtend.admin', true) = 'on'"
_READABLE = f"owner IN (current_setting('memtend.owner', true), '{SHARED}')"
_WRITABLE = f"{_OWN} OR (owner = '{SHARED}' AND {_ADMIN})"

# The application role's rows, by command. Any other table with an owner shows a user their own rows;
# one without is closed.
_SHARING = {"SELECT": _READABLE, "INSERT": _WRITABLE, "UPDATE": _WRITABLE, "DELETE": _WRITABLE}
_POLICIES = {
    **dict.fromkeys(("memories", "revisions", "derivations", "namespaces", "wordings"), _SHARING),
    **dict.fromkeys(("vectors", "keywords", "tags", "embedding_jobs", "tombstones"), _SHARING),
    "audit": {"SELECT": f"{_OWN} OR {_ADMIN}", "INSERT": _OWN},
    "models": {"SELECT": "true"},
}
_WITHOUT_TEXT = {"vectors", "models", "namespaces", "revisions", "derivations", "audit", "answers", "tokens"}

# Under row security the planner will not give an index a condition that might leak, and && is one.
# This view applies it with the maintenance role's rights, behind a barrier and the same condition.
_KEYWORD_SEARCH = f"""
CREATE INDEX IF NOT EXISTS ix_keywords_terms ON keywords USING gin (terms);
CREATE OR REPLACE VIEW keyword_matches WITH (security_barrier) AS SELECT * FROM keywords
WHERE terms && current_setting('memtend.terms')::integer[] AND {_READABLE}
"""
_SCHEMA_OWNER = "SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'memtend'"
_PGVECTOR = """
SELECT extnamespace::regnamespace::text, extnamespace, extversion FROM pg_extension WHERE extname = 'vector'
"""


def application_role(maintenance_role: str) -> str:
    return maintenance_role.removesuffix("_maintenance") + "_application"


def text_tables() -> list[str]:
    return [name for name in whole_schema().tables if name not in _WITHOUT_TEXT]


def create_roles_and_schema(connection: Connection) -> None:
    """Create the extension, the roles and the schema, or say what an administrator has to do."""
    if owner := connection.scalar(text(_SCHEMA_OWNER)):
        return _allow_pgvector(connection, owner)
    database, login = connection.execute(text("SELECT current_database(), quote_ident(session_user)")).one()
    # Roles belong to the whole server, so each database gets a pair of its own.
    readable = re.sub(r"[^a-z0-9]", "_", database.lower())[:30]
    suffix = "" if readable == database else f"_{digest(database)[:8]}"
    maintenance = f"memtend_{readable}{suffix}_maintenance"
    needs = {"EXISTS (SELECT FROM pg_extension WHERE extname = 'vector')": "CREATE EXTENSION vector"}
    for role in (maintenance, application_role(maintenance)):
        needs[f"to_regrole('{role}') IS NOT NULL"] = f"CREATE ROLE {role} NOLOGIN"
        needs[f"set_config('role', '{role}', true) IS NOT NULL"] = f"GRANT {role} TO {login}"
    needs["false"] = f"CREATE SCHEMA memtend AUTHORIZATION {maintenance}"
    failures = {step: cause for test, step in needs.items() if (cause := _ensure(connection, test, step))}
    _refuse(connection, failures)
    return _allow_pgvector(connection, maintenance)


def _allow_pgvector(connection: Connection, maintenance: str) -> None:
    """Hosts such as Supabase keep the extension in a schema that new roles may not use."""
    failures = {}
    connection.exec_driver_sql("SET LOCAL ROLE NONE")  # the URL's role may have the right to grant
    for schema, number, version in connection.execute(text(_PGVECTOR)).all():
        is_new = not connection.scalar(text("SELECT 1 FROM pg_tables WHERE schemaname = 'memtend'"))
        if is_new and tuple(map(int, re.findall(r"\d+", version))) < (0, 8):
            failures["ALTER EXTENSION vector UPDATE"] = f"its pgvector is {version}, older than 0.8"
        for role in (maintenance, application_role(maintenance)):
            grant = f"GRANT USAGE ON SCHEMA {schema} TO {role}"
            test = f"has_schema_privilege(to_regrole('{role}'), {number}::oid, 'USAGE') IS NOT false"
            _ensure(connection, test, grant)  # without the right to pass it on, GRANT only warns
            if not connection.exec_driver_sql(f"SELECT {test}").scalar():
                failures[grant] = f"its roles may not use the schema {schema}, which holds pgvector"
    _refuse(connection, failures)


def _refuse(connection: Connection, failures: dict[str, str]) -> None:
    if failures:
        database = connection.scalar(text("SELECT current_database()"))
        connection.commit()  # the message lists only the steps that are left
        raise SourceError(
            f"memtend cannot set up the database {database}: {next(iter(failures.values()))}."
            " It needs pgvector and two roles. Have a superuser run this in that database:\n"
            + "\n".join(f"  {step};" for step in failures)
        )


def apply_policies(connection: Connection) -> None:
    maintenance = connection.execute(text("SELECT current_user")).scalar_one()
    application = application_role(maintenance)
    statements = [f"GRANT USAGE ON SCHEMA memtend TO {application}"]
    for table in whole_schema().tables.values():
        statements += _table_policies(table, maintenance, application)
    statements += [
        _KEYWORD_SEARCH,
        f"GRANT SELECT ON keyword_matches TO {application}",
        f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA memtend TO {application}",
        "CREATE INDEX IF NOT EXISTS ix_vectors_waiting ON vectors (model) WHERE NOT indexed",
        # Vectors stay in their rows, where a scan reads them without a second look-up.
        "ALTER TABLE vectors ALTER vector SET STORAGE MAIN",
        # The planner's samples would keep copies of the text.
        "ALTER TABLE memories ALTER text SET STATISTICS 0, ALTER context SET STATISTICS 0,"
        " ALTER metadata SET STATISTICS 0",
        "ALTER TABLE wordings ALTER text SET STATISTICS 0, ALTER context SET STATISTICS 0",
    ]
    connection.exec_driver_sql(";".join(statements))


def _table_policies(table: Table, maintenance: str, application: str) -> list[str]:
    rules = {"maintenance": f"TO {maintenance} USING (true)"}
    allowed = _POLICIES.get(table.name, {"ALL": _OWN} if "owner" in table.c else {})
    statements = [f"ALTER TABLE {table.name} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"]
    for command, rows in allowed.items():
        clause = "WITH CHECK" if command == "INSERT" else "USING"
        rules[f"application_{command.lower()}"] = f"FOR {command} TO {application} {clause} ({rows})"
        # ALL would bring TRUNCATE, which no policy stops.
        rights = "SELECT, INSERT, UPDATE, DELETE" if command == "ALL" else command
        statements.append(f"GRANT {rights} ON {table.name} TO {application}")
    for name, rule in rules.items():
        statements.append(f"DROP POLICY IF EXISTS {name} ON {table.name}")
        statements.append(f"CREATE POLICY {name} ON {table.name} {rule}")
    return statements


def _ensure(connection: Connection, test: str, step: str) -> str | None:
    """Take a step unless its test holds already. Give the server's reason if it is refused."""
    with suppress(DBAPIError), connection.begin_nested() as trial:
        holds = connection.exec_driver_sql(f"SELECT {test}").scalar()
        trial.rollback()  # the test may have taken on a role
        if holds:
            return None
    try:
        with connection.begin_nested():
            connection.exec_driver_sql(step)
    except DBAPIError as error:
        return str(error.orig).partition("\n")[0]
    return None
