"""Two users' days, from raw rows to a table. AINODE_TEST_METERS sets the size of the first."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from harness import PostgresTest
from served_node import main, wait_until

METERS = int(os.environ.get("AINODE_TEST_METERS", "50"))

# Two weeks up to the day on which Berlin's clocks go back. Readings are up to 20 seconds off, one
# in fifty is sent twice, and every seventh meter is out for half a day.
READINGS = f"""
SET TimeZone = 'Europe/Berlin';
CREATE TABLE readings AS SELECT meter,
  TIMESTAMPTZ '2025-10-12' + i * INTERVAL '15 minutes'
    + (i * i * 7 + meter) % 41 * INTERVAL '1 second'
    - INTERVAL '20 seconds' AS at,
  (5 + meter % 9 + 3 * sin(2 * pi() * i / 96))::real AS kw
FROM generate_series(1, {METERS}) meter, generate_series(0, 14 * 96 - 1) i,
  generate_series(1, 1 + ((i + meter) % 50 = 0)::int)
WHERE meter % 7 > 0 OR i NOT BETWEEN 500 AND 547;
CREATE TABLE expected (meter int, ts timestamptz, forecast float8, PRIMARY KEY (meter, ts));
SET statement_timeout = '30min'
"""
NIGHTLY = """
INSERT INTO expected SELECT *
  FROM ainode.forecast_rows('readings', time_col => 'at', value_col => 'kw',
  id_cols => ARRAY['meter'], until => '2025-10-26 23:45', model => 'chronos-2')
AS t(meter int, ts timestamptz, forecast float8)
"""

# 36 month ends up to November 2023. Account 400 is dormant.
LEDGER = """
CREATE ROLE emea LOGIN;
CREATE TABLE ledger AS SELECT account,
  CASE account % 4 WHEN 0 THEN 'emea' ELSE 'apac' END AS region,
  (DATE '2021-01-01' + i * INTERVAL '1 month')::date - 1 AS closed,
  (CASE account WHEN 400 THEN 0
    ELSE 1e9 + 1000 * account + 20 * i + 300 * (i % 12 = 0)::int END)::numeric(14, 2) AS balance
FROM generate_series(1, 400) account, generate_series(0, 35) i;
ALTER TABLE ledger ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_region ON ledger USING (region = current_user);
GRANT SELECT ON ledger TO emea
"""
OUTLOOK = """
SELECT (id->>'account')::int, ts::date, forecast
  FROM ainode.forecast('ledger', time_col => 'closed',
  value_col => 'balance',
    id_cols => ARRAY['account'], horizon => 3, model => 'chronos-2', as_of => %s)
ORDER BY 1, 2
"""


class WorkingDays(PostgresTest):
    models = ("chronos-2",)

    def test_a_fleet_of_meters_across_a_clock_change(self):
        self.db.execute(READINGS)
        self.db.execute(NIGHTLY)
        days = """SELECT slots, first, last, count(*) FROM (SELECT count(forecast) AS slots,
          min(ts)::text AS first, max(ts)::text AS last
            FROM expected GROUP BY meter) s GROUP BY 1, 2, 3"""
        self.assertEqual(
            self.rows(days), [(100, "2025-10-26 00:00:00+02", "2025-10-26 23:45:00+01", METERS)]
        )
        # The daily pattern stays on the wall clock.
        error = """SELECT avg(abs(forecast - 5 - meter % 9
          - 3 * sin(2 * pi() * extract(epoch FROM ts::time) / 86400))) FROM expected"""
        self.assertLess(self.value(error), 0.1)

        self.db.execute("CREATE TABLE first_run AS TABLE expected; TRUNCATE expected")
        with ThreadPoolExecutor() as thread:
            running = thread.submit(self.db.execute, NIGHTLY)
            wait_until(
                lambda: any(job["state"] == "running" for job in self.node.list("job", "list"))
            )
            self.node.kill()
            with self.fails("08001"):
                running.result()
        self.node.start()
        self.assertEqual(self.value("SELECT count(*) FROM expected"), 0)
        self.db.execute(NIGHTLY)
        same = """SELECT count(*) FROM expected a JOIN first_run b USING (meter, ts)
          WHERE abs(a.forecast - b.forecast) < 1e-4"""
        self.assertEqual(self.value(same), 100 * METERS)

    def test_month_ends_under_row_security(self):
        self.db.execute(LEDGER)
        emea = self.connect("emea")
        emea.execute("SET TimeZone = 'Pacific/Auckland'")
        rows = self.rows(OUTLOOK, [None], emea)
        ends = [date(2023, 12, 31), date(2024, 1, 31), date(2024, 2, 29)]
        self.assertEqual(
            [row[:2] for row in rows], [(a, end) for a in range(4, 401, 4) for end in ends]
        )
        self.assertEqual([row[2] for row in rows[-3:]], [0, 0, 0])
        for account, _, forecast in rows[:-3]:
            self.assertAlmostEqual(forecast, 1e9 + 1000 * account + 800, delta=400)

        again = self.rows(OUTLOOK, [date(2023, 8, 31)], emea)
        self.db.execute("DELETE FROM ledger WHERE closed > '2023-08-31'")
        for row, then in zip(again, self.rows(OUTLOOK, [None], emea), strict=True):
            self.assertEqual(row[:2], then[:2])
            self.assertAlmostEqual(row[2], then[2], delta=0.01)


if __name__ == "__main__":
    main()
