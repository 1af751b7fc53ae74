"""What a role may read, write, set and see, with a node that wants a token and TLS."""

import os
import pwd
import socket
import sys
import tempfile
from pathlib import Path

from harness import PostgresTest
from served_node import main, make_certificate

OPENSSL = sys.argv.pop(1)
TOKEN, ADMIN_TOKEN = "token-for-forecasts", "token-for-operators"
COUNT = "SELECT count(*) FROM ainode.forecast(%s, 't', 'y', horizon => 2, model => 'naive')"


class Rights(PostgresTest):
    models = ()

    @classmethod
    def node_config(cls):
        cls.keys = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.keys.chmod(0o755)
        make_certificate(OPENSSL, cls.keys)
        return f"""[auth]\ntoken = "{TOKEN}"\nadmin_token = "{ADMIN_TOKEN}"
          [tls]\ncertificate = "{cls.keys}/node.crt"\nkey = "{cls.keys}/node.key"\n"""

    @classmethod
    def server_settings(cls):
        return {
            "shared_preload_libraries": "ainode",
            "ainode.address": f"tls://{cls.node.address}",
            "ainode.token": ADMIN_TOKEN,
            "ainode.ca_file": f"{cls.keys}/node.crt",
        }

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        with cls.server.connect() as db:
            db.execute("""
              CREATE ROLE first LOGIN; CREATE ROLE second LOGIN;
              CREATE ROLE monitor LOGIN IN ROLE pg_read_all_stats;
              CREATE TABLE readings AS SELECT current_date + i AS t, i AS y, i AS secret
                FROM generate_series(1, 9) i;
              GRANT SELECT (t, y) ON readings TO first, second;
              CREATE TABLE hidden AS TABLE readings""")

    def test_a_call_reads_what_its_caller_may(self):
        first = self.connect("first")
        self.assertEqual(self.value(COUNT, ["readings"], first), 2)
        for source in ["hidden", "TABLE hidden", "SELECT t, secret AS y FROM readings"]:
            with self.fails("42501", "permission denied for table"):
                first.execute(COUNT, [source])

    def test_the_source_cannot_write(self):
        self.db.execute("""CREATE FUNCTION wipe() RETURNS int LANGUAGE sql
          AS 'DELETE FROM hidden; SELECT 1'""")
        for source in [
            "WITH gone AS (DELETE FROM hidden RETURNING *) SELECT * FROM gone",
            "WITH one AS (SELECT 1) DELETE FROM hidden RETURNING *",
            "DELETE FROM hidden RETURNING *",
            "SELECT * INTO copied FROM hidden",
            "SELECT * FROM hidden FOR UPDATE",
            "SELECT t, wipe() AS y FROM readings",
        ]:
            with self.subTest(source), self.fails("25006"):
                self.rows(COUNT, [source])
        self.assertEqual(self.value("SELECT count(*) FROM hidden"), 9)

    def test_the_caller_can_write_afterwards(self):
        self.db.execute("""DO $$ BEGIN
          BEGIN PERFORM ainode.forecast('readings', 't', 'y');
            EXCEPTION WHEN invalid_parameter_value THEN END;
          CREATE TABLE kept AS SELECT * FROM ainode.inspect('readings', 't', 'y');
          INSERT INTO kept SELECT * FROM ainode.inspect('readings', 't', 'y');
          END $$""")
        self.assertEqual(self.rows("SELECT points FROM kept"), [(9,), (9,)])

    def test_only_a_superuser_says_where_to_connect_or_sees_the_token(self):
        first = self.connect("first")
        for setting in ["address", "token", "ca_file"]:
            with self.fails("42501"):
                first.execute(f"SET ainode.{setting} = '127.0.0.1:1'")
        with self.fails("42501"):
            first.execute("SHOW ainode.token")
        self.assertNotIn(ADMIN_TOKEN, str(self.rows("TABLE pg_settings", db=first)))
        first.execute("SET ainode.timeout = '2min'; SET ainode.default_model = naive")
        self.assertEqual(self.value("SHOW ainode.token"), ADMIN_TOKEN)

    def test_a_schema_of_an_ordinary_role_is_not_adopted(self):
        self.db.execute("CREATE DATABASE prepared")
        db = self.connect(dbname="prepared")
        db.execute("CREATE SCHEMA ainode AUTHORIZATION first")
        with self.fails("42501", "belongs to an ordinary role"):
            db.execute("CREATE EXTENSION ainode")

    def test_a_token_cannot_be_put_in_the_catalog(self):
        with self.fails("22023", "every role could read", "ainode.token_file"):
            self.db.execute("ALTER ROLE first SET ainode.token = 'for-all-to-read'")

    def test_refusals_name_the_setting(self):
        self.db.execute(f"SET ainode.token = '{TOKEN}'")
        self.assertEqual(self.value(COUNT, ["readings"]), 2)
        with self.fails("42501", hint="ainode.token_file to the admin_token"):
            self.rows("SELECT ainode.jobs()")
        self.db.execute("SET ainode.token = 'wrong'")
        with self.fails("28000", hint="ainode.token_file"):
            self.rows(COUNT, ["readings"])
        self.db.execute("SET ainode.ca_file = ''")
        with self.fails("28000", "certificate is refused", "ainode.ca_file"):
            self.rows(COUNT, ["readings"])

    def test_jobs_shows_no_other_roles_work(self):
        first, second, monitor = (self.connect(role) for role in ["first", "second", "monitor"])
        second.execute("SELECT ainode.inspect('readings', 't', 'y')")
        [(job, operation)] = self.rows("SELECT id, operation FROM ainode.jobs()", db=second)
        self.assertEqual(operation, "inspect")
        query = "SELECT count(*) FROM ainode.jobs() WHERE id = %s"
        self.assertEqual(
            [self.value(query, [job], db) for db in [first, monitor, self.db]], [0, 1, 1]
        )


class WithoutPreloading(PostgresTest):
    """Until a session loads the library, PostgreSQL shows its settings to every role."""

    models = ()
    CALL = "SELECT forecast FROM ainode.forecast_values(ARRAY[1, 2, 3], 1, model => 'naive')"

    @classmethod
    def node_config(cls):
        return f'[auth]\ntoken = "{TOKEN}"\nadmin_token = "{ADMIN_TOKEN}"\n'

    @classmethod
    def server_settings(cls):
        return super().server_settings() | {"ainode.token": TOKEN}

    def test_a_token_that_all_can_read_is_not_used(self):
        with self.fails("28000", "every role can read ainode.token", "ainode.token_file"):
            self.rows(self.CALL)
        self.db.execute("CREATE ROLE third LOGIN")
        self.connect().execute(f"ALTER ROLE third SET ainode.token = '{ADMIN_TOKEN}'")
        with self.fails("28000", "every role can read ainode.token"):
            self.rows(self.CALL, db=self.connect("third"))

    def test_a_token_file_serves_a_role_that_cannot_read_it(self):
        (self.server.folder / "data/ainode.token").write_text(TOKEN + "\n")
        self.db.execute("""CREATE ROLE fourth LOGIN; ALTER ROLE fourth SET ainode.token = '';
          ALTER ROLE fourth SET ainode.token_file = 'ainode.token'""")
        fourth = self.connect("fourth")
        self.assertEqual(self.value(self.CALL, db=fourth), 3)
        with self.fails("42501"):
            fourth.execute("SELECT pg_read_file('ainode.token')")
        with self.fails("42501"):
            fourth.execute("SET ainode.token_file = 'postgresql.conf'")
        self.db.execute("SET ainode.token = ''; SET ainode.token_file = 'absent'")
        with self.fails("58P01", "cannot read ainode.token_file"):
            self.rows(self.CALL)

    def test_nothing_is_sent_to_another_users_program(self):
        if os.geteuid() != 0:
            self.skipTest("only root can become another user")
        os.seteuid(pwd.getpwnam("daemon").pw_uid)
        try:
            squatter = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        finally:
            os.seteuid(0)
        self.db.execute(f"""SET ainode.token = 'a-secret'; SET ainode.timeout = 1;
          SET ainode.address = '127.0.0.1:{squatter.getsockname()[1]}'""")

        def first_bytes():
            return self.enterContext(squatter.accept()[0]).recv(4096)

        with self.fails("28000", "runs as the user 'daemon'", "ainode.node_user to 'daemon'"):
            self.rows(self.CALL)
        self.assertEqual(first_bytes(), b"")
        self.db.execute("SET ainode.node_user = daemon")
        with self.fails("57014"):
            self.rows(self.CALL)
        self.assertIn(b"a-secret", first_bytes())


if __name__ == "__main__":
    main()
