#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/generator.h"
#include "backend/cuda/resident_key.h"
#include "backend/cuda/runtime.h"

namespace grotto::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, const Options& options) : ordinal_(ordinal), options_(options) {
    select();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
    name_ = properties.name;
  }

  DeviceInfo info() const override {
    select();
    DeviceInfo info{.name = name_, .ordinal = static_cast<unsigned>(ordinal_)};
    check(cudaMemGetInfo(&info.free_bytes, &info.total_bytes), "report the GPU's memory");
    return info;
  }

  Footprint footprint(const Circuit& circuit) const override {
    return resident_key_footprint(circuit, options_.msm_scratch_limit);
  }

  std::unique_ptr<LoadedKey> load(const KeyFile& file, const Circuit& circuit, Urgency urgency,
                                  const Progress& progress) override {
    select();
    return load_resident_key(ordinal_, file, circuit, options_.msm_scratch_limit, urgency,
                             progress);
  }

  void multiply_generator(Section section, std::span<const Fr> scalars, std::span<uint8_t> encoded,
                          const Progress& progress) override {
    select();
    (section == Section::b_g2 ? write_generator_multiples<G2>
                              : write_generator_multiples<G1>)(scalars, encoded, progress);
  }

 private:
  void select() const { check(cudaSetDevice(ordinal_), fmt::format("use GPU {}", ordinal_)); }

  int ordinal_;
  Options options_;
  std::string name_;
};

}  // namespace

unsigned device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<Backend> make_backend(unsigned ordinal, const Options& options) {
  return std::make_unique<CudaBackend>(ordinal, options);
}

}  // namespace grotto::cuda
