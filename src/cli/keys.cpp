// `grotto keys`, which is about a daemon's memory. `grotto params` is about the files.
#include "api/message_json.h"
#include "base/bytes.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/common_options.h"
#include "cli/table.h"

namespace grotto::cli {
namespace {

struct ListKeys {
  SharedClient client;
  bool json = false;

  void declare(Command command) { command.flag("--json", json, "Print the list as JSON"); }

  void run() const {
    const v1::KeyList list = client->keys();
    if (json) return fmt::print("{}\n", message_json(list));
    if (list.keys().empty())
      return fmt::print("No key is loaded. `grotto status` shows which ones could be.\n");

    std::vector<std::vector<std::string>> rows{
        {"KEY", "CARD", "FORM", "MEMORY", "HOST COPY", "STATE"}};
    for (const v1::KeyList::Key& key : list.keys()) {
      rows.push_back(
          {key.circuit_id(), key.card(), key.key_form(), format_size(key.bytes()),
           key.host_copy_bytes() == 0 ? "-" : format_size(key.host_copy_bytes()),
           key.state() == "idle" ? "idle for " + brief_time(key.idle_seconds()) : key.state()});
    }
    print_table(rows);
  }
};

struct LoadKey {
  SharedClient client;
  std::string id;

  void declare(Command command) { command.required("id", id, kIdHelp); }

  void run() const {
    const std::string name = CircuitId::parse(id).name();
    const auto response = client->preload(name);
    if (response.already_loaded()) return fmt::print("{} was loaded already.\n", name);
    fmt::print("Loaded {} in {}.\n", name,
               brief_time(static_cast<double>(response.load_time_ms()) / 1000));
  }
};

struct EvictKey {
  SharedClient client;
  std::string id;

  void declare(Command command) { command.required("id", id, kIdHelp); }

  void run() const {
    const std::string name = CircuitId::parse(id).name();
    const auto response = client->evict(name);
    if (!response.was_loaded()) return fmt::print("{} was not loaded.\n", name);
    fmt::print("Evicted {}, which freed {}.\n", name, format_size(response.freed_bytes()));
  }
};

}  // namespace

void add_keys(Command parent) {
  const Command keys = parent.group("keys", "List, load or evict the keys in a daemon's memory");
  const SharedClient client = add_client(keys);
  keys.add<ListKeys>("list", "List the loaded keys, as `keys` alone does", client);
  keys.add<LoadKey>("load", "Load a key on every card that it fits, and wait for that", client);
  keys.add<EvictKey>("evict", "Free a key's memory, unless a job needs it", client);
  keys.runs_by_default<ListKeys>(client);
}

}  // namespace grotto::cli
