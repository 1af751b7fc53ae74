/**
 * The part of Apache IoTDB's protocol that the node speaks, as of IoTDB 2.0.8 and 2.0.10.
 *
 * Only the methods' names and the fields' ids and types reach the wire, and they are IoTDB's.
 * Fields that the node neither reads nor writes are left out. Compile it with --allow-neg-keys,
 * since every argument is field -1.
 */
namespace cpp ainode.iotdb.wire
namespace py iotdb_api

struct EndPoint {
  1: string ip
  2: i32 port
}

struct Status {
  1: required i32 code
  2: optional string message
  /** With the code 400: the leader, if it is known. */
  4: optional EndPoint redirect
}

struct HeartbeatRequest {
  1: i64 timestamp
  2: bool wants_load
}

struct LoadSample {
  1: double cpu_percent
  2: double memory_percent
  3: double disk_percent
  4: double free_disk_gib
}

struct HeartbeatReply {
  /** The request's, which the ConfigNode takes as the sample's time. */
  1: i64 timestamp
  2: string status
  4: optional LoadSample load
}

struct ForecastRequest {
  1: string model_id
  /** A TsBlock. */
  2: binary input
  3: i32 output_length
  /** TimechoDB's HISTORY_COVS and FUTURE_COVS: each the text of a query, which the node cannot run. */
  4: optional string history_covariates
  5: optional string future_covariates
  /** From 2.0.10 on this id has a bool, which is skipped for its type. */
  6: optional map<string, string> options_until_2_0_8
  7: optional map<string, string> options
}

struct InferenceRequest {
  1: string model_id
  2: binary input
  3: optional map<string, string> attributes
}

struct ForecastReply {
  1: Status status
  /** TsBlocks. */
  2: list<binary> results
}

struct ModelRequest {
  1: optional string model_id
}

struct RegisterModelRequest {
  1: string model_id
  2: string uri
}

struct RegisterModelReply {
  1: Status status
}

/** Each map has every id. */
struct ModelsReply {
  1: Status status
  2: list<string> model_ids
  3: map<string, string> types
  4: map<string, string> categories
  5: map<string, string> states
}

struct DevicesReply {
  1: Status status
  2: map<string, string> types
}

struct LoadRequest {
  1: string model_id
  2: list<string> device_ids
}

struct LoadedModelsRequest {
  /** Empty for all. */
  1: list<string> device_ids
}

struct LoadedModelsReply {
  1: Status status
  /** By device, then model. */
  2: map<string, map<string, i32>> instances
}

struct TuningRequest {}

/** IoTDB's IAINodeRPCService. An exception would make a DataNode retry, so errors are statuses. */
service AINode {
  HeartbeatReply getAIHeartbeat(-1: HeartbeatRequest request)
  Status stopAINode()
  ForecastReply forecast(-1: ForecastRequest request)
  ForecastReply inference(-1: InferenceRequest request)
  ModelsReply showModels(-1: ModelRequest request)
  RegisterModelReply registerModel(-1: RegisterModelRequest request)
  Status deleteModel(-1: ModelRequest request)
  DevicesReply showAIDevices()
  Status loadModel(-1: LoadRequest request)
  Status unloadModel(-1: LoadRequest request)
  LoadedModelsReply showLoadedModels(-1: LoadedModelsRequest request)
  Status createTuningTask(-1: TuningRequest request)
}

struct Location {
  1: i32 id
  2: EndPoint end_point
}

struct Resources {
  1: i32 cores
  2: i64 memory_bytes
}

struct NodeDescription {
  1: Location location
  2: Resources resources
}

struct Version {
  1: string version
  2: string build
}

struct JoinRequest {
  1: string cluster_name
  2: NodeDescription node
  3: Version version
}

struct JoinReply {
  1: required Status status
  2: list<Location> config_nodes
  /** Of a registration. */
  3: optional i32 ainode_id
}

struct LocationReply {
  1: required Status status
  2: optional Location location
}

/** Of IoTDB's IConfigNodeRPCService. */
service ConfigNode {
  JoinReply registerAINode(-1: JoinRequest request)
  JoinReply restartAINode(-1: JoinRequest request)
  LocationReply getAINodeLocation()
}
