#include "cli/params_derive.h"

#include <random>

#include "backend/cpu/cpu_point_batch.h"
#include "backend/cuda/keys/cuda_point_batch.h"
#include "base/os/machine_limits.h"
#include "cli/installed_folders.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "derivation/derivation.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"

namespace grotto::cli {
namespace {

// Extrapolates from this run's pace, since earlier runs may have had another device.
class TimeLeft {
 public:
  // ", about 9 min left", or nothing while it is too early to tell.
  std::string phrase(uint64_t done, uint64_t total) {
    if (!first_done_) first_done_ = done;
    if (done == *first_done_ || seconds_since(start_) < 5) return "";
    const double minutes = seconds_since(start_) / 60 * static_cast<double>(total - done) /
                           static_cast<double>(done - *first_done_);
    return minutes < 120 ? fmt::format(", about {:.0f} min left", std::ceil(minutes))
                         : fmt::format(", about {:.1f} h left", minutes / 60);
  }

 private:
  Clock::time_point start_ = Clock::now();
  std::optional<uint64_t> first_done_;
};

struct Derive {
  // The program, its libraries and the GPU driver's share of host memory.
  static constexpr uint64_t kProcessBytes = 512 * kMiB;
  // So that a daemon on the same card can still load a WinningPoSt key and prove with it.
  static constexpr uint64_t kLeftOnGpu = kGiB;

  std::string id;
  DaemonOptions options;
  std::optional<std::string> scratch_dir;
  DeviceOptions devices;
  VramOption vram;
  std::optional<Size> host_limit;
  bool json = false;

  void declare(Command command) {
    command.required("id", id, "porep or snap, a hyphen, and 2k, 8m, 512m, 32g or 64g");
    options.declare_keys_only(command);
    command.option("--scratch-dir", scratch_dir,
                   "Where to make the folder for unfinished work [that of the derived key]");
    devices.declare(command);
    vram.declare(command);
    command.option("--memory-limit", host_limit,
                   "The most host memory to use, such as 2GiB [half of the machine's]");
    command.flag("--json", json, kJsonHelp);
  }

  BatchDevice batches_on(Backend& backend) const {
    const DeviceInfo info = backend.info();
    if (!info.is_gpu()) return cpu::batch_device();
    const uint64_t allowed = vram.limit ? vram.limit->bytes : info.total_bytes;
    if (allowed <= info.context_bytes) {
      throw bad_input("--vram-limit leaves nothing beyond the {} that CUDA itself takes",
                      format_size(info.context_bytes));
    }
    // Small batches would take hours, so a nearly full card is refused and not squeezed into.
    const uint64_t free = backend.free_bytes();
    const uint64_t need = std::min(allowed - info.context_bytes, 256 * kMiB) + kLeftOnGpu;
    if (free < need) {
      throw Error(Cause::device_full,
                  "{} has {} free, and deriving needs {} so as to leave {} for WinningPoSt; stop "
                  "the daemon on it, or choose another card with CUDA_VISIBLE_DEVICES",
                  info.label(), format_size(free), format_size(need), format_size(kLeftOnGpu));
    }
    return cuda::batch_device(info.ordinal,
                              std::min(allowed - info.context_bytes, free - kLeftOnGpu));
  }

  // Returns the seconds that each step took.
  Report follow(derivation::Derivation& derivation) const {
    Report steps = Report::object();
    ProgressBar bar;
    TimeLeft time_left;
    Clock::time_point step_start = Clock::now();
    derivation.run(
        [&](uint64_t done, uint64_t total) {
          bar.show("deriving " + id + time_left.phrase(done, total), done, total);
        },
        [&](const std::string& name) {
          const double seconds = seconds_since(std::exchange(step_start, Clock::now()));
          steps[name] = seconds;
          bar.clear();
          fmt::print(stderr, "Step {} of {} ({}) took {:.1f} s\n", derivation.steps_done(),
                     derivation.step_count(), name, seconds);
        });
    return steps;
  }

  void announce(const derivation::Derivation& derivation, const DeviceInfo& device) const {
    fmt::print(stderr, "Deriving {} on {}, in up to {} of memory. Its work is kept in {}\n", id,
               device.name, format_size(derivation.sizes().host_bytes + kProcessBytes),
               derivation.scratch_path().string());
    if (derivation.steps_done() > 0) {
      fmt::print(stderr, "Resuming after step {} of {}\n", derivation.steps_done(),
                 derivation.step_count());
    }
    if (!device.is_gpu()) {
      fmt::print(stderr,
                 "warning: on a CPU this takes hours, and a day or more for 32 GiB sectors. A key "
                 "derived on a machine with a GPU can be copied here.\n");
    }
  }

  void run() const {
    const Clock::time_point start = Clock::now();
    const CircuitId circuit_id = CircuitId::parse(id);
    require_derived_key(circuit_id);
    const KeyDirectory directory = config_with_installed_folders(options).keys();
    const KeyFile key = directory.open(circuit_id);
    const Circuit circuit = compile_circuit(circuit_id);
    const Witness reference = reference_witness(circuit_id, circuit);
    const Witness trial = sample_witness(circuit_id, circuit, {.seed = std::random_device()()});
    const auto backends = open_devices(devices.choice());
    const DeviceInfo device = backends[0]->info();

    const uint64_t host_bytes = host_limit ? host_limit->bytes : memory_limit() / 2;
    if (host_bytes <= kProcessBytes) {
      throw bad_input("--memory-limit leaves nothing beyond the {} that the program itself takes",
                      format_size(kProcessBytes));
    }
    const std::string path = directory.derived_path(circuit_id);
    derivation::Derivation derivation({key, circuit, reference, trial, path, scratch_dir},
                                      {batches_on(*backends[0]), host_bytes - kProcessBytes});
    const size_t resumed_after = derivation.steps_done();
    announce(derivation, device);
    const Report steps = follow(derivation);

    const uint64_t size = DerivedLayout::of(circuit).file_size();
    if (json) {
      print_json({{"circuit", circuit_id.name()},
                  {"derived", path},
                  {"bytes", size},
                  {"device", device.name},
                  {"seconds", seconds_since(start)},
                  {"resumed_after_step", resumed_after},
                  {"step_seconds", steps}});
    } else {
      fmt::print("Wrote {}\n{} in {:.1f} s on {}. It passed its test.\n", path, format_size(size),
                 seconds_since(start), device.name);
    }
  }
};

}  // namespace

void add_derive(Command params) {
  params.add<Derive>("derive", "Rewrite a PoRep or SnapDeals key into one that proves faster");
}

}  // namespace grotto::cli
