"""A PostgreSQL server with its default settings, so that commits are flushed to disk."""

import os
import shutil
import socket
import subprocess
from contextlib import closing

import psycopg

from bench.peers import TOOLS

_BINARIES = TOOLS / "postgres" / "bin"
_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root


class Postgres:
    def __init__(self, folder):
        self._folder = folder
        with closing(socket.create_server(("127.0.0.1", 0))) as probe:
            self._port = probe.getsockname()[1]
        if not folder.exists():
            folder.mkdir()
            if _USER:
                shutil.chown(folder, _USER)
            self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self._port} -h 127.0.0.1 -k ''")

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self._port}/{name}"

    def has(self, name):
        return bool(self.execute(f"SELECT FROM pg_database WHERE datname = '{name}'"))

    def create(self, name, template="template1"):
        self.execute(f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)')
        self.execute(f'CREATE DATABASE "{name}" TEMPLATE "{template}" STRATEGY FILE_COPY')
        return self.url(name)

    def execute(self, statement, database="postgres"):
        """Gives the number of rows."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            return connection.execute(statement).rowcount

    def close(self):
        self._run("pg_ctl", "stop", "-m", "fast")

    def _run(self, program, *arguments):
        command = [_BINARIES.resolve() / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=_USER, check=True, stdout=subprocess.DEVNULL)
