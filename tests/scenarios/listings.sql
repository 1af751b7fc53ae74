-- What the command line lists, in SQL.

SELECT (SELECT count(*) FROM ainode.jobs()), (SELECT count(*) FROM ainode.pools())
----
0 | 0

CREATE VIEW history AS SELECT * FROM ainode.jobs();
CREATE TABLE result AS SELECT * FROM ainode.forecast('examples/sales.csv', time_col => 'day', value_col => 'units',
  id_cols => ARRAY['store'], horizon => 3)

-- A view asks the node anew.
SELECT operation, split_part(model, '@', 1), state, queue_position, series, answered, message,
  queue_seconds > 0, run_seconds > 0, peak_bytes > 0, opened_at BETWEEN now() - to_minutes(5) AND now() + to_minutes(5)
FROM history
----
forecast | chronos-bolt-tiny | completed | NULL | 3 | 3 | NULL | true | true | true | true

SELECT model, device, state, array_length(pids, 1), on_demand, waiting, running, restarts, message,
  weight_bytes < peak_bytes AND peak_bytes <= budget_bytes
FROM ainode.pools()
----
chronos-bolt-tiny | cpu | ready | 1 | true | 0 | 0 | 0 | NULL | true
