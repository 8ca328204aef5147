#include "cli/commands.h"
#include "cli/derivation_offer.h"
#include "cli/installed_folders.h"
#include "cli/plan_report.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"
#include "service/config/config_values.h"

namespace grotto::cli {
namespace {

// A flag's value, such as "1.5GB/s".
struct Rate {
  double bytes_per_second = 0;
};

void parse_into(Rate& rate, const std::string& text) {
  const uint64_t bytes = parse_size(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
  if (bytes < kMiB) throw bad_input("{} is less than 1MiB/s", quote(text));
  rate.bytes_per_second = static_cast<double>(bytes);
}

struct ShowPlan {
  std::optional<std::string> id;
  DaemonOptions daemon;
  std::optional<Size> memory;
  std::optional<uint64_t> architecture;
  std::optional<uint64_t> multiprocessors;
  std::optional<uint64_t> megahertz;
  std::optional<Rate> bus;
  std::optional<Rate> disk;
  bool derived = false;
  bool json = false;

  void declare(Command command) {
    command.option("id", id, std::string(kIdHelp) + " [only the times, of every kind]");
    daemon.declare_keys_only(command);
    daemon.vram.declare(command);
    command.option("--memory-limit", memory, "The host memory budget [the daemon's]");
    command.option("--arch", architecture, "A card's compute capability, without its point [86]");
    command.option("--multiprocessors", multiprocessors,
                   "How many that card has [82, as an RTX 3090]");
    command.option("--clock", megahertz, "That card's boost clock in MHz [1695]");
    command.option("--bus-rate", bus, "Such as 12GB/s for PCIe 3 [measured, or else PCIe 4's]");
    command.option("--disk-rate", disk, "Such as 500MB/s for a SATA SSD [measured, or else 1GB/s]");
    command.ignored_option("--max-batch-size",
                           "Has no effect, since jobs always share a reading of the key");
    command.flag("--derived", derived, "PoRep and SnapDeals: plan for the derived key");
    command.flag("--json", json, kJsonHelp);
  }

  // Flags alone describe another machine, and then nothing of this one's is measured or looked up.
  bool is_for_this_machine() const { return daemon.config_path || !describes_a_card(); }
  bool describes_a_card() const {
    return architecture || multiprocessors || megahertz ||
           (daemon.vram.limit && !daemon.config_path);
  }

  Config read_config() const {
    Config config = is_for_this_machine() ? config_with_installed_folders(daemon) : daemon.config();
    config.engine.host_budget = memory ? memory->bytes : config.host_budget();
    return config;
  }

  Hardware described_card(const Config& config) const {
    if (!config.engine.device_budget)
      throw bad_input("--vram-limit is required: it is the size of the card to plan for");
    Hardware hardware{.card_bytes = *config.engine.device_budget};
    const auto set = [](unsigned& value, const char* flag, std::optional<uint64_t> given,
                        uint64_t most) {
      if (given) check_range(flag, *given, 1, most);
      value = given.value_or(value);
    };
    set(hardware.card.architecture, "--arch", architecture, 1000);
    set(hardware.card.multiprocessors, "--multiprocessors", multiprocessors, 1024);
    set(hardware.card.megahertz, "--clock", megahertz, 10'000);
    return hardware;
  }

  std::vector<Hardware> cards(const Config& config, const CircuitId& key) const {
    std::vector<Hardware> all;
    for (const DeviceInfo& device :
         describes_a_card() ? std::vector<DeviceInfo>() : describe(open_devices(config.devices))) {
      if (device.is_gpu()) all.push_back(Hardware::of(device));
    }
    if (all.empty()) all.push_back(described_card(config));
    if (!disk && is_for_this_machine()) measure_disk(config.keys(), key, all);
    for (Hardware& hardware : all) {
      hardware.additions = config.devices.additions;
      if (disk) hardware.rates.disk = disk->bytes_per_second;
      if (bus) hardware.rates.bus = bus->bytes_per_second;
      hardware.is_disk_assumed &= !disk;
      hardware.is_bus_assumed &= !bus;
    }
    return all;
  }

  KeyForm form_of(const Config& config, const CircuitId& circuit) const {
    std::error_code unreadable;
    const bool is_derived = has_derived_key(circuit.kind) &&
                            (derived || (is_for_this_machine() &&
                                         exists(config.keys().derived_path(circuit), unreadable)));
    return is_derived ? KeyForm::derived : KeyForm::plain;
  }

  void run() const {
    id ? show_one(CircuitId::parse(*id), read_config()) : show_times(read_config());
  }

  void show_one(const CircuitId& circuit_id, const Config& config) const {
    if (derived) require_derived_key(circuit_id);
    const Hardware hardware = cards(config, circuit_id).front();
    const Circuit circuit = compile_circuit(circuit_id);
    const auto shape = KeyShape::of(circuit, form_of(config, circuit_id));
    Report report = describe_plan(circuit_id, shape, hardware, config.engine);
    if (!json) {
      print_layout(report);
      fmt::print("\n");
      print_times(std::span(&report, 1));
    }
    if (has_derived_key(circuit_id.kind) && shape.form() == KeyForm::plain) {
      const auto offer = DerivationOffer::of(circuit, {circuit_id, shape, hardware, config.engine});
      report["deriving"] = {{"percent_saved", offer.percent_saved},
                            {"file_bytes", offer.file_bytes},
                            {"peak_disk_bytes", offer.peak_disk_bytes}};
      if (!json)
        fmt::print("\nThis is the plain key: {}. --derived plans for it.\n", offer.describe());
    }
    if (json) print_json(report);
  }

  // For the size of sector that this machine has a key for, or else for 32 GiB.
  void show_times(const Config& config) const {
    CircuitId key{ProofKind::porep, SectorSize::of_height(30)};
    std::error_code unreadable;
    if (is_for_this_machine() && is_directory(config.params_dir, unreadable)) {
      const std::vector<CircuitId> present = config.keys().circuits();
      if (!present.empty()) key = std::ranges::max(present, {}, &CircuitId::size);
    }

    Report all = Report::array();
    for (const Hardware& hardware : cards(config, key)) {
      std::vector<Report> plans;
      plans.reserve(kProofKinds.size());
      for (const ProofKind kind : kProofKinds)
        plans.push_back(plan_or_error({kind, key.size}, hardware, config));
      if (!json) print_times(plans);
      for (Report& plan : plans) all.push_back(std::move(plan));
    }
    if (json) print_json({{"plans", all}});
  }

  Report plan_or_error(const CircuitId& circuit_id, const Hardware& hardware,
                       const Config& config) const {
    const Circuit circuit = compile_circuit(circuit_id);
    try {
      return describe_plan(circuit_id, KeyShape::of(circuit, form_of(config, circuit_id)), hardware,
                           config.engine);
    } catch (const Error& misfit) {
      return {{"circuit", circuit_id.name()}, {"card", hardware.name}, {"error", misfit.what()}};
    }
  }
};

}  // namespace

void add_plan(Command parent) {
  parent.add<ShowPlan>(
      "plan",
      "Show how long proofs should take on this machine or another, and where a key would be kept");
}

}  // namespace grotto::cli
