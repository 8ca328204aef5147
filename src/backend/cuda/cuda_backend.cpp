#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/cuda_key.h"
#include "backend/cuda/generator.h"

namespace grotto::cuda {
namespace {

// Of the free memory: for kernels that are yet to be loaded, and for the rounding of allocations.
constexpr uint64_t kLeftToDriver = 32 * kMiB;

class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, std::shared_ptr<HostCopies> copies)
      : ordinal_(ordinal),
        properties_(properties_of_device(ordinal)),
        tuning_(tuning_of_device(ordinal)),
        copies_(std::move(copies)) {}

  DeviceInfo info() const override {
    return {.name = properties_.name,
            .ordinal = static_cast<unsigned>(ordinal_),
            .total_bytes = properties_.totalGlobalMem,
            .context_bytes = tuning_.context_bytes};
  }

  uint64_t free_bytes() override {
    select();
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "report the GPU's memory");
    return free;
  }

  Footprint footprint(const Circuit& circuit, const Room& room) const override {
    return MemoryPlan::choose(circuit, tuning_, room).footprint;
  }

  std::unique_ptr<LoadedKey> load(std::shared_ptr<const KeyFile> file, const Circuit& circuit,
                                  Room room, const Progress& progress) override {
    auto& [normal, critical] = select();
    Workspace& workspace = room.urgency == Urgency::critical ? critical : normal;
    const uint64_t shared = workspace.size();
    const uint64_t free = free_bytes();
    room.device_bytes = std::min(room.device_bytes, shared + left_after(free, kLeftToDriver));

    const MemoryPlan plan = MemoryPlan::choose(circuit, tuning_, room, shared);
    if (const uint64_t need =
            plan.footprint.device_bytes + std::max(shared, plan.footprint.workspace_bytes);
        need > room.device_bytes) {
      throw Error(Cause::overloaded, "the key needs {} of GPU memory, and only {} is free",
                  format_size(need), format_size(room.device_bytes));
    }
    return load_key(std::move(file), circuit, plan, room.urgency, workspace, *copies_, progress);
  }

  void multiply_generator(Section section, std::span<const Fr> scalars, std::span<uint8_t> encoded,
                          const Progress& progress) override {
    select();
    in_group_of(section, [&]<class Group>(Group) {
      write_generator_multiples<Group>(scalars, encoded, progress);
    });
  }

 private:
  struct Workspaces {
    Workspace normal{Urgency::normal};
    Workspace critical{Urgency::critical};
  };

  // The context is opened on first use, so a card that is full or broken fails only what needs it.
  Workspaces& select() {
    check(cudaSetDevice(ordinal_), fmt::format("use GPU {}", ordinal_));
    const std::scoped_lock lock(opening_);
    if (!workspaces_) {
      // Or the driver would allocate its stacks in a proof.
      check(cudaDeviceSetLimit(cudaLimitStackSize, Tuning::kStackSize), "reserve its stacks");
      workspaces_ = std::make_unique<Workspaces>();
    }
    return *workspaces_;
  }

  int ordinal_;
  cudaDeviceProp properties_;
  Tuning tuning_;
  std::shared_ptr<HostCopies> copies_;
  std::mutex opening_;
  std::unique_ptr<Workspaces> workspaces_;
};

}  // namespace

unsigned device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

// CUDA gives one error for a driver that is missing and for one that is too old.
Absence why_no_gpu() {
  constexpr int kMajor = CUDART_VERSION / 1000;
  const std::string install = fmt::format("install an NVIDIA driver for CUDA {}{}", kMajor,
                                          kMajor == 13 ? " (580 or later)" : "");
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

Backends make_backends(std::span<const unsigned> ordinals) {
  const auto copies = std::make_shared<HostCopies>();
  Backends backends;
  for (const unsigned ordinal : ordinals)
    backends.push_back(std::make_unique<CudaBackend>(ordinal, copies));
  return backends;
}

}  // namespace grotto::cuda
