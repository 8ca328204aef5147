#include "backend/cuda/cuda_backend.h"

#include <atomic>

#include "backend/cuda/cuda_key.h"
#include "backend/cuda/keys/generator.h"
#include "backend/cuda/msm/trial.h"
#include "backend/plan/plan_choice.h"

namespace grotto::cuda {
namespace {

// Of the free memory: for kernels that are yet to be loaded, and for the rounding of allocations.
constexpr uint64_t kLeftToDriver = 32 * kMiB;

std::string uuid_of(const cudaDeviceProp& card) {
  std::string text = to_hex(std::bit_cast<std::array<uint8_t, 16>>(card.uuid));
  for (const size_t place : {20, 16, 12, 8}) text.insert(place, "-");
  return "GPU-" + text;
}

uint64_t free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "report the GPU's memory");
  return free;
}

// The kind of additions that a card uses. Any thread may ask, even while the card times them.
class AdditionsChoice {
 public:
  AdditionsChoice(std::optional<Additions> fixed, Additions expected)
      : fixed_(fixed), chosen_(fixed.value_or(expected)) {}

  std::optional<Additions> fixed() const { return fixed_; }
  Additions chosen() const { return chosen_; }

  // If the card has no room for the trial now, the next call tries again.
  void time_once(int ordinal, uint64_t device_bytes) {
    const std::scoped_lock lock(timing_);
    if (fixed_ || has_timed_) return;
    if (const auto times = time_additions(ordinal, device_bytes)) {
      chosen_ = times->best();
      has_timed_ = true;
      const std::scoped_lock remarking(remarking_);
      remark_ = times->describe();
    }
  }

  std::optional<std::string> take_remark() {
    const std::scoped_lock lock(remarking_);
    return std::exchange(remark_, std::nullopt);
  }

 private:
  std::optional<Additions> fixed_;
  std::atomic<Additions> chosen_;
  std::mutex timing_;
  bool has_timed_ = false;
  std::mutex remarking_;
  std::optional<std::string> remark_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, std::optional<Additions> fixed)
      : ordinal_(ordinal),
        properties_(properties_of_device(ordinal)),
        tuning_(tuning_of_device(ordinal)),
        additions_(fixed, tuning_.additions) {}

  DeviceInfo info() const override {
    return {.name = properties_.name,
            .ordinal = static_cast<unsigned>(ordinal_),
            .total_bytes = properties_.totalGlobalMem,
            .context_bytes = tuning_.context_bytes,
            .pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", properties_.pciDomainID,
                                       properties_.pciBusID, properties_.pciDeviceID),
            .uuid = uuid_of(properties_)};
  }

  uint64_t free_bytes() override {
    select();
    return free_device_bytes();
  }

  Footprint footprint(const KeyShape& shape, const Room& room) const override {
    return choose_plan(shape, tuning_for(room), room).footprint;
  }

  std::unique_ptr<LoadedKey> load(const ProvingKey& key, HostCopy& copy, Room room,
                                  const Progress& progress) override {
    auto& [normal, critical] = select();
    Workspace& workspace = room.urgency == Urgency::critical ? critical : normal;
    const uint64_t shared = workspace.size();
    const uint64_t free = free_bytes();
    room.device_bytes = std::min(room.device_bytes, shared + left_after(free, kLeftToDriver));

    // A small key, such as WinningPoSt's, neither waits for the trial nor would gain from it.
    if (key.circuit().domain().size() >= AdditionsTrial().terms)
      additions_.time_once(ordinal_, left_after(room.device_bytes, shared));
    const MemoryPlan plan = choose_plan(key.shape(), tuning_for(room), room, shared, [&] {
      return Rates{measure_bus(ordinal_), key.measure_reading()};
    });
    if (const uint64_t need =
            plan.footprint.device_bytes + std::max(shared, plan.footprint.workspace_bytes);
        need > room.device_bytes) {
      throw Error(Cause::device_full, "the key needs {} of GPU memory, and only {} is free",
                  format_size(need), format_size(room.device_bytes));
    }
    return load_key(key, copy, plan, room.urgency, workspace, progress);
  }

  std::optional<std::string> take_remark() override { return additions_.take_remark(); }

  void multiply_generator(Section section, std::span<const Fr> scalars, std::span<uint8_t> encoded,
                          const Progress& progress) override {
    select();
    (section == Section::b_g2 ? write_generator_multiples<G2>
                              : write_generator_multiples<G1>)(scalars, encoded, progress);
  }

 private:
  struct Workspaces {
    Workspace normal{Urgency::normal};
    Workspace critical{Urgency::critical};
  };

  // Affine additions run every kernel that the other kinds do, so they test the card for any
  // choice.
  Tuning tuning_for(const Room& room) const {
    Tuning tuning = tuning_;
    tuning.additions = room.is_for_known_answer ? additions_.fixed().value_or(Additions::affine)
                                                : additions_.chosen();
    tuning.treats_every_list_as_long = room.is_for_known_answer;
    return tuning;
  }

  // The context is opened on first use, so a card that is full or broken fails only what needs it.
  Workspaces& select() {
    select_device(ordinal_);
    const std::scoped_lock lock(opening_);
    if (!workspaces_) {
      // Set the stack size now, so that the driver does not allocate stacks during a proof.
      check(cudaDeviceSetLimit(cudaLimitStackSize, Tuning::kStackSize), "reserve its stacks");
      workspaces_ = std::make_unique<Workspaces>();
    }
    return *workspaces_;
  }

  int ordinal_;
  cudaDeviceProp properties_;
  Tuning tuning_;
  AdditionsChoice additions_;
  std::mutex opening_;
  std::unique_ptr<Workspaces> workspaces_;
};

}  // namespace

unsigned device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string describe_versions() {
  const auto text = [](int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
  };
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return fmt::format("built with {}, {}", text(CUDART_VERSION),
                     driver == 0 ? "no driver" : "driver for " + text(driver));
}

// CUDA gives one error for a driver that is missing and for one that is too old.
Absence why_no_gpu() {
  constexpr int kMajor = CUDART_VERSION / 1000;
  const std::string install =
      kMajor == 12 ? "install an NVIDIA driver for CUDA 12 (525 or later)"
                   : fmt::format(
                         "install an NVIDIA driver for CUDA {} (580 or later), or use "
                         "Grotto's packages, which run on 525 or later",
                         kMajor);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0)
    return {"no NVIDIA driver was found", install + ", or give the container its GPUs"};
  if (driver / 1000 < kMajor) {
    return {fmt::format("the NVIDIA driver is too old: it is for CUDA {}.{}", driver / 1000,
                        driver % 1000 / 10),
            install};
  }
  int count = 0;
  return {fmt::format("the NVIDIA driver says: {}", cudaGetErrorString(cudaGetDeviceCount(&count))),
          "check nvidia-smi, CUDA_VISIBLE_DEVICES and this user's access to /dev/nvidia*, and "
          "reboot if the driver was just upgraded"};
}

Card describe_card(unsigned ordinal) { return card_of_device(static_cast<int>(ordinal)); }

// The quickest of many copies counts, since an idle bus takes a moment to reach its full speed.
double measure_bus(unsigned ordinal) {
  constexpr size_t kSize = 16 * kMiB;
  constexpr int kCopies = 16;
  select_device(ordinal);
  const PinnedMemory from(kSize);
  const DeviceMemory to(kSize);
  const Stream stream;
  const Event start;
  const Event end;
  Clock::duration quickest = Clock::duration::max();
  for (int i = 0; i < kCopies; ++i) {
    start.record(stream);
    stream.copy(from.span(), to.span());
    end.record(stream);
    end.wait();
    quickest = std::min(quickest, end.since(start));
  }
  return kSize / to_seconds(quickest);
}

std::optional<AdditionTimes> time_additions(unsigned ordinal, uint64_t device_bytes) {
  select_device(ordinal);
  const AdditionsTrial trial;
  if (std::min(device_bytes, left_after(free_device_bytes(), kLeftToDriver)) < trial.device_bytes)
    return std::nullopt;
  return trial.run(tuning_of_device(static_cast<int>(ordinal)));
}

Backends make_backends(std::span<const unsigned> ordinals, std::optional<Additions> fixed) {
  Backends backends;
  for (const unsigned ordinal : ordinals)
    backends.push_back(std::make_unique<CudaBackend>(ordinal, fixed));
  return backends;
}

}  // namespace grotto::cuda
