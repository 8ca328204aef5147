#include "service/config/config.h"

#include <toml++/toml.h>

#include <map>
#include <sstream>

#include "base/os/machine_limits.h"
#include "service/config/config_typos.h"
#include "service/config/config_values.h"
#include "service/report/lotus_status.h"

namespace grotto {
namespace {

using Node = toml::node;

template <class T>
T value_of(const Node& node, std::string_view type_name) {
  const auto value = node.value_exact<T>();
  if (!value) throw bad_input("it must be {}", type_name);
  return *value;
}

std::string text(const Node& node) { return value_of<std::string>(node, "a string"); }
bool flag(const Node& node) { return value_of<bool>(node, "true or false"); }

size_t number(const Node& node, int64_t least = 0, int64_t most = 1'000'000'000) {
  const auto value = value_of<int64_t>(node, "a whole number");
  if (value < least || value > most)
    throw bad_input("{} is not between {} and {}", value, least, most);
  return value;
}

// Reads a size or a time, which the file may give as text or as a bare number.
std::string quantity(const Node& node) {
  return node.is_integer() ? std::to_string(value_of<int64_t>(node, "")) : text(node);
}

bool is_auto(const Node& node) { return to_lower(quantity(node)) == "auto"; }

const toml::array& list(const Node& node) {
  if (!node.is_array()) throw bad_input("it must be a list");
  return *node.as_array();
}

// In cuzk's settings, 0 asks for the default.
void set_unless_zero(size_t& setting, size_t value) {
  if (value != 0) setting = value;
}

std::string path_of(const Node& node) {
  if (text(node).empty()) throw bad_input("it must name a file");
  return text(node);
}

AllowList allow_list(const Node& node) {
  AllowList allowed;
  for (const Node& network : list(node)) allowed.add(text(network));
  if (allowed.empty()) throw bad_input("it must name at least one address, or be left out");
  return allowed;
}

// cuzk never read this key, so its files may hold any word here.
void set_log_format(Config& config, const Node& node) {
  const std::string format = to_lower(text(node));
  if (format == "json") {
    config.log_format = LogFormat::json;
  } else if (format != "text") {
    config.warnings.push_back(fmt::format(
        "logging.format: {} is not text or json, so the log is text", quote(text(node))));
  }
}

// The table that is being read.
LotusConfig& lotus_of(Config& config) {
  return config.lotus.empty() ? config.lotus.emplace_back() : config.lotus.back();
}

std::string miner_name(const Node& node) {
  constexpr size_t kLongest = 48;
  if (text(node).empty() || text(node).size() > kLongest)
    throw bad_input("it must have 1 to {} bytes", kLongest);
  return text(node);
}

std::set<Lane> lotus_roles(const Node& node) {
  std::set<Lane> roles;
  for (const Node& name : list(node)) {
    const auto* role = std::ranges::find(kLanes, to_lower(text(name)), role_name);
    if (role == kLanes.end())
      throw bad_input("{} is not sealing, window_post or winning_post", quote(text(name)));
    roles.insert(*role);
  }
  if (roles.empty()) throw bad_input("it must name at least one role, or be left out");
  return roles;
}

using Setter = void (*)(Config&, const Node&);

const std::map<std::string_view, Setter> kHonoured{
    {"daemon.listen", [](Config& c, const Node& n) { parse_socket_path(c.listen = text(n)); }},
    {"daemon.status_listen", [](Config& c, const Node& n) { c.set_status_listen(text(n)); }},
    {"daemon.allow", [](Config& c, const Node& n) { c.allow = allow_list(n); }},
    {"daemon.status_allow", [](Config& c, const Node& n) { c.status_allow = allow_list(n); }},
    {"daemon.shutdown_grace",
     [](Config& c, const Node& n) { c.shutdown_grace = parse_duration(quantity(n)); }},
    {"daemon.result_ttl",
     [](Config& c, const Node& n) { c.result_ttl = parse_duration(quantity(n)); }},
    {"daemon.state_dir", [](Config& c, const Node& n) { c.state_dir = path_of(n); }},
    {"lotus.name", [](Config& c, const Node& n) { lotus_of(c).name = miner_name(n); }},
    {"lotus.listen",
     [](Config& c, const Node& n) { parse_host_and_port(lotus_of(c).listen = text(n)); }},
    {"lotus.advertise", [](Config& c, const Node& n) { lotus_of(c).advertise = text(n); }},
    {"lotus.api_info_file",
     [](Config& c, const Node& n) { lotus_of(c).api_info_file = path_of(n); }},
    {"lotus.roles", [](Config& c, const Node& n) { lotus_of(c).roles = lotus_roles(n); }},
    {"lotus.stores",
     [](Config& c, const Node& n) {
       for (const Node& store : list(n)) lotus_of(c).stores.emplace_back(path_of(store));
     }},
    {"lotus.read_timeout",
     [](Config& c, const Node& n) { lotus_of(c).read_timeout = parse_time_limit(quantity(n)); }},
    {"lotus.max_sealing_calls",
     [](Config& c, const Node& n) { lotus_of(c).max_sealing_calls = number(n, 1, 64); }},
    {"lotus.give_up_after",
     [](Config& c, const Node& n) { lotus_of(c).give_up_after = parse_duration(quantity(n)); }},
    {"tls.listen", [](Config& c, const Node& n) { parse_host_and_port(c.tls.listen = text(n)); }},
    {"tls.cert", [](Config& c, const Node& n) { c.tls.cert = path_of(n); }},
    {"tls.key", [](Config& c, const Node& n) { c.tls.key = path_of(n); }},
    {"tls.client_ca", [](Config& c, const Node& n) { c.tls.client_ca = path_of(n); }},
    {"tls.token_file", [](Config& c, const Node& n) { c.tls.token_file = path_of(n); }},
    {"srs.param_cache", [](Config& c, const Node& n) { c.params_dir = text(n); }},
    {"srs.derived_dir", [](Config& c, const Node& n) { c.derived_dir = path_of(n); }},
    {"srs.dev_params", [](Config& c, const Node& n) { c.dev_params = flag(n); }},
    {"srs.preload",
     [](Config& c, const Node& n) {
       for (const Node& id : list(n)) c.preload.push_back(CircuitId::parse(text(id)));
     }},
    {"memory.total_budget",
     [](Config& c, const Node& n) {
       if (!is_auto(n)) c.total_budget = parse_size(quantity(n));
       if (c.total_budget == 0) throw bad_input("it must be more than zero");
     }},
    {"memory.safety_margin",
     [](Config& c, const Node& n) { c.safety_margin = parse_size(quantity(n)); }},
    {"gpus.enabled", [](Config& c, const Node& n) { c.devices.use_gpus = flag(n); }},
    {"gpus.devices",
     [](Config& c, const Node& n) {
       for (const Node& item : list(n)) {
         const CardName card =
             item.is_string() ? CardName::parse(text(item)) : CardName(number(item));
         if (std::ranges::count(c.devices.cards, card) > 0)
           throw bad_input("it names GPU {} twice", card.text());
         c.devices.cards.push_back(card);
       }
     }},
    {"gpus.vram_limit",
     [](Config& c, const Node& n) {
       if (!is_auto(n)) c.engine.device_budget = parse_size(quantity(n));
     }},
    {"gpus.additions",
     [](Config& c, const Node& n) {
       if (!is_auto(n)) c.devices.additions = cuda::parse_additions(to_lower(text(n)));
     }},
    {"gpus.idle_timeout",
     [](Config& c, const Node& n) { c.engine.idle_timeout = parse_duration(quantity(n)); }},
    {"gpus.stall_timeout",
     [](Config& c, const Node& n) {
       c.engine.stall_timeout = parse_duration(quantity(n));
       if (c.engine.stall_timeout < std::chrono::seconds(1))
         throw bad_input("it must be at least 1 s");
     }},
    {"gpus.gpu_workers_per_device",
     [](Config& c, const Node& n) {
       set_unless_zero(c.engine.partitions_per_device, std::min(number(n), LoadedKey::kOverlap));
     }},
    {"scheduler.max_queued_jobs",
     [](Config& c, const Node& n) { c.engine.max_queued_jobs = number(n, 1, 10'000); }},
    {"scheduler.max_overtakes",
     [](Config& c, const Node& n) { c.engine.max_overtakes = number(n); }},
    {"synthesis.threads", [](Config& c, const Node& n) { c.engine.threads = number(n, 0, 4096); }},
    {"pipeline.max_parallel_synthesis",
     [](Config& c, const Node& n) {
       set_unless_zero(c.engine.witness_workers, number(n, 0, 256));
     }},
    {"pipeline.max_gpu_queue_depth",
     [](Config& c, const Node& n) { set_unless_zero(c.engine.lookahead, number(n)); }},
    {"logging.level", [](Config& c, const Node& n) { c.log_level = parse_log_level(text(n)); }},
    {"logging.format", set_log_format},
    {"logging.timeline", [](Config& c, const Node& n) { c.log_timeline = flag(n); }},
};

struct Unneeded {
  void (*check)(const Node&);
  std::string_view reason;
};

void is_flag(const Node& node) { flag(node); }
void is_number(const Node& node) { number(node); }
void is_size(const Node& node) { parse_size(quantity(node)); }
void is_duration(const Node& node) { parse_duration(quantity(node)); }

const std::map<std::string_view, Unneeded> kUnneeded{
    {"memory.eviction_min_idle",
     {is_duration, "a key is evicted when another needs its room, or after gpus.idle_timeout"}},
    {"memory.pinned_budget", {is_size, "memory.total_budget covers it"}},
    {"memory.working_memory_budget", {is_size, "memory.total_budget covers it"}},
    {"gpus.gpu_threads", {is_number, "no part of a GPU proof runs on the CPU"}},
    {"scheduler.max_batch_size", {is_number, "jobs always share the reading of a streamed key"}},
    {"scheduler.max_batch_wait_ms", {is_number, "no job waits for a batch"}},
    {"scheduler.sort_by_type",
     {is_flag, "jobs whose keys take turns on a card are grouped, up to scheduler.max_overtakes"}},
    {"synthesis.partition_workers",
     {is_number, "pipeline.max_parallel_synthesis sets the number of witness workers"}},
    {"pipeline.enabled", {is_flag, "there is one pipeline, and it serves every sector size"}},
    {"pipeline.synthesis_lookahead",
     {is_number, "pipeline.max_gpu_queue_depth sets how far witnesses run ahead"}},
    {"pipeline.synthesis_concurrency", {is_number, "the witness workers decode requests too"}},
    {"pipeline.slot_size", {is_number, "the unit of work is always one partition"}},
};

constexpr size_t kLongestKey = 200;

// Ignoring a misspelt access setting would leave a port more open than its operator believes. Each
// of those settings is text or a list, so a number or a flag is some other key.
void refuse_misspelt_access(const std::string& key, const Node& node) {
  if (node.is_array_of_tables() && key.size() < kLongestKey) {
    for (const Node& table : *node.as_array()) {
      for (const auto& [name, child] : *table.as_table())
        refuse_misspelt_access(fmt::format("[[{}]].{}", key, name.str()), child);
    }
  }
  if (!node.is_string() && !node.is_array()) return;
  if (const auto meant = access_setting_resembling(key)) {
    throw bad_input("the key {} is unknown, and looks like the access setting {}", quote(key),
                    *meant)
        .with_fix(fmt::format("write it as {}, or remove it", *meant));
  }
}

void apply_key(Config& config, const std::string& key, const Node& node);

void add_lotus_tables(Config& config, const toml::array& tables) {
  for (const Node& table : tables) {
    const size_t earlier = config.lotus.size();
    in_context(fmt::format("the [[lotus]] on line {}", table.source().begin.line), [&] {
      apply_key(config, "lotus", table);
      config.lotus.back().check();
      config.lotus.back().set_apart_from(std::span(config.lotus).first(earlier));
    });
  }
}

void apply_key(Config& config, const std::string& key, const Node& node) {
  if (const auto honoured = kHonoured.find(key); honoured != kHonoured.end()) {
    in_context(key, [&] { honoured->second(config, node); });
    if (!key.starts_with("lotus."))
      config.as_written[key] = (std::ostringstream() << toml::node_view(node)).str();
  } else if (const auto unneeded = kUnneeded.find(key); unneeded != kUnneeded.end()) {
    in_context(key, [&] { unneeded->second.check(node); });
    config.notes.push_back(fmt::format("{} is not needed: {}", key, unneeded->second.reason));
  } else if (key == "lotus" && node.is_array_of_tables()) {
    add_lotus_tables(config, *node.as_array());
  } else if (node.is_table() && key.size() < kLongestKey) {
    if (key == "lotus") config.lotus.emplace_back();
    for (const auto& [name, child] : *node.as_table()) {
      apply_key(config, (key.empty() ? key : key + '.') + std::string(name.str()), child);
    }
  } else {
    refuse_misspelt_access(key, node);
    config.warnings.push_back(
        fmt::format("the configuration key {} is unknown, and is ignored", quote(key)));
  }
}

// toml++ limits the nesting of values but not of keys, and recurses once for each dot in one.
std::string_view with_few_dots(std::string_view text) {
  constexpr ptrdiff_t kMostDots = 10'000;
  if (std::ranges::count(text, '.') > kMostDots)
    throw bad_input("it has more than the limit of {} dots", kMostDots);
  return text;
}

// Refuse an incomplete [tls] table: the operator would believe that the port is protected.
void check_tls(const TlsConfig& tls) {
  const bool knows_callers = !tls.client_ca.empty() || !tls.token_file.empty();
  if (tls.listen.empty()) {
    if (knows_callers || !tls.cert.empty() || !tls.key.empty())
      throw bad_input("tls.listen: it must be set, since the other tls keys guard only that port");
  } else if (tls.cert.empty() || tls.key.empty()) {
    throw bad_input("tls.listen: it needs tls.cert and tls.key");
  } else if (!knows_callers) {
    throw bad_input("tls.listen: it needs tls.client_ca or tls.token_file, or anyone could call");
  }
}

bool is_wide(const std::string& address) {
  return !address.empty() && parse_socket_path(address).empty() &&
         !is_loopback(parse_host_and_port(address).host);
}

}  // namespace

Config Config::of_cuzk() {
  return {.listen = "unix:///run/curio/cuzk.sock",
          .params_dir = KeyDirectory::default_path("/data/zk/params")};
}

Config Config::read(const std::filesystem::path& path) {
  return in_context(path.string(), [&] {
    Config config = of_cuzk();
    config.file = path;
    try {
      const toml::table table = toml::parse(with_few_dots(as_text(read_file(path, kMiB))));
      apply_key(config, "", table);
    } catch (const toml::parse_error& error) {
      throw bad_input("line {}: {}", error.source().begin.line, error.description());
    }
    check_tls(config.tls);
    for (const LotusConfig& lotus : config.lotus) lotus.check();
    return config;
  });
}

void Config::set_status_listen(const std::string& address) {
  if (!address.empty()) parse_host_and_port(address);
  status_listen = address;
}

std::vector<std::string> Config::exposures() const {
  std::vector<std::string> found;
  if (is_wide(listen) && allow.admits_anyone()) {
    found.push_back(fmt::format(
        "anyone who can reach {} can submit and cancel jobs: name Curio's machines in daemon.allow",
        listen));
  }
  if (is_wide(status_listen) && (status_allow.empty() ? allow : status_allow).admits_anyone()) {
    found.push_back(fmt::format(
        "anyone who can reach {} can read the status pages: name who may in daemon.status_allow",
        status_listen));
  }
  return found;
}

std::set<std::string> Config::keys_changed_in(const Config& other) const {
  std::map<std::string, std::string> changed;
  std::ranges::set_symmetric_difference(as_written, other.as_written,
                                        std::inserter(changed, changed.end()));
  std::set<std::string> keys;
  for (const auto& [key, value] : changed) keys.insert(key);
  return keys;
}

bool Config::seals_for_lotus() const {
  return std::ranges::any_of(
      lotus, [](const LotusConfig& table) { return table.roles.contains(Lane::sealing); });
}

uint64_t Config::host_budget() const {
  const uint64_t limit = memory_limit();
  // The margin is meant for large machines, and must not leave a small one with nothing.
  return std::min(limit, total_budget.value_or(limit - std::min(safety_margin, limit / 2)));
}

std::filesystem::path Config::state_folder() const {
  if (!state_dir.empty()) return state_dir;
  if (const char* given = std::getenv("STATE_DIRECTORY")) return given;
  throw bad_input("daemon.state_dir: it must be set, since Lotus's sealing calls are kept there");
}

KeyDirectory Config::keys() const {
  return {params_dir,
          dev_params ? KeyDirectory::Trust::development_too : KeyDirectory::Trust::official_only,
          derived_dir};
}

}  // namespace grotto
