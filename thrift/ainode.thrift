/**
 * The native API of an ainode node.
 *
 * Transport: framed, with the binary protocol, over TCP or a Unix socket. A frame holds at most
 * MAX_FRAME_BYTES. `Forecaster` answers unprefixed calls; `Admin` is reached through Thrift's
 * multiplexed protocol under the name "Admin".
 *
 * A node with [auth] answers nothing until the connection has made a handshake with a token, and
 * Admin calls only after one with its admin token. Without [auth], Admin is for processes of the
 * node's own user and of root; others may call only `status`, and `list_jobs` for their own jobs.
 * With [tls], the transport runs over TLS.
 *
 * A frame that is too large, cut off or malformed is answered with a NodeError, or with Thrift's own
 * exception if it names no method.
 *
 * Compatibility: every field is optional and every status is a string, so that both can be added
 * to. A field's number, type and meaning never change. Treat a status you do not know as a failure.
 *
 * Arrays are `binary`, packed little-endian with no header.
 */

namespace cpp ainode.api
namespace java ainode.api
namespace py ainode_api

const i32 API_VERSION = 1
const i32 MAX_FRAME_BYTES = 67108864

/** Signed 32-bit integers. */
typedef binary Int32Array
/** Signed 64-bit integers. */
typedef binary Int64Array
/** IEEE 754 doubles. NaN is a missing value. */
typedef binary DoubleArray

exception NodeError {
  /**
   * invalid_argument, unknown_model, unknown_job, bad_series, unavailable, resource_exhausted,
   * deadline_exceeded, cancelled, unauthenticated, permission_denied or internal. After
   * resource_exhausted the same call may succeed later.
   */
  1: optional string code
  /** The cause and its remedy, for people. */
  2: optional string message
  // Python cannot raise an immutable one through a context manager.
} (python.immutable = "false")

struct HandshakeRequest {
  /** The API_VERSION that the client was built with. */
  1: optional i32 api_version
  2: optional string token
}

struct HandshakeReply {
  1: optional i32 api_version
  2: optional string node_version
  /**
   * The fields of JobOptions that this node acts on. Thrift drops fields it does not know, so a
   * client checks here before it relies on one.
   */
  3: optional list<string> capabilities
  /** The largest frame that this node takes; at most MAX_FRAME_BYTES. */
  4: optional i64 max_frame_bytes
}

/** The arguments of one call. Those shared with SQL have the same name, default and meaning. */
struct JobOptions {
  1: optional string model
  2: optional i64 horizon
  /**
   * What Series.times hold: "timestamp" (the default), "timestamptz" or "date", all in microseconds
   * since 1970-01-01 00:00 (UTC for timestamptz; midnights for date), or "integer".
   */
  3: optional string time_type
  4: optional double level
  5: optional list<double> quantiles
  6: optional string freq
  7: optional i64 context
  8: optional list<string> future_covariate_cols
  9: optional list<string> past_covariate_cols
  10: optional double min_value
  11: optional double max_value
  12: optional string on_error
  /** Seconds from open_job. */
  13: optional double timeout
  /** The model's options, as a JSON object. */
  14: optional string options
  /**
   * How long the job outlives its client's last call: 60,000 by default, from 100 to 3,600,000.
   * After a quarter of it the job is paused, and after all of it dropped.
   */
  15: optional i64 lease_ms
  /** The SQL function: forecast (default), backtest, evaluate, explain, detect_anomalies or inspect. */
  16: optional string operation
  /** UTC by default. */
  17: optional string timezone
  18: optional string align
  19: optional string duplicates
  20: optional string fill
  /** These three are ISO 8601, or an integer in decimal digits. */
  21: optional string as_of
  /** SQL's `until`, a reserved word in some languages. */
  22: optional string until_time
  23: optional string since
  24: optional i64 last_n
  25: optional i64 windows
  26: optional i64 stride
  /** For forecast through exchange: see ExchangeReply.partial_results. */
  27: optional bool partial_results
  /** Whom a database runs the job for, in at most 256 bytes. The node only hands it back. */
  28: optional string owner
  29: optional bool raw
  /**
   * For duplicates "sum" or "count", or for grouping_sets: the latest 64 distinct times that have a
   * value, over all of the job's series. They show where the input ends, and whether its rows are
   * events or totals. For sums, the node finds them itself if the first series come with
   * end_of_input, as in `forecast`. Otherwise, without them, each series goes by its own rows.
   */
  30: optional Int64Array latest_times
  /**
   * The rules of `timezone` as the client has them, so that a day starts where its own clock shows
   * midnight. Without them the node looks the name up. zone_changes are the moments from 1800 until
   * 2100 at which the clocks change, ascending, in seconds since 1970-01-01 00:00 UTC. zone_offsets
   * are seconds east of UTC: the offset before the first change, and then the one after each.
   */
  31: optional Int64Array zone_changes
  32: optional Int64Array zone_offsets
  /** The names of each series' `targets`. */
  33: optional list<string> value_cols
  /** The names of the keys by which the client has made its groups; see Series.members. */
  34: optional list<string> group_cols
  35: optional string holidays
  36: optional bool counter
  37: optional double sensitivity
  38: optional string direction
  39: optional double min_deviation
  40: optional bool calibrate
  41: optional i64 gap
  /** SQL's `stride` where that is a duration, such as "1 day". Give it in place of `stride`. */
  42: optional string stride_duration
  43: optional bool cumulative
  /**
   * A hierarchy can be too large for a node, and spread over several, so its client sums and
   * reconciles it. With these two, the node ends all series at the last of `latest_times`, and gives
   * each result its `basis`. evaluate then gives windows with the deciles, in place of scores.
   */
  44: optional list<string> grouping_sets
  45: optional string reconcile
}

/** One covariate of one series, with an entry for each row: either `numbers` or `codes`. */
struct Covariate {
  1: optional DoubleArray numbers
  /** Indexes into `categories`; -1 is NULL. */
  2: optional Int32Array codes
  3: optional list<string> categories
}

/** One key's rows, in any order, or a group of such series. Either counts as one in a job. */
struct Series {
  /** Names the series in errors. */
  1: optional string key
  /** See JobOptions.time_type. The lowest 64-bit integer is NULL. */
  2: optional Int64Array times
  3: optional DoubleArray values
  /** Those of future_covariate_cols, then those of past_covariate_cols. */
  4: optional list<Covariate> covariates
  /** With JobOptions.value_cols, in place of `values`: an array for each of those. */
  5: optional list<DoubleArray> targets
  /**
   * In place of the rows: series that inform each other. About 100 are best. The node takes them in
   * the order of their keys, so a result does not depend on their order here.
   */
  6: optional list<Series> members
}

/** The columns of SQL's evaluate. NaN is NULL. */
struct Scores {
  1: optional i64 windows
  2: optional i64 points
  3: optional double sum_abs_actual
  4: optional double mae
  5: optional double rmse
  6: optional double mase
  7: optional double wape
  8: optional double wql
  9: optional double bias
  10: optional double coverage
  11: optional double baseline_mase
  12: optional double sum_abs_error
  13: optional double sum_quantile_loss
  14: optional double mape
  15: optional double mean_bias
  16: optional double rmsse
}

/** The columns of SQL's inspect. */
struct Summary {
  1: optional i64 first_time
  2: optional i64 last_time
  3: optional i64 points
  4: optional i64 gaps
  5: optional i64 duplicates
}

/** What a client needs to sum, reconcile and score a hierarchy; see JobOptions.grouping_sets. */
struct Basis {
  /** Of a series: its latest steps as read, with NaN in a gap but not first. The rest is of a forecast. */
  1: optional Int64Array history_times
  2: optional DoubleArray history
  /** The standard deviation at each step after the cut-off, as it is without `cumulative`. */
  3: optional DoubleArray deviations
  /** For reconcile "mint_shrink": each of the history's last values less its forecast, or NaN. */
  4: optional DoubleArray errors
  /** The bounds of one step. They may be infinite. */
  5: optional double lowest
  6: optional double highest
  /** Its quantiles are whole numbers. */
  7: optional bool has_counts
  /** The series has long had no value, and is forecast as 0. */
  8: optional bool has_ended
  /** What seasonal-naive forecasts at each step after the cut-off. */
  9: optional DoubleArray naive
  /** What mase and rmsse divide by. */
  10: optional double mase_scale
  11: optional double rmsse_scale
}

/**
 * What the operation made of one series. For forecast: all its steps, or none and the reason. For
 * backtest, detect_anomalies and explain: `windows`, or none and the reason. For evaluate `scores`,
 * and for inspect `summary`.
 */
struct SeriesResult {
  /** The series' place among those sent to the job, from 0. */
  1: optional i64 index
  /**
   * ok, fallback, no_data, too_short, irregular, duplicate_time, bad_value, bad_covariates, too_large,
   * failed, or after ExchangeRequest.stop, stopped.
   */
  2: optional string status
  3: optional string message
  4: optional string freq
  5: optional Int64Array times
  /** The median. */
  6: optional DoubleArray forecast
  7: optional DoubleArray mean
  8: optional DoubleArray lower
  9: optional DoubleArray upper
  /** For each step, the levels of JobOptions.quantiles in their order. */
  10: optional DoubleArray quantiles
  /**
   * The models that made it, if they are not the job's: under `auto`, after a fallback, or where only
   * some of the job's models were averaged.
   */
  11: optional string model
  /**
   * Oldest first. Each is a forecast with a status of its own. For detect_anomalies each is a run of
   * points that share their status, message, event_start and kind; with `level`, it is one point.
   * For explain there is one for each covariate.
   */
  12: optional list<SeriesResult> windows
  /** These three are a window's. */
  13: optional i64 cutoff
  14: optional DoubleArray actual
  /** Beyond -1 or 1, the point is an anomaly. */
  15: optional DoubleArray score
  16: optional Scores scores
  17: optional Summary summary
  /**
   * For a group, or with value_cols: a result for each series and target, in the order sent. The
   * `index` of each is its series' place in the group. A status other than ok, with no members,
   * holds for them all.
   */
  18: optional list<SeriesResult> members
  /** Which of value_cols a member is about. */
  19: optional string target
  /** These two are set in a window of anomalies, unless the job has a `level`. */
  20: optional i64 event_start
  21: optional string kind
  /** Of a backtest's window: how many steps after the cut-off come before the first of `times`. */
  22: optional i64 gap
  /** These three are of a window of explain. */
  23: optional string covariate
  24: optional DoubleArray effect
  25: optional DoubleArray baseline
  26: optional Basis basis
  /** A client sets it, for SQL's column of that name. */
  27: optional string grouped_by
}

/** Work that a job waits for before it can run. */
struct Progress {
  1: optional string activity
  2: optional i64 done_bytes
  3: optional i64 total_bytes
}

struct JobStatus {
  1: optional string job_id
  /** received, queued or running; then completed, failed or cancelled. */
  2: optional string state
  /** id@revision, or several with commas between. */
  3: optional string model
  /** Set when the state is failed or cancelled. */
  4: optional NodeError error
  5: optional Progress progress
  6: optional string operation
  /** While queued: its place, from 1, among the model's jobs that have not yet run. */
  7: optional i64 queue_position
  /** How many series it has accepted, and how many of those have their result. */
  8: optional i64 series
  9: optional i64 answered
  /** From its opening to its first step, and from there to its end. Both count up to now. */
  10: optional double queue_seconds
  11: optional double run_seconds
  /** The most that its requests took of a worker's memory in one step, beyond the model. */
  12: optional i64 peak_bytes
  /** Microseconds since 1970-01-01 00:00 UTC. */
  13: optional i64 opened_at
  /** As in its JobOptions. */
  14: optional string owner
}

struct ExchangeRequest {
  1: optional string job_id
  /** The index of the first of `series`; at most the last reply's `accepted`. */
  2: optional i64 sequence
  3: optional list<Series> series
  /** No series follow these. */
  4: optional bool end_of_input
  /** How many results the client has received. The node forgets those, and sends the rest again. */
  5: optional i64 acknowledged
  /** How long to wait for a first result when there is none; at most 10,000 is honoured. */
  6: optional i64 max_wait_ms
  /**
   * Ends the work early, and takes no more series. Finished results are still delivered, the other
   * accepted series get the status "stopped", and the job completes.
   */
  7: optional bool stop
  /**
   * About how large the series after these is, if the client has it. The node then keeps the job's
   * place in line for that much memory, and gives no credit until it is free. Without it, a large
   * series may have to be sent twice.
   */
  8: optional i64 next_series_bytes
}

struct ExchangeReply {
  1: optional JobStatus status
  /** How many series the job has taken so far. Send later ones again. */
  2: optional i64 accepted
  /** The results after those acknowledged, in the order in which they finished. */
  3: optional list<SeriesResult> results
  /** About how many more series the node has room for. */
  4: optional i64 credit
  /**
   * If JobOptions asks: the first steps of unfinished series whose horizon takes several passes.
   * Only for a job with one model and no `calibrate`, `cumulative` or `grouping_sets`, and a series
   * with one target that is in no group.
   * These steps are final. Each replaces the series' last; none is acknowledged or sent again.
   */
  5: optional list<SeriesResult> partial_results
}

struct ForecastRequest {
  1: optional JobOptions options
  2: optional list<Series> series
}

struct ForecastReply {
  /** id@revision */
  1: optional string model
  /** In the order of the request's series. */
  2: optional list<SeriesResult> results
}

struct ModelInfo {
  1: optional string id
  /**
   * absent (it is downloaded on first use), ready, loaded (a pool is ready), adding or damaged. In
   * the last two, the fields that describe the model may be unset.
   */
  2: optional string state
  3: optional bool built_in
  4: optional string family
  5: optional string revision
  /** hf://owner/name, or the folder that it was copied from. */
  6: optional string source
  /** Unset if the model card states none, or has not been read yet. */
  7: optional string licence
  /** Of its files. */
  8: optional i64 size_bytes
  /** What its forecasts are read from: quantiles, point, samples, normal or counts. */
  9: optional string output
  10: optional i64 max_context
  11: optional bool covariates
  /** A caution, or why it is damaged. */
  12: optional string note
  /** These four are known once its files are on the node's machine. */
  13: optional i64 min_context
  14: optional i64 steps_per_pass
  15: optional list<double> quantiles
  /** The keys of JobOptions.options that it takes. */
  16: optional list<string> options
  /** Of a download or a copy under way. */
  17: optional Progress progress
  /** False if its forecasts were never compared with its maker's package on published weights. */
  18: optional bool checked
}

service Forecaster {
  HandshakeReply handshake(1: HandshakeRequest request) throws (1: NodeError error)

  /** A whole job in one call, for input and output that each fit a frame. Hanging up cancels it. */
  ForecastReply forecast(1: ForecastRequest request) throws (1: NodeError error)

  /** Checks the options and starts a job, which belongs to no connection. */
  JobStatus open_job(1: JobOptions options) throws (1: NodeError error)

  /**
   * Sends series, receives results and renews the lease. Repeating a call is harmless. It waits
   * for room no longer than max_wait_ms. The state is "completed" once the reply holds the job's
   * last result.
   */
  ExchangeReply exchange(1: ExchangeRequest request) throws (1: NodeError error)

  /** Also of the last hundred closed jobs. It does not renew the lease. */
  JobStatus job_status(1: string job_id) throws (1: NodeError error)

  /**
   * Drops the job and its unfinished work. Harmless for an unknown job. Until then, or until its
   * lease runs out, even a completed job counts towards the node's max_jobs.
   */
  void close_job(1: string job_id) throws (1: NodeError error)

  list<ModelInfo> list_models() throws (1: NodeError error)
}

struct DeviceStatus {
  1: optional string name
  2: optional list<i32> cores
  3: optional i64 budget_bytes
  /** The sum of its pools' budgets. */
  4: optional i64 reserved_bytes
}

struct PoolStatus {
  1: optional i32 id
  /** Of the pool that the classical models share, all of them with commas between. */
  2: optional string model
  /** Of a split pool, all of them with commas between. Its bytes are then those of one rank. */
  3: optional string device
  /** starting, warming, ready, stalled (its worker is silent), leaving or failed. */
  4: optional string state
  5: optional list<i32> pids
  6: optional i64 budget_bytes
  /** What the scheduler has set aside now: overhead, margin, weights, requests and the step. */
  7: optional i64 reserved_bytes
  /** The most that a worker of this pool was measured to hold. */
  8: optional i64 peak_bytes
  9: optional i64 bytes_per_token
  /** Requests in the model's waiting queue, which its pools share. */
  10: optional i64 waiting
  11: optional i64 running
  12: optional i64 restarts
  13: optional i64 weight_bytes
  14: optional i64 max_step_tokens
  15: optional double tokens_per_second
  /** Why the pool failed, or why it does not run on its GPU or in the usual way there. */
  16: optional string message
  /** It was neither configured nor loaded, and gives way when another model needs its memory. */
  17: optional bool on_demand
  /** float32, bfloat16 or int8. */
  18: optional string precision
}

struct NodeStatus {
  1: optional string node_version
  2: optional i32 pid
  /** serving or draining. */
  3: optional string state
  /** How many jobs are open. */
  4: optional i64 jobs
  5: optional list<DeviceStatus> devices
  6: optional list<PoolStatus> pools
  /** If the node serves IoTDB: where, and whether it has joined the cluster. For people. */
  7: optional string iotdb
  /** If the node has [cluster]: which, and its state there or why it is not listed. For people. */
  8: optional string cluster
  /** If the machine has a GPU that the node would use but cannot: why, or what to install. For people. */
  9: optional string gpu
  /** The instruction set of the node's CPU pools, as AINODE_MAX_CPU_ISA spells it: avx2, avx512... */
  10: optional string cpu_isa
}

service Admin {
  NodeStatus status() throws (1: NodeError error)

  /** The open jobs and the last hundred closed ones, oldest first. */
  list<JobStatus> list_jobs() throws (1: NodeError error)

  /** Its client gets the error "cancelled". A job that has ended stays as it is. */
  JobStatus cancel_job(1: string job_id) throws (1: NodeError error)

  /**
   * These six return when they are done, which may take minutes; hanging up ends the wait, and an
   * add or remove. `source` is hf://owner/name[@revision], or a folder of the node's machine within
   * add_from under its [models]. A LoRA adapter is merged into the base model that it names.
   */
  void add_model(1: string id, 2: string source) throws (1: NodeError error)

  /** As add_model, for an adapter whose base model is `base`: a model's id, or such a source. */
  void add_adapter(1: string id, 2: string source, 3: string base) throws (1: NodeError error)

  /** Downloads the model's files if need be, and checks them. */
  void pull_model(1: string id) throws (1: NodeError error)

  /** Refuses new jobs for an added model, waits for its open ones, unloads it and deletes it. */
  void remove_model(1: string id) throws (1: NodeError error)

  /** Gives the model pools that stay, and waits until they are ready. An empty `device` is any. */
  void load_model(1: string id, 2: string device) throws (1: NodeError error)

  /** Waits for the jobs that the model has now, and ends its pools. A later job gets one on demand. */
  void unload_model(1: string id) throws (1: NodeError error)

  /** Starts to drain. The node closes this connection when it has stopped. */
  void stop() throws (1: NodeError error)
}
