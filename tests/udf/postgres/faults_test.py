"""Cancels, and a node that stalls, dies or is not there. bench/postgres times the cancels."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from harness import PostgresTest
from served_node import main, wait_until

# It would take the node many minutes.
ENDLESS = "SELECT count(*) FROM ainode.forecast('waves', 't', 'y', '{k}', horizon => 10000)"
FINITE = """SELECT * FROM ainode.forecast_rows('SELECT *
  FROM waves WHERE k <= 200', 't', 'y', '{k}',
  horizon => 400) AS t(k int, step int, forecast float8) WHERE step = 1"""
QUICK = "SELECT count(*) FROM ainode.forecast_values('{1, 2, 3}', horizon => 2)"


class Faults(PostgresTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        with cls.server.connect() as db:
            db.execute("""CREATE TABLE waves AS SELECT k, current_date + i AS t, sin(i + k) AS y
              FROM generate_series(1, 2000) k, generate_series(1, 100) i""")

    def open_jobs(self):
        ended = ["completed", "failed", "cancelled"]
        return [job for job in self.node.list("job", "list") if job["state"] not in ended]

    def begin(self, query):
        running = self.enterContext(ThreadPoolExecutor()).submit(self.rows, query)
        self.addCleanup(lambda: running.done() or self.db.cancel())
        wait_until(lambda: any(job["state"] == "running" for job in self.open_jobs()))
        return running

    @contextmanager
    def stalled_node(self):
        self.node.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.node.process.send_signal(signal.SIGCONT)

    def assert_recovers(self):
        wait_until(lambda: not self.open_jobs())
        wait_until(
            lambda: not any(p["waiting"] + p["running"] for p in self.node.list("status")["pools"])
        )
        self.assertEqual(self.value(QUICK), 2)

    def signal_backend(self, function):
        self.connect().execute(f"SELECT {function}(%s)", [self.db.info.backend_pid])

    def test_a_cancel_stops_a_query_on_a_stalled_node(self):
        running = self.begin(ENDLESS)
        with self.stalled_node(), self.fails("57014", "user request"):
            self.signal_backend("pg_cancel_backend")
            running.result(timeout=30)
        self.assert_recovers()

    def test_timeouts_stop_every_call_to_a_stalled_node(self):
        with self.stalled_node():
            with self.fails("57014", "timeout of 0.2 seconds", "ainode.timeout"):
                self.db.execute(f"SET ainode.timeout = '200ms'; {ENDLESS}")
            self.db.execute("SET statement_timeout = 200")
            for query in [ENDLESS, QUICK, "SELECT ainode.models()"]:
                with self.fails("57014", "statement timeout"):
                    self.rows(query)
        self.db.execute("RESET statement_timeout")
        self.assert_recovers()

    def test_a_terminated_backend_closes_its_job(self):
        running = self.begin(ENDLESS)
        [job] = self.open_jobs()
        with self.fails("57P01"):
            self.signal_backend("pg_terminate_backend")
            running.result(timeout=30)
        self.db = self.connect()
        self.assert_recovers()
        ending = self.value("SELECT message FROM ainode.jobs() WHERE id = %s", [job["id"]])
        self.assertNotIn("lease", ending)

    def test_a_job_cancelled_on_the_node_fails_its_query(self):
        running = self.begin(ENDLESS)
        self.node.run("job", "cancel", self.open_jobs()[0]["id"])
        with self.fails("57014", "cancelled"):
            running.result(timeout=30)
        self.assert_recovers()

    def assert_same_answer(self, one, other):
        self.assertEqual(len(one), 200)
        for (*key, forecast), (*other_key, other_forecast) in zip(one, other, strict=True):
            self.assertEqual(key, other_key)
            self.assertAlmostEqual(forecast, other_forecast, delta=1e-4)

    def test_a_restart_is_ridden_out_or_else_a_clean_error(self):
        expected = self.rows(FINITE)
        running = self.begin(FINITE)
        self.node.kill()
        try:
            with self.fails(
                "08001", f"no answer from the node at {self.node.address}", "ainode serve"
            ):
                running.result(timeout=30)
            with self.fails("08001", hint="ainode.address"):
                self.rows(QUICK)
        finally:
            self.node.start()
        self.assert_same_answer(self.rows(FINITE), expected)

        running = self.begin(FINITE)
        self.node.kill()
        self.node.start()
        self.assert_same_answer(running.result(timeout=120), expected)


if __name__ == "__main__":
    main()
